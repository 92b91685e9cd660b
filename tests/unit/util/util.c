#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/temporary_directory.h"
#include "util/child_process.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/line_reader.h"
#include "util/string_util.h"
#include "util/subprocess.h"
#include "util/units.h"

#define BYTES(literal) literal, sizeof(literal) - 1

static struct error error;

static int64_t get_test_deadline_ms(void)
{
	return clock_get_monotonic_ms() + 30000;
}

START_TEST(sanitize_replaces_control_characters_and_invalid_utf8)
{
	/* NOLINTNEXTLINE(misc-misleading-bidirectional): that is what has to be cleaned */
	char text[] = "a\033[2J\nb\xff\xc2\x9b\xc0\xaf\xe2\x80\xae caf\xc3\xa9";

	ck_assert_str_eq(text_sanitize(text), "a?[2J?b???????? caf\xc3\xa9");
}

START_TEST(truncation_keeps_utf8_sequences_whole)
{
	char out[5];

	TEXT_SET(out, "ab\xe2\x82\xac");
	ck_assert_str_eq(out, "ab");
	TEXT_SET(out, "a\xe2\x82\xacz");
	ck_assert_str_eq(out, "a\xe2\x82\xac");
}

START_TEST(durations_parse_with_any_unit_spelling)
{
	static const struct {
		const char *text;
		int64_t ms;
	} cases[] = {
		{ "0", 0 },
		{ "90s", 90000 },
		{ "10 MIN", 600'000 },
		{ "1h30m", 5'400'000 },
		{ "1.5 hours", 5'400'000 },
		{ "250ms", 250 },
		{ "0.3s", 300 },
		{ "1w 1d", 691'200'000 },
	};
	static const char *const bad[] = { "", "10", "m", "-5s", "5x", "1h30", "1e30d", "nan s" };
	int64_t ms;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ck_assert(parse_duration_ms(cases[i].text, &ms, &error));
		ck_assert_int_eq(ms, cases[i].ms);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		ck_assert_msg(!parse_duration_ms(bad[i], &ms, &error), "%s", bad[i]);
}

START_TEST(values_format_as_human_readable_text)
{
	const struct label labels[] = {
		format_duration(0), format_duration(5400),    format_duration(3 * DAY_S + 59),
		format_count(1000), format_count(UINT64_MAX), format_time(86399),
	};
	static const char *const expected[] = {
		"0s", "1h 30m", "3d", "1,000", "18,446,744,073,709,551,615", "1970-01-01T23:59:59Z",
	};

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		ck_assert_str_eq(labels[i].text, expected[i]);
}

/* Each line with a | after it, or else the error. */
static const char *read_joined_lines(const void *data, size_t size, uint64_t limit)
{
	static char joined[256];
	char *line;

	write_test_file_bytes("in", data, size);
	joined[0] = '\0';

	struct input *input = input_open("in", limit, &error);
	bool ok = input != nullptr;

	while (ok && (ok = input_read_line(input, &line, &error)) && line)
		TEXT_ADD(joined, "%s|", line + strspn(line, " "));
	input_close(input);
	return ok ? joined : error.message;
}

START_TEST(encodings_and_line_endings_give_the_same_lines)
{
	static const struct {
		const char *data;
		size_t size;
	} forms[] = {
		{ BYTES("a\n\nb\n") },
		{ BYTES("a\r\n\r\nb") },
		{ BYTES("a\r\rb\r") },
		{ BYTES("\xef\xbb\xbf"
			"a\n\r\nb") },
		{ BYTES("\xff\xfe"
			"a\0\r\0\n\0\n\0b\0") },
		{ BYTES("\xfe\xff\0a\0\n\0\n\0b") },
	};
	const char *lines = read_joined_lines(forms[_i].data, forms[_i].size, MEBIBYTE);

	ck_assert_str_eq(lines, "a||b|");
}

START_TEST(a_line_end_split_between_two_reads_is_one_line_end)
{
	char *text = xasprintf("%*s\r\nb\r\n", 64 * 1024 - 2 + _i, "a");
	const char *lines = read_joined_lines(text, strlen(text), MEBIBYTE);

	ck_assert_str_eq(lines, "a|b|");
	free(text);
}

START_TEST(binary_or_oversized_input_is_rejected_with_its_cause)
{
	char *large = xasprintf("%*s", INPUT_LINE_MAX + 1, "");

	ck_assert_contains(read_joined_lines(BYTES("a\nb\0c"), MEBIBYTE), "in:2: a NUL byte");
	ck_assert_contains(read_joined_lines(BYTES("\xff\xfe"
						   "a\0b"),
					     MEBIBYTE),
			   "truncated UTF-16");
	ck_assert_contains(read_joined_lines(large, strlen(large), MEBIBYTE),
			   "over the limit of 1 MiB");
	ck_assert_contains(read_joined_lines(large, strlen(large), UINT64_MAX),
			   "in:1: the line is over");
	ck_assert_ptr_null(input_open(".", MEBIBYTE, &error));
	ck_assert_str_eq(error.message, ".: Is a directory");
	free(large);
}

START_TEST(peeking_consumes_nothing_and_a_missing_newline_is_reported)
{
	char *text = xasprintf("%*s\r\nb%s", 100'000, "a", _i ? "\r" : "");
	const char *start;
	size_t size;
	char *line;

	write_test_file("in", text);

	struct input *input = input_open("in", MEBIBYTE, &error);

	ck_assert(input_peek(input, &start, &size, &error));
	ck_assert_uint_eq(size, 64 * 1024L);
	ck_assert(input_read_line(input, &line, &error));
	ck_assert_uint_eq(input_get_line_length(input), 100'000);
	ck_assert(!input_line_is_unterminated(input));
	ck_assert(input_read_line(input, &line, &error));
	ck_assert_str_eq(line, "b");
	ck_assert_int_eq(input_line_is_unterminated(input), !_i);
	input_close(input);
	free(text);
}

START_TEST(pasted_text_is_normalized)
{
	char text[] =
		"\033[1;31mn1\033[0m\033[K:\u00a0\u201ca\u2013b\u201d\t\u2018\u00e9\u2019 \033[2J";

	ck_assert_str_eq(text_normalize_pasted(text), "n1: \"a-b\" '\u00e9' \033[2J");
}

START_TEST(only_a_close_spelling_is_suggested)
{
	struct spelling_match typo = { "far_edn" };
	struct spelling_match unrelated = { "warn_only" };

	spelling_add_candidate(&typo, "far_end");
	spelling_add_candidate(&unrelated, "far_end");
	ck_assert_str_eq(typo.hint, "; did you mean 'far_end'?");
	ck_assert_str_eq(unrelated.hint, "");
}

START_TEST(file_replace_follows_no_symlink)
{
	write_test_file("victim", "kept");
	ck_assert_int_eq(symlink("victim", "file") + symlink("victim", ".file.new"), 0);
	ck_assert(file_replace_locked("file", BYTES("new"), 0644, WRITE_DURABLE, &error));
	ck_assert_str_eq(read_test_file("file"), "new");
	ck_assert_str_eq(read_test_file("victim"), "kept");
}

static bool check_fd_is_open(void *context, struct error *failure)
{
	int *fd = context;

	*fd = fcntl(*fd, F_GETFD);
	return error_set(failure, "as planned");
}

static bool raise_signal(void *context, struct error *)
{
	return raise(*(const int *)context) == 0;
}

START_TEST(a_child_returns_its_result_and_inherits_no_fd)
{
	int *fd = shared_alloc(sizeof(*fd));

	*fd = fcntl(STDERR_FILENO, F_DUPFD, 100);
	ck_assert_int_eq(child_run(check_fd_is_open, fd, get_test_deadline_ms(), &error),
			 CHILD_FAILED);
	ck_assert_str_eq(error.message, "as planned");
	ck_assert_int_eq(*fd, -1);
}

START_TEST(a_killed_child_differs_from_a_timed_out_child)
{
	ck_assert_int_eq(child_run(raise_signal, &(int){ SIGKILL }, get_test_deadline_ms(), &error),
			 CHILD_FAILED);
	ck_assert_int_eq(
		child_run(raise_signal, &(int){ SIGSTOP }, clock_get_monotonic_ms() + 20, &error),
		CHILD_TIMED_OUT);
}

START_TEST(a_program_receives_arguments_and_input_verbatim)
{
	const char *const argv[] = { "cat", "-", "$(no such); file", nullptr };
	struct program_result result;

	ck_assert(program_run(
		&(struct program){ argv, .input = "`x`", .deadline_ms = get_test_deadline_ms() },
		&result, &error));
	ck_assert_int_eq(result.status, 1);
	ck_assert_str_eq(result.output, "`x`");
	ck_assert_contains(result.error_output, "$(no such); file");
	program_result_free(&result);
}

START_TEST(a_missing_or_timed_out_program_is_an_error)
{
	struct program_result result;

	ck_assert(!program_run(&(struct program){ (const char *[]){ "/missing", nullptr } },
			       &result, &error));
	ck_assert_str_eq(error.message, "cannot run /missing: No such file or directory");
	ck_assert(!program_run(&(struct program){ (const char *[]){ "sleep", "100", nullptr } },
			       &result, &error));
	ck_assert_str_eq(error.message, "sleep timed out");
}

Suite *create_suite(void)
{
	Suite *all = suite_create("util");
	TCase *tests = add_temporary_directory_case(all, "util");

	tcase_add_test(tests, sanitize_replaces_control_characters_and_invalid_utf8);
	tcase_add_test(tests, truncation_keeps_utf8_sequences_whole);
	tcase_add_test(tests, durations_parse_with_any_unit_spelling);
	tcase_add_test(tests, values_format_as_human_readable_text);
	tcase_add_loop_test(tests, encodings_and_line_endings_give_the_same_lines, 0, 6);
	tcase_add_loop_test(tests, a_line_end_split_between_two_reads_is_one_line_end, 0, 3);
	tcase_add_test(tests, binary_or_oversized_input_is_rejected_with_its_cause);
	tcase_add_loop_test(tests, peeking_consumes_nothing_and_a_missing_newline_is_reported, 0,
			    2);
	tcase_add_test(tests, pasted_text_is_normalized);
	tcase_add_test(tests, only_a_close_spelling_is_suggested);
	tcase_add_test(tests, file_replace_follows_no_symlink);
	tcase_add_test(tests, a_child_returns_its_result_and_inherits_no_fd);
	tcase_add_test(tests, a_killed_child_differs_from_a_timed_out_child);
	tcase_add_test(tests, a_program_receives_arguments_and_input_verbatim);
	tcase_add_test(tests, a_missing_or_timed_out_program_is_an_error);
	return all;
}
