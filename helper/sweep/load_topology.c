#include "sweep/load_topology.h"

#include <stdlib.h>
#include <string.h>

#include "sweep/rules/rules.h"
#include "sweep/sweep.h"
#include "topology/codec.h"
#include "topology/ibnetdiscover.h"

struct fabric *topology_discover(const struct config *config, const char *node, struct error *error)
{
	struct local_ports ports;

	if (!local_ports_find(config, node, &ports, error))
		return nullptr;

	struct fabric *fabric = fabric_new();
	struct collector *collector = collector_open(config, &ports.items[0], fabric, error);

	const bool ok = collector && collect_topology(collector, error);

	if (ok)
		collect_routes(collector);
	else
		fabric_free(fabric);
	collector_close(collector);
	free(ports.items);
	return ok ? fabric : nullptr;
}

static struct fabric *read_document(struct input *input, struct error *error)
{
	char *text = input_read_all(input, error);
	struct fabric *fabric = nullptr;
	json_t *json = nullptr;

	if (text && document_parse(&fabric_format, input_get_name(input), text, &json, error) ==
			    DOCUMENT_OK) {
		fabric = fabric_decode(json, error);
		if (!fabric)
			error_add_prefix(error, "%s", input_get_name(input));
	}
	json_decref(json);
	free(text);
	return fabric;
}

static bool is_json(const char *start, size_t size)
{
	while (size && g_ascii_isspace(*start)) {
		start++;
		size--;
	}
	return size && *start == '{';
}

struct fabric *topology_read_file(const char *path, struct error *error)
{
	struct input *input = input_open(path, fabric_format.max_bytes, error);
	struct fabric *fabric = nullptr;
	const char *start;
	size_t size;

	if (input && input_peek(input, &start, &size, error))
		fabric = is_json(start, size) ? read_document(input, error)
					      : ibnetdiscover_read(input, error);
	input_close(input);
	return fabric;
}

GPtrArray *topology_new_fabric_array(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)fabric_free);
}

bool topology_discover_subnets(const struct config *config, const char *node, GPtrArray *fabrics,
			       struct findings *findings, struct error *error)
{
	struct sweep sweep = {};
	const bool ok = sweep_discover(&sweep, &(struct sweep_request){ config, node }, error);

	for (size_t i = 0; ok && i < sweep.findings.count; i++)
		findings_append(findings, &sweep.findings.items[i]);
	for (size_t i = 0; i < sweep.subnet_count; i++) {
		check_missing_nodes(&(struct fabric_rule_input){ sweep.subnets[i].fabric },
				    findings);
		g_ptr_array_add(fabrics, g_steal_pointer(&sweep.subnets[i].fabric));
	}
	sweep_free(&sweep);
	return ok;
}

bool topology_load_sweeps(const struct config *config, GPtrArray *fabrics, struct error *error)
{
	g_auto(GStrv) directories = archive_list_directories(&config->sweep, error);
	bool ok = directories != nullptr;

	for (char **directory = directories; directory && *directory; directory++) {
		struct archive archive;

		if (!archive_read(&archive, *directory, error))
			ok = false;
		else if (archive.last)
			g_ptr_array_add(fabrics, g_steal_pointer(&archive.last));
		archive_close(&archive);
	}
	return ok &&
	       (fabrics->len || error_set(error, "no sweep is stored: run 'ibgate sweep' as root"));
}

struct fabric *topology_load_last_sweep(const struct config *config, struct error *error)
{
	g_autoptr(GPtrArray) fabrics = topology_new_fabric_array();
	struct fabric **newest = nullptr;

	(void)topology_load_sweeps(config, fabrics, error);
	for (size_t i = 0; i < fabrics->len; i++) {
		struct fabric **fabric = (struct fabric **)&fabrics->pdata[i];

		if (!newest || (*fabric)->wall_s > (*newest)->wall_s)
			newest = fabric;
	}
	return newest ? g_steal_pointer(newest) : nullptr;
}
