/*
 * A greedy set cover. A pair is two flows, and a flow depends on several components. A component
 * with any fast flow is cleared. Of the rest, the one with the most unexplained slow flows is
 * reported, repeatedly.
 */
#include "bandwidth/benchmark.h"

#include <stdlib.h>
#include <string.h>

constexpr int ALTERNATIVES_SHOWN = 3;

/* In order of preference for a tie. */
enum component_kind {
	COMPONENT_NODE,
	COMPONENT_UPLINKS,
	COMPONENT_LEAF,
	COMPONENT_SPINE,
	COMPONENT_LINK,
	COMPONENT_KIND_COUNT
};

struct component {
	enum component_kind kind;
	/* An endpoint, a switch, or the port by which the flow enters a link. */
	const void *object;
	bool is_cleared;
	/* Whether a pair stays within this leaf. If none does, COMPONENT_UPLINKS covers it. */
	bool is_tested_within;
	/* The slow flows that depend on it. */
	GPtrArray *flows;
};

struct flow {
	const struct pair *pair;
	bool is_explained;
};

struct diagnosis {
	const struct benchmark *benchmark;
	GHashTable *index[COMPONENT_KIND_COUNT];
	GPtrArray *components;
	GPtrArray *slow_flows;
	struct findings *findings;
};

static void free_component(gpointer pointer)
{
	struct component *component = pointer;

	g_ptr_array_unref(component->flows);
	free(component);
}

/* `flow` is null unless it is slow. */
static struct component *add_dependency(struct diagnosis *diagnosis, enum component_kind kind,
					const void *object, struct flow *flow, bool clears)
{
	struct component *component = g_hash_table_lookup(diagnosis->index[kind], object);

	if (!component) {
		component = xcalloc(1, sizeof(*component));
		*component = (struct component){ kind, object, .flows = g_ptr_array_new() };
		g_hash_table_insert(diagnosis->index[kind], (gpointer)object, component);
		g_ptr_array_add(diagnosis->components, component);
	}
	component->is_cleared |= clears;
	if (flow && (component->flows->len == 0 ||
		     component->flows->pdata[component->flows->len - 1] != flow))
		g_ptr_array_add(component->flows, flow);
	return component;
}

/* Latency is a round trip, so it counts for both directions. */
static bool flow_is_slow(const struct benchmark *benchmark, const struct pair *pair,
			 enum role sender)
{
	return pair_fails_test(benchmark, pair,
			       sender == ROLE_CLIENT ? TEST_WRITE_BANDWIDTH
						     : TEST_READ_BANDWIDTH) ||
	       pair_fails_test(benchmark, pair, TEST_WRITE_LATENCY) ||
	       pair_fails_test(benchmark, pair, TEST_READ_LATENCY);
}

static void add_flow(struct diagnosis *diagnosis, const struct pair *pair, enum role sender)
{
	struct route route = trace_route(pair->ends[sender], pair->ends[!sender]);
	enum scope scope = pair_get_scope(pair);
	/* A node or a leaf may be slow one way only, so it takes both ways to clear it. */
	bool is_fast = pair_is_fast(diagnosis->benchmark, pair);
	struct flow *flow = nullptr;

	if (flow_is_slow(diagnosis->benchmark, pair, sender)) {
		flow = xcalloc(1, sizeof(*flow));
		flow->pair = pair;
		g_ptr_array_add(diagnosis->slow_flows, flow);
	}
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		const struct fabric_node *leaf = endpoint_get_leaf(pair->ends[role]);

		add_dependency(diagnosis, COMPONENT_NODE, pair->ends[role], flow, is_fast);
		if (leaf)
			add_dependency(diagnosis, COMPONENT_LEAF, leaf, flow, is_fast)
				->is_tested_within |= scope == SCOPE_LEAF;
		if (scope == SCOPE_ACROSS)
			add_dependency(diagnosis, COMPONENT_UPLINKS, leaf, flow, is_fast);
	}
	for (size_t i = 0; i + 1 < route.count; i++) {
		add_dependency(diagnosis, COMPONENT_LINK, route.exits[i], flow, !flow);
		if (i > 0)
			add_dependency(diagnosis, COMPONENT_SPINE, route.exits[i]->node, flow,
				       !flow);
	}
}

static size_t count_unexplained(const struct component *component)
{
	size_t count = 0;

	if (component->is_cleared ||
	    (component->kind == COMPONENT_LEAF && !component->is_tested_within))
		return 0;
	for (size_t i = 0; i < component->flows->len; i++)
		count += !((const struct flow *)component->flows->pdata[i])->is_explained;
	return count;
}

static struct component *find_likeliest_component(const struct diagnosis *diagnosis)
{
	struct component *best = nullptr;
	size_t max_count = 0;

	for (size_t i = 0; i < diagnosis->components->len; i++) {
		struct component *component = diagnosis->components->pdata[i];
		size_t count = count_unexplained(component);

		if (count > max_count ||
		    (best && count == max_count && component->kind < best->kind)) {
			best = component;
			max_count = count;
		}
	}
	return best;
}

/* Whether other explains the same unexplained flows as component. */
static bool is_alternative(const struct component *component, const struct component *other)
{
	if (other == component || count_unexplained(other) != count_unexplained(component))
		return false;
	for (size_t i = 0; i < component->flows->len; i++) {
		const struct flow *flow = component->flows->pdata[i];

		if (!flow->is_explained && !g_ptr_array_find(other->flows, flow, nullptr))
			return false;
	}
	return true;
}

static struct finding get_finding_template(const struct component *component)
{
	struct finding template = {};

	if (component->kind == COMPONENT_LINK)
		return port_get_finding_template(component->object);
	if (component->kind == COMPONENT_NODE) {
		const struct endpoint *endpoint = component->object;

		template.local = endpoint_to_link_end(endpoint);
		if (endpoint->fabric_port)
			template.peer = port_get_link_end(endpoint->fabric_port->peer);
		TEXT_SET(template.node, "%s", endpoint->node);
	} else {
		TEXT_SET(template.local.name, "%s",
			 ((const struct fabric_node *)component->object)->name);
	}
	return template;
}

/* Appends the pair's first failed result and its reference to the detail. */
static void append_slow_result(struct finding *finding, const struct benchmark *benchmark,
			       const struct pair *pair)
{
	enum test test = 0;

	while (test < TEST_COUNT - 1 && !pair_fails_test(benchmark, pair, test))
		test++;
	struct expectation expected = pair_get_expectation(benchmark, pair, test);

	TEXT_ADD(finding->detail, "%s %.4g %s from %s to %s, against a %s of %.4g",
		 test_kinds[test].title, pair->results[test], test_kinds[test].unit,
		 endpoint_to_link_end(pair->ends[ROLE_CLIENT]).name,
		 endpoint_to_link_end(pair->ends[ROLE_SERVER]).name, expected.source,
		 expected.value);
}

static size_t count_pairs(const GPtrArray *flows)
{
	const struct pair *last = nullptr;
	size_t count = 0;

	for (size_t i = 0; i < flows->len; i++) {
		const struct flow *flow = flows->pdata[i];

		count += flow->pair != last;
		last = flow->pair;
	}
	return count;
}

/* Returns whether there are any. */
static bool list_alternatives(const struct diagnosis *diagnosis, const struct component *component,
			      char *text, size_t size)
{
	size_t count = 0;

	for (size_t i = 0; i < diagnosis->components->len && count < ALTERNATIVES_SHOWN; i++) {
		const struct component *other = diagnosis->components->pdata[i];

		if (!is_alternative(component, other))
			continue;
		struct finding template = get_finding_template(other);

		text_append(text, size, "%s%s%s", count++ ? " or " : "",
			    other->kind == COMPONENT_UPLINKS ? "the uplinks of " : "",
			    link_end_format(&template.local).text);
	}
	return count > 0;
}

/* A link that is slow both ways is one finding. */
static bool is_link_reported(const struct findings *findings, const struct finding *template)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *reported = &findings->items[i];

		if (reported->code == FINDING_SLOW_CABLE &&
		    reported->peer.port == template->local.port &&
		    strcmp(reported->peer.name, template->local.name) == 0)
			return true;
	}
	return false;
}

static void report_component(struct diagnosis *diagnosis, const struct component *component)
{
	static const struct {
		enum finding_code code;
		const char *fault;
	} kinds[COMPONENT_KIND_COUNT] = {
		[COMPONENT_NODE] = { FINDING_SLOW_NODE, "is slow with every peer" },
		[COMPONENT_UPLINKS] = { FINDING_SLOW_LEAF, "is slow for traffic that leaves it" },
		[COMPONENT_LEAF] = { FINDING_SLOW_LEAF, "is slow for all traffic through it" },
		[COMPONENT_SPINE] = { FINDING_SLOW_SPINE, "is slow for all traffic through it" },
		[COMPONENT_LINK] = { FINDING_SLOW_CABLE, "is a slow link" },
	};
	const struct flow *example = component->flows->pdata[0];
	struct finding template = get_finding_template(component);
	size_t pairs = count_pairs(component->flows);
	char alternatives[110] = "";
	struct finding *finding;

	if (component->kind == COMPONENT_LINK && is_link_reported(diagnosis->findings, &template))
		return;
	if (list_alternatives(diagnosis, component, alternatives, sizeof(alternatives))) {
		finding = findings_add(diagnosis->findings, FINDING_SLOW_PATH, &template,
				       "may be slow");
		TEXT_SET(finding->detail, "or else %s; ", alternatives);
	} else {
		finding = findings_add(diagnosis->findings, kinds[component->kind].code, &template,
				       "%s", kinds[component->kind].fault);
	}
	TEXT_ADD(finding->detail, "%zu slow pair%s: ", pairs, text_get_plural_suffix(pairs));
	append_slow_result(finding, diagnosis->benchmark, example->pair);
}

static void report_components(struct diagnosis *diagnosis)
{
	for (const struct component *component;
	     (component = find_likeliest_component(diagnosis));) {
		report_component(diagnosis, component);
		for (size_t i = 0; i < component->flows->len; i++)
			((struct flow *)component->flows->pdata[i])->is_explained = true;
	}
}

/* Reports the remaining slow flows, whose endpoints are fast with other peers. */
static void report_slow_paths(struct diagnosis *diagnosis)
{
	const struct pair *last = nullptr;

	for (size_t i = 0; i < diagnosis->slow_flows->len; i++) {
		const struct flow *flow = diagnosis->slow_flows->pdata[i];
		struct finding template = {};
		struct link_end *ends[ROLE_COUNT] = { &template.local, &template.peer };

		if (flow->is_explained || flow->pair == last)
			continue;
		last = flow->pair;
		for (enum role role = 0; role < ROLE_COUNT; role++) {
			*ends[role] = endpoint_to_link_end(last->ends[role]);
			if (pair_get_scope(last) == SCOPE_ACROSS)
				TEXT_SET(ends[role]->name, "%s",
					 endpoint_get_leaf(last->ends[role])->name);
		}
		append_slow_result(findings_add(diagnosis->findings, FINDING_SLOW_PATH, &template,
						"has a slow path"),
				   diagnosis->benchmark, last);
	}
}

static void report_all_slow(struct diagnosis *diagnosis, size_t pair_count)
{
	const struct flow *example = diagnosis->slow_flows->pdata[0];

	append_slow_result(findings_add(diagnosis->findings, FINDING_SLOW_EVERYWHERE, nullptr,
					"all %zu pairs are slow", pair_count),
			   diagnosis->benchmark, example->pair);
}

static void report_unmeasured(const struct diagnosis *diagnosis)
{
	const struct benchmark *benchmark = diagnosis->benchmark;
	g_autoptr(GHashTable) paired = g_hash_table_new(nullptr, nullptr);

	FOR_EACH_PAIR (pair, benchmark->pairs) {
		struct finding template = { .local = endpoint_to_link_end(pair->ends[ROLE_CLIENT]),
					    .peer = endpoint_to_link_end(pair->ends[ROLE_SERVER]) };

		for (enum role role = 0; role < ROLE_COUNT; role++)
			g_hash_table_add(paired, (gpointer)pair->ends[role]);
		if (pair->state != PAIR_FAILED)
			continue;
		struct finding *finding = findings_add(diagnosis->findings, FINDING_UNMEASURED,
						       &template, "could not be measured");
		TEXT_SET(finding->detail, "%s", pair->error_message);
	}
	for (size_t i = 0; i < benchmark->endpoint_count; i++) {
		struct finding template = get_finding_template(
			&(struct component){ COMPONENT_NODE, &benchmark->endpoints[i] });

		/* Expected on heterogeneous nodes: a warning, unless no pair exists. */
		if (!g_hash_table_contains(paired, &benchmark->endpoints[i]))
			findings_add(diagnosis->findings, FINDING_UNMEASURED, &template,
				     "has no peer")
				->severity =
				benchmark->pairs->len > 0 ? SEVERITY_WARNING : SEVERITY_UNKNOWN;
	}
}

void benchmark_diagnose(const struct benchmark *benchmark, struct findings *findings)
{
	struct diagnosis diagnosis = { benchmark,
				       .components = g_ptr_array_new_with_free_func(free_component),
				       .slow_flows = g_ptr_array_new_with_free_func(free),
				       .findings = findings };
	size_t measured = benchmark_count_measured(benchmark);

	for (enum component_kind kind = 0; kind < COMPONENT_KIND_COUNT; kind++)
		diagnosis.index[kind] = g_hash_table_new(nullptr, nullptr);
	FOR_EACH_PAIR (pair, benchmark->pairs) {
		for (enum role role = 0; pair->state == PAIR_MEASURED && role < ROLE_COUNT; role++)
			add_flow(&diagnosis, pair, role);
	}
	if (measured > 1 && count_pairs(diagnosis.slow_flows) == measured) {
		report_all_slow(&diagnosis, measured);
	} else {
		report_components(&diagnosis);
		report_slow_paths(&diagnosis);
	}
	report_unmeasured(&diagnosis);

	for (enum component_kind kind = 0; kind < COMPONENT_KIND_COUNT; kind++)
		g_hash_table_unref(diagnosis.index[kind]);
	g_ptr_array_unref(diagnosis.components);
	g_ptr_array_unref(diagnosis.slow_flows);
}
