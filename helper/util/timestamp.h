/* One reading of a host's clocks. Pure code receives it as an argument. */
#ifndef IBGATE_UTIL_TIMESTAMP_H
#define IBGATE_UTIL_TIMESTAMP_H

#include <stdint.h>

constexpr int BOOT_ID_SIZE = 40;

struct clock_reading {
	/* Seconds since the epoch. This clock can be stepped either way. */
	int64_t wall_time_s;
	/* Seconds since boot. Never steps, but compares only under one boot id. */
	int64_t uptime_s;
	char boot_id[BOOT_ID_SIZE];
};

#endif
