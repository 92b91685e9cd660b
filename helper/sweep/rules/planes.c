/* The planes of XDR ports: a plane that no port has, and a port that lacks a plane. */
#include "sweep/rules/rules.h"

struct plane {
	size_t linked_count;
	struct port_list unlinked;
};

static void report_plane(const struct plane *plane, unsigned number, struct findings *findings)
{
	if (!plane->unlinked.count)
		return;

	struct finding *finding =
		plane->linked_count
			? report_port(findings, FINDING_PLANE_DOWN, plane->unlinked.first,
				      "has no link on plane %u", number)
			: findings_add(findings, FINDING_PLANE_UNSWEPT, nullptr,
				       "plane %u was not swept", number);

	if (plane->unlinked.count > 1 || !plane->linked_count)
		TEXT_SET(finding->detail, "%s port%s not reached on it: %s",
			 format_count(plane->unlinked.count).text,
			 plane->unlinked.count == 1 ? " was" : "s were",
			 format_port_list(&plane->unlinked).text);
}

void check_swept_planes(const struct fabric_rule_input *input, struct findings *findings)
{
	g_autofree struct plane *planes = xcalloc(FABRIC_PORTS_MAX + 1, sizeof(struct plane));
	/* check_links() and check_missing_nodes() report these, from the switch's end. */
	g_autoptr(GHashTable) lost_ports = g_hash_table_new(nullptr, nullptr);

	FOR_EACH_PORT (port, input->fabric)
		if (port->previous_peer.guid)
			g_hash_table_add(lost_ports,
					 fabric_find_port(input->fabric, port->previous_peer.guid,
							  port->previous_peer.port));
	FOR_EACH_PORT (port, input->fabric) {
		if (!port->node->is_planarized || !port->number)
			continue;
		if (port->peer)
			planes[port->number].linked_count++;
		else if (!g_hash_table_contains(lost_ports, port))
			port_list_add(&planes[port->number].unlinked, port);
	}
	for (unsigned number = 1; number <= FABRIC_PORTS_MAX; number++)
		report_plane(&planes[number], number, findings);
}
