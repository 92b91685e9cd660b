/* The [sweep] section of the configuration. Its defaults are in config/keys_sweep.c. */
#ifndef IBGATE_CONFIG_SWEEP_SECTION_H
#define IBGATE_CONFIG_SWEEP_SECTION_H

#include "config/gate_section.h"

struct sweep_settings {
	/* An empty path is unset. */
	char store[SETTING_PATH_SIZE];
	char textfile[SETTING_PATH_SIZE];
	int64_t retention_s;
	int64_t cable_expiry_s;
	uint32_t in_flight;
	uint32_t in_flight_per_switch;
	int64_t timeout_ms;
	uint32_t retries;
	uint32_t reroute_percent;
};

#endif
