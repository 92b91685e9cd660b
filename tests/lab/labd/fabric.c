/* The wiring, kept here as well as in ibsim so that a MAD's target is known. */
#include "labd.h"
#include "phy.h"

struct fabric_node *fabric_nodes;
unsigned long fabric_links_made;

static struct end *by_lid[SUBNET_COUNT][PERMISSIVE_LID + 1];

struct fabric_node *fabric_add(const char *id, const char *description, uint64_t guid,
			       bool is_switch, int ends)
{
	static struct fabric_node **last = &fabric_nodes;
	static const struct rate usual = { 4, NDR };
	struct fabric_node *fabric_node = allocate(sizeof(*fabric_node));

	snprintf(fabric_node->id, sizeof(fabric_node->id), "%s", id);
	snprintf(fabric_node->description, sizeof(fabric_node->description), "%s", description);
	fabric_node->guid = fabric_node->system_guid = guid;
	fabric_node->vendor_id = MELLANOX_OUI;
	fabric_node->is_switch = is_switch;
	fabric_node->end_count = ends;
	fabric_node->ends = allocate((ends + 1) * sizeof(struct end));
	for (int i = 0; i <= ends; i++)
		fabric_node->ends[i] = (struct end){
			.fabric_node = fabric_node, .number = i, .rate = usual, .top = usual
		};
	*last = fabric_node;
	last = &fabric_node->next;
	return fabric_node;
}

void fabric_cable(struct end *a, struct end *b, bool linked)
{
	a->cabled_to = b;
	b->cabled_to = a;
	a->peer = linked ? b : nullptr;
	b->peer = linked ? a : nullptr;
}

/* Makes or breaks the link over this end's cable, in the running fabric. */
void fabric_set_link(struct end *local, bool linked)
{
	struct end *cabled_to = local->cabled_to;

	fabric_cable(local, cabled_to, linked);
	local->state = cabled_to->state = linked ? STATE_INIT : STATE_DOWN;
	if (linked) {
		fabric_links_made++;
		phy_note_link_up(local);
		phy_note_link_up(cabled_to);
		sim_command("Link \"%s\"[%d] \"%s\"[%d]", local->fabric_node->id, local->number,
			    cabled_to->fabric_node->id, cabled_to->number);
		return;
	}
	sim_command("Unlink \"%s\"[%d]", local->fabric_node->id, local->number);
	counters_note_link_down(local);
	counters_note_link_down(cabled_to);
}

void fabric_uncable(struct end *end)
{
	if (end->peer)
		fabric_set_link(end, false);
	end->cabled_to->cabled_to = nullptr;
	end->cabled_to = nullptr;
}

/* Learns states and LIDs from the PortInfo answers that pass through. */
void fabric_note_port_info(struct end *end, uint8_t *info)
{
	end->state = mad_get_field(info, 0, IB_PORT_STATE_F);
	if (end->fabric_node->is_switch && end->number)
		return;
	end->lid = mad_get_field(info, 0, IB_PORT_LID_F);
	by_lid[end->fabric_node->subnet][end->lid] = end;
}

struct fabric_node *fabric_find_by_lid(int subnet, int lid)
{
	const struct end *end = by_lid[subnet][lid];

	return lid && end && end->lid == lid ? end->fabric_node : nullptr;
}

struct fabric_node *fabric_find_by_guid(uint64_t guid)
{
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		if (fabric_node->guid == guid)
			return fabric_node;
	return nullptr;
}

/* By description, or by GUID, as descriptions in a capture may repeat. An extra host also by id. */
const char *fabric_find_by_name(const char *name, bool is_switch, struct fabric_node **found)
{
	uint64_t guid = 0;
	bool is_guid = !strncmp(name, "0x", 2) && parse_number(name, UINT64_MAX, &guid);

	*found = nullptr;
	FOR_EACH (fabric_node, fabric_node, fabric_nodes) {
		bool named =
			!strcmp(fabric_node->description, name) || !strcmp(fabric_node->id, name);

		if (fabric_node->is_switch != is_switch || fabric_node->plane > 1 ||
		    (is_guid ? fabric_node->guid != guid : !named))
			continue;
		if (*found)
			return format_text("several are named %s; give a GUID", name);
		*found = fabric_node;
	}
	return *found ? nullptr
		      : format_text("no %s is named %s", is_switch ? "switch" : "host", name);
}

/* The lab port on either side of this end's link, if there is one. */
struct port *fabric_get_lab_port(const struct end *end)
{
	return end->fabric_node->port ? end->fabric_node->port
	       : end->peer            ? end->peer->fabric_node->port
				      : nullptr;
}

static bool is_active_from(struct fabric_node *fabric_node)
{
	fabric_node->visited = true;
	FOR_EACH_END (end, fabric_node) {
		const struct port *port = fabric_get_lab_port(end);

		if (!end->peer || (port && port->held))
			continue;
		if (end->state != STATE_ACTIVE || end->peer->state != STATE_ACTIVE)
			return false;
		if (end->peer->fabric_node->is_switch && !end->peer->fabric_node->visited &&
		    !is_active_from(end->peer->fabric_node))
			return false;
	}
	return true;
}

/* Of the links that a running OpenSM can reach, since the fabric may be in pieces. */
bool fabric_is_active(void)
{
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		fabric_node->visited = false;
	FOR_EACH (node, node, nodes)
		if (node->manager && node->devices->ports->issm_opens &&
		    !is_active_from(node->devices->ports->fabric_node))
			return false;
	return true;
}
