/* The switches of a fat tree: two levels up to 64 leaves, and pods under cores beyond that. */
#include "labd.h"

constexpr int POD_LEAVES = 32;
constexpr int POD_SPINES = 16;
constexpr int CORES_PER_SPINE = 4;
constexpr int CORES = POD_SPINES * CORES_PER_SPINE;
constexpr int LINKS_PER_CORE = 4;
constexpr int MAX_PODS = SWITCH_PORTS / LINKS_PER_CORE;
constexpr int MAX_LEAVES = MAX_PODS * POD_LEAVES;

/* Cables this many links, from the ports after the given ones. */
static void connect_ports(struct fabric_node *lower, int after_lower, struct fabric_node *upper,
			  int after_upper, int links)
{
	for (int i = 1; i <= links; i++)
		fabric_cable(&lower->ends[after_lower + i], &upper->ends[after_upper + i], true);
}

static struct fabric_node *add_spine(int index, struct fabric_node **leaves, int leaf_count,
				     int links)
{
	static int count;
	struct fabric_node *spine = layout_add_switch(format_text("spine%d", ++count), 0);

	for (int leaf = 0; leaf < leaf_count; leaf++)
		connect_ports(leaves[leaf], DOWNLINKS + index * links, spine, leaf * links, links);
	return spine;
}

static void add_two_levels(struct fabric_node **leaves, int leaf_count)
{
	int spine_count = leaf_count < 4 ? 2 : (leaf_count + 1) / 2;

	for (int i = 0; i < spine_count; i++)
		add_spine(i, leaves, leaf_count, leaf_count <= SWITCH_PORTS / 2 ? 2 : 1);
}

static void add_pod(int pod, struct fabric_node **leaves, int leaf_count,
		    struct fabric_node **cores)
{
	for (int i = 0; i < POD_SPINES; i++) {
		struct fabric_node *spine = add_spine(i, leaves, leaf_count, 1);

		for (int core = 0; core < CORES_PER_SPINE; core++)
			connect_ports(spine, POD_LEAVES + core * LINKS_PER_CORE,
				      cores[i * CORES_PER_SPINE + core], pod * LINKS_PER_CORE,
				      LINKS_PER_CORE);
	}
}

static void add_three_levels(struct fabric_node **leaves, int leaf_count)
{
	struct fabric_node *cores[CORES];

	for (size_t i = 0; i < CORES; i++)
		cores[i] = layout_add_switch(format_text("core%zu", i + 1), 0);
	for (int first = 0; first < leaf_count; first += POD_LEAVES)
		add_pod(first / POD_LEAVES, leaves + first, MINIMUM(POD_LEAVES, leaf_count - first),
			cores);
}

void fattree_build(int downlinks)
{
	int leaf_count = downlinks <= DOWNLINKS ? 2 : (downlinks + DOWNLINKS - 1) / DOWNLINKS;
	struct fabric_node *leaves[MAX_LEAVES] = {};

	if (leaf_count > MAX_LEAVES)
		errx(1, "the fabric holds about %d adapters at most", MAX_LEAVES * DOWNLINKS);
	for (int i = 0; i < leaf_count; i++)
		leaves[i] = layout_add_switch(format_text("leaf%d", i + 1), DOWNLINKS);
	if (leaf_count <= SWITCH_PORTS)
		add_two_levels(leaves, leaf_count);
	else
		add_three_levels(leaves, leaf_count);
}
