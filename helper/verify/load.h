/* Runs perftest for a round of pairs. A remote end runs in `ibgate bandwidth --worker`, over ssh.
 */
#ifndef IBGATE_VERIFY_LOAD_H
#define IBGATE_VERIFY_LOAD_H

#include "verify/pairing.h"

struct load_options {
	/* An ssh destination, or null. */
	const char *peer;
	/* The peer's own node name. Set by load_add_peer_ports(). */
	char peer_node[NAME_SIZE];
	/* For a write test and then a read test, each of half this time, rounded up. */
	int64_t duration_s;
	/* Added to the duration, for perftest to start and end. */
	int64_t overhead_s;
};

/* Appends the peer's Active ports. Fails if it has none, is unreachable or is this host. */
bool load_add_peer_ports(struct load_options *options, struct test_ports *ports,
			 struct error *error);
/* Runs the pairs at once, for at most duration_s plus overhead_s, and sets each one's outcome. */
void load_run_round(const struct load_options *options, struct test_pair *pairs, size_t count);

#endif
