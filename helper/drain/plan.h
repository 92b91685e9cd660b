/* Decides what to do about a node's findings. Nothing here changes state: see reconcile.h. */
#ifndef IBGATE_DRAIN_PLAN_H
#define IBGATE_DRAIN_PLAN_H

#include "drain/state.h"
#include "slurm/decision.h"

enum hook {
	HOOK_HEALTHCHECK,
	HOOK_PROLOG,
	HOOK_EPILOG,
	HOOK_COUNT
};

/* What a list of findings means for the gate, in ascending order. */
enum condition {
	/* Warnings included. */
	CONDITION_HEALTHY,
	CONDITION_UNKNOWN,
	CONDITION_INITIALIZING,
	/* Every failure is of FINDING_SOURCE_HISTORY. */
	CONDITION_FAILED_HISTORY,
	CONDITION_FAILED,
	/* A failure that drains regardless of max_drained. */
	CONDITION_LOST_LINK,
};

struct plan_input {
	enum hook hook;
	const struct policy *policy;
	const struct findings *findings;
	/* The node in Slurm and the controller's clock. Null and 0 unless it was read. */
	const struct node_status *node;
	int64_t controller_time_s;
	/* Wall times: now, and of the latest link-down or 0. */
	int64_t now_s;
	int64_t link_down_time_s;
	/* That link-down came after the controller's last response. */
	bool is_link_down_new;
	/* Every link outage during the current drain is attributed to a switch or the SM. */
	bool outages_were_shared;
	/* The summary in the Comment needs to be written, or to be read back. */
	bool is_summary_due;
};

struct plan {
	enum decision decision;
	/* The reason to write, or that would be written, or that a resume removes. */
	struct reason reason;
	enum drain_origin origin;
	/* The drain does not count towards max_drained. */
	bool is_lost_link;
	/* For DECISION_RESUME: of enum resume_flag. */
	unsigned resume_flags;
};

enum job_action {
	JOB_ACTION_START,
	/* The node has failed and may not be drained: the job starts, with a note. */
	JOB_ACTION_WARN,
	/* Fail the prolog. Slurm drains the node for that, so it must be drained already. */
	JOB_ACTION_REJECT,
};

enum condition condition_from_findings(const struct findings *findings);
/* Whether the gate would drain for it. */
bool condition_is_failed(enum condition condition);
/* Whether a port that is not Active is within a grace period. */
bool findings_have_initializing_port(const struct findings *findings);
/* For findings with a failure. Lost links take precedence over the other failures. */
enum drain_origin drain_origin_from_findings(const struct findings *findings);

/* Whether the findings and the mode call for a drain. */
bool plan_requires_drain(const struct plan_input *input);
/* Whether the node must be read from Slurm before plan_decide(). */
bool plan_needs_node(const struct drain_state *state, const struct plan_input *input);
/* Whether the job is rejected if the controller never responds. */
bool plan_rejects_by_default(const struct drain_state *state, const struct plan_input *input);
/* Whether `node` has a "Prolog error" drain that one of the gate's job rejections caused. */
bool plan_owns_prolog_error(const struct drain_state *state, const struct node_status *node);
/* Returns DECISION_DRAIN if `node` (null if unread) may be drained, and otherwise why not. */
enum decision plan_check_drain_preconditions(const struct policy *policy,
					     const struct node_status *node);
struct plan plan_decide(const struct drain_state *state, const struct plan_input *input);
/* `decision` and is_closed (Slurm starts no job there) are as of the end of the node update. */
enum job_action plan_get_job_action(const struct plan_input *input, enum decision decision,
				    bool is_closed);

#endif
