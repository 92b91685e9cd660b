/*
 * One run of healthcheck, prolog or epilog. A command calls these steps in order: run_init(),
 * run_probe(), run_evaluate(), run_read_node(), run_apply_policy(), run_finish().
 */
#ifndef IBGATE_GATE_RUN_H
#define IBGATE_GATE_RUN_H

#include <sys/types.h>

#include "actions/event_log.h"
#include "cli/command.h"
#include "gate/check_node.h"
#include "gate/executor.h"
#include "gate/supervisor.h"

/* Excludes a prolog's wait for ports. With the supervisor's own time, a run ends within 20 s. */
constexpr int RUN_TIMEOUT_MS = 19000;

/* The hidden option by which `ibgate watch` starts a health check. */
#define WATCH_EVENT_OPTION "event"

struct run {
	enum hook hook;
	struct common_options options;
	struct log_source source;
	struct outcome *outcome;
	bool under_plugin;
	/* An epilog that the plugin runs as a step ends, while the job still runs. Read-only. */
	bool after_step;
	/* A health check that `ibgate watch` started. */
	bool is_event_driven;
	/* In a prolog, the job's --ibgate-on-fault, or null. */
	const struct fault_action *job_action;
	struct config config;
	/* If set, `config` holds the defaults and nothing is probed. */
	struct error config_error;

	struct node_check node_check;
	struct clock_reading now;
	/* The working copy. node_check.state->drain is only the buffer that a save writes out. */
	struct drain_state state;
	/* As last stored, and the inode of the fallback file if it is stored there. */
	struct drain_state stored_state;
	ino_t fallback_inode;
	/* Why the last save failed, or empty. */
	struct error save_error;
	/* A prolog has waited for boot_grace plus init_grace. */
	bool port_wait_timed_out;
	struct executor executor;
	/* The previous run was not over max_drained, and this one is. */
	bool is_newly_over_limit;
};

/* Parses the command line and loads the configuration. Exits on bad usage. */
void run_init(struct run *run, enum hook hook, const char *help, struct outcome *outcome, int argc,
	      char **argv);
/* Loads the state, probes the ports and updates the history. It replaces any earlier probe. */
void run_probe(struct run *run, int64_t lock_wait_ms);
/* Applies the rules to the snapshot. It replaces any earlier findings. */
void run_evaluate(struct run *run);
/*
 * Both of those, waiting for the state's lock only to drain the node or to restore its state. A
 * prolog's first call accepts a snapshot from `ibgate watch`, if the verdict on it is healthy.
 */
void run_check_without_waiting(struct run *run);
/* Reads the node from Slurm if needed, and evaluates again if that changed the history. */
void run_read_node(struct run *run);
/* Plans, executes, records and logs. Releases the state's lock. */
void run_apply_policy(struct run *run);
/* Prints the report, runs `notify`, and calls run_free(). */
void run_finish(struct run *run);
void run_free(struct run *run);

const struct findings *run_get_findings(const struct run *run);
enum condition run_get_condition(const struct run *run);
bool run_has_initializing_port(const struct run *run);
/* Writes the state file, without a sync. On failure returns false and sets save_error. */
bool run_save(struct run *run);
/* Writes a line of slurm/plugin_protocol.h, if the plugin started the run. */
void run_send_to_plugin(const struct run *run, const char *line);

#endif
