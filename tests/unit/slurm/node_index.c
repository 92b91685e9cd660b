#include "slurm/node_index.h"

#include "support/unit.h"

static struct node_status nodes[] = {
	{ "gpu001", "gpu001" },
	{ "a1", "Rack3-Slot7" },
	{ "b1", "web.east.example" },
	{ "b2", "web.west.example" },
	{ "c1", "db.east.example" },
	{ "v1", "shared" },
	{ "v2", "shared" },
	{ "x1", "x2" },
	{ "x2", "x1" },
};

static const struct {
	const char *description;
	const char *node;
} cases[] = {
	{ "gpu001 mlx5_0", "gpu001" },
	{ "GPU001 HCA-1", "gpu001" },
	{ "gpu001.example.org mlx5_0", "gpu001" },
	{ "gpu001", "gpu001" },
	{ "rack3-slot7 mlx5_0", "a1" },
	{ "a1 mlx5_0", "a1" },
	{ "web.west.example mlx5_0", "b2" },
	{ "db mlx5_0", "c1" },
	{ "x1 mlx5_0", "x2" },
	{ "web mlx5_0", "none" },
	{ "db.west.example mlx5_0", "none" },
	{ "shared mlx5_0", "none" },
	{ "gpu0011 mlx5_0", "none" },
	{ "MT4129 ConnectX7 Mellanox Technologies", "none" },
	{ "", "none" },
};

START_TEST(a_description_names_one_node_or_none)
{
	struct node_index *index = node_index_new((struct node_list){ nodes, ARRAY_SIZE(nodes) });
	const struct node_status *node =
		node_index_find_by_description(index, cases[_i].description);

	ck_assert_str_eq(node ? node->name : "none", cases[_i].node);
	node_index_free(index);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("node_index");
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, a_description_names_one_node_or_none, 0, ARRAY_SIZE(cases));
	suite_add_tcase(result, tests);
	return result;
}
