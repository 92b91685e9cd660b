/* One check of this node: load its state, probe it, update its history, and evaluate. */
#ifndef IBGATE_GATE_CHECK_NODE_H
#define IBGATE_GATE_CHECK_NODE_H

#include "config/config.h"
#include "node/probe/probe.h"
#include "node/rules/evaluate.h"
#include "state/store_process.h"

struct node_check_request {
	const struct config *config;
	const char *node;
	/* Null for the one that the configuration gives this node. */
	const struct profile *profile;
	enum probe_depth depth;
	enum store_access access;
	/* How long to wait for the state's lock. Loading may take a second more. */
	int64_t lock_wait_ms;
	/* In a prolog, its job. */
	uint32_t starting_job;
	/* A prolog, with or without a job id. */
	bool is_job_start;
	/* Let `ibgate watch` read the ports, if it runs. `config` must be the installed one. */
	bool may_use_watch;
	/* As in struct observation. */
	uint32_t ending_job;
	int64_t job_start_time_s;
};

/* A zeroed value owns nothing, and may be freed. */
struct node_check {
	struct node_check_request request;
	const struct profile *profile;
	/* Open, and locked for an update, until node_check_free(). Saving is the caller's job. */
	struct store *store;
	enum store_status store_status;
	/* Set unless the status is STORE_LOADED or STORE_MISSING. */
	struct error store_error;
	/* The history will not be saved, so it cannot time init_grace. The caller may override it.
	 */
	bool history_is_volatile;
	/* Never null. All zero if nothing was loaded. */
	struct node_state *state;
	/* Never null. It has no ports if the probe could not run. */
	struct snapshot *snapshot;
	/* Whether the probe ran. If not, the assessment is one finding of unknown severity. */
	bool probed;
	struct error probe_error;
	/* `ibgate watch` read the snapshot. */
	bool is_from_watch;
	/* m_key_file could not be read, so no peer port was queried. */
	bool lacks_m_key;
	struct error m_key_error;
	struct evaluation assessment;
	struct probe *probe;
};

/*
 * Loads the state and probes. Ports are read only after the load, under its lock, so that a history
 * never receives counters older than its own. Takes at most the lock's wait, a second and
 * `timeout`.
 */
void node_check_probe(struct node_check *node_check, const struct node_check_request *request);
/* Replaces the snapshot with one that a child process reads. The state stays as it is. */
void node_check_probe_again(struct node_check *node_check);
/* Applies the snapshot to the history in `state`. Returns whether that must be saved. */
bool node_check_update_history(struct node_check *node_check);
/* Applies the rules, replacing any earlier result. See evaluation_input for resume_wait_s. */
void node_check_evaluate(struct node_check *node_check, int64_t resume_wait_s);
/* Updates the history, and evaluates with the node's current resume wait. */
void node_check_finish(struct node_check *node_check);
/* node_check_probe(), then node_check_finish(). */
void node_check_run(struct node_check *node_check, const struct node_check_request *request);
/* Adds a finding for an error of the gate itself, with `error` as its detail. */
void node_check_add_error(struct node_check *node_check, enum finding_code code, const char *fault,
			  const struct error *error);
void node_check_free(struct node_check *node_check);

#endif
