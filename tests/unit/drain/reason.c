#include "drain/reason.h"
#include "support/unit.h"
#include "util/string_util.h"

static struct findings findings;

static struct finding *add_finding(const char *port, enum finding_code code, const char *fault,
				   uint8_t peer_port)
{
	struct finding finding_template = { .peer = { "leaf07", peer_port } };

	TEXT_SET(finding_template.local.name, "%s", port);
	return findings_add(&findings, code, &finding_template, "%s", fault);
}

static void free_findings(void)
{
	findings_free(&findings);
}

#define assert_reason(expected)                                                \
	do {                                                                   \
		struct reason reason = reason_from_findings(&findings, false); \
		ck_assert_str_eq(reason.text, expected);                       \
	} while (0)

START_TEST(ports_come_in_natural_order_with_their_switch_ports)
{
	add_finding("mlx5_10", FINDING_LINK_NARROW, "2X<4X", 18);
	add_finding("mlx5_3", FINDING_LINK_DOWN, "down (Polling)", 12);
	assert_reason(
		"ibgate: mlx5_3 down (Polling), leaf07 port 12; mlx5_10 2X<4X, leaf07 port 18");
}

START_TEST(warnings_and_initializing_ports_are_omitted)
{
	add_finding("mlx5_0", FINDING_CONGESTION, "congested", 1);
	add_finding("mlx5_1", FINDING_LINK_INIT, "Init", 2)->source = FINDING_SOURCE_INITIALIZING;
	add_finding("mlx5_2", FINDING_LINK_SLOW, "HDR<NDR", 3);
	assert_reason("ibgate: mlx5_2 HDR<NDR, leaf07 port 3");
}

START_TEST(a_port_is_named_once_and_its_history_does_not_change_the_reason)
{
	add_finding("mlx5_2", FINDING_LINK_FLAPPING, "flapping", 3)->source =
		FINDING_SOURCE_HISTORY;
	add_finding("mlx5_2", FINDING_LINK_SLOW, "HDR<NDR", 3);
	add_finding("mlx5_2", FINDING_LINK_NARROW, "2X<4X", 3);
	assert_reason("ibgate: mlx5_2 2X<4X and HDR<NDR, leaf07 port 3");
}

START_TEST(every_port_is_either_named_or_counted)
{
	char text[32];
	int named = 0;

	for (int i = 0; i < _i; i++) {
		TEXT_SET(text, "mlx5_%d", i);
		add_finding(text, FINDING_LINK_DOWN, "down (Polling)", (uint8_t)(i + 1));
	}
	struct reason reason = reason_from_findings(&findings, true);

	for (const char *c = reason.text; (c = strstr(c, "), leaf07 port ")); c++)
		named++;
	ck_assert_int_eq(named, _i < 6 ? _i : 6);
	TEXT_SET(text, "; +%d more", _i - named);
	ck_assert_int_eq(strstr(reason.text, text) != nullptr, named < _i);
}

START_TEST(text_from_the_fabric_stays_printable_ascii)
{
	TEXT_SET(add_finding("mlx5_0", FINDING_LINK_DOWN, "down", 1)->peer.name,
		 "a\"b'c\\d|e\nf\xc3\xa9");
	struct reason reason = reason_from_findings(&findings, false);

	ck_assert_contains(reason.text, "a?b?c?d?e?f?");
	for (const char *c = reason.text; *c; c++)
		ck_assert(*c >= ' ' && *c <= '~');
}

START_TEST(a_hold_keeps_the_faults)
{
	struct reason held = reason_from_text(reason_get_faults("ibgate: mlx5_0 down"), true);

	ck_assert_str_eq(held.text, "ibgate: held mlx5_0 down");
	ck_assert_str_eq(reason_get_faults(held.text), "mlx5_0 down");
}

Suite *create_suite(void)
{
	Suite *suite = suite_create("reason");
	TCase *tests = tcase_create("text");

	tcase_add_checked_fixture(tests, nullptr, free_findings);
	tcase_add_test(tests, ports_come_in_natural_order_with_their_switch_ports);
	tcase_add_test(tests, warnings_and_initializing_ports_are_omitted);
	tcase_add_test(tests, a_port_is_named_once_and_its_history_does_not_change_the_reason);
	tcase_add_loop_test(tests, every_port_is_either_named_or_counted, 1, 14);
	tcase_add_test(tests, text_from_the_fabric_stays_printable_ascii);
	tcase_add_test(tests, a_hold_keeps_the_faults);
	suite_add_tcase(suite, tests);
	return suite;
}
