/* One reading of a port's physical layer, from registers, mlxlink or a telemetry file. */
#ifndef IBGATE_PHY_SAMPLE_H
#define IBGATE_PHY_SAMPLE_H

#include "ib/severity.h"

constexpr int LANES_MAX = 8;
constexpr int MICROSECONDS = 1'000'000;
/* What firmware reports for a lane without light. */
constexpr int POWER_MIN_DBM = -40;

enum ber_kind {
	/* Before FEC, after FEC, and after physical layer retransmission (PLR) too. */
	BER_RAW,
	BER_POST_FEC,
	BER_SYMBOL,
	BER_KIND_COUNT
};

/* The FEC modes that have different BER limits. */
enum fec {
	FEC_UNKNOWN,
	FEC_PLR,
	/* RS(544,514) without PLR. */
	FEC_KP4,
	FEC_OTHER,
	FEC_COUNT
};

enum cable_kind {
	CABLE_UNKNOWN,
	/* The cage is empty. */
	CABLE_NONE,
	CABLE_COPPER,
	/* Firmware has one code for active copper and for active optical cables. */
	CABLE_ACTIVE,
	CABLE_OPTICAL,
	CABLE_KIND_COUNT
};

enum sensor_kind {
	SENSOR_TEMPERATURE,
	SENSOR_RX_POWER,
	SENSOR_TX_POWER,
	SENSOR_KIND_COUNT
};

/* The PHY and the PMA count link-downs separately, and are cleared separately. */
enum down_counter {
	LINK_DOWN_PHYSICAL,
	LINK_DOWN_INFINIBAND,
	DOWN_COUNTER_COUNT
};

/* Temperature in Celsius uses lane 0. Power is in dBm, unless a file has another unit. */
struct module_sensor {
	double lanes[LANES_MAX];
	struct range_limits limits;
};

/* An unknown number is NAN, and an unknown string is empty. The reader owns the strings. */
struct phy_sample {
	/* Sort key among the samples of a port: microseconds since the epoch if `is_timed`. */
	int64_t order;
	bool is_timed;
	enum phys_state phys;
	struct link_rate rate;
	/* If set, rate.speed is the InfiniBand speed with the same lane rate. */
	bool is_ethernet;
	enum fec fec;
	enum cable_kind cable;
	/* The highest speed that the cable is rated for. */
	enum speed cable_speed;
	/* The time since the counters were cleared, which `ber` and `error_counts` cover. */
	double uptime_min;
	double ber[BER_KIND_COUNT];
	double error_counts[BER_KIND_COUNT];
	double link_downs[DOWN_COUNTER_COUNT];
	struct module_sensor sensors[SENSOR_KIND_COUNT];
	double length_m;
	const char *vendor;
	const char *part_number;
	const char *serial;
	/* The firmware's recommendation: empty if it reports no issue, null if not read. */
	const char *advice;
};

/* Sets every member to unknown. */
void phy_sample_init(struct phy_sample *sample);

static inline bool phys_is_down(enum phys_state phys)
{
	return phys != PHYS_UNKNOWN && phys != PHYS_LINK_UP;
}

#endif
