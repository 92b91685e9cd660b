/* The MAD queries of a sweep. */
#include <string.h>

#include "output/terminal.h"
#include "sweep/history/merge_previous.h"
#include "sweep/load_topology.h"
#include "sweep/phy.h"
#include "util/clock.h"
#include "util/units.h"

static bool has_port(const struct fabric *fabric, const struct local_port *local)
{
	FOR_EACH_PORT (port, fabric)
		if (port->guid == local->guid)
			return true;
	return false;
}

static bool is_swept(const struct sweep *sweep, const struct local_port *local)
{
	for (size_t i = 0; i < sweep->subnet_count; i++)
		if (has_port(sweep->subnets[i].fabric, local))
			return true;
	return false;
}

static bool overlaps_swept_subnet(const struct sweep *sweep, const struct fabric *fabric)
{
	for (size_t i = 0; i < sweep->subnet_count; i++)
		if (fabric_overlaps(fabric, sweep->subnets[i].fabric))
			return true;
	return false;
}

static bool discover_subnet(struct sweep *sweep, const struct config *config,
			    const struct local_port *local, struct error *error)
{
	struct fabric *fabric = fabric_new();
	struct collector *collector = collector_open(config, local, fabric, error);
	const bool ok = collector && collect_topology(collector, error);

	/* A virtual function's GUID is not the one that its port shows to the fabric. */
	if (ok && !overlaps_swept_subnet(sweep, fabric)) {
		*ARRAY_PUSH(sweep->subnets, sweep->subnet_count) = (struct subnet){
			.fabric = fabric, .origin = *local, .collector = collector
		};
		return true;
	}
	collector_close(collector);
	fabric_free(fabric);
	return ok;
}

static void report_unreachable_subnet(struct sweep *sweep, const struct archive *archive,
				      const struct local_port *port, const char *state)
{
	g_autofree char *detail = g_strdup_printf(
		"%s is %s, and its subnet was last swept at %s, into %s", port->name, state,
		format_time(archive->last->wall_s).text, archive->directory);

	sweep_add_finding(sweep, FINDING_SUBNET_UNSWEPT, "a subnet was not swept", detail);
}

static void check_origin_port(struct sweep *sweep, const struct sweep_request *request,
			      const struct archive *archive)
{
	const struct local_ports *ports = &sweep->ports;
	const struct local_port *origin = &archive->origin;
	const struct port_identity identity = { origin->device, origin->pci, origin->number };
	bool is_gone = strcmp(archive->host, request->node) == 0;
	bool is_reported = false;

	for (size_t i = 0; i < ports->count + ports->down_count; i++) {
		struct local_port *port = &ports->items[i];

		if (i >= ports->count && port->guid && has_port(archive->last, port)) {
			if (!is_reported)
				report_unreachable_subnet(sweep, archive, port, "down");
			is_reported = port->has_stored_subnet = true;
		}
		is_gone = is_gone && port->guid != origin->guid;
	}
	if (is_gone && !is_reported &&
	    profile_selects_port(config_find_profile(request->config, request->node), &identity))
		report_unreachable_subnet(sweep, archive, origin, "gone");
}

static bool is_in_use(const struct sweep *sweep, const char *directory)
{
	for (size_t i = 0; i < sweep->subnet_count; i++)
		if (g_strcmp0(sweep->subnets[i].archive.directory, directory) == 0)
			return true;
	return false;
}

/* A local port that is down or gone may have been the only path to a stored subnet. */
static void find_unreachable_subnets(struct sweep *sweep, const struct sweep_request *request)
{
	struct error ignored;
	g_auto(GStrv) directories = archive_list_directories(&request->config->sweep, &ignored);

	for (char **directory = directories; directory && *directory; directory++) {
		struct archive archive = {};

		if (!is_in_use(sweep, *directory) && archive_read(&archive, *directory, &ignored) &&
		    archive.last && !overlaps_swept_subnet(sweep, archive.last))
			check_origin_port(sweep, request, &archive);
		archive_close(&archive);
	}
}

bool sweep_discover(struct sweep *sweep, const struct sweep_request *request, struct error *error)
{
	const struct local_ports *ports = &sweep->ports;

	if (!local_ports_find(request->config, request->node, &sweep->ports, error))
		return false;

	g_autofree char **failures = xcalloc(ports->count, sizeof(char *));

	for (size_t i = 0; i < ports->count; i++)
		if (!is_swept(sweep, &ports->items[i]) &&
		    !discover_subnet(sweep, request->config, &ports->items[i], error))
			failures[i] = g_strdup(error->message);
	/* A port that failed may be on a subnet that a later one reached. */
	for (size_t i = 0; i < ports->count; i++) {
		if (failures[i] && !is_swept(sweep, &ports->items[i]))
			sweep_add_finding(sweep, FINDING_SUBNET_UNSWEPT, "a subnet was not swept",
					  failures[i]);
		g_free(failures[i]);
	}
	return sweep->subnet_count > 0;
}

static void use_baseline(struct subnet *subnet, struct fabric *baseline, const char *path)
{
	subnet->baseline = baseline;
	subnet->baseline_path = g_strdup(path);
	subnet->baseline_map = baseline_map_new(baseline, subnet->fabric);
}

/* Takes ownership of `baseline`. */
static bool assign_baseline(struct sweep *sweep, struct fabric *baseline, const char *path,
			    struct error *error)
{
	const char *other_path = nullptr;

	for (size_t i = 0; i < sweep->subnet_count; i++) {
		struct subnet *subnet = &sweep->subnets[i];

		if (!fabric_overlaps(baseline, subnet->fabric))
			continue;
		if (!subnet->baseline) {
			use_baseline(subnet, baseline, path);
			return true;
		}
		other_path = subnet->baseline_path;
	}
	fabric_free(baseline);
	if (other_path)
		return error_set(error, "%s: it is of the same subnet as %s", path, other_path);
	return error_set(error, "%s: none of its switches is on a subnet of this host", path);
}

static void open_archive(struct sweep *sweep, struct subnet *subnet,
			 const struct sweep_request *request)
{
	struct error error = {};

	if (!(request->links_only ? archive_open_read_only : archive_open)(
		    &subnet->archive, &request->config->sweep, subnet->fabric, &error))
		sweep_add_finding(sweep, FINDING_SWEEP_ERROR, "the store is not usable",
				  error.message);
	if (!request->quick && request->config->quality.read_registers &&
	    !phy_table_load(&subnet->phy, subnet->archive.directory, &error))
		sweep_add_finding(sweep, FINDING_SWEEP_ERROR,
				  "the stored PHY readings are not usable", error.message);
	TEXT_SET(subnet->archive.host, "%s", request->node);
	subnet->archive.origin = subnet->origin;
	if (subnet->baseline || request->save_baseline || !subnet->archive.directory)
		return;

	g_autofree char *path = archive_get_baseline_path(&subnet->archive);

	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return;

	struct fabric *baseline = topology_read_file(path, &error);

	if (baseline)
		use_baseline(subnet, baseline, path);
	else
		sweep_add_finding(sweep, FINDING_SWEEP_ERROR, "the baseline is not usable",
				  error.message);
}

/* Queues only the tables that the baseline holds. */
static void queue_baseline_tables(const struct subnet *subnet)
{
	FOR_EACH_PORT (previous_port, subnet->baseline) {
		struct fabric_port *port =
			baseline_map_get_current(subnet->baseline_map, previous_port);

		for (enum port_table_kind table = 0; port && table < TABLE_COUNT; table++)
			if (previous_port->tables[table] && table != TABLE_ADAPTIVE_ROUTING &&
			    port_is_configured(port))
				collect_table(subnet->collector, port, table);
	}
}

static void read_routes_and_tables(const struct subnet *subnet, const struct sweep_request *request)
{
	collect_routes(subnet->collector);
	collect_adaptive_routing(subnet->collector);
	if (request->save_baseline)
		collect_baseline_tables(subnet->collector, request->table_depth);
	else if (subnet->baseline)
		queue_baseline_tables(subnet);
	collect_finish_tables(subnet->collector);
}

static void read_subnet(struct subnet *subnet, const struct sweep_request *request)
{
	const struct fabric *previous = subnet->archive.last;
	struct fabric *fabric = subnet->fabric;

	collect_rates(subnet->collector);
	collect_subnet_managers(subnet->collector);
	if (!request->quick && !request->links_only)
		read_routes_and_tables(subnet, request);
	else if (previous)
		restore_routes(fabric, previous);
	collect_counters(subnet->collector, !request->quick);
	fabric->wall_s = clock_read().wall_time_s;
	if (previous)
		restore_counters(fabric, previous);
	subnet_read_phy(subnet, request->config);
	if (!request->quick && !request->links_only)
		collect_switch_sensors(subnet->collector);
	if (!previous)
		return;
	if (request->quick)
		restore_traffic_counters(fabric);
	periods_add(&subnet->periods, fabric, previous->wall_s);
	subnet->delta_interval_s = period_get_duration_s(&subnet->periods.items[0]);
}

static void wait_for_interval(int64_t interval_ms)
{
	const int64_t deadline_ms = clock_get_monotonic_ms() + interval_ms;

	for (int left_ms; (left_ms = clock_get_remaining_ms(deadline_ms)) > 0;) {
		progress_show("second reading in %s", format_duration(left_ms / 1000 + 1).text);
		g_usleep((unsigned long)MIN(left_ms, 1000) * 1000);
	}
	progress_clear();
}

static void read_counters_again(struct subnet *subnet, const struct sweep_request *request)
{
	struct fabric *fabric = subnet->fabric;
	const int64_t start_time_s = fabric->wall_s;

	begin_counter_interval(fabric);
	collect_counters(subnet->collector, !request->quick);
	if (request->quick)
		restore_traffic_counters(fabric);
	fabric->wall_s = clock_read().wall_time_s;
	subnet_read_phy(subnet, request->config);
	periods_add(&subnet->periods, fabric, start_time_s);
	for (size_t i = 0; i < subnet->periods.count; i++)
		subnet->periods.items[i].by_interval = true;
	subnet->delta_interval_s =
		period_get_duration_s(&subnet->periods.items[subnet->periods.count - 1]);
}

/* Reads the files first, so that a wrong path fails before any MAD is sent. */
static bool discover_with_baselines(struct sweep *sweep, const struct sweep_request *request,
				    struct error *error)
{
	g_autofree struct fabric **baselines =
		xcalloc(request->baseline_count + 1, sizeof(struct fabric *));
	bool ok = true;

	for (size_t i = 0; ok && i < request->baseline_count; i++) {
		baselines[i] = topology_read_file(request->baseline_paths[i], error);
		ok = baselines[i] != nullptr;
	}
	ok = ok && sweep_discover(sweep, request, error);
	for (size_t i = 0; i < request->baseline_count; i++) {
		if (ok)
			ok = assign_baseline(sweep, baselines[i], request->baseline_paths[i],
					     error);
		else
			fabric_free(baselines[i]);
	}
	return ok;
}

bool sweep_read(struct sweep *sweep, const struct sweep_request *request, struct error *error)
{
	const int64_t start_ms = clock_get_monotonic_ms();

	if (!discover_with_baselines(sweep, request, error))
		return false;
	if (request->save_path && sweep->subnet_count > 1)
		return error_set(error,
				 "%s cannot hold this host's %zu subnets: save without a file name",
				 request->save_path, sweep->subnet_count);
	for (size_t i = 0; i < sweep->subnet_count; i++) {
		open_archive(sweep, &sweep->subnets[i], request);
		read_subnet(&sweep->subnets[i], request);
	}
	find_unreachable_subnets(sweep, request);
	wait_for_interval(request->interval_ms);
	for (size_t i = 0; i < sweep->subnet_count; i++) {
		struct subnet *subnet = &sweep->subnets[i];

		if (request->interval_ms)
			read_counters_again(subnet, request);
		subnet->mad_count = collector_get_mad_count(subnet->collector);
		collector_close(subnet->collector);
		subnet->collector = nullptr;
	}
	sweep->quick = request->quick;
	sweep->wall_s = clock_read().wall_time_s;
	sweep->duration_ms = clock_get_monotonic_ms() - start_ms;
	return true;
}
