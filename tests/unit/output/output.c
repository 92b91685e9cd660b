#include <stdlib.h>

#include "output/findings.h"
#include "output/metrics.h"
#include "output/terminal.h"
#include "support/temporary_directory.h"
#include "util/string_util.h"

static struct findings create_findings_with_control_characters(size_t count)
{
	const struct finding finding_template = { .local = { "mlx5_3" },
						  .peer = { "a\"b\\\n\033[2J\xff", 7 } };
	struct findings findings = {};

	for (size_t i = 0; i < count; i++)
		findings_add(&findings, FINDING_LINK_DOWN, &finding_template, "down");
	return findings;
}

START_TEST(findings_with_one_code_share_a_next_step_and_fit_the_terminal)
{
	struct findings findings = create_findings_with_control_characters(1002);
	FILE *out = fopen("out", "w");

	ck_assert_ptr_nonnull(out);
	findings_print(out, &findings, 2);
	ck_assert_int_eq(fclose(out), 0);

	const char *text = read_test_file("out");

	ck_assert_contains(text, "FAIL  mlx5_3 down, a\"b\\??[2J? port 7 [link.down]\n"
				 "      ... and 1,000 more like these (--json lists them all)\n"
				 "      Next: Reseat the cable");
	for (; *text; text += strcspn(text, "\n") + 1)
		ck_assert_uint_le(strcspn(text, "\n"), TERMINAL_COLUMNS);
	findings_free(&findings);
}

START_TEST(untrusted_text_is_sanitized_in_json)
{
	struct findings findings = create_findings_with_control_characters(1);
	json_t *report = report_create_json("check", 0, &findings);
	const char *verdict;
	const char *name;

	ck_assert_int_eq(json_unpack(report, "{s:s, s:[{s:{s:s}, s:n}]}", "verdict", &verdict,
				     "findings", "far_end", "name", &name, "node"),
			 0);
	ck_assert_str_eq(verdict, "failed");
	ck_assert_str_eq(name, "a\"b\\??[2J?");
	json_decref(report);
	findings_free(&findings);
}

START_TEST(metrics_escape_labels_and_repeat_no_series)
{
	struct findings findings = create_findings_with_control_characters(2);
	struct metrics metrics;
	struct error error;

	metrics_begin(&metrics, "ibgate");
	metrics_add_findings(&metrics, &findings, 1'800'000'000);
	ck_assert(metrics_write(&metrics, "out.prom", &error));
	ck_assert_contains(read_test_file("out.prom"), "\nibgate_verdict 2\n");
	ck_assert_contains(read_test_file("out.prom"),
			   "\nibgate_last_run_timestamp_seconds 1800000000\n");
	ck_assert_contains(read_test_file("out.prom"),
			   "where=\"mlx5_3\",far_end=\"a\\\"b\\\\??[2J? port 7\"} 2\n");
	findings_free(&findings);
}

Suite *create_suite(void)
{
	Suite *all = suite_create("report");
	TCase *tests = add_temporary_directory_case(all, "report");

	tcase_add_test(tests, findings_with_one_code_share_a_next_step_and_fit_the_terminal);
	tcase_add_test(tests, untrusted_text_is_sanitized_in_json);
	tcase_add_test(tests, metrics_escape_labels_and_repeat_no_series);
	return all;
}
