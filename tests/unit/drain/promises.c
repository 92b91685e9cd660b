/*
 * Promises 1, 2, 3 and 5 under random sequences of faults, administrators' actions, power saving,
 * wiped state, lost responses and crashes. The fake controller aborts on any request that would
 * change a foreign drain, drain without a failure, or wrongly bypass max_drained.
 */
#include <stdlib.h>

#include "drain/status.h"
#include "support/fake_controller.h"
#include "support/unit.h"
#include "util/string_util.h"

constexpr int SEED_COUNT = 4;
constexpr int SEQUENCES_PER_SEED = 250;
constexpr int EVENTS_PER_SEQUENCE = 400;
constexpr int RESUMES_PER_WEEK_MAX = 3;

/* The test's own record, independent of the drain state. Times are the controller's. */
static struct {
	int sequence;
	int event;
	/* The last fault that was the node's own. */
	int64_t fault_time_s;
	/* Since the node was last in service, a failure that is not shared has been present. */
	bool had_node_fault;
	int64_t resume_times_s[RESUMES_PER_WEEK_MAX];
	/* While a rejection is pending, the gate cannot tell whose "Prolog error" it sees. */
	bool is_rejection_pending;
	int64_t first_response_time_s;
	bool is_comment_current;
} observed;

static struct {
	unsigned holds;
	unsigned adoptions;
	unsigned resumes;
	unsigned immediate_resumes;
	unsigned noted_jobs;
	unsigned drains_beyond_limit;
	unsigned drained_power_offs;
	unsigned drained_wipes;
} coverage;

static unsigned random_state;

#define assert_promise(condition)                                                    \
	do {                                                                         \
		if (!(condition))                                                    \
			ck_abort_msg("sequence %d, event %d: %s", observed.sequence, \
				     observed.event, #condition);                    \
	} while (0)

static unsigned get_random(unsigned count)
{
	return (unsigned)rand_r(&random_state) / 16 % count;
}

static int64_t get_controller_time_s(void)
{
	return fake.now.wall_time_s - fake.skew_s;
}

static void check_job(bool was_drained, bool may_be_killed)
{
	bool is_limited = fake.condition != CONDITION_LOST_LINK &&
			  (fake.limit_is_reached || fake.state.limit.retry_time_s);
	bool may_not_drain = is_limited || (fake.node.flags & ~(unsigned)NODE_DRAIN);

	/* 1: no job starts on a failed node that may be drained. */
	if (condition_is_failed(fake.condition) && fake.policy.mode == MODE_DRAIN && !may_be_killed)
		assert_promise(fake.job == JOB_REJECTED || (may_not_drain && !is_drained()) ||
			       (is_limited && fake.was_fault_injected));
	/* 3: only a rejection that the controller did not receive bypasses the limit. */
	if (!was_drained && fake.node.is_from_rejection)
		assert_promise(fake.was_fault_injected);
	if (fake.policy.mode == MODE_LOG && fake.condition == CONDITION_LOST_LINK)
		assert_promise(fake.job == JOB_STARTED_WITH_NOTE ||
			       (fake.job == JOB_STARTED && fake.was_fault_injected));
	else if (fake.policy.mode == MODE_LOG ||
		 (!condition_is_failed(fake.condition) && !fake.was_fault_injected))
		assert_promise(fake.job == JOB_STARTED);
	coverage.noted_jobs += fake.job == JOB_STARTED_WITH_NOTE;
}

/* 5: a resume after the node's own fault has waited, and a week has only so many. */
static void check_resume(void)
{
	int64_t now_s = get_controller_time_s();

	if (fake.state.current.origin == DRAIN_ORIGIN_SHARED) {
		assert_promise(!observed.had_node_fault);
		coverage.immediate_resumes++;
		return;
	}
	if (fake.condition == CONDITION_HEALTHY)
		assert_promise(now_s - observed.fault_time_s >= fake.policy.resume_after_s);
	assert_promise(now_s - observed.resume_times_s[0] >= WEEK_S - HOUR_S);
	memmove(observed.resume_times_s, observed.resume_times_s + 1,
		sizeof(observed.resume_times_s) - sizeof(int64_t));
	observed.resume_times_s[RESUMES_PER_WEEK_MAX - 1] = now_s;
	coverage.resumes++;
}

/* What a health check with a responsive controller guarantees. */
static void check_complete_healthcheck(unsigned full_read_count)
{
	struct drain_status status = drain_status_get(&fake.disk, &fake.policy, &fake.now);

	if (fake.policy.mode == MODE_DRAIN && fake.condition == CONDITION_LOST_LINK) {
		assert_promise(is_drained() || fake.node.flags);
		assert_promise(full_read_count == 0 && fake.request_count <= 2);
		coverage.drains_beyond_limit += fake.limit_is_reached && is_drained();
	}
	/* No resume is promised that Slurm's state forbids. */
	if (fake.request_count > 0 && status.decision == DECISION_WAITING)
		assert_promise((fake.node.flags & ~(unsigned)NODE_MAINTENANCE) == NODE_DRAIN);
	/* A shared fault leaves no wait. */
	if (fake.condition == CONDITION_HEALTHY && fake.policy.mode == MODE_DRAIN &&
	    fake.disk.current.origin == DRAIN_ORIGIN_SHARED &&
	    fake.executor.decision != DECISION_ADOPT)
		assert_promise(status.decision != DECISION_WAITING);
}

static void track_rejection(enum hook hook)
{
	if (fake.prolog_failed || (fake.was_fault_injected && hook == HOOK_PROLOG)) {
		observed.is_rejection_pending = true;
		observed.first_response_time_s = 0;
	} else if (fake.response_count > 0 && !fake.was_fault_injected &&
		   !observed.first_response_time_s && !fake.node.is_from_rejection) {
		observed.first_response_time_s = get_controller_time_s();
	}
}

static void run_hook(enum hook hook)
{
	bool was_drained = is_drained();
	unsigned resume_count = fake.resume_count;
	unsigned full_read_count = fake.full_read_count;
	/* A documented limit: another prolog's failure just before a lost rejection is adopted. */
	bool is_ambiguous = hook == HOOK_PROLOG && strcmp(fake.node.reason, "Prolog error") == 0 &&
			    get_controller_time_s() - fake.node.reason_time_s < 10 * MINUTE_S;

	if (get_random(2) == 0 && !is_ambiguous) {
		enum injected_fault fault = (enum injected_fault)get_random(INJECT_COUNT);

		fake_inject_fault(fault, (enum operation)get_random(OPERATION_COUNT));
		fake.fault_skip_count = get_random(2) ? 0 : get_random(4);
	}
	bool may_be_killed = fake.fault == INJECT_SIGKILL;
	enum decision decision = fake_run_hook(hook);

	if (hook == HOOK_PROLOG)
		check_job(was_drained, may_be_killed && fake.was_fault_injected);
	if (hook == HOOK_HEALTHCHECK && !fake.was_fault_injected)
		check_complete_healthcheck(fake.full_read_count - full_read_count);
	if (fake.resume_count > resume_count)
		check_resume();
	/* A run that is killed may not have stored its findings. */
	if (fake.condition >= CONDITION_FAILED && !may_be_killed)
		observed.fault_time_s = get_controller_time_s();
	if (!drain_state_is_drained(&fake.disk) ||
	    fake.state.current.start_time_s >= fake.now.wall_time_s)
		observed.had_node_fault = false;
	if (condition_is_failed(fake.condition) && fake.port != PORT_IS_ISOLATED &&
	    !fake.was_fault_injected && drain_state_is_drained(&fake.disk))
		observed.had_node_fault = true;
	track_rejection(hook);
	if (fake.request_count > 0)
		observed.is_comment_current = !fake.was_fault_injected;
	coverage.holds += decision == DECISION_HOLD;
	coverage.adoptions += decision == DECISION_ADOPT;
}

static bool is_rejection_resolved(void)
{
	return !observed.is_rejection_pending ||
	       (observed.first_response_time_s &&
		get_controller_time_s() - observed.first_response_time_s > 3 * MINUTE_S);
}

static void apply_administrator_action(void)
{
	static const char *const reasons[] = { "replace DIMM", "ibgate, see ticket 7",
					       "ibgate: held mlx5_0 raw BER" };
	unsigned action = get_random(8);

	if (action < ARRAY_SIZE(reasons)) {
		fake_drain(reasons[action]);
	} else if (action == 3 && !is_drained() && is_rejection_resolved()) {
		fake_drain("Prolog error");
	} else if (action > 3) {
		fake_resume();
		memset(observed.resume_times_s, 0, sizeof(observed.resume_times_s));
	}
}

static void change_cluster(void)
{
	static const unsigned transient_flags[] = { NODE_MAINTENANCE, NODE_REBOOT, NODE_POWERED_OFF,
						    NODE_POWER_CHANGE };

	if (fake.has_late_write)
		return;
	fake.node.flags &= NODE_DRAIN;
	if (get_random(3) == 0)
		fake.node.flags |= transient_flags[get_random(ARRAY_SIZE(transient_flags))];
	fake.limit_is_reached = get_random(4) == 0;
	fake.policy.mode = get_random(10) == 0 ? MODE_LOG : MODE_DRAIN;
}

static void reboot_fake_node(void)
{
	fake_reboot();
	if (get_random(2) && observed.is_comment_current && is_rejection_resolved()) {
		coverage.drained_wipes += is_drained();
		fake_wipe_state();
	}
}

/* Slurm powers the node off for hours, and a diskless node comes back without its state. */
static void cycle_power(void)
{
	coverage.drained_power_offs += is_drained();
	fake_advance_time(get_random(12 * HOUR_S));
	reboot_fake_node();
}

static void step_clock(void)
{
	int64_t skew_s = (int64_t)get_random(400) - 200;

	fake.now.wall_time_s += skew_s - fake.skew_s;
	fake.skew_s = skew_s;
}

static void apply_random_event(void)
{
	unsigned event = get_random(100);

	fake_advance_time(1 +
			  (get_random(10) ? get_random(15 * MINUTE_S) : get_random(6 * HOUR_S)));
	if (event < 49)
		run_hook(HOOK_HEALTHCHECK);
	else if (event < 64)
		run_hook(get_random(3) ? HOOK_PROLOG : HOOK_EPILOG);
	else if (event < 87)
		fake_set_port(get_random(2) ? PORT_IS_HEALTHY
					    : (enum port_health)get_random(PORT_HEALTH_COUNT));
	else if (event < 91)
		apply_administrator_action();
	else if (event < 96)
		change_cluster();
	else if (event < 98)
		step_clock();
	else if (event < 99)
		reboot_fake_node();
	else
		cycle_power();
}

/* No node stays drained by accident. */
static void check_recovery(void)
{
	fake.policy.mode = MODE_DRAIN;
	fake_set_port(PORT_IS_HEALTHY);
	for (int i = 0; i < 6; i++, fake_advance_time(HOUR_S)) {
		run_healthcheck();
		fake.node.flags &= NODE_DRAIN;
	}
	assert_promise(!fake.node.is_from_rejection);
	assert_promise(!text_starts_with(fake.node.reason, OWN_REASON_PREFIX) ||
		       text_starts_with(fake.node.reason, HELD_REASON_PREFIX));
}

START_TEST(the_promises_hold_in_any_sequence_of_events)
{
	random_state = (unsigned)_i + 1;
	for (int sequence = 0; sequence < SEQUENCES_PER_SEED; sequence++) {
		fake_reset();
		observed = (typeof(observed)){ .sequence = sequence };
		for (; observed.event < EVENTS_PER_SEQUENCE; observed.event++)
			apply_random_event();
		check_recovery();
	}
	ck_assert(coverage.holds > 0 && coverage.adoptions > 0 && coverage.resumes > 50);
	ck_assert(coverage.immediate_resumes > 0 && coverage.noted_jobs > 0);
	ck_assert(coverage.drains_beyond_limit > 0);
	ck_assert(coverage.drained_power_offs > 0 && coverage.drained_wipes > 0);
}

Suite *create_suite(void)
{
	Suite *suite = suite_create("promises");
	TCase *tests = tcase_create("random");

	tcase_add_loop_test(tests, the_promises_hold_in_any_sequence_of_events, 0, SEED_COUNT);
	suite_add_tcase(suite, tests);
	return suite;
}
