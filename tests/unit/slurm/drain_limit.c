/* The claim protocol, on a model of the controller where every order of requests can happen. */
#include "slurm/drain_limit.h"

#include <glib.h>
#include <inttypes.h>

#include "support/unit.h"
#include "util/string_util.h"

constexpr int NODES = 40;
constexpr int LIMIT = 6;
constexpr int NOW_S = 1'800'000'000;

struct claimant {
	char name[8];
	char comment[48];
	bool is_active;
	/* It has read, and will act on this step at some later time. */
	bool has_read;
	enum limit_step step;
	int wait_count;
};

struct model {
	struct node_status nodes[NODES];
	struct claimant claimants[NODES];
	struct node_limit max_drained;
	int64_t now_s;
};

static void model_init(struct model *model, struct node_limit max_drained)
{
	*model = (struct model){ .max_drained = max_drained, .now_s = NOW_S };
	for (int i = 0; i < NODES; i++) {
		struct claimant *claimant = &model->claimants[i];

		TEXT_SET(claimant->name, "n%d", i);
		model->nodes[i] =
			(struct node_status){ claimant->name, "", "", claimant->comment, "" };
	}
}

static void write_claim(struct model *model, int i, int64_t time_s)
{
	TEXT_SET(model->claimants[i].comment, "ibgate-claim{%" PRId64 "}", time_s);
}

static void set_drained(struct model *model, int i, const char *reason, unsigned flags)
{
	model->nodes[i].reason = reason;
	model->nodes[i].flags = NODE_DRAIN | flags;
}

static enum limit_step get_step(const struct model *model, int i, bool wait_expired)
{
	return drain_limit_get_step(&(struct limit_query){ model->nodes, NODES, model->now_s,
							   model->nodes[i].name, model->max_drained,
							   true, wait_expired });
}

static size_t count_drained(const struct model *model, const char *partition)
{
	size_t count = 0;

	for (int i = 0; i < NODES; i++)
		count += node_is_gate_drained(&model->nodes[i]) &&
			 strstr(model->nodes[i].partitions, partition);
	return count;
}

static void make_one_request(struct model *model, int i, int wait_limit)
{
	struct claimant *claimant = &model->claimants[i];

	claimant->has_read = !claimant->has_read;
	if (claimant->has_read) {
		claimant->step = get_step(model, i, claimant->wait_count >= wait_limit);
	} else if (claimant->step == LIMIT_CLAIM) {
		write_claim(model, i, model->now_s);
	} else if (claimant->step != LIMIT_WAIT || ++claimant->wait_count > 2 * wait_limit) {
		if (claimant->step == LIMIT_DRAIN)
			set_drained(model, i, "ibgate: down", 0);
		claimant->comment[0] = '\0';
		claimant->is_active = false;
	}
}

/* Every node that is not drained tries once. One request in crash_period is its node's last. */
static void run_race(struct model *model, GRand *random, int wait_limit, int crash_period)
{
	const int64_t start_s = model->now_s;
	int active_count = 0;

	for (int i = 0; i < NODES; i++) {
		model->claimants[i].has_read = false;
		model->claimants[i].wait_count = 0;
		model->claimants[i].is_active = !node_is_gate_drained(&model->nodes[i]);
		active_count += model->claimants[i].is_active;
	}
	while (active_count > 0) {
		int i = g_rand_int_range(random, 0, NODES);

		if (!model->claimants[i].is_active)
			continue;
		model->now_s += model->now_s < start_s + 20 && g_rand_int_range(random, 0, 40) == 0;
		make_one_request(model, i, wait_limit);
		if (crash_period > 0 && g_rand_int_range(random, 0, crash_period) == 0)
			model->claimants[i].is_active = false;
		active_count -= !model->claimants[i].is_active;
	}
}

START_TEST(any_request_order_drains_exactly_the_limit)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	struct model model;

	for (int iteration = 0; iteration < 100; iteration++) {
		model_init(&model, (struct node_limit){ LIMIT });
		run_race(&model, random, 1000, 0);
		ck_assert_uint_eq(count_drained(&model, ""), LIMIT);
	}
}
END_TEST

START_TEST(crashes_and_timeouts_never_exceed_the_limit_and_the_next_run_reaches_it)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	struct model model;

	for (int iteration = 0; iteration < 100; iteration++) {
		model_init(&model, (struct node_limit){ LIMIT });
		run_race(&model, random, 2, 30);
		model.now_s += CLAIM_LIFETIME_S;
		run_race(&model, random, 1000, 0);
		ck_assert_uint_eq(count_drained(&model, ""), LIMIT);
	}
}
END_TEST

/* 25% is 10 nodes of the cluster, 2 of the 4 in "gpu", and 4 of the 16 in "gpu-long". */
START_TEST(overlapping_partitions_each_keep_their_share)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(4);
	struct model model;

	for (int iteration = 0; iteration < 30; iteration++) {
		model_init(&model, (struct node_limit){ 25, true });
		for (int i = 0; i < 18; i++)
			model.nodes[i].partitions = i < 2   ? "gpu,"
						    : i < 4 ? "gpu,gpu-long"
							    : "gpu-long";
		run_race(&model, random, 20, 0);
		run_race(&model, random, 20, 0);
		ck_assert_uint_eq(count_drained(&model, ""), 10);
		ck_assert_uint_le(count_drained(&model, "gpu,"), 2);
		ck_assert_uint_le(count_drained(&model, "gpu-long"), 4);
	}
}
END_TEST

START_TEST(a_count_applies_only_to_the_cluster)
{
	struct model model;

	model_init(&model, (struct node_limit){ 25, true });
	for (int i = 0; i < 3; i++)
		model.nodes[i].partitions = "debug";
	set_drained(&model, 1, "ibgate: down", 0);
	set_drained(&model, 2, "ibgate: down", 0);
	ck_assert_int_eq(get_step(&model, 0, false), LIMIT_REACHED);
	ck_assert_int_eq(get_step(&model, 3, false), LIMIT_CLAIM);
	model.max_drained = (struct node_limit){ 10 };
	ck_assert_int_eq(get_step(&model, 0, false), LIMIT_CLAIM);
}
END_TEST

START_TEST(a_stale_last_claim_blocks_only_one_slot)
{
	struct model model;

	model_init(&model, (struct node_limit){ LIMIT });
	for (int i = 0; i <= LIMIT; i++)
		write_claim(&model, i, NOW_S);
	for (int i = 0; i < LIMIT; i++) {
		ck_assert_int_eq(get_step(&model, i, false), LIMIT_WAIT);
		ck_assert_int_eq(get_step(&model, i, true),
				 i == LIMIT - 1 ? LIMIT_YIELD : LIMIT_WAIT);
	}
}
END_TEST

START_TEST(a_claim_expires_whichever_way_the_clock_has_moved)
{
	ck_assert_int_eq(claim_get_time_s("ibgate-claim{941}", 1000), 941);
	ck_assert_int_eq(claim_get_time_s("ibgate-claim{940}", 1000), 0);
	ck_assert_int_eq(claim_get_time_s("ibgate-claim{1060}", 1000), 0);
	ck_assert_int_eq(claim_get_time_s("ibgate-claim{-9223372036854775808}", 1000), 0);
	/* As 0.1.0 writes it, during a rolling upgrade. */
	ck_assert_int_eq(claim_get_time_s("ibgate-claim{990 history}", 1000), 990);
}
END_TEST

START_TEST(the_gates_drains_count_in_any_power_state)
{
	struct model model;

	model_init(&model, (struct node_limit){ 10, true });
	set_drained(&model, 1, "ibgate: held down", NODE_NOT_RESPONDING);
	set_drained(&model, 2, "ibgate: down", NODE_DOWN);
	set_drained(&model, 3, "NHC: disk", 0);
	model.nodes[4].flags = NODE_POWERED_OFF;
	set_drained(&model, 5, "ibgate: down", NODE_POWERED_OFF);
	ck_assert_int_eq(get_step(&model, 0, false), LIMIT_CLAIM);
	/* A foreign DOWN node leaves 39, of which 10% is 3. */
	model.nodes[6].flags = NODE_DOWN;
	ck_assert_int_eq(get_step(&model, 0, false), LIMIT_REACHED);
}
END_TEST

START_TEST(a_share_is_at_least_two_and_a_count_is_exact)
{
	ck_assert_uint_eq(drain_limit_compute((struct node_limit){ 10, true }, 2), 2);
	ck_assert_uint_eq(drain_limit_compute((struct node_limit){ 10, true }, 39), 3);
	ck_assert_uint_eq(drain_limit_compute((struct node_limit){ 0.7, true }, 1000), 7);
	ck_assert_uint_eq(drain_limit_compute((struct node_limit){ 1, false }, 1000), 1);
}
END_TEST

static const struct {
	const char *reason;
	unsigned flags;
	enum drain_owner owner;
	bool may_resume;
} states[] = {
	{ "", 0, OWNER_NOBODY },
	{ "ibgate: down", NODE_DRAIN | NODE_MAINTENANCE | NODE_UNREGISTERED, OWNER_GATE, true },
	{ "ibgate: held down", NODE_DRAIN, OWNER_GATE_HELD },
	{ "ibgate: down", NODE_DRAIN | NODE_DOWN, OWNER_GATE },
	{ "ibgate: down", NODE_DRAIN | NODE_REBOOT, OWNER_GATE },
	{ "ibgate: down", NODE_DRAIN | NODE_POWER_CHANGE, OWNER_GATE },
	{ "ibgate: down", NODE_DRAIN | NODE_INVALID_REGISTRATION, OWNER_GATE },
	{ "ibgate: down", NODE_FAIL, OWNER_OTHER },
	{ "Prolog error", NODE_DRAIN, OWNER_PROLOG_ERROR },
	{ "was ibgate: down", NODE_DRAIN, OWNER_OTHER },
	{ "", NODE_DRAIN, OWNER_OTHER },
	{ "new kernel", NODE_REBOOT, OWNER_OTHER },
	{ "reboot requested", NODE_REBOOT, OWNER_NOBODY },
	{ "reboot requested", NODE_REBOOT | NODE_DRAIN, OWNER_OTHER },
	{ "reboot requested", NODE_REBOOT | NODE_DOWN, OWNER_OTHER },
};

START_TEST(only_our_prefix_on_a_plain_drain_may_be_resumed)
{
	struct node_status node = { .reason = states[_i].reason, .flags = states[_i].flags };

	ck_assert_int_eq(node_get_owner(&node), states[_i].owner);
	ck_assert_int_eq(node_predict_resume(&node, 0) == RESUME_DONE, states[_i].may_resume);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("drain_limit");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, any_request_order_drains_exactly_the_limit);
	tcase_add_test(tests,
		       crashes_and_timeouts_never_exceed_the_limit_and_the_next_run_reaches_it);
	tcase_add_test(tests, overlapping_partitions_each_keep_their_share);
	tcase_add_test(tests, a_count_applies_only_to_the_cluster);
	tcase_add_test(tests, a_stale_last_claim_blocks_only_one_slot);
	tcase_add_test(tests, a_claim_expires_whichever_way_the_clock_has_moved);
	tcase_add_test(tests, the_gates_drains_count_in_any_power_state);
	tcase_add_test(tests, a_share_is_at_least_two_and_a_count_is_exact);
	tcase_add_loop_test(tests, only_our_prefix_on_a_plain_drain_may_be_resumed, 0,
			    ARRAY_SIZE(states));
	suite_add_tcase(result, tests);
	return result;
}
