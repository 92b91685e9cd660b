/* The memory limit of the JSON parser. */
#include "storage/json_parser.h"

#include <glib.h>

#include "support/unit.h"

/* One empty object per line, in an array. Each takes over 200 bytes once parsed. */
static GString *create_object_array(size_t count)
{
	GString *text = g_string_new("[{}");

	for (size_t i = 1; i < count; i++)
		g_string_append(text, ",\n{}");
	return g_string_append_c(text, ']');
}

START_TEST(a_tree_over_the_limit_is_refused_early_with_its_cause)
{
	g_autoptr(GString) text = create_object_array(100'000);
	json_error_t cause;

	ck_assert_ptr_null(json_parse_within(1, text->str, text->len, 0, &cause));
	ck_assert_contains(cause.text, "may take 1 MiB of memory");
	ck_assert_int_gt(cause.line, 2000);
	ck_assert_int_lt(cause.line, 8000);
}
END_TEST

START_TEST(the_limit_applies_to_each_document_separately)
{
	g_autoptr(GString) text = create_object_array(3000);
	json_auto_t *first = json_parse_within(1, text->str, text->len, 0, nullptr);
	json_auto_t *second = json_parse_within(1, text->str, text->len, 0, nullptr);

	ck_assert_uint_eq(json_array_size(first), 3000);
	ck_assert_uint_eq(json_array_size(second), 3000);
}
END_TEST

START_TEST(syntax_errors_and_the_end_position_are_reported)
{
	json_error_t cause;
	json_auto_t *json = json_parse_bounded("{} {}", 5, JSON_DISABLE_EOF_CHECK, &cause);

	ck_assert_ptr_nonnull(json);
	ck_assert_int_eq(cause.position, 2);
	ck_assert_ptr_null(json_parse_bounded("[1,\n]", 5, 0, &cause));
	ck_assert_int_eq(cause.line, 2);
	ck_assert_contains(cause.text, "unexpected token");
}
END_TEST

Suite *create_suite(void)
{
	Suite *suite = suite_create("json_parser");
	TCase *tests = tcase_create("json_parser");

	tcase_add_test(tests, a_tree_over_the_limit_is_refused_early_with_its_cause);
	tcase_add_test(tests, the_limit_applies_to_each_document_separately);
	tcase_add_test(tests, syntax_errors_and_the_end_position_are_reported);
	suite_add_tcase(suite, tests);
	return suite;
}
