/* The JSON report: findings, nodes and links. */
#include "output/findings.h"
#include "sweep/report.h"
#include "sweep/rules/leaf_uplinks.h"
#include "util/units.h"

/* Non-zero deltas only; null without an earlier reading. */
static json_t *deltas_to_json(const struct fabric_port *port)
{
	if (!port_has_counters(port) || !(port->counters.known & port->earlier.known))
		return json_null();

	json_t *json = json_object();

	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (port_get_delta(port, counter))
			json_object_set_new(json, counter_kinds[counter].name,
					    json_from_count(true, port_get_delta(port, counter)));
	return json;
}

static json_t *port_to_json(const struct fabric_port *port)
{
	const struct fabric_port *address = port_get_lid_port(port);

	return json_pack("{s:o, s:o, s:i, s:o, s:s, s:o}", "name", json_from_text(port->node->name),
			 "guid", json_from_guid(port->node->guid), "port", port->number, "lid",
			 json_from_count(port_uses_lid(address), address->lid), "state",
			 port_state_names[port->link.state], "growth", deltas_to_json(port));
}

static json_t *links_to_json(const struct fabric *fabric)
{
	json_t *links = json_array();

	FOR_EACH_PORT (port, fabric)
		if (port_is_canonical_end(port))
			json_array_append_new(
				links, json_pack("{s:s, s:s, s:[oo]}", "width",
						 width_names[port->link.rate.width], "speed",
						 speed_names[port->link.rate.speed], "ends",
						 port_to_json(port), port_to_json(port->peer)));
	return links;
}

static json_t *unresponsive_ports_to_json(const struct fabric *fabric)
{
	json_t *ports = json_array();

	FOR_EACH_PORT (port, fabric)
		if (port->peer_unresponsive)
			json_array_append_new(ports, port_to_json(port));
	return ports;
}

static void add_switch_status(json_t *json, const struct fabric_node *node)
{
	const struct switch_status *status = &node->status;

	json_object_set_new(json, "adaptive_routing",
			    json_from_text(node->ports[0].tables[TABLE_ADAPTIVE_ROUTING]));
	json_object_set_new(json, "temperature_celsius",
			    json_from_count(status->temperature_reading == SWITCH_READ,
					    (uint64_t)status->temperature_c));
	json_object_set_new(json, "failed_fans",
			    json_from_count(status->fan_reading == SWITCH_READ,
					    (uint64_t)__builtin_popcount(status->failed_fan_mask)));
}

static json_t *nodes_to_json(const struct fabric *fabric)
{
	json_t *nodes = json_array();

	for (size_t i = 0; i < fabric->node_count; i++) {
		const struct fabric_node *node = fabric->nodes[i];

		json_array_append_new(nodes,
				      json_pack("{s:o, s:o, s:s, s:o, s:o}", "name",
						json_from_text(node->name), "guid",
						json_from_guid(node->guid), "type",
						node_type_names[node->type], "description",
						json_from_text(node->description), "tier",
						json_from_count(is_switch(node), node->tier)));
		add_switch_status(json_array_get(nodes, i), node);
	}
	return nodes;
}

static json_t *sms_to_json(const struct fabric *fabric)
{
	json_t *sms = json_array();

	for (size_t i = 0; i < fabric->sm_count; i++) {
		const struct subnet_manager *sm = &fabric->sms[i];

		json_array_append_new(sms, json_pack("{s:o, s:o, s:s, s:o}", "name",
						     json_from_text(sm->port->node->name),
						     "port_guid", json_from_guid(sm->port->guid),
						     "state", sm_state_names[sm->state], "priority",
						     json_from_count(sm->state != SM_UNRESPONSIVE,
								     sm->priority)));
	}
	return sms;
}

static json_t *degraded_leaves_to_json(const GArray *leaves)
{
	json_t *array = json_array();

	for (size_t i = 0; i < leaves->len; i++) {
		const struct degraded_leaf *leaf = &g_array_index(leaves, struct degraded_leaf, i);

		json_array_append_new(array,
				      json_pack("{s:o, s:i, s:i, s:I, s:I, s:o}", "name",
						json_from_text(leaf->name), "uplinks",
						(int)leaf->uplink_count, "active_uplinks",
						(int)leaf->active_count, "expected_mbps",
						(json_int_t)leaf->expected_mbps, "remaining_mbps",
						(json_int_t)leaf->remaining_mbps, "nodes",
						json_from_text(leaf->node_list)));
	}
	return array;
}

static json_t *subnet_to_json(const struct subnet *subnet)
{
	const struct fabric *fabric = subnet->fabric;
	const struct fabric_counts counts = fabric_get_counts(fabric);
	json_t *json = json_object();

	json_object_set_new(json, "origin", json_from_text(fabric->origin));
	json_object_set_new(
		json, "counts",
		json_pack("{s:I, s:I, s:I, s:I}", "switches", (json_int_t)counts.switches,
			  "adapters", (json_int_t)counts.adapters, "routers",
			  (json_int_t)counts.routers, "links", (json_int_t)counts.links));
	json_object_set_new(json, "datagrams", json_from_count(true, subnet->mad_count));
	json_object_set_new(
		json, "growth_seconds",
		json_from_count(subnet->delta_interval_s > 0, (uint64_t)subnet->delta_interval_s));
	json_object_set_new(json, "baseline", json_from_text(subnet->baseline_path));
	json_object_set_new(json, "saved_baseline", json_from_text(subnet->saved_path));
	json_object_set_new(json, "managers", sms_to_json(fabric));
	json_object_set_new(json, "silent_ports", unresponsive_ports_to_json(fabric));
	json_object_set_new(json, "degraded_leaves",
			    degraded_leaves_to_json(subnet->degraded_leaves));
	json_object_set_new(json, "nodes", nodes_to_json(fabric));
	json_object_set_new(json, "links", links_to_json(fabric));
	return json;
}

static json_t *trend_to_json(const struct trend *trend)
{
	json_t *points = json_array();

	for (size_t i = 0; i < trend->point_count; i++)
		json_array_append_new(points, json_real(trend->points[i]));
	return json_pack("{s:s, s:o, s:o, s:s, s:f, s:f, s:I, s:o}", "metric",
			 trend_metric_names[trend->metric], "where",
			 json_from_link_end(&trend->where), "far_end",
			 json_from_link_end(&trend->far_end), "errors_per",
			 trend->is_nightly ? "night" : "sweep", "then", trend->then, "now",
			 trend->now, "span_seconds", (json_int_t)trend->age_s, "points", points);
}

json_t *sweep_to_json(const struct sweep *sweep)
{
	json_t *json = report_create_json("sweep", sweep->wall_s, &sweep->findings);
	json_t *list = json_array();

	if (!sweep->subnet_count) {
		for (size_t i = 0; i < sweep->trends.count; i++)
			json_array_append_new(list, trend_to_json(&sweep->trends.items[i]));
		json_object_set_new(json, "trends", list);
		return json;
	}
	for (size_t i = 0; i < sweep->subnet_count; i++)
		json_array_append_new(list, subnet_to_json(&sweep->subnets[i]));
	json_object_set_new(json, "quick", json_boolean(sweep->quick));
	if (sweep->drained)
		json_object_set_new(json, "drains", holds_to_json(&sweep->holds));
	json_object_set_new(json, "subnets", list);
	return json;
}
