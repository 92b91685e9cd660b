#include "bandwidth/worker.h"

#include <stdlib.h>

#include "bandwidth/benchmark.h"
#include "config/config.h"
#include "node/probe/pci.h"
#include "node/probe/probe.h"
#include "output/findings.h"

static void print_response(const char *node, const char *name, json_t *value)
{
	json_t *line = json_pack("{s:s, s:o}", "node", node, name, value);

	json_dumpf(line, stdout, JSON_COMPACT);
	putchar('\n');
	json_decref(line);
}

static bool print_endpoints(struct snapshot *snapshot, const struct profile *profile,
			    const char *node, struct error *error)
{
	uint32_t rail = 0;
	bool any = false;

	for (const struct port *port = snapshot->ports;
	     port < snapshot->ports + snapshot->port_count; port++) {
		if (port_get_skip_reason(snapshot, port, profile))
			continue;

		/* An inactive port keeps its index, so that later rails match across nodes. */
		rail++;
		if (port->link.state != PORT_ACTIVE) {
			print_response(node, "inactive", json_from_text(port->name));
			continue;
		}
		adapter_read_pcie(&snapshot->adapters[port->adapter]);
		const struct perftest_port endpoint = perftest_port_read(snapshot, port, rail - 1);

		print_response(node, "endpoint", codec_encode(perftest_port_members, &endpoint));
		any = true;
	}
	if (rail > 0)
		return any || error_set(error, "it has no Active port to test");
	if (profile->devices.count > 0)
		return error_set(error, "it has no port that matches '%s'%s",
				 profile->devices.items[0],
				 profile->devices.count > 1 ? " or the other devices named" : "");
	return error_set(error, "it has no InfiniBand port; a RoCE port is tested only if --device "
				"or its profile names it");
}

static bool probe_ports(const struct config *config, const struct profile *profile,
			const char *node, struct error *error)
{
	struct probe_request request = { node, profile, PROBE_STATES,
					 .timeout_ms = config->policy.timeout_ms };
	struct probe *probe = probe_start(&request);
	bool ok = probe_finish(probe, nullptr, error) &&
		  print_endpoints(probe_get_snapshot(probe), profile, node, error);

	probe_free(probe);
	return ok;
}

static const char *find_missing_program(void)
{
	for (enum test test = 0; test < TEST_COUNT; test++) {
		g_autofree char *path = g_find_program_in_path(test_kinds[test].program);

		if (!path)
			return test_kinds[test].program;
	}
	return nullptr;
}

static bool list_ports(const json_t *devices, const char *node, struct error *error)
{
	g_autoptr(GPtrArray) selectors = g_ptr_array_new();
	const char *missing = find_missing_program();
	struct config config;

	if (missing)
		return error_set(error, "%s is not on the PATH: install perftest", missing);
	for (size_t i = 0; i < json_array_size(devices); i++)
		if (json_is_string(json_array_get(devices, i)))
			g_ptr_array_add(selectors,
					(gpointer)json_string_value(json_array_get(devices, i)));
	struct profile selected = { .devices = { (char **)selectors->pdata, selectors->len } };
	bool ok = config_load(&config, nullptr, error) &&
		  probe_ports(&config,
			      selectors->len ? &selected : config_find_profile(&config, node), node,
			      error);

	config_free(&config);
	return ok;
}

static bool run_task(const json_t *task_json, const char *node, struct error *error)
{
	struct perftest_task task = {};
	double results[TEST_COUNT] = {};

	if (!task_json)
		return error_set(error, "the request has no task for this node");
	if (!codec_decode(perftest_task_members, task_json, &task, error) ||
	    !perftest_run(&task, INT64_MAX, results, error))
		return false;
	json_t *list = json_array();
	for (enum test test = 0; test < TEST_COUNT; test++)
		json_array_append_new(list, json_real(results[test]));
	print_response(node, "figures", list);
	return true;
}

void worker_serve(const char *node)
{
	json_t *request = json_loadf(stdin, 0, nullptr);
	const json_t *devices = json_object_get(request, "devices");
	struct error error;

	if (!(devices ? list_ports(devices, node, &error)
		      : run_task(json_object_get(json_object_get(request, "tasks"), node), node,
				 &error))) {
		char error_message[sizeof(((struct pair *)0)->error_message)];

		TEXT_SET(error_message, "%s", error.message);
		print_response(node, "trouble", json_from_text(error_message));
	}
	json_decref(request);
}
