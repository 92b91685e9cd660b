/* Totals of drains by cause, node, port and switch. */
#include <glib.h>

#include "drain/reason.h"
#include "ib/switch_name.h"
#include "report/report.h"

/* A group that is being counted. */
struct accumulator {
	struct drain_group group;
	/* Of int64_t. */
	GArray *repair_times_s;
	const struct drain_record *last_drain;
};

static int compare_durations(const void *left, const void *right)
{
	const int64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* Drains arrive by node. One that names a switch for several ports counts once for it. */
static void accumulate_drain(struct accumulator *accumulator, const struct drain_record *drain)
{
	struct drain_group *group = &accumulator->group;
	const struct drain_record *last = accumulator->last_drain;
	int64_t repair_s = drain->end_time_s - drain->start_time_s;

	if (drain == last)
		return;
	accumulator->last_drain = drain;
	group->drain_count++;
	group->node_count += !last || strcmp(last->node, drain->node) != 0;
	group->drained_s += drain->drained_s;
	group->last_start_time_s = MAX(group->last_start_time_s, drain->start_time_s);
	if (drain->end_time_s)
		g_array_append_val(accumulator->repair_times_s, repair_s);
}

static struct accumulator *create_accumulator(const char *name)
{
	struct accumulator *accumulator = xcalloc(1, sizeof(*accumulator));

	TEXT_SET(accumulator->group.name, "%s", name);
	accumulator->repair_times_s = g_array_new(false, false, sizeof(int64_t));
	return accumulator;
}

/* Frees the accumulator. */
static struct drain_group finish_accumulator(struct accumulator *accumulator)
{
	g_autoptr(GArray) times_s = accumulator->repair_times_s;
	struct drain_group group = accumulator->group;

	free(accumulator);
	g_array_sort(times_s, compare_durations);
	group.median_repair_s =
		times_s->len ? g_array_index(times_s, int64_t, times_s->len / 2) : -1;
	group.longest_repair_s =
		times_s->len ? g_array_index(times_s, int64_t, times_s->len - 1) : -1;
	return group;
}

static struct drain_group *add_to_group(GHashTable *accumulators, const char *name,
					const struct drain_record *drain)
{
	struct accumulator *accumulator = g_hash_table_lookup(accumulators, name);

	if (!accumulator) {
		accumulator = create_accumulator(name);
		g_hash_table_insert(accumulators, accumulator->group.name, accumulator);
	}
	accumulate_drain(accumulator, drain);
	return &accumulator->group;
}

static void add_to_groups(GHashTable *const accumulators[GROUP_KIND_COUNT],
			  const struct drain_record *drain)
{
	const char *cursor = reason_get_faults(drain->reason);
	struct reason_fault fault;

	add_to_group(accumulators[GROUP_BY_CAUSE], drain_cause_names[drain->cause], drain);
	add_to_group(accumulators[GROUP_BY_NODE], drain->node, drain);
	while (reason_parse_next_fault(&cursor, &fault)) {
		g_autofree char *port = g_strjoin(" ", drain->node, fault.port, nullptr);
		struct drain_group *group =
			fault.port[0] ? add_to_group(accumulators[GROUP_BY_PORT], port, drain)
				      : nullptr;

		if (!fault.peer.name[0])
			continue;
		/* Reasons of release 0.1.0 have a managed switch's whole NodeDescription. */
		add_to_group(accumulators[GROUP_BY_SWITCH], switch_get_name(fault.peer.name).text,
			     drain);
		if (group)
			group->peer = fault.peer;
	}
}

static int compare_groups(const void *left, const void *right)
{
	const struct drain_group *a = left, *b = right;

	if (a->drain_count != b->drain_count)
		return a->drain_count < b->drain_count ? 1 : -1;
	return compare_durations(&b->drained_s, &a->drained_s) ?: strverscmp(a->name, b->name);
}

/* Frees the table. */
static struct drain_groups finish_groups(GHashTable *accumulators, size_t drain_count_min)
{
	g_autoptr(GList) values = g_hash_table_get_values(accumulators);
	struct drain_groups groups = {};

	g_hash_table_unref(accumulators);
	for (const GList *value = values; value; value = value->next) {
		const struct drain_group group = finish_accumulator(value->data);

		if (group.drain_count >= drain_count_min)
			*ARRAY_PUSH(groups.items, groups.count) = group;
	}
	if (groups.count)
		qsort(groups.items, groups.count, sizeof(*groups.items), compare_groups);
	return groups;
}

void report_group_drains(struct report *report)
{
	struct accumulator *total = create_accumulator("total");
	GHashTable *accumulators[GROUP_KIND_COUNT];

	for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++)
		accumulators[kind] = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < report->drain_count; i++) {
		accumulate_drain(total, &report->drains[i]);
		add_to_groups(accumulators, &report->drains[i]);
	}
	report->total = finish_accumulator(total);
	for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++)
		report->groups[kind] =
			finish_groups(accumulators[kind], kind == GROUP_BY_CAUSE ? 1 : 2);
}
