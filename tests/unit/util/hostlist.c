#include "util/hostlist.h"

#include <stdlib.h>

#include "support/unit.h"
#include "util/string_util.h"

static struct hostset *parse_hostset(const char *text)
{
	struct error error;
	struct hostset *hosts = hostset_parse(text, &error);

	ck_assert_msg(hosts, "%s", error.message);
	return hosts;
}

static const struct {
	const char *list;
	const char *name;
	bool is_in;
} members[] = {
	{ "gpu[001-128]", "gpu001", true },
	{ "gpu[001-128]", "gpu128", true },
	{ "gpu[001-128]", "gpu129", false },
	{ "gpu[001-128]", "gpu1", false },
	{ "gpu[001-128]", "gpu0001", false },
	{ "gpu[001-128]", "gpu", false },
	{ "gpu[001-128]", "gpu001x", false },
	{ "n[1-20]", "n07", false },
	{ "n[0-3]", "n0", true },
	{ "n[08-120]", "n120", true },
	{ "n[1-20]0", "n100", true },
	{ "n1[0-9]", "n15", true },
	{ "r[1-4]n[01-16]", "r3n09", true },
	{ "r[1-4]n[01-16]", "r5n09", false },
	{ "n[1-3]-ib", "n2-ib", true },
	{ "b, a\tc,,", "a", true },
	{ "n[1, 5 - 7]", "n6", true },
	{ "login", "login1", false },
};

START_TEST(a_name_matches_only_as_slurm_would_write_it)
{
	struct hostset *hosts = parse_hostset(members[_i].list);

	ck_assert_int_eq(hostset_contains(hosts, members[_i].name), members[_i].is_in);
	hostset_free(hosts);
}
END_TEST

static const struct {
	const char *list;
	const char *cause;
} invalid_lists[] = {
	{ " , ", "empty" },
	{ "n[1-4", "expected ',' or ']'" },
	{ "n[]", "numbers and ranges" },
	{ "n[a-c]", "numbers and ranges" },
	{ "n[9-1]", "runs backwards" },
	{ "n1]", "']' cannot be in a node name" },
	{ "gpu*", "'*' cannot be in a node name" },
	{ "n[1-9999999999]", "more than 1000000 nodes" },
	{ "a[1-9999]b[1-9999]c[1-9999]d[1-9999]e[1-9999]", "more than 1000000 nodes" },
	{ "n[1-99999999999999999999999]", "digits" },
};

START_TEST(an_invalid_list_is_rejected_with_its_cause)
{
	struct error error;

	ck_assert_ptr_null(hostset_parse(invalid_lists[_i].list, &error));
	ck_assert_contains(error.message, invalid_lists[_i].cause);
}
END_TEST

START_TEST(expanding_gives_each_name_once_in_natural_order)
{
	struct hostset *hosts = parse_hostset("n[9-11],n10,r[1-2]n[01-02],n2");
	struct host_names names = hostset_expand(hosts);
	char all[200] = "";

	for (size_t i = 0; i < names.count; i++) {
		TEXT_ADD(all, "%s ", names.items[i]);
		ck_assert(hostset_contains(hosts, names.items[i]));
	}
	ck_assert_str_eq(all, "n2 n9 n10 n11 r1n01 r1n02 r2n01 r2n02 ");
	host_names_free(&names);
	hostset_free(hosts);
}
END_TEST

START_TEST(from_names_sorts_and_merges_adjacent_numbers)
{
	const char *names[] = { "n10", "gpu002", "n9", "login", "gpu001", "n7", "n9" };
	char *list = hostlist_from_names(names, ARRAY_SIZE(names));
	char *none = hostlist_from_names(nullptr, 0);

	ck_assert_str_eq(list, "gpu[001-002],login,n[7,9-10]");
	ck_assert_str_eq(none, "");
	free(none);
	free(list);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("hosts");
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, a_name_matches_only_as_slurm_would_write_it, 0,
			    ARRAY_SIZE(members));
	tcase_add_loop_test(tests, an_invalid_list_is_rejected_with_its_cause, 0,
			    ARRAY_SIZE(invalid_lists));
	tcase_add_test(tests, expanding_gives_each_name_once_in_natural_order);
	tcase_add_test(tests, from_names_sorts_and_merges_adjacent_numbers);
	suite_add_tcase(result, tests);
	return result;
}
