/* Matches the two ends of each cable. */
#include <string.h>

#include "telemetry/cables.h"

static bool is_unpaired(const struct telemetry_port *port)
{
	return port->peer.node == 0;
}

static void link_peers(struct telemetry_port *a, struct telemetry_port *b)
{
	a->peer = b->key;
	b->peer = a->key;
}

/* Indexes `port` by `text`, which it takes over. A duplicate text maps to null. */
static void index_unique(GHashTable *table, char *text, struct telemetry_port *port)
{
	g_hash_table_insert(table, text, g_hash_table_contains(table, text) ? nullptr : port);
}

/* For peers that have a description and a port number, but no GUID. */
static void pair_by_name(const struct port_table *table)
{
	g_autoptr(GHashTable) ends =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);

	for (size_t i = 0; i < table->ports->len; i++) {
		struct telemetry_port *port = table->ports->pdata[i];

		if (is_unpaired(port) && port->peer.number)
			index_unique(ends, g_strdup_printf("%u %s", port->key.number, port->name),
				     port);
	}
	for (size_t i = 0; i < table->ports->len; i++) {
		struct telemetry_port *port = table->ports->pdata[i];

		if (!is_unpaired(port) || !port->peer.number)
			continue;
		g_autofree char *text =
			g_strdup_printf("%u %s", port->peer.number, port->peer_name);
		struct telemetry_port *other = g_hash_table_lookup(ends, text);

		if (other && other != port && other->peer.number == port->key.number &&
		    strcmp(other->peer_name, port->name) == 0)
			link_peers(port, other);
	}
}

/*
 * A copper or active cable has one serial number at both ends. A split cable shows it on more than
 * two ports, and a twin-port module on two of one switch: neither says which ends meet.
 */
static void pair_by_serial(const struct port_table *table)
{
	g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr,
							     (GDestroyNotify)g_ptr_array_unref);
	GHashTableIter iterator;
	gpointer value;

	for (size_t i = 0; i < table->ports->len; i++) {
		struct telemetry_port *port = table->ports->pdata[i];
		char *serial = port->record.identity.serial;

		if (!*serial || !is_unpaired(port) || *port->peer_name || port->key.number == 0 ||
		    (port->record.cable != CABLE_COPPER && port->record.cable != CABLE_ACTIVE))
			continue;
		if (!g_hash_table_contains(groups, serial))
			g_hash_table_insert(groups, serial, g_ptr_array_new());
		g_ptr_array_add(g_hash_table_lookup(groups, serial), port);
	}
	for (g_hash_table_iter_init(&iterator, groups);
	     g_hash_table_iter_next(&iterator, nullptr, &value);) {
		const GPtrArray *group = value;
		struct telemetry_port *a = group->pdata[0];
		struct telemetry_port *b = group->pdata[group->len - 1];

		if (group->len == 2 && a->key.node != b->key.node)
			link_peers(a, b);
	}
}

void port_table_match_peers(struct port_table *table)
{
	for (size_t i = 0; i < table->ports->len; i++) {
		const struct telemetry_port *port = table->ports->pdata[i];
		struct telemetry_port *other =
			is_unpaired(port) ? nullptr : port_table_find(table, port->peer);

		if (other && is_unpaired(other))
			other->peer = port->key;
	}
	pair_by_name(table);
	pair_by_serial(table);
}
