/*
 * A large fabric has 50,000 ports, so each is a row and not an object:
 *
 *	[port, peer node, peer port, state, width, speed, counters known, counters wide, {members}]
 *
 * The peer node is an index in "nodes", or -1. The bits of the two masks follow "counters".
 * A port without counters has its earlier reading, and "earlier_time_s". The nodes in "absent"
 * have the same form, and no peers.
 */
#include "topology/codec.h"

#include <string.h>

#include "storage/common_codecs.h"
#include "topology/table_format.h"
#include "util/line_reader.h"
#include "util/units.h"

#define ROW "[iiisssiio]"

const struct document_format fabric_format = { "ibgate-fabric", 1, 256 * (size_t)MEBIBYTE };

struct header {
	int64_t wall_s;
	uint64_t master_guid;
	char master_name[NAME_SIZE];
};

struct node_header {
	uint64_t guid;
	enum fabric_node_type type;
	char description[NAME_SIZE];
	uint8_t port_count;
};

struct port_record {
	uint64_t guid;
	uint16_t lid;
	uint64_t previous_peer_guid;
	char previous_peer_name[NAME_SIZE];
	uint8_t previous_peer_port;
	bool previous_peer_is_switch;
	int64_t previous_peer_seen_time_s;
	uint32_t previous_peer_rate_mbps;
	int64_t previous_peer_missing_s;
	uint32_t previous_rate_mbps;
	int64_t earlier_time_s;
	bool is_held;
	int64_t held_time_s;
	struct pending_deltas pending;
};

static const struct member header_members[] = {
	{ MEMBER("wall_s", struct header, wall_s, TIME) },
	{ MEMBER("master_guid", struct header, master_guid, HEX) },
	{ MEMBER("master_name", struct header, master_name, TEXT) },
	{},
};

static const struct member node_members[] = {
	{ MEMBER("guid", struct node_header, guid, HEX) },
	{ MEMBER("type", struct node_header, type, ENUM), NAMES(node_type_names) },
	{ MEMBER("description", struct node_header, description, TEXT) },
	{ MEMBER("port_count", struct node_header, port_count, UNSIGNED) },
	{},
};

static json_t *encode_counts(const void *counts)
{
	return counts_encode(json_object(), counts, COUNTER_COUNT);
}

static bool decode_counts(const json_t *json, void *counts, struct error *error)
{
	return counts_decode(json, counts, COUNTER_COUNT, error);
}

static const struct codec counts_codec = { encode_counts, decode_counts };

static const struct member pending_members[] = {
	{ MEMBER("counts", struct pending_deltas, counts, CUSTOM), .codec = &counts_codec },
	{ MEMBER("passed_over_s", struct pending_deltas, skipped_s, TIME) },
	{},
};

static const struct member port_members[] = {
	{ MEMBER("guid", struct port_record, guid, HEX) },
	{ MEMBER("lid", struct port_record, lid, UNSIGNED) },
	{ MEMBER("former_guid", struct port_record, previous_peer_guid, HEX) },
	{ MEMBER("former_name", struct port_record, previous_peer_name, TEXT) },
	{ MEMBER("former_port", struct port_record, previous_peer_port, UNSIGNED) },
	{ MEMBER("former_is_switch", struct port_record, previous_peer_is_switch, BOOL) },
	{ MEMBER("former_seen_s", struct port_record, previous_peer_seen_time_s, TIME) },
	{ MEMBER("former_mbps", struct port_record, previous_peer_rate_mbps, UNSIGNED) },
	{ MEMBER("former_missing_s", struct port_record, previous_peer_missing_s, TIME) },
	{ MEMBER("faster_mbps", struct port_record, previous_rate_mbps, UNSIGNED) },
	{ MEMBER("earlier_s", struct port_record, earlier_time_s, TIME) },
	{ MEMBER("is_held", struct port_record, is_held, BOOL) },
	{ MEMBER("held_s", struct port_record, held_time_s, TIME) },
	{ MEMBER("kept", struct port_record, pending, OBJECT), .members = pending_members },
	{},
};

static const struct counters *get_last_reading(const struct fabric_port *port)
{
	return port_has_counters(port) ? &port->counters : &port->earlier;
}

/* A peer that only a baseline names is not stored: the next sweep may have another baseline. */
static bool stores_previous_peer(const struct fabric_port *port, enum encoding encoding)
{
	const struct previous_peer *peer = &port->previous_peer;

	return encoding == ENCODE_SWEEP && peer->guid &&
	       (peer->last_seen_time_s || !peer->in_baseline);
}

static json_t *encode_port_record(const struct fabric_port *port, enum encoding encoding)
{
	const struct previous_peer *previous_peer = &port->previous_peer;
	struct port_record record = { port->guid, port->lid };

	if (stores_previous_peer(port, encoding)) {
		record = (struct port_record){ port->guid,
					       port->lid,
					       previous_peer->guid,
					       "",
					       previous_peer->port,
					       previous_peer->is_switch,
					       previous_peer->last_seen_time_s,
					       previous_peer->rate_mbps,
					       previous_peer->missing_s };
		TEXT_SET(record.previous_peer_name, "%s", previous_peer->name);
	}
	if (encoding == ENCODE_SWEEP) {
		record.previous_rate_mbps = port->previous_rate_mbps;
		record.earlier_time_s = port_has_counters(port) ? 0 : port->earlier_time_s;
		record.is_held = port->is_held;
		record.held_time_s = port->held_time_s;
		record.pending = port->pending;
	}

	json_t *json = codec_encode(port_members, &record);

	if (encoding == ENCODE_SWEEP)
		counts_encode(json, get_last_reading(port)->value, COUNTER_COUNT);
	for (enum port_table_kind table = 0; encoding == ENCODE_BASELINE && table < TABLE_COUNT;
	     table++)
		if (port->tables[table])
			json_object_set_new(json, port_table_names[table],
					    json_string(port->tables[table]));
	return json;
}

static json_t *encode_port(const struct fabric_port *port, enum encoding encoding)
{
	const struct fabric_port *peer = port->peer;
	const bool counted = encoding == ENCODE_SWEEP;

	return json_pack(
		ROW, port->number, peer ? (int)peer->node->index : -1, peer ? peer->number : 0,
		port_state_names[port->link.state], width_names[port->link.rate.width],
		speed_names[port->link.rate.speed], counted ? get_last_reading(port)->known : 0,
		counted ? get_last_reading(port)->wide : 0, encode_port_record(port, encoding));
}

static json_t *encode_node(const struct fabric_node *node, enum encoding encoding)
{
	struct node_header header = { node->guid, node->type, .port_count = node->port_count };
	json_t *ports = json_array();

	memcpy(header.description, node->description, NAME_SIZE);
	for (const struct fabric_port *port = node->ports; port <= &node->ports[node->port_count];
	     port++)
		if (port->peer || port->guid || stores_previous_peer(port, encoding))
			json_array_append_new(ports, encode_port(port, encoding));

	json_t *json = codec_encode(node_members, &header);

	json_object_set_new(json, "ports", ports);
	if (encoding == ENCODE_SWEEP && node->routes) {
		g_autofree char *text = g_base64_encode(node->routes, node->route_count);

		json_object_set_new(json, "routes", json_string_nocheck(text));
	}
	return json;
}

static json_t *encode_nodes(const struct fabric *fabric, enum encoding encoding)
{
	json_t *nodes = json_array();

	for (size_t i = 0; i < fabric->node_count; i++)
		json_array_append_new(nodes, encode_node(fabric->nodes[i], encoding));
	return nodes;
}

json_t *fabric_encode(const struct fabric *fabric, enum encoding encoding)
{
	struct header header = { fabric->wall_s, fabric->master_guid };
	json_t *counters = json_array();

	memcpy(header.master_name, fabric->master_name, NAME_SIZE);
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		json_array_append_new(counters, json_string(counter_kinds[counter].name));

	json_t *json = codec_encode(header_members, &header);

	json_object_set_new(json, "counters", counters);
	json_object_set_new(json, "nodes", encode_nodes(fabric, encoding));
	if (encoding == ENCODE_SWEEP && fabric->absent)
		json_object_set_new(json, "absent", encode_nodes(fabric->absent, encoding));
	return document_wrap(&fabric_format, json);
}

struct decoder {
	struct fabric *fabric;
	size_t port_count;
	/* Each counter's bit in the file's masks, or zero. */
	unsigned bits[COUNTER_COUNT];
};

static bool decode_node(struct decoder *decoder, const json_t *json, struct error *error)
{
	const char *routes = json_string_value(json_object_get(json, "routes"));
	struct node_header header = {};

	if (!codec_decode(node_members, json, &header, error))
		return false;
	if (!header.type || header.port_count > FABRIC_PORTS_MAX)
		return error_set(error, "type is missing, or port_count %u exceeds %d",
				 header.port_count, FABRIC_PORTS_MAX);
	decoder->port_count += header.port_count + 1U;
	if (decoder->port_count > SUBNET_PORTS_MAX)
		return error_set(error, "more than %d ports", SUBNET_PORTS_MAX);

	struct fabric_node *node =
		fabric_add_node(decoder->fabric, header.type, header.guid, header.port_count);
	size_t size = 0;
	g_autofree uint8_t *bytes = routes ? g_base64_decode(routes, &size) : nullptr;

	memcpy(node->description, header.description, NAME_SIZE);
	if (size && size <= UNICAST_LID_MAX + 1) {
		node->routes = memcpy(xcalloc(size, 1), bytes, size);
		node->route_count = (uint32_t)size;
	}
	return true;
}

static bool decode_counters(const struct decoder *decoder, const json_t *json, unsigned known,
			    unsigned wide, struct counters *counters, struct error *error)
{
	uint64_t values[COUNTER_COUNT] = {};

	if (!decode_counts(json, values, error))
		return false;
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (known & decoder->bits[counter])
			counter_set(counters, counter, values[counter],
				    wide & decoder->bits[counter]);
	return true;
}

static bool decode_port_record(struct fabric *fabric, const json_t *json, struct fabric_port *port,
			       struct error *error)
{
	struct port_record record = {};

	if (!codec_decode(port_members, json, &record, error))
		return false;
	port->guid = record.guid;
	port->lid = record.lid;
	port->previous_rate_mbps = record.previous_rate_mbps;
	port->is_held = record.is_held;
	port->held_time_s = record.held_time_s;
	port->pending = record.pending;
	port->earlier_time_s = record.earlier_time_s;
	if (record.previous_peer_guid)
		port->previous_peer = (struct previous_peer){
			record.previous_peer_guid,
			fabric_intern_string(fabric, record.previous_peer_name),
			record.previous_peer_port,
			record.previous_peer_is_switch,
			.last_seen_time_s = record.previous_peer_seen_time_s,
			record.previous_peer_rate_mbps,
			record.previous_peer_missing_s
		};
	for (enum port_table_kind table = 0; table < TABLE_COUNT; table++) {
		const char *text =
			json_string_value(json_object_get(json, port_table_names[table]));
		g_autofree char *clean = text ? text_sanitize(g_strdup(text)) : nullptr;

		if (clean)
			port->tables[table] = fabric_intern_string(fabric, clean);
	}
	return true;
}

static struct fabric_port *find_port_by_index(const struct fabric *fabric, size_t node, int number)
{
	if (node >= fabric->node_count || number < 0 || number > fabric->nodes[node]->port_count)
		return nullptr;
	return &fabric->nodes[node]->ports[number];
}

static bool decode_port(const struct decoder *decoder, size_t node, json_t *row,
			struct error *error)
{
	int number, peer_index, peer_number, known, wide;
	const char *state, *width, *speed;
	json_error_t json_error;
	json_t *record;

	if (json_unpack_ex(row, &json_error, 0, ROW, &number, &peer_index, &peer_number, &state,
			   &width, &speed, &known, &wide, &record))
		return error_set(error, "invalid port row: %s", json_error.text);

	struct fabric_port *port = find_port_by_index(decoder->fabric, node, number);
	struct fabric_port *peer =
		find_port_by_index(decoder->fabric, (size_t)peer_index, peer_number);

	if (!port || (peer_index >= 0 && !peer))
		return error_set(error, "port %d or its peer port does not exist", number);
	if (peer && !fabric_try_connect_ports(port, peer))
		return error_set(error, "port %d or its peer port is already connected", number);
	port->link = (struct link){ port_state_parse(state),
				    .rate = { width_parse(width), speed_parse(speed) } };
	return decode_port_record(decoder->fabric, record, port, error) &&
	       decode_counters(decoder, record, (unsigned)known, (unsigned)wide,
			       port->earlier_time_s ? &port->earlier : &port->counters, error);
}

static bool decode_header(struct decoder *decoder, const json_t *json, struct error *error)
{
	const json_t *names = json_object_get(json, "counters");
	struct fabric *fabric = decoder->fabric;
	struct header header = {};

	if (!codec_decode(header_members, json, &header, error))
		return false;
	fabric->wall_s = header.wall_s;
	fabric->master_guid = header.master_guid;
	memcpy(fabric->master_name, header.master_name, NAME_SIZE);
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		for (unsigned bit = 0; bit < 31; bit++)
			if (!g_strcmp0(json_string_value(json_array_get(names, bit)),
				       counter_kinds[counter].name))
				decoder->bits[counter] = 1U << bit;
	return true;
}

static bool decode_nodes(struct decoder *decoder, const json_t *nodes, struct error *error)
{
	if (!json_array_size(nodes))
		return error_set(error, "\"nodes\" is missing or empty");
	for (size_t i = 0; i < json_array_size(nodes); i++)
		if (!decode_node(decoder, json_array_get(nodes, i), error))
			return error_add_prefix(error, "node %zu", i);
	for (size_t i = 0; i < json_array_size(nodes); i++) {
		const json_t *rows = json_object_get(json_array_get(nodes, i), "ports");

		for (size_t row_index = 0; row_index < json_array_size(rows); row_index++)
			if (!decode_port(decoder, i, json_array_get(rows, row_index), error))
				return error_add_prefix(error, "node %zu", i);
	}
	return true;
}

static bool decode_absent(struct decoder decoder, const json_t *nodes, struct error *error)
{
	if (!nodes)
		return true;
	decoder.fabric->absent = fabric_new();
	decoder.fabric = decoder.fabric->absent;
	return decode_nodes(&decoder, nodes, error) || error_add_prefix(error, "absent");
}

struct fabric *fabric_decode(const json_t *json, struct error *error)
{
	struct decoder decoder = { fabric_new() };

	if (decode_header(&decoder, json, error) &&
	    decode_nodes(&decoder, json_object_get(json, "nodes"), error) &&
	    decode_absent(decoder, json_object_get(json, "absent"), error)) {
		fabric_normalize(decoder.fabric);
		return decoder.fabric;
	}
	fabric_free(decoder.fabric);
	return nullptr;
}
