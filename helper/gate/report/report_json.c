/* The JSON of `check`, a stable interface. Unknown values are null. */
#include "gate/report/report_text.h"
#include "mad/attributes.h"
#include "output/findings.h"
#include "util/string_util.h"
#include "util/units.h"

/* Value 0 of each enum means unknown. */
static json_t *name_to_json(const char *const *names, unsigned value)
{
	return value ? json_string(names[value]) : json_null();
}

static json_t *mask_to_json(const char *const *names, unsigned count, unsigned set)
{
	json_t *json = json_array();

	for (unsigned value = 1; value < count; value++) {
		if (set & (1U << value))
			json_array_append_new(json, json_string(names[value]));
	}
	return json;
}

static json_t *link_masks_to_json(struct link_enabled_mask masks)
{
	if (!masks.widths && !masks.speeds)
		return json_null();
	return json_pack("{s:o, s:o}", "widths",
			 mask_to_json(width_names, WIDTH_COUNT, masks.widths), "speeds",
			 mask_to_json(speed_names, SPEED_COUNT, masks.speeds));
}

static json_t *counters_to_json(const struct counters *counters)
{
	json_t *json = counters->known ? json_object() : json_null();

	for (enum counter counter = 0; counters->known && counter < COUNTER_COUNT; counter++)
		json_object_set_new(json, counter_kinds[counter].name,
				    json_from_count(counter_is_known(counters, counter),
						    counters->value[counter]));
	return json;
}

static json_t *peer_to_json(const struct peer_port *peer, const struct link_end *end)
{
	json_t *json = json_from_link_end(end);

	if (json_is_object(json)) {
		json_object_set_new(json, "guid", json_from_guid(peer->guid));
		json_object_set_new(json, "enabled", link_masks_to_json(peer->enabled));
		json_object_set_new(json, "counters", counters_to_json(&peer->counters));
	}
	return json;
}

static json_t *read_statuses_to_json(const struct port *port)
{
	return json_pack(
		"{s:s, s:s, s:s, s:s, s:s}", "counters", read_status_names[port->counters_status],
		"far_end", read_status_names[port->peer.status], "far_counters",
		read_status_names[port->peer.counters_status], "subnet_manager",
		read_status_names[port->sm_status], "pkeys", read_status_names[port->pkeys_status]);
}

static void add_link(json_t *json, const struct port *port)
{
	bool is_up = port->link.state > PORT_DOWN;
	struct link_rate rate = is_up ? port->link.rate : (struct link_rate){};

	json_object_set_new(json, "link_layer", name_to_json(link_layer_names, port->layer));
	json_object_set_new(json, "state", name_to_json(port_state_names, port->link.state));
	json_object_set_new(json, "physical_state",
			    name_to_json(phys_state_names, port->link.phys));
	json_object_set_new(json, "width", name_to_json(width_names, rate.width));
	json_object_set_new(json, "speed", name_to_json(speed_names, rate.speed));
	json_object_set_new(json, "rate_mbps",
			    json_from_count(is_up && port->rate_mbps, port->rate_mbps));
	json_object_set_new(json, "lid",
			    json_from_count(is_up && lid_is_unicast(port->lid), port->lid));
	json_object_set_new(json, "sm_lid",
			    json_from_count(is_up && lid_is_unicast(port->sm_lid), port->sm_lid));
	json_object_set_new(json, "enabled", link_masks_to_json(port->enabled));
	json_object_set_new(json, "mtu", json_from_count(is_up && port->mtu, port->mtu));
}

static json_t *planes_to_json(const struct port *port)
{
	json_t *json = json_array();

	for (const struct plane *plane = port->planes; plane < port->planes + port->plane_count;
	     plane++) {
		struct link_rate rate =
			plane->link.state > PORT_DOWN ? plane->link.rate : (struct link_rate){};

		json_array_append_new(
			json, json_pack("{s:o, s:o, s:o, s:o}", "state",
					name_to_json(port_state_names, plane->link.state), "width",
					name_to_json(width_names, rate.width), "speed",
					name_to_json(speed_names, rate.speed), "far_end",
					peer_to_json(&plane->peer, &plane->peer.end)));
	}
	return json;
}

static json_t *cable_to_json(const struct phy_cache_entry *entry)
{
	const struct cable_identity *cable = entry ? phy_cache_get_cable(entry) : nullptr;

	if (!cable || !*cable->serial)
		return json_null();
	return json_pack("{s:o, s:o, s:o}", "vendor", json_from_text(cable->vendor), "part_number",
			 json_from_text(cable->part_number), "serial",
			 json_from_text(cable->serial));
}

static json_t *port_to_json(const struct evaluation *evaluation, size_t index)
{
	const struct port *port = &evaluation->snapshot->ports[index];
	const struct adapter *adapter = &evaluation->snapshot->adapters[port->adapter];
	const struct port_result *result = &evaluation->ports[index];
	json_t *json = json_object();

	json_object_set_new(json, "name", json_from_text(port->name));
	json_object_set_new(json, "device", json_from_text(adapter->name));
	json_object_set_new(json, "number", json_integer(port->number));
	json_object_set_new(json, "pci", json_from_text(adapter->pci));
	json_object_set_new(json, "guid", json_from_guid(port->guid));
	json_object_set_new(
		json, "verdict",
		json_string(result->skip_reason ? "skipped" : verdict_names[result->verdict]));
	json_object_set_new(json, "skip_reason", json_from_text(result->skip_reason));
	add_link(json, port);
	json_object_set_new(json, "counters", counters_to_json(&port->counters));
	json_object_set_new(json, "far_end", peer_to_json(&port->peer, &result->peer));
	json_object_set_new(json, "cable",
			    cable_to_json(phy_cache_find(&evaluation->snapshot->phy, port->guid)));
	json_object_set_new(json, "planes", planes_to_json(port));
	json_object_set_new(
		json, "transport_errors",
		json_from_count(port->transport_status == READ_OK, port->transport_error_count));
	json_object_set_new(json, "readings", read_statuses_to_json(port));
	return json;
}

static json_t *aer_to_json(const struct pcie_hop *hop)
{
	if (hop->aer_status != READ_OK)
		return json_null();
	return json_pack("{s:o, s:o, s:o}", "correctable",
			 json_from_count(true, hop->aer_counts[AER_CORRECTABLE]), "nonfatal",
			 json_from_count(true, hop->aer_counts[AER_NONFATAL]), "fatal",
			 json_from_count(true, hop->aer_counts[AER_FATAL]));
}

static json_t *pcie_to_json(const struct adapter *adapter)
{
	json_t *json = json_array();

	for (const struct pcie_hop *hop = adapter->hops; hop < adapter->hops + adapter->hop_count;
	     hop++)
		json_array_append_new(json,
				      json_pack("{s:o, s:I, s:i, s:I, s:i, s:o}", "pci",
						json_from_text(hop->pci), "speed_mts",
						(json_int_t)hop->current.speed_mts, "lanes",
						hop->current.lanes, "best_speed_mts",
						(json_int_t)hop->maximum.speed_mts, "best_lanes",
						hop->maximum.lanes, "aer", aer_to_json(hop)));
	return json;
}

static json_t *limit_to_json(int32_t millicelsius)
{
	return millicelsius ? json_real(millicelsius / 1000.0) : json_null();
}

static json_t *sensors_to_json(const struct adapter *adapter)
{
	json_t *json = json_array();

	for (size_t i = 0; i < adapter->sensor_count; i++) {
		const struct sensor *sensor = &adapter->sensors[i];

		json_array_append_new(
			json, json_pack("{s:o, s:b, s:f, s:o, s:o}", "label",
					json_from_text(sensor->label), "module", sensor->is_module,
					"celsius", sensor->millicelsius / 1000.0, "warn_celsius",
					limit_to_json(sensor->warn_millicelsius), "fail_celsius",
					limit_to_json(sensor->fail_millicelsius)));
	}
	return json;
}

static json_t *adapter_to_json(const struct evaluation *evaluation, const struct adapter *adapter)
{
	const char *skip_reason =
		adapter_get_skip_reason(evaluation->snapshot, adapter, evaluation->profile);

	return json_pack("{s:o, s:o, s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "name",
			 json_from_text(adapter->name), "pci", json_from_text(adapter->pci), "guid",
			 json_from_guid(adapter->guid), "status",
			 adapter_status_names[adapter->status], "trouble",
			 json_from_text(adapter->error_message), "skip_reason",
			 json_from_text(skip_reason), "firmware", json_from_text(adapter->firmware),
			 "board_id", json_from_text(adapter->board_id), "pcie",
			 pcie_to_json(adapter), "sensors", sensors_to_json(adapter));
}

json_t *port_totals_to_json(const struct port_totals *totals)
{
	return json_pack("{s:I, s:I, s:I, s:I, s:o}", "total", (json_int_t)totals->total, "active",
			 (json_int_t)totals->active, "down", (json_int_t)totals->down, "degraded",
			 (json_int_t)totals->degraded, "lowest_rate_mbps",
			 json_from_count(totals->lowest_rate_mbps, totals->lowest_rate_mbps));
}

json_t *node_report_to_json(const char *command, const struct evaluation *evaluation)
{
	const struct snapshot *snapshot = evaluation->snapshot;
	json_t *json =
		report_create_json(command, snapshot->timestamp.wall_time_s, &evaluation->findings);
	json_t *ports = json_array();
	json_t *adapters = json_array();

	for (size_t i = 0; i < snapshot->port_count; i++)
		json_array_append_new(ports, port_to_json(evaluation, i));
	for (size_t i = 0; i < snapshot->adapter_count; i++)
		json_array_append_new(adapters,
				      adapter_to_json(evaluation, &snapshot->adapters[i]));
	json_object_set_new(json, "node", json_from_text(snapshot->node));
	json_object_set_new(json, "profile", json_from_text(evaluation->profile->name));
	json_object_set_new(json, "totals", port_totals_to_json(&evaluation->totals));
	json_object_set_new(json, "ports", ports);
	json_object_set_new(json, "adapters", adapters);
	return json;
}
