/* Unresponsive nodes and missing switches: one finding each, however many cables. */
#include "sweep/rules/rules.h"

struct missing_node {
	/* Zero groups all unresponsive nodes that were never seen: they may be one switch. */
	uint64_t guid;
	bool is_unresponsive;
	struct port_list ports;
};

static void report_missing_node(const struct missing_node *missing, struct findings *findings)
{
	const struct port_list *ports = &missing->ports;
	const struct previous_peer *previous_peer = &ports->first->previous_peer;
	struct finding finding_template = port_get_finding_template(ports->first);
	struct finding *finding;

	if (previous_peer->is_switch) {
		finding_template.peer = finding_template.local;
		finding_template.local.port = 0;
		TEXT_SET(finding_template.local.name, "%s", previous_peer->name);
	}
	if (!missing->is_unresponsive)
		finding = findings_add(findings, FINDING_SWITCH_MISSING, &finding_template,
				       "is missing");
	else if (previous_peer->is_switch)
		finding = findings_add(findings, FINDING_NODE_UNRESPONSIVE, &finding_template,
				       "does not respond");
	else
		finding = findings_add(findings, FINDING_NODE_UNRESPONSIVE, &finding_template,
				       "leads to a node that does not respond");
	if (ports->count > 1)
		TEXT_SET(finding->detail, "%s on %zu links: %s",
			 missing->is_unresponsive ? "no response" : "nothing", ports->count,
			 format_port_list(ports).text);
}

static void check_peers(const struct fabric *fabric, struct findings *findings)
{
	g_autoptr(GPtrArray) missing_nodes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_guid = g_hash_table_new(g_int64_hash, g_int64_equal);

	FOR_EACH_PORT (port, fabric) {
		if (!port->peer_unresponsive &&
		    !(port->previous_peer.is_switch && port->link.state == PORT_DOWN &&
		      !fabric_find_node(fabric, port->previous_peer.guid)))
			continue;

		struct missing_node *missing =
			g_hash_table_lookup(by_guid, &port->previous_peer.guid);

		if (!missing) {
			missing = g_new0(struct missing_node, 1);
			missing->guid = port->previous_peer.guid;
			g_ptr_array_add(missing_nodes, missing);
			g_hash_table_insert(by_guid, &missing->guid, missing);
		}
		missing->is_unresponsive |= port->peer_unresponsive;
		port_list_add(&missing->ports, port);
	}
	for (size_t i = 0; i < missing_nodes->len; i++)
		report_missing_node(missing_nodes->pdata[i], findings);
}

static void check_unread_ports(const struct fabric_node *node, struct findings *findings)
{
	struct port_list unread = {};

	for (unsigned number = 1; number <= node->port_count; number++)
		if (port_is_unread(&node->ports[number]))
			port_list_add(&unread, &node->ports[number]);
	if (!unread.count)
		return;

	struct finding *finding =
		report_port(findings, FINDING_NODE_UNRESPONSIVE, port_get_lid_port(unread.first),
			    "stopped responding");

	TEXT_SET(finding->detail, "the state of %zu port%s is unknown", unread.count,
		 text_get_plural_suffix(unread.count));
}

void check_missing_nodes(const struct fabric_rule_input *input, struct findings *findings)
{
	check_peers(input->fabric, findings);
	for (size_t i = 0; i < input->fabric->node_count; i++)
		check_unread_ports(input->fabric->nodes[i], findings);
}
