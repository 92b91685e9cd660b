/* Converts stored sweeps to delta records, and applies the shared counter rules to each cable. */
#include "ib/error_rule.h"
#include "ib/flap_rule.h"
#include "sweep/rules/rules.h"

typedef int64_t link_rule(const struct link_history *history,
			  const struct finding *finding_template, struct findings *findings);

static struct delta_list get_delta_list(const GArray *deltas)
{
	return (struct delta_list){ (const struct delta_record *)(void *)deltas->data,
				    deltas->len };
}

static GArray *create_delta_array(void)
{
	return g_array_new(false, false, sizeof(struct delta_record));
}

/* Returns the array of `port` in `by_port`, which it adds if there is none. */
static GArray *get_port_deltas(GHashTable *by_port, struct fabric_port *port)
{
	if (!g_hash_table_contains(by_port, port))
		g_hash_table_insert(by_port, port, create_delta_array());
	return g_hash_table_lookup(by_port, port);
}

static bool is_interval_sweep(const struct periods *periods)
{
	return periods->count && periods->items[periods->count - 1].by_interval;
}

/* Records of one counter and side with the same end time become one. */
static void add_delta(GArray *deltas, const struct delta_record *delta)
{
	for (size_t i = deltas->len; delta->count && i-- > 0;) {
		struct delta_record *earlier = &g_array_index(deltas, struct delta_record, i);

		if (!delta_is_of(earlier, delta->counter, delta->side))
			continue;
		if (earlier->end_time_s != delta->end_time_s)
			break;
		earlier->count = add_saturating(earlier->count, delta->count);
		earlier->duration_s = MAX(earlier->duration_s, delta->duration_s);
		return;
	}
	if (delta->count)
		g_array_append_vals(deltas, delta, 1);
}

/* Adds the link-downs at the time of `period`, and the errors at that of `span`, unless null. */
static void add_link_deltas(GArray *deltas, const struct period *period, const struct period *span,
			    const struct link_delta *link)
{
	const int64_t duration_s = link_delta_get_duration_s(period, link);

	add_delta(deltas, &(struct delta_record){ period->end_time_s, duration_s, link->flaps,
						  COUNTER_LINK_DOWNED });
	for (enum side side = 0; span && side < SIDE_COUNT; side++) {
		for (enum counter counter = 0; counter < PHYSICAL_COUNTERS; counter++) {
			struct delta_record delta = { period->end_time_s, duration_s,
						      link->counts[side][counter], counter, side };

			if (link->retrained && delta.count)
				delta.count =
					subtract_training_errors(&delta, get_delta_list(deltas));
			delta.duration_s = span->end_time_s -
					   MIN(span->start_time_s, delta_get_start_time_s(&delta));
			delta.end_time_s = span->end_time_s;
			add_delta(deltas, &delta);
		}
	}
}

/*
 * Returns a table from canonical ports to arrays of delta records. A sweep with --interval uses
 * only the errors of that interval, so its periods are a part of the next one without it.
 */
static GHashTable *collect_deltas(const struct fabric_rule_input *input)
{
	GHashTable *by_port =
		g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);
	const struct period *periods = input->periods->items;
	const size_t count = input->periods->count;
	const bool by_interval = is_interval_sweep(input->periods);
	struct period span = {};
	size_t span_end = 0;

	for (size_t i = periods_find_first_valid(input->periods, input->fabric->wall_s); i < count;
	     i++) {
		if (i >= span_end) {
			span_end = i + 1;
			while (!by_interval && periods[span_end - 1].by_interval)
				span_end++;
			span = (struct period){ periods[i].start_time_s,
						periods[span_end - 1].end_time_s };
		}
		for (size_t j = 0; j < periods[i].link_count; j++) {
			const struct link_delta *link = &periods[i].links[j];
			struct fabric_port *port =
				fabric_find_port(input->fabric, link->guid, link->port);

			if (port)
				add_link_deltas(get_port_deltas(by_port, port), &periods[i],
						by_interval && i + 1 < count ? nullptr : &span,
						link);
		}
	}
	return by_port;
}

/* Periods do not store congestion and VL15 drops. Returns the duration that these cover. */
static int64_t add_unstored_deltas(const struct fabric_rule_input *input,
				   const struct fabric_port *port, GArray *deltas)
{
	const struct fabric_port *const ends[SIDE_COUNT] = { port, port->peer };
	const bool use_pending = !is_interval_sweep(input->periods);
	const int64_t now_s = input->fabric->wall_s;
	int64_t longest_s = 0;

	for (enum side side = 0; side < SIDE_COUNT && !link_has_retrained(port); side++) {
		const struct fabric_port *end = ends[side];
		const struct pending_deltas *pending =
			use_pending ? &end->pending : &(struct pending_deltas){};
		const int64_t duration_s = MAX(now_s - end->earlier_time_s, 1) + pending->skipped_s;

		for (enum counter counter = 0; end->earlier.known && counter < COUNTER_COUNT;
		     counter++) {
			if (!counter_is_unstored(counter))
				continue;
			add_delta(deltas, &(struct delta_record){
						  now_s, duration_s,
						  add_saturating(port_get_delta(end, counter),
								 pending->counts[counter]),
						  counter, side });
			longest_s = MAX(longest_s, duration_s);
		}
	}
	return longest_s;
}

static bool has_failure(const struct findings *findings, enum finding_code code)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == code &&
		    findings->items[i].severity == SEVERITY_FAILURE)
			return true;
	return false;
}

/* The deltas that a node was held for only warn, or they would undo its release. */
static void apply_rule(link_rule *rule, struct link_history history, const struct fabric_port *port,
		       struct findings *findings)
{
	const struct finding finding_template = port_get_finding_template(port);
	const size_t first = findings->count;

	rule(&history, &finding_template, findings);
	if (!port->held_time_s || port->held_time_s > history.now_s)
		return;

	g_autoptr(GArray) since_hold = create_delta_array();
	struct findings findings_since_hold = {};

	for (size_t i = 0; i < history.deltas.count; i++)
		if (history.deltas.items[i].end_time_s > port->held_time_s)
			g_array_append_vals(since_hold, &history.deltas.items[i], 1);
	history.deltas = get_delta_list(since_hold);
	rule(&history, &finding_template, &findings_since_hold);
	for (size_t i = first; i < findings->count; i++) {
		struct finding *finding = &findings->items[i];

		if (finding->severity == SEVERITY_FAILURE &&
		    !has_failure(&findings_since_hold, finding->code)) {
			finding->severity = SEVERITY_WARNING;
			TEXT_ADD(finding->detail, ", but not since its node was held");
		}
	}
	findings_free(&findings_since_hold);
}

static struct link_history get_link_history(const struct fabric_rule_input *input,
					    const struct fabric_port *port, const GArray *deltas,
					    int64_t observed_s)
{
	return (struct link_history){
		.thresholds = &input->config->thresholds,
		.deltas = get_delta_list(deltas),
		.now_s = input->fabric->wall_s,
		.failure_ttl_s = input->config->policy.resume_after_s,
		.rate = port->link.rate,
		.observed_s = observed_s,
		.is_live_interval = is_interval_sweep(input->periods),
	};
}

void check_link_flaps(const struct fabric_rule_input *input, struct findings *findings)
{
	g_autoptr(GHashTable) by_port = collect_deltas(input);

	FOR_EACH_PORT (port, input->fabric) {
		const GArray *deltas = g_hash_table_lookup(by_port, port);
		const size_t first = findings->count;

		if (!deltas)
			continue;
		apply_rule(flaps_check, get_link_history(input, port, deltas, 0), port, findings);
		if (findings->count > first && cable_get_link_down_reason(port))
			TEXT_ADD(findings->items[first].detail, "; last link-down: %s",
				 link_down_reason_describe(cable_get_link_down_reason(port)));
	}
}

static uint64_t get_cable_delta(const void *element, enum counter_group group)
{
	const struct fabric_port *port = *(struct fabric_port *const *)element;
	uint64_t sum = add_saturating(port_get_group_delta(port, group),
				      port_get_group_delta(port->peer, group));

	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_kinds[counter].group == group)
			sum = add_saturating(sum,
					     add_saturating(port->pending.counts[counter],
							    port->peer->pending.counts[counter]));
	return sum;
}

/* Largest deltas first: only the first few findings of some codes are listed. */
static int compare_cables(const void *first, const void *second)
{
	static const enum counter_group order[] = { GROUP_PHYSICAL, GROUP_CONTROL,
						    GROUP_CONGESTION };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		const uint64_t a = get_cable_delta(first, order[i]);
		const uint64_t b = get_cable_delta(second, order[i]);

		if (a != b)
			return a < b ? 1 : -1;
	}
	return 0;
}

void check_counter_deltas(const struct fabric_rule_input *input, struct findings *findings)
{
	g_autoptr(GPtrArray) cables = g_ptr_array_new();
	g_autoptr(GHashTable) by_port = collect_deltas(input);

	FOR_EACH_PORT (port, input->fabric) {
		if (!port_is_cable_end(port) || port->link.state != PORT_ACTIVE)
			continue;

		const struct finding finding_template = port_get_finding_template(port);

		if (port_is_canonical_end(port) && input->delta_interval_s)
			g_ptr_array_add(cables, port);
		saturation_check(&port->counters, nullptr, &finding_template, findings);
	}
	g_ptr_array_sort(cables, compare_cables);
	for (size_t i = 0; i < cables->len; i++) {
		struct fabric_port *port = cables->pdata[i];
		GArray *deltas = get_port_deltas(by_port, port);
		const int64_t observed_s = add_unstored_deltas(input, port, deltas);

		if (deltas->len)
			apply_rule(errors_check, get_link_history(input, port, deltas, observed_s),
				   port, findings);
	}
}
