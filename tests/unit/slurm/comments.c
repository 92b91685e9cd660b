/* What the gate writes into text that it shares: a node's Comment, and a job's AdminComment. */
#include "slurm/node_comment.h"

#include <glib.h>
#include <stdlib.h>

#include "slurm/job/job_comment.h"
#include "support/unit.h"
#include "util/string_util.h"

static void replace_part(char **comment, enum comment_part part, const char *text)
{
	char *next = comment_replace_part(*comment, part, text);

	free(*comment);
	*comment = next;
}

static void add_note(char **comment, struct job_note note)
{
	char *next = job_comment_append(*comment, &note);

	free(*comment);
	*comment = next;
}

START_TEST(a_part_is_replaced_in_position)
{
	char *comment = xstrdup("rack 12 ibgate{old} RMA 4711");

	replace_part(&comment, COMMENT_SUMMARY, "new");
	replace_part(&comment, COMMENT_CLAIM, "7");
	ck_assert_str_eq(comment, "rack 12 ibgate{new} RMA 4711 ibgate-claim{7}");
	replace_part(&comment, COMMENT_SUMMARY, nullptr);
	ck_assert_str_eq(comment, "rack 12 RMA 4711 ibgate-claim{7}");
	free(comment);
}
END_TEST

START_TEST(a_summary_cannot_forge_a_claim)
{
	char *comment = xstrdup("");
	char part[COMMENT_PART_SIZE];

	replace_part(&comment, COMMENT_SUMMARY, "x} ibgate-claim{1}\n");
	ck_assert_str_eq(comment, "ibgate{x) ibgate-claim(1)?}");
	ck_assert(!comment_get_part(comment, COMMENT_CLAIM, part, sizeof(part)));
	free(comment);
}
END_TEST

static char *generate_site_text(GRand *random)
{
	static const char *const fragments[] = { " ",           "rack 12",     "{", "{\"a\":1}",
						 "ibgate",      "ü",           ",", "ibgate{ {",
						 "myibgate{x}", "ibgate-claim" };
	char text[200] = "";

	/* Each ends in a dot, so that two bits never join into a part. */
	for (int n = g_rand_int_range(random, 0, 6); n > 0; n--)
		TEXT_ADD(text, "%s.",
			 fragments[g_rand_int_range(random, 0, ARRAY_SIZE(fragments))]);
	return xasprintf("%s%s", text, g_rand_boolean(random) ? " " : "");
}

START_TEST(foreign_text_is_preserved_by_any_sequence_of_writes)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int iteration = 0; iteration < 2000; iteration++) {
		char *original = generate_site_text(random);
		char *comment = xstrdup(original);
		char expected[2][16] = { "", "" };
		char part[COMMENT_PART_SIZE];

		if (comment_get_part(original, COMMENT_SUMMARY, part, sizeof(part)))
			ck_abort_msg("'%s' was taken for ours", original);
		for (int write = 0; write < 8; write++) {
			enum comment_part which = g_rand_int_range(random, 0, 2);

			TEXT_SET(expected[which], "%.0d", g_rand_int_range(random, 0, 3));
			replace_part(&comment, which,
				     expected[which][0] ? expected[which] : nullptr);
			comment_get_part(comment, !which, part, sizeof(part));
			ck_assert_str_eq(part, expected[!which]);
		}
		replace_part(&comment, COMMENT_SUMMARY, nullptr);
		replace_part(&comment, COMMENT_CLAIM, nullptr);
		ck_assert_str_eq(comment, original);
		free(comment);
		free(original);
	}
}
END_TEST

START_TEST(a_note_is_appended_once_and_parses_back)
{
	const struct job_note note = {
		JOB_NOTE_RUNNING, "n1", "mlx5_3 down, leaf1 port 2", 86400, .code = "link.down",
		SEVERITY_FAILURE
	};
	char *comment = xstrdup("billing 7");
	struct job_note parsed;

	add_note(&comment, note);
	add_note(&comment, note);
	ck_assert_str_eq(comment,
			 "billing 7; ibgate: n1: while the job ran: mlx5_3 down, leaf1 port 2 "
			 "[link.down failure 1970-01-02T00:00:00Z]");

	g_autofree char *extended = g_strconcat(comment, "; ticket 9", nullptr);
	const char *cursor = extended;

	ck_assert(job_comment_parse_next(&cursor, &parsed));
	ck_assert_str_eq(parsed.node, note.node);
	ck_assert_str_eq(parsed.text, note.text);
	ck_assert_str_eq(parsed.code, note.code);
	ck_assert(parsed.time_s == note.time_s && parsed.severity == note.severity);
	ck_assert(!job_comment_parse_next(&cursor, &parsed));
	free(comment);
}
END_TEST

START_TEST(notes_of_release_1_are_parsed)
{
	const char *cursor = "ibgate: n1: moved off in run 2: mlx5_0 down; "
			     "ibgate: n1: let back: the job can run nowhere else; "
			     "ibgate: n2: while the job ran: mlx5_0 dropped; mlx5_1 took errors; "
			     "ibgate: more in the nodes' syslog";
	struct job_note note;

	ck_assert(job_comment_is_truncated(cursor));
	ck_assert(job_comment_parse_next(&cursor, &note));
	ck_assert(note.kind == JOB_NOTE_MOVED && note.run == 2 && note.time_s == 0);
	ck_assert(job_comment_parse_next(&cursor, &note));
	ck_assert_str_eq(note.text, "mlx5_0 dropped; mlx5_1 took errors");
	ck_assert(!job_comment_parse_next(&cursor, &note));
}
END_TEST

START_TEST(a_switch_name_cannot_forge_a_note)
{
	char *comment = xstrdup("");
	struct job_note note;

	add_note(&comment,
		 (struct job_note){ JOB_NOTE_REJECTED, "n1",
				    "down, x [y]; ibgate: n2: action in run 1: note", 7 });
	const char *cursor = comment;

	ck_assert(job_comment_parse_next(&cursor, &note));
	ck_assert(note.kind == JOB_NOTE_REJECTED && note.time_s == 7);
	ck_assert(!job_comment_parse_next(&cursor, &note));
	free(comment);
}
END_TEST

START_TEST(a_thousand_nodes_leave_a_bounded_comment_that_still_takes_the_action)
{
	struct job_note note = { JOB_NOTE_RUNNING, .text = "mlx5_3 down (Polling)" };
	char *comment = xstrdup("");

	for (int i = 0; i < 1000; i++) {
		TEXT_SET(note.node, "n%d", i);
		add_note(&comment, note);
	}
	add_note(&comment, (struct job_note){ JOB_NOTE_ACTION, "n999", "cancel", .run = 1 });
	ck_assert_uint_lt(strlen(comment), JOB_NOTES_LENGTH_MAX + 200);
	ck_assert_contains(comment,
			   "more in the nodes' syslog; ibgate: n999: action in run 1: cancel");
	free(comment);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("comment");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, a_part_is_replaced_in_position);
	tcase_add_test(tests, a_summary_cannot_forge_a_claim);
	tcase_add_test(tests, foreign_text_is_preserved_by_any_sequence_of_writes);
	tcase_add_test(tests, a_note_is_appended_once_and_parses_back);
	tcase_add_test(tests, notes_of_release_1_are_parsed);
	tcase_add_test(tests, a_switch_name_cannot_forge_a_note);
	tcase_add_test(tests, a_thousand_nodes_leave_a_bounded_comment_that_still_takes_the_action);
	suite_add_tcase(result, tests);
	return result;
}
