#include "support/fake_controller.h"

#include <stdlib.h>

#include "config/config.h"
#include "slurm/drain.h"
#include "slurm/node_comment.h"
#include "support/unit.h"
#include "util/string_util.h"

constexpr int RETRY_AFTER_S = 4 * MINUTE_S;

struct fake_controller fake;

static struct evaluation evaluation;
static struct phy_cache phy_cache;

static int64_t get_controller_time_s(void)
{
	return fake.now.wall_time_s - fake.skew_s;
}

void fake_reset(void)
{
	struct config config;

	config_set_defaults(&config);
	memset(&fake, 0, sizeof(fake));
	fake.policy = config.policy;
	fake.now = (struct clock_reading){ 1'800'000'000, DAY_S, "boot-0" };
	fake.node.boot_time_s = get_controller_time_s() - DAY_S;
	config_free(&config);
}

void fake_advance_time(int64_t seconds)
{
	fake.now.wall_time_s += seconds;
	fake.now.uptime_s += seconds;
}

void fake_reboot(void)
{
	fake_advance_time(5 * MINUTE_S);
	fake.now.uptime_s = MINUTE_S;
	fake.node.boot_time_s = get_controller_time_s() - MINUTE_S;
	fake.late_write.boot_time_s = fake.node.boot_time_s;
	TEXT_SET(fake.now.boot_id, "boot-%lld", (long long)fake.now.wall_time_s);
}

void fake_wipe_state(void)
{
	memset(&fake.history, 0, sizeof(fake.history));
	memset(&fake.disk, 0, sizeof(fake.disk));
}

void fake_set_port(enum port_health health)
{
	struct port_record *record = &fake.history.ports[0];

	fake.port = health;
	fake.history.port_count = 1;
	record->delta_count = health == PORT_HAS_FLAPPED;
	record->deltas[0] = (struct delta_record){ .count = 3, .counter = COUNTER_LINK_DOWNED };
}

void fake_inject_fault(enum injected_fault fault, enum operation operation)
{
	fake.fault = fault;
	fake.fault_operation = operation;
}

static void set_reason(struct controller_node *node, const char *reason)
{
	TEXT_SET(node->reason, "%s", reason);
	node->reason_time_s = get_controller_time_s();
	node->is_from_rejection = false;
}

static void set_comment_part(struct controller_node *node, enum comment_part part, const char *text)
{
	char *comment = comment_replace_part(node->comment, part, text);

	TEXT_SET(node->comment, "%s", comment);
	free(comment);
}

/* Requests are served in their order. */
static void apply_late_write(void)
{
	if (fake.has_late_write)
		fake.node = fake.late_write;
	fake.has_late_write = false;
}

void fake_drain(const char *reason)
{
	apply_late_write();
	fake.node.flags |= NODE_DRAIN;
	set_reason(&fake.node, reason);
	set_comment_part(&fake.node, COMMENT_LOST_LINK, nullptr);
}

void fake_resume(void)
{
	apply_late_write();
	fake.node.flags &= ~(unsigned)(NODE_DRAIN | NODE_DOWN | NODE_FAIL);
	set_reason(&fake.node, "");
}

static struct node_status get_node_status(const struct controller_node *node)
{
	return (struct node_status){ .name = "n1",
				     .host = "n1",
				     .reason = node->reason,
				     .comment = node->comment,
				     .partitions = "",
				     .flags = node->flags,
				     .reason_time_s = node->reason_time_s,
				     .boot_time_s = node->boot_time_s };
}

bool is_drained(void)
{
	return fake.node.flags & NODE_DRAIN;
}

bool occupies_slot(void)
{
	const struct node_status status = get_node_status(&fake.node);

	return node_is_gate_drained(&status) && !node_has_lost_link(&status);
}

static bool inject_fault(enum injected_fault fault, enum operation operation)
{
	if (fake.fault != fault || fake.fault_operation != operation)
		return false;
	if (fake.fault_skip_count > 0) {
		fake.fault_skip_count--;
		return false;
	}
	fake.was_fault_injected = true;
	return true;
}

static bool is_killed(enum operation operation)
{
	return inject_fault(INJECT_SIGKILL, operation) ||
	       (fake.fault == INJECT_SIGKILL && fake.was_fault_injected);
}

static bool send_request(enum operation operation, struct error *error)
{
	fake.request_count++;
	if (fake.was_fault_injected || inject_fault(INJECT_TIMEOUT, operation) ||
	    is_killed(operation) || (fake.is_slow && fake.request_count == 1))
		return error_set(error, "the request timed out");
	apply_late_write();
	fake.response_count++;
	return true;
}

static bool write_node(enum operation operation, const struct controller_node *node,
		       struct error *error)
{
	if (!inject_fault(INJECT_LATE_WRITE, operation)) {
		fake.node = *node;
		return true;
	}
	fake.late_write = *node;
	fake.has_late_write = true;
	return error_set(error, "the request timed out");
}

bool nodes_read_one(const char *, int64_t, struct node_list *nodes, struct error *error)
{
	static struct controller_node copy;
	static struct node_status status;

	if (!send_request(OPERATION_READ_NODE, error))
		return false;
	copy = fake.node;
	status = get_node_status(&copy);
	*nodes = (struct node_list){ &status, 1, get_controller_time_s() };
	return true;
}

void node_list_free(struct node_list *nodes)
{
	*nodes = (struct node_list){};
}

/* The real requests reject these too. Here they show that the gate never sends one. */
static void assert_allowed(bool condition, const char *violation)
{
	if (!condition)
		ck_abort_msg("%s: flags %#x, reason '%s'", violation, fake.node.flags,
			     fake.node.reason);
}

static void assert_drain_allowed(const struct drain_request *request,
				 const struct node_status *node)
{
	assert_allowed(fake.policy.mode == MODE_DRAIN, "an update in mode = log");
	if (request->is_reason_only) {
		assert_allowed(node_is_gate_drained(node) ||
				       (request->adopt_prolog_error && fake.node.is_from_rejection),
			       "a foreign reason replaced");
		assert_allowed(strcmp(node->reason, request->reason) != 0 ||
				       node_has_lost_link(node) != request->is_lost_link,
			       "an update that changes nothing");
		assert_allowed(node_get_owner(node) != OWNER_GATE_HELD ||
				       text_starts_with(request->reason, HELD_REASON_PREFIX),
			       "a hold removed");
		return;
	}
	assert_allowed(node_get_owner(node) == OWNER_NOBODY ||
			       (request->is_lost_link && node->flags == NODE_REBOOT),
		       "a drain over a foreign reason");
	assert_allowed(!(node->flags & (NODE_MAINTENANCE | NODE_POWERED_OFF)),
		       "a drain in maintenance or while powered off");
	assert_allowed(condition_is_failed(fake.condition), "a drain without a failure");
	assert_allowed(request->is_lost_link == (fake.condition == CONDITION_LOST_LINK),
		       "a wrong exemption from max_drained");
}

bool node_drain(const struct drain_request *request, int64_t, struct drain_result *result,
		struct error *error)
{
	if (!send_request(OPERATION_DRAIN, error))
		return false;
	struct controller_node node = fake.node;
	const struct node_status status = get_node_status(&fake.node);

	assert_drain_allowed(request, &status);
	if (!request->is_lost_link && (!is_drained() || node_has_lost_link(&status))) {
		fake.full_read_count++;
		fake.spread_ms = request->spread_ms;
		if (fake.is_busy)
			return error_set(error, "the read of all nodes timed out");
		*result = (struct drain_result){ .decision = DECISION_OVER_LIMIT,
						 .retry_after_s = RETRY_AFTER_S,
						 .is_closed = is_drained() };
		if (fake.limit_is_reached)
			return true;
	}
	*result = (struct drain_result){
		.decision = is_drained() ? DECISION_UPDATE_REASON : DECISION_DRAIN,
		.is_closed = true,
	};
	fake.reason_update_count += is_drained();
	fake.drain_count += !is_drained();
	node.flags |= NODE_DRAIN;
	set_reason(&node, request->reason);
	if (request->summary)
		set_comment_part(&node, COMMENT_SUMMARY, request->summary);
	set_comment_part(&node, COMMENT_LOST_LINK, request->is_lost_link ? "" : nullptr);
	return write_node(OPERATION_DRAIN, &node, error);
}

bool node_resume(const char *, unsigned flags, int64_t, enum resume_outcome *outcome,
		 struct error *error)
{
	if (!send_request(OPERATION_RESUME, error))
		return false;
	struct controller_node node = fake.node;
	const struct node_status status = get_node_status(&fake.node);

	assert_allowed(node_predict_resume(&status, flags) == RESUME_DONE, "a blocked resume");
	assert_allowed((node.flags & ~(unsigned)(NODE_MAINTENANCE | NODE_DOWN)) == NODE_DRAIN,
		       "a resume in a state that forbids it");
	assert_allowed(!strstr(node.reason, "raw BER"), "a sweep's hold resumed");
	assert_allowed(fake.policy.mode == MODE_DRAIN, "a resume in mode = log");
	assert_allowed(fake.condition == CONDITION_HEALTHY ||
			       (node_has_lost_link(&status) &&
				fake.condition != CONDITION_LOST_LINK &&
				fake.state.limit.retry_time_s),
		       "a resume of a failed node");
	*outcome = (node.flags & NODE_DOWN) && !fake.has_return_to_service ? RESUME_BLOCKED
									   : RESUME_DONE;
	if (*outcome != RESUME_DONE)
		return true;
	node.flags &= ~(unsigned)(NODE_DRAIN | NODE_DOWN);
	set_reason(&node, "");
	set_comment_part(&node, COMMENT_LOST_LINK, nullptr);
	fake.resume_count++;
	return write_node(OPERATION_RESUME, &node, error);
}

bool node_publish_summary(const char *, const char *summary, int64_t, struct error *error)
{
	if (!send_request(OPERATION_PUBLISH, error))
		return false;
	struct controller_node node = fake.node;

	set_comment_part(&node, COMMENT_SUMMARY, summary);
	return write_node(OPERATION_PUBLISH, &node, error);
}

bool node_update_suspend_exclusion(const struct node_status *, int64_t, struct error *)
{
	return true;
}

bool job_reject(uint32_t, const char *, const char *, int64_t, enum job_outcome *outcome,
		struct error *error)
{
	if (!send_request(OPERATION_UPDATE_JOB, error))
		return false;
	*outcome = fake.job_ends_if_rejected ? JOB_OUTCOME_ENDED : JOB_OUTCOME_REQUEUED;
	fake.job = JOB_REJECTED;
	return true;
}

bool job_is_gone(uint32_t, const char *, int64_t)
{
	return fake.launch_waits_for_prolog;
}

bool job_warn(uint32_t, const char *, const char *, int64_t, struct error *error)
{
	if (!send_request(OPERATION_UPDATE_JOB, error))
		return false;
	fake.job = JOB_STARTED_WITH_NOTE;
	return true;
}

static void evaluate_port(struct findings *findings)
{
	static const struct {
		enum finding_code code;
		const char *fault;
		struct finding finding;
	} faults[PORT_HEALTH_COUNT] = {
		[PORT_IS_DOWN] = { FINDING_LINK_DOWN, "down (Polling)", { .is_lost_link = true } },
		[PORT_IS_ISOLATED] = { FINDING_LINK_DOWN,
				       "isolated",
				       { .is_lost_link = true, .is_shared_fault = true } },
		[PORT_IS_NARROW] = { FINDING_LINK_NARROW, "2X<4X" },
		[PORT_HAS_FLAPPED] = { FINDING_LINK_FLAPPING,
				       "flapping",
				       { .source = FINDING_SOURCE_HISTORY } },
		[PORT_IS_INITIALIZING] = { FINDING_LINK_INIT,
					   "Init",
					   { .source = FINDING_SOURCE_INITIALIZING } },
		[PORT_IS_UNREAD] = { FINDING_GATE_CONFIG, "bad configuration" },
	};

	if (fake.port == PORT_HAS_FLAPPED && fake.history.ports[0].delta_count == 0)
		fake.port = PORT_IS_HEALTHY;
	if (fake.port != PORT_IS_HEALTHY)
		TEXT_SET(findings_add(findings, faults[fake.port].code, &faults[fake.port].finding,
				      "%s", faults[fake.port].fault)
				 ->local.name,
			 "mlx5_3");
}

static void evaluate_node(void)
{
	evaluation_free(&evaluation);
	evaluation = (struct evaluation){ .totals.total = 8 };
	if (fake.evaluate)
		fake.evaluate(&evaluation);
	else
		evaluate_port(&evaluation.findings);
	fake.condition = condition_from_findings(&evaluation.findings);
}

static void save_state(void *, const struct drain_state *state)
{
	if (!is_killed(OPERATION_SAVE))
		fake.disk = *state;
}

static void set_rejection(void *, bool is_rejected)
{
	if (!is_killed(OPERATION_SET_REJECTION))
		fake.prolog_failed = is_rejected;
}

static void fail_prolog(void)
{
	fake.job = JOB_REJECTED;
	apply_late_write();
	if (fake.node.flags & (NODE_DRAIN | NODE_FAIL))
		return;
	fake_drain("Prolog error");
	fake.node.is_from_rejection = true;
}

enum decision fake_run_hook(enum hook hook)
{
	fake.request_count = fake.response_count = 0;
	fake.was_fault_injected = fake.prolog_failed = false;
	fake.job = JOB_STARTED;
	fake.state = fake.disk;
	drain_state_advance(&fake.state, &fake.now);
	fake.executor = (struct executor){
		.ops = { nullptr, save_state, set_rejection },
		.hook = hook,
		.node = "n1",
		.job = hook == HOOK_HEALTHCHECK ? 0 : 42,
		.policy = &fake.policy,
		.state = &fake.state,
		.history = &fake.history,
		.phy_cache = &phy_cache,
		.evaluation = &evaluation,
		.now = fake.now,
		.deadline_ms = INT64_MAX,
	};
	evaluate_node();
	if (executor_read_node(&fake.executor))
		evaluate_node();
	executor_plan(&fake.executor);
	executor_execute(&fake.executor);
	save_state(nullptr, &fake.state);
	if (fake.prolog_failed)
		fail_prolog();
	fake.fault = INJECT_NONE;
	fake.fault_skip_count = 0;
	evaluation_free(&evaluation);
	evaluation = (struct evaluation){};
	return fake.executor.decision;
}

enum decision run_healthcheck(void)
{
	return fake_run_hook(HOOK_HEALTHCHECK);
}

enum job_result start_job(void)
{
	fake_run_hook(HOOK_PROLOG);
	return fake.job;
}
