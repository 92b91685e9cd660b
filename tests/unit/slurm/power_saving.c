#include "slurm/power_saving.h"
#include "support/unit.h"

#define MARKER "rack 4 ibgate-no-suspend{}"

static const struct {
	struct suspend_settings settings;
	const char *reason;
	const char *comment;
	enum exclusion_change expected;
} cases[] = {
	{ { "/bin/off", "", "login[1-2]" }, "ibgate: mlx5_0 down", "", EXCLUSION_ADD },
	{ { "/bin/off", "DOWN", "" }, "ibgate: held mlx5_0 down", "", EXCLUSION_ADD },
	/* A reconfigure has dropped the entry. */
	{ { "/bin/off", "", "" }, "ibgate: mlx5_0 down", MARKER, EXCLUSION_ADD },
	{ { "/bin/off", "", "n[1-4]" }, "ibgate: mlx5_0 down", "", EXCLUSION_KEEP },
	{ { "/bin/off", "down,drain", "" }, "ibgate: mlx5_0 down", "", EXCLUSION_KEEP },
	{ { "", "", "" }, "ibgate: mlx5_0 down", "", EXCLUSION_KEEP },
	{ { "/bin/off", "", "gpu[1-8]:2" }, "ibgate: mlx5_0 down", "", EXCLUSION_KEEP },
	{ { "/bin/off", "", "n3" }, "", MARKER, EXCLUSION_REMOVE },
	{ { "/bin/off", "", "n3" }, "replace DIMM", MARKER, EXCLUSION_REMOVE },
	/* The administrator's entry. */
	{ { "/bin/off", "", "n3" }, "", "", EXCLUSION_KEEP },
};

START_TEST(a_node_is_excluded_from_suspend_only_while_the_gate_has_it_drained)
{
	const struct node_status node = { .name = "n3",
					  .reason = cases[_i].reason,
					  .comment = cases[_i].comment,
					  .flags = cases[_i].reason[0] ? NODE_DRAIN : 0 };

	ck_assert_int_eq(suspend_get_exclusion_change(&cases[_i].settings, &node),
			 cases[_i].expected);
}

Suite *create_suite(void)
{
	Suite *suite = suite_create("power_saving");
	TCase *tests = tcase_create("exclusion");

	tcase_add_loop_test(tests,
			    a_node_is_excluded_from_suspend_only_while_the_gate_has_it_drained, 0,
			    sizeof(cases) / sizeof(cases[0]));
	suite_add_tcase(suite, tests);
	return suite;
}
