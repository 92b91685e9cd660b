/* The history's clock, its bounds, its hints and its stored form. */
#include "support/node_fixture.h"

#include <stdlib.h>

#include "state/node_state.h"

static struct node_state state;

/* A sample every two seconds, with errors on one port and a changing rate on another. */
static void generate_samples(int samples)
{
	for (int i = 0; i < samples; i++) {
		increment_counter(0, SIDE_LOCAL, COUNTER_TRANSMIT_WAIT, 1);
		increment_counter(0, SIDE_PEER, COUNTER_SYMBOL_ERRORS, 1);
		get_port(1)->link.rate.width = i % 2 ? WIDTH_4X : WIDTH_2X;
		run_health_checks_for(2);
	}
}

static char *encode_populated_state(void)
{
	run_health_check();
	flap_link(0, 3);
	run_health_check();
	generate_samples(6);
	state.history = fixture.history;
	return state_encode(&state);
}

/* Changes one byte, or replaces one member's value with an edge case. */
static char *corrupt_text(const char *text)
{
	static const char *const values[] = {
		"0",
		"1",
		"-1",
		"255",
		"4294967295",
		"1099511627776",
		"9223372036854775807",
		"-9223372036854775808",
		"1e99",
		"true",
		"null",
		"\"\"",
		"[]",
		"{}",
	};
	size_t at = (size_t)random() % strlen(text);
	const char *colon = strstr(text + at, "\":");

	if (!colon || random() % 4 == 0)
		return xasprintf("%.*s%c%s", (int)at, text, (int)(1 + random() % 255),
				 text + at + 1);
	return xasprintf("%.*s\":%s%s", (int)(colon - text), text,
			 values[(size_t)random() % ARRAY_SIZE(values)],
			 colon + strcspn(colon, ",}"));
}

START_TEST(the_clock_ignores_steps_and_counts_time_switched_off)
{
	run_health_check();

	int64_t start_s = fixture.history.now_s;

	fixture.node.timestamp.wall_time_s -= WEEK_S;
	run_health_checks_for(MINUTE_S);
	ck_assert_int_eq(fixture.history.now_s - start_s, MINUTE_S);
	ck_assert_int_eq(history_to_wall(&fixture.history, &fixture.node.timestamp, start_s),
			 fixture.node.timestamp.wall_time_s - MINUTE_S);
	reboot_node();
	run_health_check();
	ck_assert_int_eq(fixture.history.now_s - start_s, 6 * MINUTE_S);
}
END_TEST

START_TEST(a_clock_that_is_unset_at_boot_ages_nothing)
{
	run_health_check();

	int64_t start_s = fixture.history.now_s;

	reboot_node();
	fixture.node.timestamp.wall_time_s = 0;
	run_health_checks_for(MINUTE_S);
	reboot_node();
	fixture.node.timestamp.wall_time_s = start_s + HOUR_S;
	run_health_checks_for(MINUTE_S);
	ck_assert_int_eq(fixture.history.now_s - start_s, 2 * MINUTE_S);
}
END_TEST

START_TEST(a_healthy_prolog_has_nothing_to_write)
{
	run_health_check();
	ck_assert(fixture.needs_save);
	advance_time(MINUTE_S);
	increment_counter(0, SIDE_LOCAL, COUNTER_TRANSMIT_WAIT, 12345);
	run_prolog(1);
	ck_assert(!fixture.needs_save);
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, 1);
	run_prolog(2);
	ck_assert(fixture.needs_save);
}
END_TEST

START_TEST(a_prolog_queries_peers_only_when_a_link_has_changed)
{
	ck_assert(!history_needs_peer_query(&fixture.history, &fixture.node));
	get_port(0)->link.rate.speed = SPEED_HDR;
	ck_assert(history_needs_peer_query(&fixture.history, &fixture.node));
	run_health_check();
	ck_assert(!history_needs_peer_query(&fixture.history, &fixture.node));
	flap_link(1, 1);
	ck_assert(history_needs_peer_query(&fixture.history, &fixture.node));
}
END_TEST

START_TEST(a_prolog_queries_peers_once_if_a_link_came_up_after_the_check_at_boot)
{
	run_health_check();
	reboot_node();
	ck_assert(history_needs_peer_query(&fixture.history, &fixture.node));
	unplug_cable(0);
	run_health_check();
	plug_cable(0);
	ck_assert(history_needs_peer_query(&fixture.history, &fixture.node));
	run_health_check();
	ck_assert(!history_needs_peer_query(&fixture.history, &fixture.node));
}
END_TEST

START_TEST(an_unresponsive_peer_is_left_alone_for_an_hour_and_then_a_day)
{
	get_port(0)->peer.status = READ_TIMED_OUT;
	run_health_check();
	ck_assert(history_is_peer_unresponsive(&fixture.history, &fixture.node, get_port(0)));
	ck_assert(!history_is_peer_unresponsive(&fixture.history, &fixture.node, get_port(1)));
	advance_time(HOUR_S);
	ck_assert(!history_is_peer_unresponsive(&fixture.history, &fixture.node, get_port(0)));
	run_health_check();
	advance_time(DAY_S - 1);
	ck_assert(history_is_peer_unresponsive(&fixture.history, &fixture.node, get_port(0)));
}
END_TEST

START_TEST(nodes_query_the_sm_hourly_and_not_together)
{
	int due = 0;

	get_port(0)->sm_status = READ_OK;
	run_health_check();
	advance_time(6 * MINUTE_S);
	for (int i = 0; i < 1000; i++) {
		struct label node;

		TEXT_SET(node.text, "gpu%03d", i);
		due += history_is_sm_query_due(&fixture.history, node.text,
					       &fixture.node.timestamp);
	}
	ck_assert_int_gt(due, 50);
	ck_assert_int_lt(due, 150);
	advance_time(54 * MINUTE_S);
	ck_assert(history_is_sm_query_due(&fixture.history, "gpu001", &fixture.node.timestamp));
}
END_TEST

START_TEST(a_job_is_told_only_of_what_happened_while_it_ran)
{
	struct findings faults = {};

	run_health_check();
	flap_link(0, 1);
	run_prolog(7);

	int64_t start_s = fixture.history.now_s;

	flap_link(1, 1);
	increment_counter(2, SIDE_PEER, COUNTER_RECEIVE_ERRORS, 1);
	run_health_check();
	run_health_checks_for(3 * DAY_S);
	history_report_faults_since(&fixture.history, start_s, 7, &faults);
	assert_findings(format_findings(&faults),
			"warning: mlx5_1 flapped; warning: mlx5_2 had link errors");
	findings_free(&faults);
	history_report_faults_since(&fixture.history, start_s + 1, 8, &faults);
	ck_assert_uint_eq(faults.count, 0);
}
END_TEST

START_TEST(a_storm_of_samples_pushes_out_no_flap_and_no_drain)
{
	run_health_check();
	flap_link(0, 2);
	run_health_check();
	history_add_event(&fixture.history, EVENT_DRAIN, "the drain");
	generate_samples(3000);

	const struct port_record *record = &fixture.history.ports[0];
	int64_t now_s = fixture.history.now_s;

	ck_assert_uint_eq(deltas_sum(record_get_deltas(record), COUNTER_LINK_DOWNED, SIDE_LOCAL,
				     now_s, DAY_S),
			  2);
	ck_assert_uint_eq(deltas_sum(record_get_deltas(record), COUNTER_SYMBOL_ERRORS, SIDE_PEER,
				     now_s, DAY_S),
			  3000);
	ck_assert_uint_eq(record->delta_count, DELTA_RECORDS_MAX);
	ck_assert_uint_eq(fixture.history.event_count, EVENTS_MAX);
	assert_findings(fixture.history.events[0].text, "the drain");
}
END_TEST

START_TEST(more_ports_than_the_history_holds_are_still_checked)
{
	node_fixture_teardown();
	node_fixture_setup(HISTORY_PORTS_MAX + 2);
	assert_healthy(run_health_check());
	get_port(HISTORY_PORTS_MAX + 1)->link.rate.width = WIDTH_1X;
	assert_findings(run_health_check(), "failure: mlx5_129 1X<4X");
}
END_TEST

START_TEST(a_stored_history_comes_back_the_same)
{
	char *text = encode_populated_state();
	struct error error;

	memset(&state, 0, sizeof(state));
	ck_assert_int_eq(state_decode("state", text, &state, &error), DOCUMENT_OK);

	char *again = state_encode(&state);
	char *findings = xstrdup(run_health_check());

	ck_assert(strcmp(again, text) == 0);
	fixture.history = state.history;
	assert_findings(run_health_check(), findings);
	ck_assert_contains(findings, "failure: mlx5_0 flapping");
	free(findings);
	free(again);
	free(text);
}
END_TEST

START_TEST(a_damaged_state_is_rejected_or_checked_without_harm)
{
	char *text = encode_populated_state();
	size_t rejected = 0;
	const size_t rounds = 400;

	srandom(1);
	for (size_t round = 0; round < rounds; round++) {
		char *damaged = corrupt_text(text);
		struct error error;

		memset(&state, 0, sizeof(state));
		if (state_decode("state", damaged, &state, &error) != DOCUMENT_OK) {
			ck_assert_contains(error.message, "state");
			rejected++;
		}
		fixture.history = state.history;
		get_port(3)->link.rate.width = WIDTH_2X;
		ck_assert_contains(run_health_check(), "failure: mlx5_3 2X<4X");
		free(damaged);
	}
	ck_assert_uint_gt(rejected, rounds / 10);
	ck_assert_uint_lt(rejected, rounds - rounds / 10);
	free(text);
}
END_TEST

Suite *create_suite(void)
{
	const TTest *const tests[] = {
		the_clock_ignores_steps_and_counts_time_switched_off,
		a_clock_that_is_unset_at_boot_ages_nothing,
		a_healthy_prolog_has_nothing_to_write,
		a_prolog_queries_peers_only_when_a_link_has_changed,
		a_prolog_queries_peers_once_if_a_link_came_up_after_the_check_at_boot,
		an_unresponsive_peer_is_left_alone_for_an_hour_and_then_a_day,
		nodes_query_the_sm_hourly_and_not_together,
		a_job_is_told_only_of_what_happened_while_it_ran,
		a_storm_of_samples_pushes_out_no_flap_and_no_drain,
		more_ports_than_the_history_holds_are_still_checked,
		a_stored_history_comes_back_the_same,
		a_damaged_state_is_rejected_or_checked_without_harm,
	};

	return node_fixture_create_suite("history", tests, ARRAY_SIZE(tests));
}
