/* One end of the perftest runs between two ports. */
#ifndef IBGATE_PERFTEST_TASK_H
#define IBGATE_PERFTEST_TASK_H

#include "perftest/port.h"

/* How long an end waits for the other to start, beyond a test's own duration. */
constexpr int PERFTEST_TIMEOUT_S = 30;
constexpr int GID_INDEX_DEFAULT = -1;

/* A write moves data from the client to the server, and a read moves it back. */
enum test {
	TEST_WRITE_BANDWIDTH,
	TEST_READ_BANDWIDTH,
	TEST_WRITE_LATENCY,
	TEST_READ_LATENCY,
	TEST_COUNT
};

enum role {
	ROLE_CLIENT,
	ROLE_SERVER,
	ROLE_COUNT
};

struct test_kind {
	const char *program;
	/* In JSON and stored files: "write_gbps". */
	const char *name;
	/* In sentences: "write", and "Gb/s". */
	const char *title;
	const char *unit;
	bool is_latency;
};

struct perftest_task {
	char device[NAME_SIZE];
	uint8_t port;
	uint16_t pkey_index;
	/* The server's host. Empty on the server itself. */
	char server[NAME_SIZE];
	/* Each test listens on the next TCP port. */
	uint16_t first_tcp_port;
	/* The duration of each bandwidth test. */
	uint32_t seconds;
	int32_t gid_index;
	bool skips_latency;
};

extern const struct test_kind test_kinds[TEST_COUNT];
extern const struct member perftest_task_members[];

/*
 * Returns the task of ports[role], with the default GID and 0 seconds. Pairs that run at once need
 * different values of pair_index, since several nodes may share a host.
 */
struct perftest_task perftest_task_create(const struct perftest_port *const ports[ROLE_COUNT],
					  enum role role, size_t pair_index);
/*
 * Runs the tests in order, and fails at the first error or at deadline_ms (monotonic). Only the
 * client gets results, in Gb/s and microseconds. Thread-safe.
 */
bool perftest_run(const struct perftest_task *task, int64_t deadline_ms, double results[TEST_COUNT],
		  struct error *error);

#endif
