/*
 * Reads a drain reason back. Slurm's accounting keeps nothing else of a drain, so the reason is a
 * stored format: the wording of every release must stay recognizable here.
 */
#ifndef IBGATE_DRAIN_REASON_PARSER_H
#define IBGATE_DRAIN_REASON_PARSER_H

#include "findings/finding.h"

enum drain_cause {
	CAUSE_OTHER,
	CAUSE_LINK_DOWN,
	CAUSE_SWITCH,
	CAUSE_HCA,
	CAUSE_LINK_RATE,
	CAUSE_ERRORS,
	CAUSE_FLAPPING,
	CAUSE_TRANSCEIVER,
	CAUSE_PCIE,
	CAUSE_CONFIGURATION,
	CAUSE_COUNT
};

/* For reports, metric labels and the state file. */
extern const char *const drain_cause_names[CAUSE_COUNT];

/* One port's part of a reason. A name that the reason lacks is empty. */
struct reason_fault {
	/* Of the first of the port's faults. The mask has a bit for the cause of each. */
	enum drain_cause cause;
	uint32_t cause_mask;
	/* Empty for a fault of the whole node. */
	char port[NAME_SIZE];
	/* "down (Polling)" */
	char text[sizeof(((struct finding *)0)->fault)];
	struct link_end peer;
};

/*
 * Parses the next fault at *cursor, which starts as reason_get_faults(), and advances it. Returns
 * false when no fault is left. Any text is accepted; an unknown fault has CAUSE_OTHER.
 */
bool reason_parse_next_fault(const char **cursor, struct reason_fault *fault);
/* The cause of the first fault in a whole reason, by which the drain is counted. */
enum drain_cause reason_get_cause(const char *reason);

#endif
