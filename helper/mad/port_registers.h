/* Reads and decodes the PHY registers of one port of an NVIDIA switch or HCA. */
#ifndef IBGATE_MAD_PORT_REGISTERS_H
#define IBGATE_MAD_PORT_REGISTERS_H

#include "mad/response.h"
#include "phy/link_down_reason.h"
#include "phy/sample.h"

/* Each takes one MAD. */
enum port_page {
	/* PPCNT group 0x16: error counts and ratios. */
	PORT_PAGE_STATISTICS,
	/* PDDR page 0: state, rate, FEC mode and the cable's rating. */
	PORT_PAGE_OPERATION,
	/* PDDR page 1: the firmware's advice. */
	PORT_PAGE_TROUBLESHOOTING,
	/* PDDR page 3: the cable's identity, temperature and optical power. */
	PORT_PAGE_MODULE,
	/* PDDR page 6: the reason for the last link-down. */
	PORT_PAGE_LINK_DOWN,
	PORT_PAGE_COUNT
};

/* The pages that a sample needs. */
constexpr unsigned PORT_PAGES_SAMPLE =
	1U << PORT_PAGE_STATISTICS | 1U << PORT_PAGE_OPERATION | 1U << PORT_PAGE_MODULE;
constexpr int MODULE_TEXT_SIZE = 16 + 1;

/* Set the first three members, and zero the rest. Holds no resource. */
struct port_registers {
	/* The InfiniBand port number on a switch, and 0 for the HCA port that the LID addresses. */
	uint8_t switch_port;
	/* A mask of 1 << enum port_page. */
	unsigned page_mask;
	/* The link's rate. Needed only if page_mask omits PORT_PAGE_OPERATION. */
	struct link_rate known_rate;

	/* A page with an implausible header has the status READ_FAILED. */
	struct mad_response pages[PORT_PAGE_COUNT];
	/* PMLP: which lanes of a shared transceiver are this port's. Read only when needed. */
	struct mad_response lane_map;
	struct mad_engine *engine;
	unsigned pending_count;
	char vendor[MODULE_TEXT_SIZE];
	char part_number[MODULE_TEXT_SIZE];
	char serial[MODULE_TEXT_SIZE];
	char advice[64];
};

/*
 * Queues the reads. `address` gives lid, sl, pkey_index, vs_key and target. `registers` must stay
 * in place until mad_engine_run() returns, and is complete then. If a lane of a transceiver that
 * several ports share is outside its limits, finding its port takes up to 149 more MADs.
 */
void port_registers_request(struct port_registers *registers, struct mad_engine *engine,
			    const struct mad_query *address);
/*
 * Fills `sample`, whose strings then point into `registers`. Whatever was not read or is
 * implausible stays unknown. Returns READ_OK if the sample has error statistics, and else the
 * cause.
 */
enum read_status port_registers_decode(struct port_registers *registers, struct phy_sample *sample);
/* Returns LINK_DOWN_REASON_UNKNOWN if PORT_PAGE_LINK_DOWN was not read. */
enum link_down_reason port_registers_get_link_down_reason(const struct port_registers *registers);

#endif
