/* Duplicate GUIDs and LIDs. */
#include "sweep/rules/rules.h"

/* Duplicates may share a description too, so add the peer port to tell them apart. */
static struct finding_text format_location(const struct fabric_port *port)
{
	const struct fabric_node *node = port->node;
	struct finding_text out = { "" };

	for (unsigned number = 1; !port->peer && number <= node->port_count; number++)
		port = &node->ports[number];
	TEXT_SET(out.text, "%s", node->name);
	if (port->peer)
		TEXT_ADD(out.text, " on %s", format_port_name(port->peer).text);
	return out;
}

static void report_duplicate(struct findings *findings, enum finding_code code, const char *what,
			     const struct fabric_port *first, const struct fabric_port *second)
{
	struct finding *finding = report_port(findings, code, second, "has duplicate %s", what);

	TEXT_SET(finding->detail, "%s and %s both have it", format_location(first).text,
		 format_location(second).text);
}

static void report_guid(struct findings *findings, GHashTable *reported, const uint64_t *guid,
			const struct fabric_port *first, const struct fabric_port *second)
{
	char what[NAME_SIZE];

	TEXT_SET(what, "GUID %s", format_guid(*guid).text);
	if (g_hash_table_add(reported, (void *)guid))
		report_duplicate(findings, FINDING_DUPLICATE_GUID, what, first, second);
}

static void check_guids(const struct fabric *fabric, struct findings *findings)
{
	g_autoptr(GHashTable) owners = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GHashTable) reported = g_hash_table_new(g_int64_hash, g_int64_equal);

	FOR_EACH_PORT (port, fabric) {
		const struct fabric_node *node = port->node;
		const struct fabric_port *owner = g_hash_table_lookup(owners, &port->guid);

		if (!port->guid || (owner && owner->node == node && node->is_planarized))
			continue;
		if (node->duplicate_of)
			report_guid(findings, reported, &node->guid, node->duplicate_of->ports,
				    port);
		else if (owner)
			report_guid(findings, reported, &port->guid, owner, port);
		else
			g_hash_table_insert(owners, &port->guid, port);
	}
}

static void check_lids(const struct fabric *fabric, struct findings *findings)
{
	g_autofree const struct fabric_port **owners =
		xcalloc(UNICAST_LID_MAX + 1, sizeof(const struct fabric_port *));

	FOR_EACH_PORT (port, fabric)
		for (unsigned lid = port->lid; port_uses_lid(port) && lid < port_get_lid_end(port);
		     lid++) {
			char what[NAME_SIZE];

			if (!owners[lid]) {
				owners[lid] = port;
				continue;
			}
			TEXT_SET(what, "LID %u", lid);
			/* The SM assigns one LID to ports with the same GUID. */
			if (owners[lid]->guid != port->guid)
				report_duplicate(findings, FINDING_DUPLICATE_LID, what, owners[lid],
						 port);
			break;
		}
}

void check_duplicate_addresses(const struct fabric_rule_input *input, struct findings *findings)
{
	check_guids(input->fabric, findings);
	check_lids(input->fabric, findings);
}
