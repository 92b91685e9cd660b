/* Slurm's switch hierarchy, from synthetic fabrics and files. */
#include <stdlib.h>
#include <unistd.h>

#include "support/fabric_fixture.h"
#include "support/unit.h"
#include "sweep/load_topology.h"
#include "switch_tree/compare.h"
#include "switch_tree/file.h"
#include "switch_tree/from_fabric.h"

constexpr int NODE_COUNT = 8;

static struct fabric_port *get_free_port(struct fabric *fabric, const char *name)
{
	struct fabric_node *node = nullptr;
	unsigned number = 1;

	for (size_t i = 0; i < fabric->node_count; i++)
		if (!strcmp(fabric->nodes[i]->description, name))
			node = fabric->nodes[i];
	if (!node) {
		const bool is_hca = strchr(name, '+') != nullptr;

		node = fabric_add_node(fabric, is_hca ? FABRIC_NODE_HCA : FABRIC_NODE_SWITCH,
				       fabric->node_count + 1, is_hca ? 1 : 16);
		TEXT_SET(node->description, "%s", name);
		g_strdelimit(node->description, "+", ' ');
	}
	while (node->ports[number].peer)
		number++;
	return &node->ports[number];
}

/* "a,b>x,y" cables each of a and b to each of x and y. "n1+" is a new HCA of n1; ">>" is HDR. */
static struct fabric *make_fabric(const char *cabling)
{
	g_auto(GStrv) words = g_strsplit(cabling, " ", 0);
	struct fabric *fabric = fabric_new();

	for (char **word = words; *word; word++) {
		const bool is_slow = strstr(*word, ">>") != nullptr;
		g_auto(GStrv) sides = g_strsplit(*word, is_slow ? ">>" : ">", 2);
		g_auto(GStrv) lower = g_strsplit(sides[0], ",", 0);
		g_auto(GStrv) upper = g_strsplit(sides[1], ",", 0);

		for (char **a = lower; *a; a++)
			for (char **b = upper; *b; b++) {
				struct fabric_port *port = get_free_port(fabric, *a);

				cable_plug(port, get_free_port(fabric, *b));
				if (is_slow)
					port->link.rate.speed = port->peer->link.rate.speed =
						SPEED_HDR;
			}
	}
	fabric_normalize(fabric);
	return fabric;
}

/* Slurm's nodes are n1 to n8. A "|" in `cabling` separates subnets. */
static struct switch_tree *make_tree(const char *cabling)
{
	static const char *const names[NODE_COUNT] = { "n1", "n2", "n3", "n4",
						       "n5", "n6", "n7", "n8" };
	g_autoptr(GPtrArray) fabrics = topology_new_fabric_array();
	g_auto(GStrv) subnets = g_strsplit(cabling, " | ", 0);
	struct node_status nodes[NODE_COUNT];

	for (size_t i = 0; i < NODE_COUNT; i++)
		nodes[i] = (struct node_status){ .name = names[i], .host = names[i] };
	for (char **subnet = subnets; *subnet; subnet++)
		g_ptr_array_add(fabrics, make_fabric(*subnet));

	struct node_index *index = node_index_new((struct node_list){ nodes, NODE_COUNT });
	struct switch_tree *tree = switch_tree_from_fabrics(fabrics, index);

	node_index_free(index);
	return tree;
}

static char *print_tree(const struct switch_tree *tree,
			void (*print)(FILE *, const struct switch_tree *))
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	print(out, tree);
	fclose(out);
	return text;
}

static struct switch_tree *read_text(const char *text, struct error *error)
{
	g_autofree char *path = nullptr;

	close(g_file_open_tmp(nullptr, &path, nullptr));
	ck_assert(g_file_set_contents(path, text, -1, nullptr));

	struct switch_tree *tree = switch_tree_read_file(path, error);

	unlink(path);
	return tree;
}

#define TWO_LEAVES \
	"SwitchName=a1 Nodes=n[1-3]\nSwitchName=b1 Nodes=n[4-6]\nSwitchName=s1 Switches=a1,b1\n"
#define PODS "n1+,n2+>l1 n3+,n4+>l2 n5+,n6+>l3 n7+,n8+>l4 l1,l2>s1,s2 l3,l4>s3,s4"
#define PODS_CONF                                                                              \
	"SwitchName=l1 Nodes=n[1-2]\nSwitchName=l2 Nodes=n[3-4]\nSwitchName=l3 Nodes=n[5-6]\n" \
	"SwitchName=l4 Nodes=n[7-8]\nSwitchName=s1 Switches=l[1-2]\nSwitchName=s3 Switches=l[3-4]\n"

static const struct {
	const char *cabling;
	const char *expected;
} fabrics[] = {
	/* Hosts that Slurm does not know, and a leaf that has only those. */
	{ "n1+,n2+,n3+,ufm+>a1 n4+,n5+,n6+>b1 oss+>c1 a1,b1,c1>s1,s2", TWO_LEAVES },
	/* Three rails, each with its own spine. */
	{ "n1+,n2+,n3+>a1,a2,a3 n4+,n5+,n6+>b1,b2,b3 a1,b1>s1 a2,b2>s2 a3,b3>s3", TWO_LEAVES },
	/* n2 lacks a rail, and n3 has one in the other group. */
	{ "n1+>a1,a2,a3 n2+>a2,a3 n3+>a1,a2,b3 n4+,n5+,n6+>b1,b2,b3 a1,a2,a3,b1,b2,b3>s1",
	  TWO_LEAVES },
	/* Storage as another subnet, and as slower links on the same one. */
	{ "n1+,n2+,n3+,n4+,n5+,n6+,n7+>st | n1+,n2+,n3+>a1,a2 n4+,n5+,n6+>b1,b2 a1,a2,b1,b2>s1",
	  TWO_LEAVES },
	{ "n1+,n4+>>st1 n2+,n3+,n5+,n6+>>st2 n1+,n2+,n3+>a1 n4+,n5+,n6+>b1 a1,b1,st1,st2>s1",
	  TWO_LEAVES },
	/* Subnets with different nodes stay separate trees. */
	{ "n1+,n2+>a | n3+>b", "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n3\n" },
	/* No spine; names that Slurm could not parse. */
	{ "n1+>x=#[1] n2+>y x=#[1]>y",
	  "SwitchName=x___1_ Nodes=n1\nSwitchName=y Nodes=n2\nSwitchName=x___1_-2 Switches=x___1_,y\n" },
	/* Three tiers, and a dragonfly+. */
	{ PODS " s1,s3>c1 s2,s4>c2", PODS_CONF "SwitchName=c1 Switches=s[1,3]\n" },
	{ PODS " s1>s3 s2>s4", PODS_CONF "SwitchName=s1-2 Switches=s[1,3]\n" },
};

START_TEST(the_tree_follows_the_cabling)
{
	struct switch_tree *tree = make_tree(fabrics[_i].cabling);
	g_autofree char *text = print_tree(tree, switch_tree_print_conf);

	ck_assert_str_eq(strchr(text, '\n') + 1, fabrics[_i].expected);
	switch_tree_free(tree);
}
END_TEST

static const char *check_file(const char *cabling, const char *text)
{
	static char lines[2048];
	struct error error = {};
	struct switch_tree *actual = make_tree(cabling), *site = read_text(text, &error);
	struct findings findings = {};

	ck_assert_msg(site, "%s", error.message);
	switch_tree_compare(site, actual, &findings);
	lines[0] = '\0';
	for (size_t i = 0; i < findings.count; i++)
		TEXT_ADD(lines, "%s | %s\n", finding_format_headline(&findings.items[i]).text,
			 findings.items[i].detail);
	findings_free(&findings);
	switch_tree_free(site);
	switch_tree_free(actual);
	return lines;
}

START_TEST(generated_files_pass_the_check)
{
	struct switch_tree *tree = make_tree(fabrics[_i].cabling);
	g_autofree char *conf = print_tree(tree, switch_tree_print_conf);
	g_autofree char *yaml = print_tree(tree, switch_tree_print_yaml);

	ck_assert_str_eq(check_file(fabrics[_i].cabling, conf), "");
	ck_assert_str_eq(check_file(fabrics[_i].cabling, yaml), "");
	switch_tree_free(tree);
}
END_TEST

#define LEAVES_AB "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[3-4]\n"
#define LEAVES_CD "SwitchName=c Nodes=n[5-6]\nSwitchName=d Nodes=n[7-8]\n"
#define UPPER "SwitchName=p Switches=a,b\nSwitchName=q Switches=c,d\nSwitchName=top Switches=p,q\n"

static const struct {
	const char *text;
	const char *expected;
} site_files[] = {
	{ LEAVES_AB LEAVES_CD UPPER, "" },
	{ "\xef\xbb\xbf# site\r\n\r\nswitchname=a nodes = \"n1,n2\" LinkSpeed=4 # rack\r\n"
	  "SWITCHNAME=b\tNodes=n3,\\\r\nn4\r\n" LEAVES_CD UPPER,
	  "" },
	/* Every physical spine listed. */
	{ LEAVES_AB LEAVES_CD UPPER "SwitchName=p2 Switches=a,b\nSwitchName=top2 Switches=p2,q\n",
	  "" },
	{ "SwitchName=a Nodes=n[1,3]\nSwitchName=b Nodes=n[2,4]\n" LEAVES_CD UPPER,
	  "n2 is under the wrong switch | its leaf is l1, so it belongs under a (line 1), not b\n"
	  "n3 is under the wrong switch | its leaf is l2, so it belongs under b (line 2), not a\n" },
	{ "SwitchName=a Nodes=n1,old9\nSwitchName=b Nodes=n[3-4]\n" LEAVES_CD UPPER,
	  "n2 is not in the file | its leaf is l1, so it belongs under a (line 1)\n"
	  "1 node was not checked | not found on the fabric, or not in Slurm: old9\n" },
	{ LEAVES_AB LEAVES_CD
	  "SwitchName=p Switches=a\nSwitchName=q Switches=b,c,d\nSwitchName=top Switches=p,q\n",
	  "b is under the wrong switch | it belongs under p (line 5): both are cabled to s1\n" },
	{ "SwitchName=a Nodes=n[1-4]\n" LEAVES_CD
	  "SwitchName=q Switches=c,d\nSwitchName=top Switches=a,q\n",
	  "a joins separate parts of the fabric | line 1 covers both l1 and l2; the latter has n[3-4]\n" },
	{ LEAVES_AB LEAVES_CD "SwitchName=top Switches=a,b,c,d,top\n",
	  "top joins separate parts of the fabric | line 5 covers both s1 and s3; the latter has l[3-4]\n" },
	{ LEAVES_AB LEAVES_CD "SwitchName=p Switches=a,b\nSwitchName=q Switches=c,d\n",
	  "q is under the wrong switch | it needs a parent in common with p (line 5): both are cabled to c1\n" },
	{ "- {topology: flat, flat: true}\n- topology: other\n  tree:\n    switches: [{switch: x, nodes: n1}]\n"
	  "- topology: ib\n  cluster_default: True\n  tree:\n    switches:\n    - switch: all\n      nodes: n[1-2]\n",
	  "n3 is not in the file | its leaf is l2\nn4 is not in the file | its leaf is l2\n"
	  "n5 is not in the file | its leaf is l3\nn6 is not in the file | its leaf is l3\n"
	  "n7 is not in the file | its leaf is l4\nn8 is not in the file | its leaf is l4\n" },
};

START_TEST(the_check_names_what_is_misplaced)
{
	ck_assert_str_eq(check_file(PODS " s1,s3>c1 s2,s4>c2", site_files[_i].text),
			 site_files[_i].expected);
}
END_TEST

static const struct {
	const char *text;
	const char *message;
} invalid_files[] = {
	{ "# empty\n", "no switch is defined" },
	{ "\nSwitchName=a Node=n1\n", ":2: Node is repeated, or is no key of topology/tree" },
	{ "SwitchName=a n1\n", ":1: expected KEY=VALUE, found \"n1\"" },
	{ "Nodes=n1\n", ":1: the switch has no name" },
	{ "SwitchName=a Nodes=n[1-\n", ":1: " },
	{ "SwitchName=a Nodes=n1 Switches=b\n", ":1: switch a has both" },
	{ "SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2\n",
	  ":2: switch a is already defined on line 1" },
	{ "SwitchName=a Switches=b\n", ":1: child switch b is not defined" },
	{ "SwitchName=a Switches=b[1-20000]\n", ":1: more than 10000 switches" },
	{ "- topology: a\n tree: b\n", ":2: invalid YAML" },
	{ "- tree:\n    switches:\n    - {switch: a, nodes: [n1]}\n",
	  ":3: nodes and children must be" },
	{ "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", ":1: more than 32 nested brackets" },
};

START_TEST(an_invalid_file_is_rejected_with_its_line_and_cause)
{
	struct error error;

	ck_assert_ptr_null(read_text(invalid_files[_i].text, &error));
	ck_assert_contains(error.message, invalid_files[_i].message);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("switch_tree");
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, the_tree_follows_the_cabling, 0, ARRAY_SIZE(fabrics));
	tcase_add_loop_test(tests, generated_files_pass_the_check, 0, ARRAY_SIZE(fabrics));
	tcase_add_loop_test(tests, the_check_names_what_is_misplaced, 0, ARRAY_SIZE(site_files));
	tcase_add_loop_test(tests, an_invalid_file_is_rejected_with_its_line_and_cause, 0,
			    ARRAY_SIZE(invalid_files));
	suite_add_tcase(result, tests);
	return result;
}
