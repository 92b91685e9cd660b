/* A load test of this node's cables: probe, run perftest, probe again, evaluate. It saves no state.
 */
#ifndef IBGATE_VERIFY_VERIFY_H
#define IBGATE_VERIFY_VERIFY_H

#include "gate/check_node.h"
#include "verify/pairing.h"

/* The most that a test with is_resume_test takes beyond its duration, if no HCA hangs. */
constexpr int RESUME_TEST_OVERHEAD_S = 8;

struct verify_request {
	const struct config *config;
	const char *node;
	/* Selectors of the ports to test. Empty for all that the profile checks. */
	struct string_list devices;
	/* An ssh destination, or null to pair the node's own ports. */
	const char *peer;
	int64_t duration_s;
	/* One round with short timeouts, in which only errors and link-downs count. */
	bool is_resume_test;
};

struct verification {
	struct node_check before;
	struct node_check after;
	struct test_ports ports;
	/* Worst first. */
	struct findings findings;
};

/* Whether another process is running a test on this node. */
bool verify_is_running(const char *node);
/*
 * Returns the result, to verification_free(). Fails if another test is running, the probe fails, no
 * Active port is selected or the peer cannot be used. A port that could not be tested is a finding.
 */
struct verification *verify_run(const struct verify_request *request, struct error *error);
/* Accepts null. */
void verification_free(struct verification *verification);

#endif
