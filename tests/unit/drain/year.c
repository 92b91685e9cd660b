/* A synthetic year of one link, checked every five minutes by the real history, rules and executor.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/fake_controller.h"
#include "support/node_fixture.h"

constexpr int SEEDS = 2;
constexpr int CHECK_S = 5 * MINUTE_S;
constexpr int CHECKS_A_DAY = DAY_S / CHECK_S;
constexpr int CHECKS = 365 * CHECKS_A_DAY;

/* Mean counts a day. */
struct error_rates {
	double errors;
	double flaps;
};

struct year {
	unsigned drains;
	double days_drained;
	/* 0 if it was never held. */
	int held_on_day;
};

typedef struct error_rates error_model(int check);

static unsigned short random_state[3];

static bool sample_event(double times_a_day)
{
	return erand48(random_state) < times_a_day / CHECKS_A_DAY;
}

/* Poisson, for the one check. */
static uint64_t sample_poisson(double times_a_day)
{
	double limit = exp(-fmin(times_a_day / CHECKS_A_DAY, 500));
	double product = erand48(random_state);
	uint64_t count = 0;

	for (; product > limit; count++)
		product *= erand48(random_state);
	return count;
}

static void evaluate_fixture(struct evaluation *assessment)
{
	node_evaluate(
		&(struct evaluation_input){
			.snapshot = &fixture.node,
			.profile = &fixture.profile,
			.policy = &fake.policy,
			.thresholds = &fixture.config.thresholds,
			.history = &fake.history,
			.resume_wait_s = drain_state_get_wait_s(&fake.state, &fake.policy,
								fake.now.wall_time_s),
		},
		assessment);
}

/* Events on every node: reboots, tools that clear counters, and a clock that is set. */
static void inject_daily_events(void)
{
	if (sample_event(1.0 / 30))
		reboot_node();
	if (sample_event(1.0 / 7))
		clear_counters(0, SIDE_LOCAL);
	if (sample_event(1.0 / 7))
		clear_counters(0, SIDE_PEER);
	if (sample_event(1.0 / 60))
		fixture.node.timestamp.wall_time_s +=
			sample_event(CHECKS_A_DAY / 2.0) ? HOUR_S : -HOUR_S;
}

static struct year simulate_year(const char *name, error_model *get_rates, int seed)
{
	struct year year = {};

	memcpy(random_state, (unsigned short[]){ 1, 2, (unsigned short)seed },
	       sizeof(random_state));
	node_fixture_setup(1);
	fake_reset();
	fake.evaluate = evaluate_fixture;
	for (int check = 0; check < CHECKS; check++) {
		struct error_rates rates = get_rates(check);

		advance_time(CHECK_S);
		inject_daily_events();
		increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS,
				  sample_poisson(rates.errors));
		flap_link(0, sample_poisson(rates.flaps));
		fake.now = fixture.node.timestamp;
		history_observe(&fake.history,
				&(struct observation){ &fixture.node, &fixture.profile,
						       &fixture.config.thresholds });
		if (run_healthcheck() == DECISION_HOLD)
			year.held_on_day = check / CHECKS_A_DAY + 1;
		year.days_drained += is_drained() ? 1.0 / CHECKS_A_DAY : 0;
	}
	node_fixture_teardown();
	year.drains = fake.drain_count;
	printf("%s, seed %d: %u drains, %.2f days drained, held on day %d\n", name, seed,
	       year.drains, year.days_drained, year.held_on_day);
	return year;
}

/* A tenth of the error limit, which is 346 a day, and a link-down a month. */
static struct error_rates get_healthy_rates(int)
{
	return (struct error_rates){ 35, 1.0 / 30 };
}

/* Good but for a bad half hour every six weeks, of errors or of flapping in turn. */
static struct error_rates get_marginal_rates(int check)
{
	const int period = 42 * CHECKS_A_DAY;

	if (check % period < period - 6)
		return (struct error_rates){ 2, 1.0 / 14 };
	return check / period % 2 ? (struct error_rates){ 4000, 0 }
				  : (struct error_rates){ 0, 250 };
}

/* Healthy for half a year. Then its errors and link-downs double every week. */
static struct error_rates get_degrading_rates(int check)
{
	double growth = exp2(fmax(0, (double)check / CHECKS_A_DAY - 180) / 7);

	return (struct error_rates){ 5 * growth, growth / 100 };
}

START_TEST(a_healthy_link_is_never_drained)
{
	ck_assert_uint_eq(simulate_year("healthy", get_healthy_rates, _i).drains, 0);
}

START_TEST(a_marginal_link_is_drained_seldom_and_briefly)
{
	struct year year = simulate_year("marginal", get_marginal_rates, _i);

	ck_assert_uint_ge(year.drains, 6);
	ck_assert_uint_le(year.drains, 16);
	ck_assert_int_eq(year.held_on_day, 0);
	ck_assert(year.days_drained < 1);
}

START_TEST(a_degrading_link_is_held_after_few_drains)
{
	struct year year = simulate_year("dying", get_degrading_rates, _i);

	ck_assert_int_gt(year.held_on_day, 180);
	ck_assert_int_lt(year.held_on_day, 240);
	ck_assert_uint_le(year.drains, 6);
	ck_assert_contains(fake.node.reason, HELD_REASON_PREFIX);
}

Suite *create_suite(void)
{
	Suite *suite = suite_create("year");
	TCase *tests = tcase_create("links");

	tcase_add_loop_test(tests, a_healthy_link_is_never_drained, 0, SEEDS);
	tcase_add_loop_test(tests, a_marginal_link_is_drained_seldom_and_briefly, 0, SEEDS);
	tcase_add_loop_test(tests, a_degrading_link_is_held_after_few_drains, 0, SEEDS);
	suite_add_tcase(suite, tests);
	return suite;
}
