/* A fixed-size summary of any number of samples of one port. All zero is a port without samples. */
#ifndef IBGATE_PHY_RECORD_H
#define IBGATE_PHY_RECORD_H

#include "config/config.h"
#include "phy/sample.h"
#include "storage/json_codec.h"

constexpr int CABLE_TEXT_SIZE = 33;

struct ber_reading {
	bool known;
	int64_t order;
	double ratio;
	/* The time that `ratio` covers, or NAN. */
	double uptime_min;
};

/*
 * Splits the growth of an error counter into intervals. An interval ends after ber_window, or as
 * soon as it has more errors than the limit allows in a whole ber_window.
 */
struct error_growth {
	bool known;
	double previous_count;
	double previous_uptime_min;
	/* Of the interval that has not ended. */
	double error_count;
	double duration_min;
	/* Consecutive intervals at or over the limit, ending with the last. */
	uint32_t over_limit_count;
};

struct ber_record {
	struct ber_reading latest;
	/* The latest that covers ber_window, or has more errors than that window allows. */
	struct ber_reading latest_reliable;
	/* Of the reliable readings: the lowest ratio above zero, and whether any was zero. */
	double lowest_ratio;
	bool was_error_free;
	struct error_growth growth;
};

struct sensor_record {
	bool known;
	int64_t order;
	double lowest;
	double highest;
	uint8_t lowest_lane;
	uint8_t highest_lane;
	struct range_limits limits;
};

/* Empty strings and a length of 0 are unknown. */
struct cable_identity {
	char vendor[CABLE_TEXT_SIZE];
	char part_number[CABLE_TEXT_SIZE];
	char serial[CABLE_TEXT_SIZE];
	double length_m;
};

struct phy_record {
	bool has_samples;
	int64_t order;
	enum phys_state phys;
	int64_t phys_order;
	bool was_up;
	struct link_rate rate;
	bool is_ethernet;
	enum fec fec;
	enum cable_kind cable;
	enum speed cable_speed;
	struct cable_identity identity;
	int64_t serial_order;
	char advice[64];
	struct ber_record ber[BER_KIND_COUNT];
	struct sensor_record sensors[SENSOR_KIND_COUNT];
};

/* The ratios at which a link fails. Raw BER has no limit: INFINITY. */
struct ber_limits {
	double ratios[BER_KIND_COUNT];
	/* The kind of link that they are published for: "NDR with KP4 FEC". */
	const char *basis;
	/* The link is not known to be of that kind. */
	bool assumed;
};

/* Omits the link state, which the node check and the sweep read themselves. */
extern const struct member phy_record_members[];

/*
 * Adds a sample of a file, in any order. Its ratios are averages since the counters were cleared.
 * A new serial number discards the earlier readings.
 */
void phy_record_add(struct phy_record *record, const struct phy_sample *sample,
		    const struct config *config);
/*
 * The same for the next live reading of the port, whose `order` is ignored. Ratios after the first
 * are computed from the growth of `error_counts`.
 */
void phy_record_add_next(struct phy_record *record, const struct phy_sample *sample,
			 const struct config *config);
/*
 * For a live record without findings: keeps only what later readings are compared with. Every
 * prolog parses the stored records, and this removes two thirds of them.
 */
void phy_record_drop_readings(struct phy_record *record);
struct ber_limits phy_record_get_limits(const struct phy_record *record,
					const struct config *config);
/* Returns the link's rate in Mb/s. An unknown width counts as 4X, and an unknown speed as NDR. */
uint32_t phy_record_get_rate_mbps(const struct phy_record *record);
/* Whether the latest reading is known and reliable. */
bool ber_is_current(const struct ber_record *ber);

#endif
