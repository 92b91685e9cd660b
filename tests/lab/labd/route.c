/* "lab route": overwritten entries of forwarding tables. */
#include "labd.h"

constexpr int LIDS_PER_BLOCK = 64;
constexpr int NO_ROUTE = 255;
/* ibsim's limits. */
constexpr int TABLE_SIZE = 30 * 1024;
constexpr int MAX_ROUTE_HOPS = 16;

static bool overwritten[TABLE_SIZE];

/* Returns the LID's entry within the block. */
static uint8_t *read_block(struct fabric_node *fabric_node, int lid,
			   uint8_t block[IB_SMP_DATA_SIZE])
{
	sim_get(fabric_node, IB_SMI_CLASS, IB_ATTR_LINEARFORWTBL, lid / LIDS_PER_BLOCK, block);
	return &block[lid % LIDS_PER_BLOCK];
}

/* SWITCH LID PORT */
const char *route_set(char **arguments)
{
	struct fabric_node *fabric_node;
	const char *problem = fabric_find_by_name(arguments[0], true, &fabric_node);
	uint8_t block[IB_SMP_DATA_SIZE];
	uint64_t lid, port;

	if (problem)
		return problem;
	if (!parse_number(arguments[1], TABLE_SIZE - 1, &lid) || !lid)
		return format_text("the LID must be from 1 to %d", TABLE_SIZE - 1);
	if (!parse_number(arguments[2], NO_ROUTE, &port) ||
	    (port != NO_ROUTE && (int)port > fabric_node->end_count))
		return format_text("%s has no port %s", arguments[0], arguments[2]);
	*read_block(fabric_node, lid, block) = port;
	sim_set(fabric_node, IB_ATTR_LINEARFORWTBL, lid / LIDS_PER_BLOCK, block);
	overwritten[lid] = true;
	return nullptr;
}

/* Returns whether any table was overwritten, which only a new OpenSM would notice. */
bool route_forget_changes(void)
{
	bool any = memchr(overwritten, true, sizeof(overwritten));

	memset(overwritten, 0, sizeof(overwritten));
	return any;
}

/* ibsim would hand a circling packet to whichever switch has it after the last hop. */
bool route_loops(const struct port *from, int lid)
{
	const struct end *at = from->fabric_node->ends[1].peer;
	uint8_t block[IB_SMP_DATA_SIZE];

	if (lid >= TABLE_SIZE || !overwritten[lid] ||
	    fabric_find_by_lid(from->subnet, lid) == from->fabric_node)
		return false;
	for (int hop = 0; hop < MAX_ROUTE_HOPS; hop++) {
		int out;

		if (!at || !at->fabric_node->is_switch ||
		    at->fabric_node == fabric_find_by_lid(from->subnet, lid))
			return false;
		out = *read_block(at->fabric_node, lid, block);
		at = out <= at->fabric_node->end_count ? at->fabric_node->ends[out].peer : nullptr;
	}
	return true;
}
