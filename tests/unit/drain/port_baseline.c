#include "drain/port_baseline.h"
#include "support/unit.h"

static struct history history;

/* Ports as a first boot sees them, with unreadable peers. `states` has 'A' for Active. */
static void create_history(const char *states, enum speed speed)
{
	memset(&history, 0, sizeof(history));
	for (; states[history.port_count]; history.port_count++) {
		struct port_record *record = &history.ports[history.port_count];

		TEXT_SET(record->name, "mlx5_%zu", history.port_count);
		TEXT_SET(record->pci, "0000:%02zx:00.0", history.port_count);
		record->number = 1;
		record->first_seen_time_s = 100;
		record->was_active = states[history.port_count] == 'A';
		if (record->was_active)
			record->best = (struct link_rate){ WIDTH_4X, speed };
	}
}

START_TEST(a_wiped_history_gets_back_its_ports_rates_and_leaves)
{
	create_history("AA-A", SPEED_NDR);
	history.ports[1].peer_had_uplinks = true;
	history.ports[3].peer_had_uplinks = history.ports[3].is_isolated = true;
	const struct port_baseline baseline = port_baseline_from_history(&history);

	create_history("A--A", SPEED_SDR);
	port_baseline_restore(&baseline, 0, &history);
	ck_assert(history.ports[1].was_active && !history.ports[2].was_active);
	ck_assert_int_eq(history.ports[0].best.speed, SPEED_NDR);
	ck_assert(!history.ports[1].is_isolated && history.ports[3].is_isolated);
	ck_assert_str_eq(port_baseline_from_history(&history).text, baseline.text);
}

START_TEST(readings_of_this_boot_take_precedence)
{
	const struct port_baseline empty = { "" };

	create_history("A", SPEED_NDR);
	history.ports[0].peer_had_uplinks = history.ports[0].is_isolated = true;
	const struct port_baseline baseline = port_baseline_from_history(&history);

	create_history("A", SPEED_HDR);
	history.ports[0].best_verified = history.ports[0].peer_had_uplinks = true;
	port_baseline_restore(&empty, 0, &history);
	port_baseline_restore(&baseline, 0, &history);
	ck_assert_int_eq(history.ports[0].best.speed, SPEED_HDR);
	ck_assert(!history.ports[0].is_isolated);
}

START_TEST(an_accepted_history_and_older_records_are_unchanged)
{
	create_history("AA", SPEED_NDR);
	const struct port_baseline baseline = port_baseline_from_history(&history);

	create_history("A-", SPEED_NDR);
	port_baseline_restore(&baseline, 101, &history);
	history.accept_time_s = 100;
	port_baseline_restore(&baseline, 0, &history);
	port_baseline_restore_from_reason("ibgate: mlx5_1 down (Polling)", &history);
	ck_assert(!history.ports[1].was_active);
}

START_TEST(ports_beyond_the_capacity_are_omitted_whole)
{
	char states[HISTORY_PORTS_MAX + 1] = "";
	size_t restored_count = 0;

	create_history(memset(states, 'A', HISTORY_PORTS_MAX), SPEED_NDR);
	const struct port_baseline baseline = port_baseline_from_history(&history);

	create_history(memset(states, '-', HISTORY_PORTS_MAX), SPEED_NDR);
	port_baseline_restore(&baseline, 0, &history);
	while (history.ports[restored_count].was_active)
		restored_count++;
	ck_assert_uint_eq(restored_count, (PORT_BASELINE_SIZE - sizeof("4X:NDR:-:")) / 4);
}

START_TEST(malformed_text_restores_nothing)
{
	static const struct port_baseline texts[] = {
		{ "/" }, { "4X:NDR" }, { ":::" }, { "4X:NDR:x:0" }
	};

	create_history("-", SPEED_NDR);
	port_baseline_restore(&texts[_i], 0, &history);
	ck_assert(!history.ports[0].was_active);
}

START_TEST(the_reason_gives_the_ports_and_rates_that_it_names)
{
	create_history("A--A", SPEED_SDR);
	uint32_t port_count = port_baseline_restore_from_reason(
		"ibgate: mlx5_0 SDR<NDR and PCIe x8<x16, leaf1 port 1; mlx5_1 down (Polling); mlx5_2 PCIe x8<x16; mlx5_3 isolated, leaf2",
		&history);

	history_expect_ports(&history, port_count);
	ck_assert_int_eq(history.ports[0].best.speed, SPEED_NDR);
	ck_assert(history.ports[1].was_active && !history.ports[2].was_active);
	ck_assert(history.ports[3].is_isolated);
	ck_assert_uint_eq(history.expected_ports, 0);
}

START_TEST(the_reason_gives_the_count_of_missing_ports)
{
	static const char *const reasons[] = { "ibgate: mlx5_9 missing, leaf1 port 4",
					       "ibgate: 2 of 3 ports found" };

	create_history("AA", SPEED_NDR);
	ck_assert_uint_eq(port_baseline_restore_from_reason(reasons[_i], &history), 3);
}

START_TEST(a_missing_hca_is_recognized_by_its_peer_port_and_not_by_its_name)
{
	create_history("AA", SPEED_NDR);
	history.ports[0].peer.end = (struct link_end){ "leaf1", 4 };
	history.ports[1].peer.end = (struct link_end){ "leaf3", 4 };
	ck_assert_uint_eq(
		port_baseline_restore_from_reason("ibgate: mlx5_1 missing, leaf2 port 4", &history),
		3);
	ck_assert_uint_eq(
		port_baseline_restore_from_reason("ibgate: mlx5_7 missing, leaf3 port 4", &history),
		2);
}

START_TEST(an_interface_in_the_reason_is_not_counted_as_a_missing_port)
{
	create_history("AA", SPEED_NDR);
	ck_assert_uint_eq(port_baseline_restore_from_reason("ibgate: interface ib0 down", &history),
			  2);
}

Suite *create_suite(void)
{
	Suite *suite = suite_create("port_baseline");
	TCase *tests = tcase_create("restore");

	tcase_add_test(tests, a_wiped_history_gets_back_its_ports_rates_and_leaves);
	tcase_add_test(tests, readings_of_this_boot_take_precedence);
	tcase_add_test(tests, an_accepted_history_and_older_records_are_unchanged);
	tcase_add_test(tests, ports_beyond_the_capacity_are_omitted_whole);
	tcase_add_loop_test(tests, malformed_text_restores_nothing, 0, 4);
	tcase_add_test(tests, a_missing_hca_is_recognized_by_its_peer_port_and_not_by_its_name);
	tcase_add_test(tests, an_interface_in_the_reason_is_not_counted_as_a_missing_port);
	tcase_add_test(tests, the_reason_gives_the_ports_and_rates_that_it_names);
	tcase_add_loop_test(tests, the_reason_gives_the_count_of_missing_ports, 0, 2);
	suite_add_tcase(suite, tests);
	return suite;
}
