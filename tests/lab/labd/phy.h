/* The physical layer of a link end, and the registers that report it. */
#ifndef LAB_PHY_H
#define LAB_PHY_H

#include <sys/param.h>

#include "labd.h"

enum ber_kind {
	BER_RAW,
	BER_EFFECTIVE,
	BER_SYMBOL,
	BER_KIND_COUNT
};

/* What "phy NAME VALUE" stages. All are doubles, so that one table can set them. */
struct phy_settings {
	double ber[BER_KIND_COUNT];
	double rx_power_dbm, tx_power_dbm, temperature;
	double link_down_reason, status_opcode, fec, cable_type;
	/* Flags: the firmware ignores a request for microwatts; two ports share the transceiver. */
	double whole_dbm, twin_port;
	/* Flag: PPCNT has the fields of a 28 nm chip. */
	double layout_28nm;
	/* An enum speed, or -1 for every speed. */
	int cable_speed;
	char serial[NAME_SIZE];
};

struct phy_counters {
	double errors[BER_KIND_COUNT];
	double uptime_ms;
};

/* phy.c */

struct phy_settings phy_get_settings(const struct end *end);
/* The counters as `reader` sees them: they grow with its clock. */
struct phy_counters phy_get_counters(const struct end *end, const struct node *reader);
/* NAME VALUE */
const char *phy_change(struct end *end, char **arguments);
void phy_note_link_up(struct end *end);
void phy_reset(void);

/* registers.c */

/* Records a request that would change a real device in the file "violations". */
void registers_check_request(const struct node *sender, const uint8_t *mad);
/* Turns the data of an AccessRegister Get into that of its response. Returns the MAD status. */
int registers_respond(const struct fabric_node *target, const struct node *reader, uint8_t *mad);

#endif
