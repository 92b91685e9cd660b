#include "sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "sweep/history/merge_previous.h"
#include "sweep/phy.h"
#include "sweep/rules/leaf_uplinks.h"
#include "util/units.h"

void sweep_add_finding(struct sweep *sweep, enum finding_code code, const char *fault,
		       const char *detail)
{
	struct finding *finding = findings_add(&sweep->findings, code, nullptr, "%s", fault);

	TEXT_SET(finding->detail, "%s", detail);
	text_sanitize(finding->detail);
}

/* The stored periods of the last eight days, then this sweep's own. */
static void load_recent_periods(struct sweep *sweep, const struct subnet *subnet,
				struct periods *periods)
{
	struct error error;

	if (subnet->archive.directory &&
	    !archive_read_periods(&subnet->archive, subnet->fabric->wall_s - WEEK_S - DAY_S,
				  periods, &error))
		sweep_add_finding(sweep, FINDING_SWEEP_ERROR, "a stored sweep is not usable",
				  error.message);
	for (size_t i = 0; i < subnet->periods.count; i++) {
		const struct period *own = &subnet->periods.items[i];
		struct period *copy = ARRAY_PUSH(periods->items, periods->count);

		*copy = (struct period){ own->start_time_s, own->end_time_s,
					 .by_interval = own->by_interval };
		for (size_t link_index = 0; link_index < own->link_count; link_index++)
			*ARRAY_PUSH(copy->links, copy->link_count) = own->links[link_index];
	}
	periods_remove_replaced_cables(periods);
}

/* With --interval, the deltas before the first reading are stored but not evaluated. */
static void report_skipped_errors(struct sweep *sweep, const struct subnet *subnet)
{
	char detail[sizeof(sweep->findings.items->detail)];
	const struct period *before = subnet->periods.items;
	const struct link_delta *example = nullptr;
	size_t count = 0;

	for (size_t i = 0; subnet->periods.count > 1 && i < before->link_count; i++)
		if (before->links[i].errors && !count++)
			example = &before->links[i];
	if (!example)
		return;
	TEXT_SET(
		detail,
		"%s link%s, such as %s, since %s: the next sweep without --interval evaluates them",
		format_count(count).text, text_get_plural_suffix(count),
		link_end_format(&example->where).text, format_time(before->start_time_s).text);
	sweep_add_finding(sweep, FINDING_SWEEP_REMARK,
			  "errors from before the interval were not evaluated", detail);
}

static void append_subnet_name(struct findings *findings, size_t first, const struct fabric *fabric)
{
	for (size_t i = first; i < findings->count; i++)
		if (!*findings->items[i].local.name)
			TEXT_ADD(findings->items[i].fault, " on the subnet of %s", fabric->origin);
}

/* Saving a baseline accepts the loss of cables. */
static bool accepts_lost_links(const struct subnet *subnet, const struct sweep_request *request)
{
	return request->save_baseline && fabric_is_complete(subnet->fabric);
}

static void accept_lost_links(struct sweep *sweep, struct fabric *fabric)
{
	struct port_list lost = {};

	FOR_EACH_PORT (port, fabric) {
		if (port->previous_peer.guid)
			port_list_add(&lost, port);
		port->previous_peer = (struct previous_peer){};
		port->previous_rate_mbps = 0;
	}
	fabric_free(g_steal_pointer(&fabric->absent));
	if (lost.count)
		sweep_add_finding(sweep, FINDING_SWEEP_REMARK,
				  "the new baseline leaves out cables that are down",
				  format_port_list(&lost).text);
}

static void evaluate_subnet(struct sweep *sweep, struct subnet *subnet,
			    const struct sweep_request *request)
{
	const struct fabric *previous = subnet->archive.last;
	const size_t first = sweep->findings.count;
	struct periods periods = {};
	const struct fabric_rule_input input = {
		.fabric = subnet->fabric,
		.previous = previous,
		.baseline = subnet->baseline_map,
		.periods = &periods,
		.delta_interval_s = subnet->delta_interval_s,
		.is_full = !request->quick && !request->links_only,
		.config = request->config,
	};

	if (previous)
		restore_previous_peers(subnet->fabric, previous,
				       input.config->sweep.cable_expiry_s);
	if (accepts_lost_links(subnet, request))
		accept_lost_links(sweep, subnet->fabric);
	if (subnet->baseline_map)
		apply_baseline(subnet->fabric, subnet->baseline_map);
	update_master_sm(subnet->fabric, previous);
	load_recent_periods(sweep, subnet, &periods);
	fabric_evaluate(&input, &sweep->findings);
	subnet->degraded_leaves = find_degraded_leaves(subnet->fabric, subnet->baseline_map);
	if (!request->interval_ms)
		clear_pending_deltas(subnet->fabric);
	report_skipped_errors(sweep, subnet);
	if (sweep->subnet_count > 1)
		append_subnet_name(&sweep->findings, first, subnet->fabric);
	periods_free(&periods);
}

/* Whether the port's link is reported already, by a switch port or as an unswept subnet. */
static bool is_reported(const struct sweep *sweep, const struct local_port *local)
{
	for (size_t i = 0; i < sweep->subnet_count; i++)
		FOR_EACH_PORT (port, sweep->subnets[i].fabric)
			if (port->previous_peer.guid &&
			    (port->previous_peer.guid == local->node_guid ||
			     port->previous_peer.guid == local->guid))
				return true;
	return local->has_stored_subnet;
}

/* A Down port that has a LID has been up, although no sweep may have seen its link. */
static void check_local_ports(struct sweep *sweep, const char *node)
{
	for (size_t i = 0; i < sweep->ports.down_count; i++) {
		const struct local_port *local = &sweep->ports.items[sweep->ports.count + i];
		struct finding finding_template = {};

		TEXT_SET(finding_template.local.name, "%s %s", node, local->name);
		if (lid_is_unicast(local->lid) && !is_reported(sweep, local))
			link_check(&local->link, &(struct link_requirement){}, &finding_template,
				   &sweep->findings);
	}
}

void sweep_evaluate(struct sweep *sweep, const struct sweep_request *request)
{
	for (size_t i = 0; i < sweep->subnet_count; i++)
		evaluate_subnet(sweep, &sweep->subnets[i], request);
	check_local_ports(sweep, request->node);
	findings_group(&sweep->findings);
}

static void report_missing_tables(struct sweep *sweep, const struct fabric *fabric)
{
	struct port_list firmware = {}, pkeys = {};
	const size_t first = sweep->findings.count;

	FOR_EACH_PORT (port, fabric) {
		const bool is_host_port = port_is_host_end(port) && port_is_configured(port);

		if (!port->tables[TABLE_FIRMWARE] &&
		    (is_host_port || (is_switch(port->node) && port->number == 0)))
			port_list_add(&firmware, port);
		if (!port->tables[TABLE_PKEYS] && is_host_port)
			port_list_add(&pkeys, port);
	}
	/* Only NVIDIA devices without a vendor key report their firmware version. */
	report_unread(&sweep->findings, &firmware, "firmware for the baseline", "node", "nodes");
	if (sweep->findings.count > first)
		sweep->findings.items[first].severity = SEVERITY_NOTE;
	report_unread(&sweep->findings, &pkeys, "P_Keys for the baseline", "port", "ports");
}

static bool save_baseline(struct sweep *sweep, struct subnet *subnet,
			  const struct sweep_request *request, struct error *error)
{
	if (!fabric_is_complete(subnet->fabric))
		return error_set(
			error, "nodes that do not respond or share a GUID hide part of the fabric");
	if (!request->save_path && !archive_is_writable(&subnet->archive))
		return error_set(error, "the store cannot be written");

	g_autofree char *path = request->save_path ? g_strdup(request->save_path)
						   : archive_get_baseline_path(&subnet->archive);

	if (!baseline_save(subnet->fabric, path, error))
		return false;
	subnet->saved_path = g_steal_pointer(&path);
	if (!request->quick)
		report_missing_tables(sweep, subnet->fabric);
	return true;
}

static bool save_subnet(struct subnet *subnet, const struct config *config, struct error *error)
{
	const int64_t retention_s = config->sweep.retention_s;

	subnet_compact_phy(subnet, config);
	return archive_save(&subnet->archive, subnet->fabric, &subnet->periods, retention_s,
			    error) &&
	       phy_table_save(&subnet->phy, subnet->archive.directory,
			      subnet->fabric->wall_s - retention_s, error);
}

void sweep_store(struct sweep *sweep, const struct sweep_request *request)
{
	struct error error;

	for (size_t i = 0; i < sweep->subnet_count; i++) {
		struct subnet *subnet = &sweep->subnets[i];

		if (request->save_baseline && !save_baseline(sweep, subnet, request, &error))
			sweep_add_finding(sweep, FINDING_SWEEP_UNDONE, "the baseline was not saved",
					  error.message);
		if (subnet->archive.last && accepts_lost_links(subnet, request) &&
		    !subnet->saved_path)
			restore_previous_peers(subnet->fabric, subnet->archive.last,
					       request->config->sweep.cable_expiry_s);
		if (archive_is_writable(&subnet->archive) &&
		    !save_subnet(subnet, request->config, &error))
			sweep_add_finding(sweep, FINDING_SWEEP_ERROR, "this sweep was not stored",
					  error.message);
	}
}

bool sweep_find_trends(struct sweep *sweep, const struct sweep_settings *settings,
		       struct error *error)
{
	g_auto(GStrv) directories = archive_list_directories(settings, error);

	for (char **directory = directories; directory && *directory; directory++) {
		const struct archive archive = { .directory = *directory, .lock_fd = -1 };
		struct periods periods = {};

		if (!archive_read_periods(&archive, 0, &periods, error))
			sweep_add_finding(sweep, FINDING_SWEEP_ERROR,
					  "a stored sweep is not usable", error->message);
		periods_remove_replaced_cables(&periods);
		trends_find(&sweep->trends, &periods);
		periods_free(&periods);
	}
	return directories != nullptr;
}

void sweep_free(struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->subnet_count; i++) {
		struct subnet *subnet = &sweep->subnets[i];

		collector_close(subnet->collector);
		g_clear_pointer(&subnet->degraded_leaves, g_array_unref);
		baseline_map_free(subnet->baseline_map);
		fabric_free(subnet->baseline);
		fabric_free(subnet->fabric);
		archive_close(&subnet->archive);
		phy_table_free(&subnet->phy);
		periods_free(&subnet->periods);
		g_free(subnet->baseline_path);
		g_free(subnet->saved_path);
	}
	g_clear_pointer(&sweep->nodes, node_index_free);
	free(sweep->subnets);
	free(sweep->ports.items);
	findings_free(&sweep->findings);
	trends_free(&sweep->trends);
	holds_free(&sweep->holds);
}
