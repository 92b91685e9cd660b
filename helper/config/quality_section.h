/* The [quality] section of the configuration. Its defaults are in config/keys_quality.c. */
#ifndef IBGATE_CONFIG_QUALITY_SECTION_H
#define IBGATE_CONFIG_QUALITY_SECTION_H

#include "config/gate_section.h"

struct quality_settings {
	/* The failing post-FEC bit error ratios. */
	double post_fec_ber_plr;
	double post_fec_ber_kp4;
	double post_fec_ber_edr;
	double trend_factor;

	bool read_registers;
	/* An empty path is unset. */
	char mstlink[SETTING_PATH_SIZE];
	int64_t mstlink_interval_s;
	int64_t mstlink_recheck_s;

	uint32_t bandwidth_of_link_percent;
	uint32_t bandwidth_of_baseline_percent;
	uint32_t latency_of_baseline_percent;
};

#endif
