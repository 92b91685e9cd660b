/* Link state, width and speed, and the rule that checks them for every data source. */
#ifndef IBGATE_IB_LINK_H
#define IBGATE_IB_LINK_H

#include "findings/finding.h"

constexpr int BOARD_ID_SIZE = 16 + 1;

/* The next two are numbered as in PortInfo. */
enum port_state {
	PORT_STATE_UNKNOWN,
	PORT_DOWN,
	PORT_INIT,
	PORT_ARMED,
	PORT_ACTIVE,
	PORT_STATE_COUNT
};

enum phys_state {
	PHYS_UNKNOWN,
	PHYS_SLEEP,
	PHYS_POLLING,
	PHYS_DISABLED,
	PHYS_TRAINING,
	PHYS_LINK_UP,
	PHYS_RECOVERY,
	PHYS_TEST,
	PHYS_STATE_COUNT
};

/* The next two are in ascending order, unlike the PortInfo codes. */
enum width {
	WIDTH_UNKNOWN,
	WIDTH_1X,
	WIDTH_2X,
	WIDTH_4X,
	WIDTH_8X,
	WIDTH_12X,
	WIDTH_COUNT
};

enum speed {
	SPEED_UNKNOWN,
	SPEED_SDR,
	SPEED_DDR,
	SPEED_QDR,
	SPEED_FDR10,
	SPEED_FDR,
	SPEED_EDR,
	SPEED_HDR,
	SPEED_NDR,
	SPEED_XDR,
	SPEED_COUNT
};

struct link_rate {
	enum width width;
	enum speed speed;
};

/* LinkWidthEnabled and LinkSpeedEnabled: bit 1 << value for each. Zero is unknown. */
struct link_enabled_mask {
	uint16_t widths;
	uint16_t speeds;
};

struct link {
	enum port_state state;
	enum phys_state phys;
	/* Undefined while the port is Down. */
	struct link_rate rate;
};

/* What a link must reach. An unknown or zero part requires nothing. */
struct link_requirement {
	struct link_rate rate;
	uint32_t rate_mbps;
};

/* "Active", "LinkUp", "4X", "NDR"; "unknown" for the first of each. */
extern const char *const port_state_names[PORT_STATE_COUNT];
extern const char *const phys_state_names[PHYS_STATE_COUNT];
extern const char *const width_names[WIDTH_COUNT];
extern const char *const speed_names[SPEED_COUNT];

/* Each ignores letter case, and returns the unknown value for any other text. */
enum port_state port_state_parse(const char *text);
enum phys_state phys_state_parse(const char *text);
enum width width_parse(const char *text);
enum speed speed_parse(const char *text);

/* Verbs and PortInfo share the width codes: 1, 2, 4, 8, 16 are 1X, 4X, 8X, 12X, 2X. */
enum width width_from_code(uint32_t code);
uint16_t widths_from_codes(uint32_t codes);
enum speed speed_from_verbs(uint32_t code);

/* Whether a port can be addressed by `lid`. */
bool lid_is_unicast(uint16_t lid);

unsigned width_get_lane_count(enum width width);
/* The rate that ibstat prints: 400,000 for 4X NDR, and 0 if a part is unknown. */
uint32_t link_rate_to_mbps(struct link_rate rate);
/* The best width and speed that both ends allow. */
struct link_rate link_get_best_rate(struct link_enabled_mask a, struct link_enabled_mask b);
/* Returns `stated`, with its unset parts from `built_in` unless it states rate_mbps. */
struct link_requirement link_merge_requirement(struct link_requirement stated,
					       struct link_rate built_in);

/* Returns the maximum rate of a port of this HCA model, or 0 if the model is unknown. */
uint32_t board_get_rated_mbps(const char *board_id);
/*
 * Lowers `allowed` to `rated_mbps` (0: no limit), keeping what `actual` has reached: an HDR100 or
 * NDR200 HCA can use all its lanes or its top speed, but not both.
 */
struct link_rate link_limit_to_rating(struct link_rate allowed, struct link_rate actual,
				      uint32_t rated_mbps);

/* Adds findings: down, stuck in Init or Armed, narrow, slow. Returns false if it fails. */
bool link_check(const struct link *link, const struct link_requirement *requirement,
		const struct finding *finding_template, struct findings *findings);
/* The same for a source that has only a rate. A `rate_mbps` of 0 is unknown and passes. */
bool link_check_rate(uint32_t rate_mbps, uint32_t required_mbps,
		     const struct finding *finding_template, struct findings *findings);

#endif
