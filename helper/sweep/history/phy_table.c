#include "sweep/history/phy_table.h"

#include "util/line_reader.h"

#define PHY_FILE "phy.json"

static const struct document_format format = { "ibgate-phy", 1, 512 * (size_t)MEBIBYTE };

static const char *const status_names[PHY_STATUS_COUNT] = { "not_queried", "read", "unsupported",
							    "timed_out", "rejected" };

static const struct member table_members[] = {
	{ MEMBER("key_file_time_ns", struct phy_table, key_file_time_ns, SIGNED) },
	{},
};

static const struct member port_members[] = {
	{ MEMBER("guid", struct port_phy, guid, HEX) },
	{ MEMBER("port", struct port_phy, number, UNSIGNED) },
	{ MEMBER("missing_time_s", struct port_phy, missing_time_s, TIME) },
	{ MEMBER("status", struct port_phy, status, ENUM), NAMES(status_names) },
	{ MEMBER("failure_count", struct port_phy, failure_count, UNSIGNED) },
	{ MEMBER("retry_time_s", struct port_phy, retry_time_s, TIME) },
	{ MEMBER("link_downs", struct port_phy, link_down_count, UNSIGNED) },
	{ MEMBER("link_down_reason", struct port_phy, link_down_reason, ENUM),
	  NAMES(link_down_reason_names) },
	{ MEMBER("intentional_time_s", struct port_phy, intentional_link_downs.start_time_s,
		 TIME) },
	{ MEMBER("intentional_count", struct port_phy, intentional_link_downs.counts[SIDE_LOCAL],
		 UNSIGNED) },
	{ MEMBER("record", struct port_phy, record, OBJECT), .members = phy_record_members },
	{},
};

static unsigned hash_port(const void *key)
{
	const struct port_phy *phy = key;

	return (unsigned)hash_uint64(phy->guid) + phy->number;
}

static int is_same_port(const void *first, const void *second)
{
	const struct port_phy *a = first, *b = second;

	return a->guid == b->guid && a->number == b->number;
}

static bool decode_table(struct phy_table *table, const json_t *json, struct error *error)
{
	const json_t *ports = json_object_get(json, "ports");

	for (size_t i = 0; i < json_array_size(ports); i++) {
		g_autofree struct port_phy *phy = g_new0(struct port_phy, 1);

		if (!codec_decode(port_members, json_array_get(ports, i), phy, error))
			return error_add_prefix(error, "port %zu", i);
		g_hash_table_add(table->ports, g_steal_pointer(&phy));
	}
	return codec_decode(table_members, json, table, error);
}

bool phy_table_load(struct phy_table *table, const char *directory, struct error *error)
{
	g_autofree char *path =
		directory ? g_build_filename(directory, PHY_FILE, nullptr) : nullptr;
	json_t *json = nullptr;

	*table = (struct phy_table){ g_hash_table_new_full(hash_port, is_same_port, g_free,
							   nullptr) };
	if (!path || !g_file_test(path, G_FILE_TEST_EXISTS))
		return true;
	table->is_read_only = document_read(&format, path, &json, error) == DOCUMENT_NEWER;

	const bool ok =
		json && (decode_table(table, json, error) || error_add_prefix(error, "%s", path));

	if (!ok)
		g_hash_table_remove_all(table->ports);
	json_decref(json);
	return ok;
}

void phy_table_attach(struct phy_table *table, struct fabric *fabric)
{
	struct port_phy key = {};
	GHashTableIter iterator;

	FOR_EACH_PORT (port, fabric) {
		if (port->node->duplicate_of)
			continue;
		key.guid = port->node->guid;
		key.number = port->number;
		port->phy = g_hash_table_lookup(table->ports, &key);
		if (!port->phy && port_is_cable_end(port)) {
			port->phy = g_memdup2(&key, sizeof(key));
			g_hash_table_add(table->ports, port->phy);
		}
	}
	g_hash_table_iter_init(&iterator, table->ports);
	for (void *entry; g_hash_table_iter_next(&iterator, &entry, nullptr);) {
		struct port_phy *phy = entry;
		const struct fabric_port *port = fabric_find_port(fabric, phy->guid, phy->number);

		if (port && port->link.state == PORT_ACTIVE)
			phy->missing_time_s = 0;
		else if (!phy->missing_time_s)
			phy->missing_time_s = fabric->wall_s;
	}
}

bool phy_table_save(const struct phy_table *table, const char *directory, int64_t expiry_time_s,
		    struct error *error)
{
	if (!table->ports || table->is_read_only)
		return true;

	g_autofree char *path = g_build_filename(directory, PHY_FILE, nullptr);
	json_t *json = codec_encode(table_members, table);
	json_t *ports = json_array();
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, table->ports);
	for (void *entry; g_hash_table_iter_next(&iterator, &entry, nullptr);) {
		const struct port_phy *phy = entry;

		if (phy->status && (!phy->missing_time_s || phy->missing_time_s >= expiry_time_s))
			json_array_append_new(ports, codec_encode(port_members, phy));
	}
	json_object_set_new(json, "ports", ports);
	return document_write(document_wrap(&format, json), path, WRITE_DURABLE, error);
}

void phy_table_free(struct phy_table *table)
{
	g_clear_pointer(&table->ports, g_hash_table_destroy);
}
