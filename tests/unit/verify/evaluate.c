/* The verdict of a 10 s load test on a 4X NDR port, with the default limits. */
#include "verify/evaluate.h"

#include "support/node_fixture.h"

static struct snapshot before;

static void start_load(void)
{
	before = fixture.node;
}

static const char *finish_load(void)
{
	struct test_port port = { .is_target = true,
				  .port = &before.ports[0],
				  .partner = &(struct test_port){} };
	struct findings findings = {};

	verify_check_errors(&(struct load_readings){ &fixture.config, &before, &fixture.node, 10 },
			    &port, &findings);
	const char *text = format_findings(&findings);

	findings_free(&findings);
	return text;
}

static const struct {
	enum side side;
	enum counter counter;
	uint64_t count;
	const char *expected;
} deltas[] = {
	{ SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 1, "" },
	{ SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 2, "warning: mlx5_0 symbol errors" },
	{ SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 3, "failure: mlx5_0 symbol errors" },
	{ SIDE_PEER, COUNTER_SYMBOL_ERRORS, 3, "failure: mlx5_0 symbol errors" },
	{ SIDE_PEER, COUNTER_RECEIVE_ERRORS, 4, "" },
	{ SIDE_PEER, COUNTER_RECEIVE_ERRORS, 10, "failure: mlx5_0 physical errors" },
	{ SIDE_LOCAL, COUNTER_LINK_RECOVERIES, 1, "failure: mlx5_0 physical errors" },
	{ SIDE_PEER, COUNTER_LINK_DOWNED, 1, "failure: mlx5_0 flapping" },
	{ SIDE_LOCAL, COUNTER_TRANSMIT_WAIT, 4'000'000'000, "" },
};

START_TEST(only_growth_during_the_load_counts_against_a_tenth_of_the_allowance)
{
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 5000);
	start_load();
	increment_counter(0, deltas[_i].side, deltas[_i].counter, deltas[_i].count);
	assert_findings(finish_load(), deltas[_i].expected);
}
END_TEST

START_TEST(a_port_that_is_down_after_the_load_has_failed)
{
	start_load();
	unplug_cable(0);
	assert_findings(finish_load(), "failure: mlx5_0 flapping");
}
END_TEST

START_TEST(counters_that_cannot_show_errors_are_no_pass)
{
	get_port(0)->peer.counters = (struct counters){};
	start_load();
	assert_findings(finish_load(), "warning: mlx5_0 switch port's counters not read");
	counter_set(&get_port(0)->counters, COUNTER_SYMBOL_ERRORS, UINT16_MAX, false);
	start_load();
	assert_findings(finish_load(), "unknown: mlx5_0 not tested");
	get_port(0)->counters = (struct counters){};
	start_load();
	assert_findings(finish_load(), "unknown: mlx5_0 not tested");
}
END_TEST

static void read_post_fec_errors(double count)
{
	struct phy_sample sample;

	phy_sample_init(&sample);
	sample.uptime_min = 3000;
	sample.ber[BER_POST_FEC] = 1e-9;
	sample.error_counts[BER_POST_FEC] = count;
	fixture.node.phy = (struct phy_cache){ 1, { { .guid = get_port(0)->guid } } };
	phy_record_add_next(&fixture.node.phy.ports[0].record, &sample, &fixture.config);
}

START_TEST(post_fec_errors_count_by_their_growth_and_not_by_their_average)
{
	read_post_fec_errors(7e7);
	start_load();
	read_post_fec_errors(7e7);
	assert_healthy(finish_load());
	read_post_fec_errors(7e7 + 1e6);
	assert_findings(finish_load(), "failure: mlx5_0 high post-FEC BER");
}
END_TEST

static void setup(void)
{
	node_fixture_setup(1);
}

Suite *create_suite(void)
{
	Suite *suite = suite_create("verify_evaluate");
	TCase *tests = tcase_create("verify_evaluate");

	tcase_add_checked_fixture(tests, setup, node_fixture_teardown);
	tcase_add_loop_test(tests,
			    only_growth_during_the_load_counts_against_a_tenth_of_the_allowance, 0,
			    ARRAY_SIZE(deltas));
	tcase_add_test(tests, a_port_that_is_down_after_the_load_has_failed);
	tcase_add_test(tests, counters_that_cannot_show_errors_are_no_pass);
	tcase_add_test(tests, post_fec_errors_count_by_their_growth_and_not_by_their_average);
	suite_add_tcase(suite, tests);
	return suite;
}
