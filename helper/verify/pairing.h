/* The ports of a load test, and which of them exchange traffic. No I/O. */
#ifndef IBGATE_VERIFY_PAIRING_H
#define IBGATE_VERIFY_PAIRING_H

#include "perftest/task.h"

/* Local and remote ports together. */
constexpr int TEST_PORTS_MAX = 128;
/* Ports on different subnets look alike, so a port is tried with several partners. */
constexpr int ATTEMPTS_MAX = 3;

struct test_port {
	struct perftest_port perftest;
	/* On the --peer host. Such a port has no other input member. */
	bool is_remote;
	/* It must be tested. Any other port only serves as a partner. */
	bool is_target;
	/* Borrowed from the snapshot taken before the load. */
	const struct port *port;
	const struct adapter *adapter;

	size_t attempt_count;
	const struct test_port *attempts[ATTEMPTS_MAX];
	/* Why the last attempt failed, or empty. */
	char error_message[200];
	/* Null until a run has succeeded. The rates are that run's. */
	const struct test_port *partner;
	bool was_client;
	double transmit_gbps;
	double receive_gbps;
	/* Set by the evaluation, for both ends of the cable together. */
	bool has_counts;
	uint64_t error_count;
	uint64_t link_down_count;
};

struct test_ports {
	struct test_port items[TEST_PORTS_MAX];
	size_t count;
	/* Partners are the remote ports, and not the local ones. */
	bool uses_peer;
	/* A port may be in several pairs at once, which covers every target in one round. */
	bool shares_partners;
};

struct test_pair {
	struct test_port *ends[ROLE_COUNT];
	/* Set by load_run_round(): the results, or else a message. */
	double results[TEST_COUNT];
	struct error error;
};

/*
 * Fills `pairs` with those to run at once, and returns their count, or 0 if no untested target has
 * a partner left. Each client is a target. No pair is within one HCA, where no cable would be
 * crossed.
 */
size_t pairing_plan_round(struct test_ports *ports, struct test_pair pairs[TEST_PORTS_MAX]);
/* Copies a pair's outcome to its ports. */
void pairing_record_result(const struct test_pair *pair);
/* "mlx5_1", or "gpu002 mlx5_1" for a remote port. */
struct link_end test_port_get_name(const struct test_port *port);

#endif
