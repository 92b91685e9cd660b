#include <glib.h>

#include "drain/node_summary.h"
#include "slurm/node_comment.h"
#include "support/unit.h"
#include "util/string_util.h"

constexpr int NOW_S = 1'800'000'000;
constexpr int FUZZ_ROUNDS = 20000;

static const char failed_text[] =
	"v1,failed,p8/7/1/0,r400000,c1,k8,g1a.2b,s1799990000,t1800000000;link.down,F,mlx5_3,down+(Polling),leaf07,12";

static struct summary create_summary_with_down_ports(unsigned count, const char *switch_name)
{
	struct evaluation assessment = { .totals = { 8, 7, 1, 0, 400'000 } };
	struct summary summary;

	for (unsigned i = 0; i < count; i++) {
		struct finding finding_template = { .peer.port = 12 };

		TEXT_SET(finding_template.local.name, "mlx5_%u", i + 3);
		TEXT_SET(finding_template.peer.name, "%s", switch_name);
		findings_add(&assessment.findings, FINDING_LINK_DOWN, &finding_template,
			     "down (Polling)");
	}
	findings_add(&assessment.findings, FINDING_CONGESTION, nullptr, "a note")->severity =
		SEVERITY_NOTE;
	summary_init(&summary, &assessment, NOW_S - 10000, NOW_S);
	findings_free(&assessment.findings);
	return summary;
}

static struct summary parse_valid_summary(const char *text)
{
	struct summary summary = {};

	ck_assert_msg(summary_parse(text, &summary) == SUMMARY_OK, "refused: %s", text);
	return summary;
}

START_TEST(version_1_is_written_as_released_gates_read_it)
{
	struct summary summary = create_summary_with_down_ports(1, "leaf07");

	summary.is_over_limit = true;
	summary.known_port_count = 8;
	TEXT_SET(summary.record, "1a.2b");
	const struct summary_text text = summary_format(&summary);

	ck_assert_str_eq(text.text, failed_text);
}
END_TEST

START_TEST(a_diskless_node_reads_back_its_ports_and_its_record)
{
	const struct summary summary = parse_valid_summary(failed_text);

	ck_assert_uint_eq(summary.known_port_count, 8);
	ck_assert_str_eq(summary.record, "1a.2b");
	ck_assert_int_eq(summary.verdict_time_s, 1'799'990'000);
	ck_assert(summary.is_over_limit && !summary.log_mode);
	ck_assert_str_eq(summary.findings[0].fault, "down (Polling)");
}
END_TEST

START_TEST(a_switch_description_cannot_break_out_of_the_comment)
{
	const char name[] = "MF0;sw,1} \"'|\\ 100%+ \xc3\xa9";
	const struct summary summary = create_summary_with_down_ports(1, name);
	const struct summary_text text = summary_format(&summary);
	const struct summary decoded = parse_valid_summary(text.text);

	ck_assert_ptr_null(strpbrk(text.text, " \"'|\\{}[]\xc3"));
	ck_assert_str_eq(decoded.findings[0].peer.name, name);
}
END_TEST

START_TEST(findings_that_do_not_fit_are_counted_and_the_comment_holds_the_rest)
{
	const struct summary summary =
		create_summary_with_down_ports(40, "MF0;leaf07-rack12:MQM9700/U1");
	g_autofree char *comment =
		comment_replace_part("rack 12", COMMENT_SUMMARY, summary_format(&summary).text);
	char text[SUMMARY_TEXT_SIZE];

	ck_assert(comment_get_part(comment, COMMENT_SUMMARY, text, sizeof(text)));
	const struct summary decoded = parse_valid_summary(text);

	ck_assert_uint_ge(decoded.finding_count, 8);
	ck_assert_uint_eq(decoded.finding_count + decoded.omitted_count, 40);
}
END_TEST

/* The gate compares its new summary with the one that it reads back, whatever was cut from that. */
START_TEST(a_summary_equals_itself_read_back_at_any_length)
{
	for (int length = 1; length < NAME_SIZE; length++) {
		g_autofree char *name = g_strnfill((gsize)length, 'x');
		const struct summary summary = create_summary_with_down_ports(20, name);
		const struct summary decoded = parse_valid_summary(summary_format(&summary).text);

		ck_assert_uint_eq(summary_compute_digest(&summary),
				  summary_compute_digest(&decoded));
	}
}
END_TEST

START_TEST(time_alone_is_no_change)
{
	const struct summary before = parse_valid_summary(failed_text);
	struct summary after = before;

	after.published_time_s += DAY_S;
	after.verdict_time_s = 5;
	ck_assert_uint_eq(summary_compute_digest(&before), summary_compute_digest(&after));
	after.findings[0].peer.port++;
	ck_assert_uint_ne(summary_compute_digest(&before), summary_compute_digest(&after));
}
END_TEST

START_TEST(daily_reports_spread_over_hours_and_come_before_they_are_stale)
{
	unsigned per_hour[6] = {};

	for (int i = 0; i < 6000; i++) {
		char node[16];

		TEXT_SET(node, "gpu%04d", i);
		const int64_t jitter_s = summary_get_interval_s(node) - DAY_S;

		ck_assert(jitter_s >= 0 && jitter_s / HOUR_S < 6);
		per_hour[jitter_s / HOUR_S]++;
	}
	for (size_t hour = 0; hour < ARRAY_SIZE(per_hour); hour++)
		ck_assert_uint_gt(per_hour[hour], 700);
}
END_TEST

START_TEST(it_is_stale_after_two_days_or_from_the_future)
{
	const struct summary summary = parse_valid_summary(failed_text);

	ck_assert(!summary_is_stale(&summary, NOW_S + SUMMARY_STALE_S));
	ck_assert(summary_is_stale(&summary, NOW_S + SUMMARY_STALE_S + 1));
	ck_assert(!summary_is_stale(&summary, NOW_S - MINUTE_S));
	ck_assert(summary_is_stale(&summary, NOW_S - WEEK_S));
}
END_TEST

START_TEST(a_new_field_is_skipped_and_a_new_version_is_rejected)
{
	struct summary summary = parse_valid_summary("v1,healthy,p8/8/0/0,znew,t1800000000");

	ck_assert_int_eq(summary.published_time_s, NOW_S);
	ck_assert_int_eq(summary_parse("v2,whatever", &summary), SUMMARY_NEWER);
}
END_TEST

static const char *const damaged[] = {
	"",
	"rack 12",
	"v0,healthy,p8/8/0/0,t1",
	"v1,health,p8/8/0/0,t1",
	"v1,healthy,p8/8/0,t1",
	"v1,healthy,p8/8/0/0,t99999999999999999999",
	"v1,healthy,p8/8/0/0,t1 ",
	"v1,failed,p8/7/1/0,t1",
	"v1,healthy,p8/7/1/0,t1;link.down,F,mlx5_3,down,,0",
	"v1,failed,p8/7/1/0,t1;link.down,F,mlx5_3,down%0,,0",
	"v1,failed,p8/7/1/0,t1;link.down,F,mlx5_3,down%00,,0",
	"v1,failed,p8/7/1/0,t1;link.down,F,mlx5_3,down,leaf,256",
};

START_TEST(damaged_text_is_rejected)
{
	struct summary summary;

	ck_assert_int_eq(summary_parse(damaged[_i], &summary), SUMMARY_DAMAGED);
}
END_TEST

START_TEST(whatever_is_accepted_is_clean_and_can_be_written_again)
{
	static const char letters[] = ",;%/+0189AFvpgx\033\xff";
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	unsigned accepted = 0;

	for (int round = 0; round < FUZZ_ROUNDS; round++) {
		g_autoptr(GString) text = g_string_new(failed_text);
		struct summary summary;

		for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--) {
			const int at = g_rand_int_range(random, 0, (int)text->len);

			if (g_rand_boolean(random))
				g_string_erase(text, at, 1);
			g_string_insert_c(text, at,
					  letters[g_rand_int_range(random, 0, sizeof(letters))]);
		}
		if (summary_parse(text->str, &summary) != SUMMARY_OK)
			continue;
		const struct summary again = parse_valid_summary(summary_format(&summary).text);

		accepted++;
		ck_assert_uint_eq(summary_compute_digest(&summary), summary_compute_digest(&again));
		ck_assert_ptr_null(strpbrk(summary.findings[0].fault, "\033\xff"));
	}
	ck_assert_uint_gt(accepted, FUZZ_ROUNDS / 50);
}
END_TEST

START_TEST(each_finding_code_is_unique_and_fits_a_summary)
{
	for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++) {
		const char *name = finding_get_kind(code)->code;

		ck_assert_msg(strlen(name) < SUMMARY_CODE_SIZE &&
				      g_regex_match_simple("^[a-z0-9._]+$", name, 0, 0),
			      "invalid code %s", name);
		for (enum finding_code other = 0; other < code; other++)
			ck_assert_str_ne(finding_get_kind(other)->code, name);
	}
}
END_TEST

Suite *create_suite(void)
{
	Suite *suite = suite_create("summary");
	TCase *tests = tcase_create("summary");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, version_1_is_written_as_released_gates_read_it);
	tcase_add_test(tests, a_diskless_node_reads_back_its_ports_and_its_record);
	tcase_add_test(tests, a_switch_description_cannot_break_out_of_the_comment);
	tcase_add_test(tests, findings_that_do_not_fit_are_counted_and_the_comment_holds_the_rest);
	tcase_add_test(tests, a_summary_equals_itself_read_back_at_any_length);
	tcase_add_test(tests, time_alone_is_no_change);
	tcase_add_test(tests, daily_reports_spread_over_hours_and_come_before_they_are_stale);
	tcase_add_test(tests, it_is_stale_after_two_days_or_from_the_future);
	tcase_add_test(tests, a_new_field_is_skipped_and_a_new_version_is_rejected);
	tcase_add_loop_test(tests, damaged_text_is_rejected, 0, ARRAY_SIZE(damaged));
	tcase_add_test(tests, whatever_is_accepted_is_clean_and_can_be_written_again);
	tcase_add_test(tests, each_finding_code_is_unique_and_fits_a_summary);
	suite_add_tcase(suite, tests);
	return suite;
}
