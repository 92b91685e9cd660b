#include "state/capture.h"

#include <stdlib.h>

#include "config/string_list.h"
#include "storage/common_codecs.h"
#include "util/line_reader.h"
#include "util/string_util.h"

const struct document_format capture_format = {
	.name = "ibgate-capture",
	.version = 1,
	.max_bytes = (size_t)32 * MEBIBYTE,
};

static const struct member pcie_link_members[] = {
	{ MEMBER("speed_mts", struct pcie_link, speed_mts, UNSIGNED) },
	{ MEMBER("lanes", struct pcie_link, lanes, UNSIGNED) },
	{},
};

static const struct member hop_members[] = {
	{ MEMBER("pci", struct pcie_hop, pci, TEXT) },
	{ MEMBER("current", struct pcie_hop, current, OBJECT), .members = pcie_link_members },
	{ MEMBER("best", struct pcie_hop, maximum, OBJECT), .members = pcie_link_members },
	{ MEMBER("is_capability_unread", struct pcie_hop, is_capability_unread, BOOL) },
	{ MEMBER("aer_status", struct pcie_hop, aer_status, ENUM), NAMES(read_status_names) },
	{ MEMBER("aer_correctable", struct pcie_hop, aer_counts[AER_CORRECTABLE], UNSIGNED) },
	{ MEMBER("aer_nonfatal", struct pcie_hop, aer_counts[AER_NONFATAL], UNSIGNED) },
	{ MEMBER("aer_fatal", struct pcie_hop, aer_counts[AER_FATAL], UNSIGNED) },
	{},
};

static const struct member sensor_members[] = {
	{ MEMBER("label", struct sensor, label, TEXT) },
	{ MEMBER("is_module", struct sensor, is_module, BOOL) },
	{ MEMBER("millicelsius", struct sensor, millicelsius, SIGNED) },
	{ MEMBER("warn_millicelsius", struct sensor, warn_millicelsius, SIGNED) },
	{ MEMBER("fail_millicelsius", struct sensor, fail_millicelsius, SIGNED) },
	{},
};

static const struct member adapter_members[] = {
	{ MEMBER("name", struct adapter, name, TEXT) },
	{ MEMBER("pci", struct adapter, pci, TEXT) },
	{ MEMBER("status", struct adapter, status, ENUM), NAMES(adapter_status_names) },
	{ MEMBER("trouble", struct adapter, error_message, TEXT) },
	{ MEMBER("kind", struct adapter, kind, ENUM), NAMES(adapter_kind_names) },
	{ MEMBER("is_virtual_function", struct adapter, is_virtual_function, BOOL) },
	{ MEMBER("vpd_unread", struct adapter, vpd_unread, BOOL) },
	{ MEMBER("rated_mbps", struct adapter, rated_mbps, UNSIGNED) },
	{ MEMBER("instance", struct adapter, instance, HEX) },
	{ MEMBER("guid", struct adapter, guid, HEX) },
	{ MEMBER("system_guid", struct adapter, system_guid, HEX) },
	{ MEMBER("firmware", struct adapter, firmware, TEXT) },
	{ MEMBER("board_id", struct adapter, board_id, TEXT) },
	{ MEMBER("pcie_reading", struct adapter, pcie_status, ENUM), NAMES(read_status_names) },
	{ MEMBER("sensors_reading", struct adapter, sensors_status, ENUM),
	  NAMES(read_status_names) },
	{ ARRAY("hops", struct adapter, hops, hop_count, OBJECT), .members = hop_members },
	{ ARRAY("sensors", struct adapter, sensors, sensor_count, OBJECT),
	  .members = sensor_members },
	{},
};

static const struct member far_end_members[] = {
	{ MEMBER("reading", struct peer_port, status, ENUM), NAMES(read_status_names) },
	{ MEMBER("end", struct peer_port, end, OBJECT), .members = link_end_members },
	{ MEMBER("description", struct peer_port, description, TEXT) },
	{ MEMBER("guid", struct peer_port, guid, HEX) },
	{ MEMBER("enabled", struct peer_port, enabled, OBJECT), .members = link_enabled_members },
	{ MEMBER("counters_reading", struct peer_port, counters_status, ENUM),
	  NAMES(read_status_names) },
	{ MEMBER("counters", struct peer_port, counters, CUSTOM), .codec = &counters_codec },
	{ MEMBER("uptime_s", struct peer_port, uptime_s, UNSIGNED) },
	{ MEMBER("uplink_reading", struct peer_port, uplink_status, ENUM),
	  NAMES(read_status_names) },
	{ MEMBER("uplink_port", struct peer_port, uplink_port, UNSIGNED) },
	{},
};

static const struct member plane_members[] = {
	{ MEMBER("status", struct plane, status, ENUM), NAMES(read_status_names) },
	{ MEMBER("link", struct plane, link, OBJECT), .members = link_members },
	{ MEMBER("peer", struct plane, peer, OBJECT), .members = far_end_members },
	{},
};

static const struct member interface_members[] = {
	{ MEMBER("name", struct interface, name, TEXT) },
	{ MEMBER("status", struct interface, status, ENUM), NAMES(read_status_names) },
	{ MEMBER("exists", struct interface, exists, BOOL) },
	{ MEMBER("is_enabled", struct interface, is_enabled, BOOL) },
	{ MEMBER("has_carrier", struct interface, has_carrier, BOOL) },
	{ MEMBER("has_address", struct interface, has_address, BOOL) },
	{},
};

static const struct member port_members[] = {
	{ MEMBER("name", struct port, name, TEXT) },
	{ MEMBER("adapter", struct port, adapter, UNSIGNED) },
	{ MEMBER("number", struct port, number, UNSIGNED) },
	{ MEMBER("subnet_device", struct port, smi_device, TEXT) },
	{ MEMBER("subnet_port", struct port, smi_port, UNSIGNED) },
	{ MEMBER("layer", struct port, layer, ENUM), NAMES(link_layer_names) },
	{ MEMBER("link", struct port, link, OBJECT), .members = link_members },
	{ MEMBER("rate_mbps", struct port, rate_mbps, UNSIGNED) },
	{ MEMBER("guid", struct port, guid, HEX) },
	{ MEMBER("lid", struct port, lid, UNSIGNED) },
	{ MEMBER("sm_lid", struct port, sm_lid, UNSIGNED) },
	{ MEMBER("enabled", struct port, enabled, OBJECT), .members = link_enabled_members },
	{ MEMBER("counters_reading", struct port, counters_status, ENUM),
	  NAMES(read_status_names) },
	{ MEMBER("counters", struct port, counters, CUSTOM), .codec = &counters_codec },
	{ MEMBER("far", struct port, peer, OBJECT), .members = far_end_members },
	{ MEMBER("manager", struct port, sm_status, ENUM), NAMES(read_status_names) },
	{ MEMBER("pkeys_reading", struct port, pkeys_status, ENUM), NAMES(read_status_names) },
	{ ARRAY("pkeys", struct port, pkeys, pkey_count, HEX) },
	{ ARRAY("planes", struct port, planes, plane_count, OBJECT), .members = plane_members },
	{ MEMBER("is_unused", struct port, is_unused, BOOL) },
	{ MEMBER("mtu", struct port, mtu, UNSIGNED) },
	{ MEMBER("pma_status", struct port, pma_status, ENUM), NAMES(read_status_names) },
	{ MEMBER("transport_status", struct port, transport_status, ENUM),
	  NAMES(read_status_names) },
	{ MEMBER("transport_errors", struct port, transport_error_count, UNSIGNED) },
	{ MEMBER("gids_status", struct port, gids_status, ENUM), NAMES(read_status_names) },
	{ MEMBER("roce_v2_gids", struct port, roce_v2_gids, HEX) },
	{},
};

static const struct member snapshot_members[] = {
	{ MEMBER("node", struct snapshot, node, TEXT) },
	{ MEMBER("taken", struct snapshot, timestamp, OBJECT), .members = instant_members },
	{ ARRAY("adapters", struct snapshot, adapters, adapter_count, OBJECT),
	  .members = adapter_members },
	{ ARRAY("interfaces", struct snapshot, interfaces, interface_count, OBJECT),
	  .members = interface_members },
	{ ARRAY("ports", struct snapshot, ports, port_count, OBJECT), .members = port_members },
	{},
};

static json_t *encode_lines(const struct string_list *lines)
{
	json_t *json = json_array();

	for (size_t i = 0; i < lines->count; i++)
		json_array_append_new(json, json_string(lines->items[i]));
	return json;
}

json_t *capture_encode(const struct capture *capture)
{
	char *state = state_encode(capture->state);
	json_t *body = json_pack("{s:s, s:o, s:o, s:o, s:o*}", "release", PACKAGE_VERSION,
				 "configuration", encode_lines(&capture->configuration), "snapshot",
				 codec_encode(snapshot_members, capture->snapshot), "state",
				 json_loads(state, 0, nullptr), "state_trouble",
				 json_string(capture->state_error));

	free(state);
	return document_wrap(&capture_format, body);
}

static bool decode_snapshot(const json_t *json, struct snapshot *snapshot, struct error *error)
{
	if (!json)
		return error_set(error, "it holds no \"snapshot\"");
	if (!codec_decode(snapshot_members, json, snapshot, error))
		return error_add_prefix(error, "snapshot");
	for (size_t i = 0; i < snapshot->port_count; i++) {
		if (snapshot->ports[i].adapter >= snapshot->adapter_count)
			return error_set(error, "snapshot: ports[%zu]: there is no adapter %u", i,
					 snapshot->ports[i].adapter);
	}
	return true;
}

static bool decode_state(const json_t *json, struct node_state *state, struct error *error)
{
	char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
	bool ok = !text || state_decode("state", text, state, error) == DOCUMENT_OK;

	free(text);
	return ok;
}

static bool decode_lines(const json_t *json, struct string_list *lines, struct error *error)
{
	if (json && !json_is_array(json))
		return error_set(error, "configuration: not a list of lines");
	for (size_t i = 0; i < json_array_size(json); i++) {
		const char *line = json_string_value(json_array_get(json, i));

		if (!line)
			return error_set(error, "configuration[%zu]: not a line of text", i);
		*ARRAY_PUSH(lines->items, lines->count) = text_sanitize(xstrdup(line));
	}
	return true;
}

bool capture_decode(const json_t *json, struct capture *capture, struct error *error)
{
	const char *state_error = json_string_value(json_object_get(json, "state_trouble"));

	*capture = (struct capture){
		.snapshot = xcalloc(1, sizeof(*capture->snapshot)),
		.state = xcalloc(1, sizeof(*capture->state)),
		.state_error = state_error ? text_sanitize(xstrdup(state_error)) : nullptr,
	};
	return decode_snapshot(json_object_get(json, "snapshot"), capture->snapshot, error) &&
	       decode_state(json_object_get(json, "state"), capture->state, error) &&
	       decode_lines(json_object_get(json, "configuration"), &capture->configuration, error);
}

bool capture_load(const char *path, struct capture *capture, struct error *error)
{
	*capture = (struct capture){};

	json_t *json = document_load(&capture_format, path, error);
	bool ok = json &&
		  (capture_decode(json, capture, error) || error_add_prefix(error, "%s", path));

	json_decref(json);
	return ok;
}

void capture_free(struct capture *capture)
{
	free(capture->snapshot);
	free(capture->state);
	string_list_free(&capture->configuration);
	free(capture->state_error);
	*capture = (struct capture){};
}
