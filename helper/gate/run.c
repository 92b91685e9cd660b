#include "gate/run.h"

#include <stdlib.h>
#include <string.h>

#include "gate/job_record.h"
#include "gate/publish_summary.h"
#include "gate/run_events.h"
#include "gate/run_output.h"
#include "gate/runtime_files.h"
#include "paths.h"
#include "slurm/plugin_protocol.h"
#include "util/clock.h"

constexpr int SAVE_TIMEOUT_MS = 1000;
/* No job waits for a health check, so it tolerates a busy disk. */
constexpr int HEALTHCHECK_SAVE_TIMEOUT_MS = 3000;
/* The part of the deadline that the requests leave for saving, logging and the textfile. */
constexpr int CLEANUP_RESERVE_MS = 2500;
/* Runs that drain are serialized, or each would claim a slot of max_drained for the same node. */
constexpr int DRAIN_LOCK_WAIT_MS = 2000;
/* A slower probe is not repeated. */
constexpr int FAST_PROBE_MS = 1000;

static bool holds_lock(const struct run *run)
{
	return run->node_check.store_status != STORE_READ_ONLY &&
	       run->node_check.store_status != STORE_UNAVAILABLE;
}

static int64_t get_save_deadline_ms(const struct run *run)
{
	bool has_time = run->hook == HOOK_HEALTHCHECK &&
			clock_get_remaining_ms(run->outcome->deadline_ms) >
				HEALTHCHECK_SAVE_TIMEOUT_MS + CLEANUP_RESERVE_MS;

	return clock_get_monotonic_ms() +
	       (has_time ? HEALTHCHECK_SAVE_TIMEOUT_MS : SAVE_TIMEOUT_MS);
}

/* No sync: after a power cut, the controller has the drain and the Comment has the repeats. */
static bool save_state(struct run *run, const struct drain_state *state)
{
	struct node_check *node_check = &run->node_check;
	struct error error = node_check->store_error;

	node_check->state->drain = *state;
	if (!holds_lock(run) ||
	    !store_save(node_check->store, WRITE_ATOMIC, get_save_deadline_ms(run), &error)) {
		run->save_error = error;
		return false;
	}
	fallback_state_remove(run->options.node, run->fallback_inode);
	run->fallback_inode = 0;
	run->stored_state = *state;
	return true;
}

bool run_save(struct run *run)
{
	return save_state(run, &run->state);
}

static bool is_stored(const struct run *run, const struct drain_state *state)
{
	/* Padding that differs costs a save at worst. */
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
	return memcmp(&run->stored_state, state, sizeof(*state)) == 0;
}

/* Without the fallback, a drain that was sent while the disk was full would be lost. */
static void save_state_with_fallback(void *context, const struct drain_state *state)
{
	struct run *run = context;
	struct error error;

	if (save_state(run, state) || is_stored(run, state))
		return;
	run->fallback_inode = fallback_state_save(run->options.node, state, &error);
	if (run->fallback_inode)
		run->stored_state = *state;
	else
		log_event(&run->source, LOG_ERR, "trouble", "detail", error.message);
}

/* Nothing is probed: the defaults may select ports that the site's profile excludes. */
static void load_state_only(struct run *run, int64_t lock_wait_ms)
{
	struct node_check *node_check = &run->node_check;
	int64_t lock_deadline_ms = clock_get_monotonic_ms() + lock_wait_ms;

	node_check->store =
		store_open(STATE_DIRECTORY, run->options.node, STORE_UPDATE, lock_deadline_ms);
	node_check->store_status = store_load(node_check->store, lock_deadline_ms + SAVE_TIMEOUT_MS,
					      &node_check->store_error);
	node_check->state = store_get_state(node_check->store);
}

static void load_drain_state(struct run *run)
{
	/* A prolog that cannot save keeps this from one probe to the next. */
	int64_t initializing_time_s = run->state.initializing_time_s;

	run->now = clock_read();
	run->state = run->node_check.state->drain;
	run->fallback_inode = fallback_state_load(run->options.node, &run->state);
	run->stored_state = run->state;
	drain_state_advance(&run->state, &run->now);
	if (initializing_time_s)
		run->state.initializing_time_s = initializing_time_s;
}

/* Returns whether the history must be saved. */
static bool update_history(struct run *run)
{
	struct node_check *node_check = &run->node_check;
	struct history *history = &node_check->state->history;

	if (run->config_error.message[0])
		return false;
	if (history->update_time_s == 0)
		publish_expect_ports(&run->state, node_check->profile, history);
	bool has_changed = node_check_update_history(node_check);

	/* For ports that were absent when the summary was read back, or an unsaved history. */
	port_baseline_restore(&run->state.summary.baseline, history->now_s, history);
	return (has_changed || run->hook == HOOK_HEALTHCHECK) && !run->after_step;
}

static void load_state_and_probe(struct run *run, int64_t lock_wait_ms, bool may_use_watch)
{
	struct job_record job = {};
	const bool is_job_end = run->hook == HOOK_EPILOG && !run->after_step &&
				job_record_read(run->options.node, run->source.job, &job);
	const struct node_check_request request = {
		.config = &run->config,
		.node = run->options.node,
		.depth = run->hook == HOOK_HEALTHCHECK ? PROBE_BOTH_ENDS : PROBE_LOCAL_PORTS,
		.access = run->after_step ? STORE_READ : STORE_UPDATE,
		.lock_wait_ms = lock_wait_ms,
		.starting_job = run->hook == HOOK_PROLOG ? run->source.job : 0,
		.is_job_start = run->hook == HOOK_PROLOG,
		.may_use_watch = may_use_watch,
		.ending_job = is_job_end ? run->source.job : 0,
		.job_start_time_s = job.start_s,
	};

	node_check_free(&run->node_check);
	if (run->config_error.message[0])
		load_state_only(run, lock_wait_ms);
	else
		node_check_probe(&run->node_check, &request);
	run->save_error = holds_lock(run) ? (struct error){} : run->node_check.store_error;
	load_drain_state(run);
}

void run_probe(struct run *run, int64_t lock_wait_ms)
{
	load_state_and_probe(run, lock_wait_ms, false);
	if (update_history(run))
		run_save(run);
}

const struct findings *run_get_findings(const struct run *run)
{
	return &run->node_check.assessment.findings;
}

enum condition run_get_condition(const struct run *run)
{
	return condition_from_findings(run_get_findings(run));
}

bool run_has_initializing_port(const struct run *run)
{
	return findings_have_initializing_port(run_get_findings(run));
}

static void add_state_error(struct run *run)
{
	struct node_check *node_check = &run->node_check;

	if (node_check->store_status == STORE_UNAVAILABLE)
		node_check_add_error(node_check, FINDING_GATE_STATE_UNREAD, "history unread",
				     &node_check->store_error);
	else if (node_check->store_status == STORE_CORRUPT)
		node_check_add_error(node_check, FINDING_GATE_STATE_CORRUPT, "state file corrupt",
				     &node_check->store_error);
	/* In a prolog or an epilog it is normal that another run holds the lock. */
	else if (run->save_error.message[0] && run->hook == HOOK_HEALTHCHECK)
		node_check_add_error(node_check, FINDING_GATE_STATE_UNSAVED, "history not saved",
				     &run->save_error);
}

/* An unsaved history would restart init_grace at every run, so the drain state times it. */
static bool has_init_grace_expired(const struct run *run)
{
	int64_t start_time_s = run->state.initializing_time_s;

	return run->port_wait_timed_out ||
	       (run->save_error.message[0] && start_time_s &&
		run->now.wall_time_s - start_time_s >= run->config.policy.init_grace_s);
}

void run_evaluate(struct run *run)
{
	struct node_check *node_check = &run->node_check;
	int64_t now_s = run->now.wall_time_s;

	if (run->config_error.message[0]) {
		findings_free(&node_check->assessment.findings);
		node_check_add_error(node_check, FINDING_GATE_CONFIG, "bad configuration",
				     &run->config_error);
		return;
	}
	node_check->history_is_volatile = has_init_grace_expired(run);
	node_check_evaluate(node_check,
			    drain_state_get_wait_s(&run->state, &run->config.policy, now_s));
	add_state_error(run);
	if (run_has_initializing_port(run) && !run->state.initializing_time_s)
		run->state.initializing_time_s = now_s;
	else if (!run_has_initializing_port(run) &&
		 !(node_check->history_is_volatile && run_get_condition(run) >= CONDITION_FAILED))
		run->state.initializing_time_s = 0;
}

static bool needs_lock(const struct run *run)
{
	const struct policy *policy = &run->config.policy;

	return (policy->mode == MODE_DRAIN && condition_is_failed(run_get_condition(run))) ||
	       (run->hook == HOOK_PROLOG && publish_needs_restore(&run->state, policy));
}

/* Unless the verdict is healthy, returns false and leaves the state and the history as loaded. */
static bool accept_snapshot_if_healthy(struct run *run)
{
	struct history *history = &run->node_check.state->history;
	struct history *loaded_history = xcalloc(1, sizeof(*loaded_history));
	const struct drain_state loaded_state = run->state;

	history_copy(loaded_history, history);
	const bool needs_save = update_history(run);

	run_evaluate(run);
	const bool is_healthy = findings_get_verdict(run_get_findings(run)) == VERDICT_HEALTHY;

	if (!is_healthy) {
		*history = *loaded_history;
		run->state = loaded_state;
	} else if (needs_save) {
		run_save(run);
	}
	free(loaded_history);
	return is_healthy;
}

static void probe_and_evaluate(struct run *run)
{
	const bool is_first_probe = !run->node_check.state;

	load_state_and_probe(
		run, 0, run->hook == HOOK_PROLOG && is_first_probe && !run->options.config_path);
	if (run->node_check.is_from_watch) {
		if (accept_snapshot_if_healthy(run))
			return;
		node_check_probe_again(&run->node_check);
		run->now = clock_read();
	}
	if (update_history(run))
		run_save(run);
	run_evaluate(run);
}

void run_check_without_waiting(struct run *run)
{
	int64_t start_ms = clock_get_monotonic_ms();

	probe_and_evaluate(run);
	if (run->node_check.store_status == STORE_READ_ONLY && needs_lock(run) &&
	    clock_get_monotonic_ms() - start_ms < FAST_PROBE_MS) {
		run_probe(run, DRAIN_LOCK_WAIT_MS);
		run_evaluate(run);
	}
}

static void set_rejection(void *context, bool is_rejected)
{
	struct run *run = context;

	run->outcome->status = is_rejected ? PLUGIN_EXIT_REJECT : 0;
	run_send_to_plugin(run, is_rejected ? PLUGIN_MESSAGE_REJECT : PLUGIN_MESSAGE_ALLOW);
}

void run_read_node(struct run *run)
{
	/* An invalid configuration leaves `publish` as it last was. */
	if (run->config_error.message[0])
		run->config.policy.publish = !run->state.summary.is_disabled;
	executor_free(&run->executor);
	run->executor = (struct executor){
		.ops = { run, save_state_with_fallback, set_rejection },
		.hook = run->hook,
		.node = run->options.node,
		.job = run->source.job,
		.policy = &run->config.policy,
		.state = &run->state,
		.history = &run->node_check.state->history,
		.phy_cache = &run->node_check.state->quality,
		.evaluation = &run->node_check.assessment,
		.now = run->now,
		.deadline_ms = run->outcome->deadline_ms - CLEANUP_RESERVE_MS,
	};
	if (executor_read_node(&run->executor))
		run_evaluate(run);
}

void run_apply_policy(struct run *run)
{
	struct executor *executor = &run->executor;

	executor_plan(executor);
	executor_execute(executor);
	const struct run_events events = run_events_collect(executor);

	if (executor->error.message[0])
		node_check_add_error(&run->node_check, FINDING_GATE_CONTROLLER,
				     "request to Slurm failed", &executor->error);
	run->is_newly_over_limit =
		executor->decision == DECISION_OVER_LIMIT &&
		strcmp(run->state.reported.decision, events.reported.decision) != 0;
	run_log_errors(run);
	run_events_log(&events, &run->source);
	run_events_record(&events, executor);
	if (executor->sent_request ||
	    (run->hook == HOOK_HEALTHCHECK && !is_stored(run, &run->state)))
		save_state_with_fallback(run, &run->state);
	else if (!is_stored(run, &run->state))
		run_save(run);
	store_release(run->node_check.store);
}

void run_finish(struct run *run)
{
	run_print_report(run);
	run_notify(run, run->outcome->deadline_ms - SAVE_TIMEOUT_MS / 4);
	run_free(run);
}

void run_free(struct run *run)
{
	executor_free(&run->executor);
	node_check_free(&run->node_check);
	config_free(&run->config);
}
