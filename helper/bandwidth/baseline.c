#include "bandwidth/baseline.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/document.h"
#include "util/file.h"
#include "util/line_reader.h"

static const struct document_format format = { "ibgate-bandwidth", 1, 256 * (size_t)MEBIBYTE };

/* Objects nested this deep, with positive numbers in the last. */
static bool is_well_formed(json_t *json, int depth)
{
	const char *key;
	json_t *value;

	if (depth == 0)
		return json_number_value(json) > 0;
	json_object_foreach (json, key, value)
		if (!is_well_formed(value, depth - 1))
			return false;
	return json_is_object(json);
}

json_t *bandwidth_baseline_load(const char *path, bool may_be_absent, struct error *error)
{
	if (may_be_absent && access(path, F_OK) != 0 && errno == ENOENT)
		return json_object();
	json_t *document = document_load(&format, path, error);
	json_t *ports = json_object_get(document, "ports");

	if (is_well_formed(ports, 3)) {
		json_incref(ports);
	} else if (document) {
		error_set(error,
			  "%s: 'ports' does not hold positive numbers by port, scope and test",
			  path);
		ports = nullptr;
	}
	json_decref(document);
	return ports;
}

void bandwidth_baseline_apply(const json_t *baseline, struct benchmark *benchmark)
{
	for (size_t i = 0; i < benchmark->endpoint_count; i++) {
		struct endpoint *endpoint = &benchmark->endpoints[i];
		const json_t *port = json_object_get(baseline, endpoint_to_link_end(endpoint).name);

		for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
			/*
			 * Fall back to another scope: only one of the two runs may have had a
			 * topology.
			 */
			const json_t *results = json_object_get(port, scope_names[scope]);

			for (enum scope other = SCOPE_COUNT; !results && other-- > 0;)
				if (other == SCOPE_ANY || scope != SCOPE_ACROSS)
					results = json_object_get(port, scope_names[other]);
			for (enum test test = 0; test < TEST_COUNT; test++)
				endpoint->baseline[scope][test] = json_number_value(
					json_object_get(results, test_kinds[test].name));
		}
	}
}

static json_t *get_or_add_object(json_t *object, const char *key)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

/* Stores the worst results, since a later run may pair the port with any of these peers. */
static void store_worst_results(json_t *results, const struct pair *pair)
{
	for (enum test test = 0; test < TEST_COUNT; test++) {
		const struct test_kind *kind = &test_kinds[test];
		const json_t *stored = json_object_get(results, kind->name);

		if (pair->results[test] > 0 &&
		    (!stored ||
		     (pair->results[test] > json_number_value(stored)) == kind->is_latency))
			json_object_set_new(results, kind->name, json_real(pair->results[test]));
	}
}

static json_t *results_to_json(const struct benchmark *benchmark)
{
	json_t *ports = json_object();

	FOR_EACH_PAIR (pair, benchmark->pairs) {
		for (enum role role = 0; pair->state == PAIR_MEASURED && role < ROLE_COUNT;
		     role++) {
			json_t *port = get_or_add_object(
				ports, endpoint_to_link_end(pair->ends[role]).name);

			store_worst_results(
				get_or_add_object(port, scope_names[pair_get_scope(pair)]), pair);
		}
	}
	return ports;
}

bool bandwidth_baseline_save(const char *path, const struct benchmark *benchmark,
			     struct error *error)
{
	/* Read only now, since another run may have saved its nodes meanwhile. */
	json_t *ports = bandwidth_baseline_load(path, true, error);

	if (!ports)
		return false;
	json_t *measured = results_to_json(benchmark);
	json_object_update(ports, measured);
	json_decref(measured);

	json_t *document = document_wrap(&format, json_pack("{s:o}", "ports", ports));
	g_autofree char *text = json_dumps(document, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
	json_decref(document);
	return file_replace(path, text, strlen(text), 0644, WRITE_DURABLE, error);
}
