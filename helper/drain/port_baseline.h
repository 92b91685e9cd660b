/*
 * What a node that has lost its state must know before its ports are evaluated: which were Active,
 * at what rate, and whether their leaf had uplinks. It comes from the summary in the Comment, or
 * else from the node's drain reason. Neither applies to a history on which `ibgate accept` has run.
 */
#ifndef IBGATE_DRAIN_PORT_BASELINE_H
#define IBGATE_DRAIN_PORT_BASELINE_H

#include "node/history/history.h"

/* Enough for 32 ports. Further ones are omitted, and known by the port count alone. */
constexpr int PORT_BASELINE_SIZE = 192;

/*
 * Groups of "WIDTH:SPEED:LEAF:SLOTS", separated by '/': "4X:NDR:u:1a2b3c4d". LEAF is 'u' for a leaf
 * with uplinks, 'i' for an isolated one, or '-'. Each slot is a hash in four hexadecimal digits.
 */
struct port_baseline {
	char text[PORT_BASELINE_SIZE];
};

struct port_baseline port_baseline_from_history(const struct history *history);
/* Applies to the records first seen at or after since_time_s. Malformed groups are ignored. */
void port_baseline_restore(const struct port_baseline *baseline, int64_t since_time_s,
			   struct history *history);
/*
 * Makes the rules require that each port's fault in the drain `reason` is gone. Returns the port
 * count that the reason implies, for history_expect_ports().
 */
uint32_t port_baseline_restore_from_reason(const char *reason, struct history *history);

#endif
