/* What the PHY registers of one end of a cable have reported, over successive sweeps. */
#ifndef IBGATE_TOPOLOGY_PORT_PHY_H
#define IBGATE_TOPOLOGY_PORT_PHY_H

#include "ib/flap_rule.h"
#include "phy/link_down_reason.h"
#include "phy/record.h"

/* The outcome of the latest attempt to read a port. */
enum phy_status {
	PHY_NOT_QUERIED,
	PHY_READ,
	/* The device does not announce AccessRegister. */
	PHY_UNSUPPORTED,
	PHY_TIMED_OUT,
	/* Also for an implausible response. */
	PHY_REJECTED,
	PHY_STATUS_COUNT
};

/* The BER between two readings. All zero if it is unknown or below `floor`. */
struct ber_delta {
	double ratio;
	/* The lowest ratio that is stored for trends. */
	double floor;
};

struct port_phy {
	/* The node GUID and port number. */
	uint64_t guid;
	uint8_t number;
	/* The time from which sweeps have not found the link Active, or zero. */
	int64_t missing_time_s;

	enum phy_status status;
	/* Consecutive failed attempts, and the time before which no further one is made. */
	uint32_t failure_count;
	int64_t retry_time_s;

	struct phy_record record;
	/* The sum of both ends' LinkDownedCounter at the last reading. */
	uint64_t link_down_count;
	enum link_down_reason link_down_reason;
	/* Counts the intentional link-downs, all as SIDE_LOCAL. */
	struct restart_allowance intentional_link_downs;

	/* The remaining members describe the current reading, and are not stored. */
	bool is_current;
	/* Either end of the link has a new serial number. */
	bool is_replaced;
	/* The last link-down was intentional, but exceeds the day's allowance. */
	bool is_over_allowance;
	struct ber_delta ber_deltas[BER_KIND_COUNT];
};

struct fabric_port;

/* Returns null unless this sweep has read `port`, which may be null. */
const struct port_phy *port_get_current_phy(const struct fabric_port *port);
/* Returns the record that identifies the cable at `port`: its own, else its peer's. May be null. */
const struct phy_record *cable_get_record(const struct fabric_port *port);
/* Returns the reason for the cable's last link-down, as seen from `port`, if this sweep read it. */
enum link_down_reason cable_get_link_down_reason(const struct fabric_port *port);
/* Whether that reason accounts for the link-down. A loose transceiver reports "unplugged" too. */
bool cable_link_down_is_excused(const struct fabric_port *port);

#endif
