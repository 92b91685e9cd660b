/* The [gate] section of the configuration. Its defaults are in config/keys_gate.c. */
#ifndef IBGATE_CONFIG_GATE_SECTION_H
#define IBGATE_CONFIG_GATE_SECTION_H

#include <stdint.h>

#include "config/fault_action.h"

constexpr int SETTING_PATH_SIZE = 512;
/* The upper bound of hold_after: a node's Comment has space for this many drain times. */
constexpr int RELAPSES_MAX = 6;

enum gate_mode {
	MODE_DRAIN,
	MODE_LOG,
};

/* A number of nodes, or a percentage of the cluster. */
struct node_limit {
	double value;
	bool is_percent;
};

struct policy {
	enum gate_mode mode;
	int64_t resume_after_s;
	/* 0 for no test. */
	int64_t resume_test_s;
	uint32_t hold_after;
	int64_t relapse_window_s;
	struct node_limit max_drained;
	const struct fault_action *on_job_fault;
	int64_t boot_grace_s;
	int64_t init_grace_s;
	int64_t timeout_ms;
	/* Whether the node check sends MADs to the switch. */
	bool query_peer_port;
	/* Whether the node's summary goes into its Comment. */
	bool publish;
	/* An empty path is unset. */
	char m_key_file[SETTING_PATH_SIZE];
	char vs_key_file[SETTING_PATH_SIZE];
	char textfile[SETTING_PATH_SIZE];
	char notify[SETTING_PATH_SIZE];
};

#endif
