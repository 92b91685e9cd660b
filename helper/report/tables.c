#include "report/tables.h"

#include "drain/reason.h"
#include "util/user.h"

static const struct table_column cause_columns[] = {
	{ "CAUSE" },
	{ "DRAINS", SCOLS_FL_RIGHT },
	{ "NODES", SCOLS_FL_RIGHT },
	{ "NODE-HOURS", SCOLS_FL_RIGHT },
	{ "MEDIAN REPAIR", SCOLS_FL_RIGHT },
	{ "LONGEST REPAIR", SCOLS_FL_RIGHT },
};
static const struct table_column node_columns[] = {
	{ "NODE" },
	{ "DRAINS", SCOLS_FL_RIGHT },
	{ "NODE-HOURS", SCOLS_FL_RIGHT },
	{ "LAST DRAIN" },
};
static const struct table_column port_columns[] = {
	{ "PORT" },       { "DRAINS", SCOLS_FL_RIGHT },   { "NODE-HOURS", SCOLS_FL_RIGHT },
	{ "LAST DRAIN" }, { "PEER PORT", SCOLS_FL_WRAP },
};
static const struct table_column switch_columns[] = {
	{ "SWITCH", SCOLS_FL_WRAP },      { "DRAINS", SCOLS_FL_RIGHT },
	{ "NODE-HOURS", SCOLS_FL_RIGHT }, { "LAST DRAIN" },
	{ "NODES", SCOLS_FL_RIGHT },
};
static const struct table_column drain_columns[] = {
	{ "NODE" },
	{ "DRAINED" },
	{ "FOR", SCOLS_FL_RIGHT },
	{ "STATE" },
	{ "REASON", SCOLS_FL_WRAP },
};
static const struct table_column job_columns[] = {
	{ "JOB", SCOLS_FL_RIGHT },
	{ "USER" },
	{ "STATE" },
	{ "NODES", SCOLS_FL_RIGHT },
	{ "NODE-HOURS", SCOLS_FL_RIGHT },
	{ "NOTES", SCOLS_FL_WRAP },
};

static struct label format_hours(int64_t seconds)
{
	struct label label = format_count((seconds + HOUR_S / 2) / HOUR_S);

	if (seconds < 100L * HOUR_S)
		TEXT_SET(label.text, "%.1f", (double)seconds / HOUR_S);
	return label;
}

static struct label format_repair_time(int64_t seconds)
{
	return seconds < 0 ? (struct label){ "-" } : format_duration(seconds);
}

static void free_table(void *item)
{
	struct report_table *table = item;

	g_ptr_array_unref(table->rows);
	free(table);
}

static struct report_table *add_table(GPtrArray *tables, struct report_table definition,
				      size_t item_count, size_t row_count_max)
{
	struct report_table *table = xcalloc(1, sizeof(*table));

	*table = definition;
	table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
	table->omitted_count = item_count - MIN(item_count, row_count_max);
	g_ptr_array_add(tables, table);
	return table;
}

/* `cells` has at least one string for each column. */
static void add_row(struct report_table *table, const char *const *cells)
{
	char **row = g_new0(char *, table->column_count + 1);

	for (size_t i = 0; i < table->column_count; i++)
		row[i] = text_sanitize(g_strdup(cells[i]));
	g_ptr_array_add(table->rows, row);
}

#define TABLE(title, columns) ((struct report_table){ title, columns, ARRAY_SIZE(columns) })
#define ADD_ROW(table, ...) add_row(table, (const char *const[]){ __VA_ARGS__ })

static void add_group_row(struct report_table *table, enum group_kind kind,
			  const struct drain_group *group)
{
	const struct label drains = format_count(group->drain_count);
	const struct label nodes = format_count(group->node_count);
	const struct label hours = format_hours(group->drained_s);

	if (kind == GROUP_BY_CAUSE)
		ADD_ROW(table, group->name, drains.text, nodes.text, hours.text,
			format_repair_time(group->median_repair_s).text,
			format_repair_time(group->longest_repair_s).text);
	else
		ADD_ROW(table, group->name, drains.text, hours.text,
			format_time(group->last_start_time_s).text,
			kind == GROUP_BY_PORT ? link_end_format(&group->peer).text : nodes.text);
}

static void add_group_tables(GPtrArray *tables, const struct report *report, size_t row_count_max)
{
	const struct report_table definitions[GROUP_KIND_COUNT] = {
		[GROUP_BY_CAUSE] = TABLE("Drains by cause", cause_columns),
		[GROUP_BY_NODE] = TABLE("Nodes drained more than once", node_columns),
		[GROUP_BY_PORT] = TABLE("Ports named in more than one drain", port_columns),
		[GROUP_BY_SWITCH] = TABLE("Switches named in more than one drain", switch_columns),
	};

	for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++) {
		const struct drain_groups *groups = &report->groups[kind];
		struct report_table *table =
			add_table(tables, definitions[kind], groups->count, row_count_max);

		for (size_t i = 0; i < groups->count - table->omitted_count; i++)
			add_group_row(table, kind, &groups->items[i]);
	}
}

static int compare_drained_time(const void *left, const void *right)
{
	const struct drain_record *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->drained_s < b->drained_s) - (a->drained_s > b->drained_s);
}

static void add_drain_table(GPtrArray *tables, const struct report *report, size_t row_count_max)
{
	struct report_table *table = add_table(tables, TABLE("Longest drains", drain_columns),
					       report->drain_count, row_count_max);
	g_autoptr(GPtrArray) drains = g_ptr_array_new();

	for (size_t i = 0; i < report->drain_count; i++)
		g_ptr_array_add(drains, &report->drains[i]);
	g_ptr_array_sort(drains, compare_drained_time);
	for (size_t i = 0; i < report->drain_count - table->omitted_count; i++) {
		const struct drain_record *drain = drains->pdata[i];
		const int64_t end_time_s = drain->end_time_s ?: report->range.end_time_s;

		ADD_ROW(table, drain->node, format_time(drain->start_time_s).text,
			format_duration(end_time_s - drain->start_time_s).text,
			drain->end_time_s ? "returned"
			: drain->was_held ? "held"
					  : "drained",
			reason_get_faults(drain->reason));
	}
}

static void add_job_table(GPtrArray *tables, const struct report *report, size_t row_count_max)
{
	struct report_table *table = add_table(tables, TABLE("Jobs that were hit", job_columns),
					       report->job_count, row_count_max);

	for (size_t i = 0; i < report->job_count - table->omitted_count; i++) {
		const struct affected_job *job = &report->jobs[i];
		g_autofree char *id = g_strdup_printf("%u", job->run->id);

		ADD_ROW(table, id, format_user(job->run->user_id).text, job->run->state,
			format_count(job->run->node_count).text,
			format_hours(job->node_seconds).text, job->notes);
	}
}

GPtrArray *report_create_tables(const struct report *report, size_t row_count_max)
{
	GPtrArray *tables = g_ptr_array_new_with_free_func(free_table);

	add_group_tables(tables, report, row_count_max);
	add_drain_table(tables, report, row_count_max);
	add_job_table(tables, report, row_count_max);
	for (unsigned i = tables->len; i-- > 0;)
		if (((struct report_table *)tables->pdata[i])->rows->len == 0)
			g_ptr_array_remove_index(tables, i);
	return tables;
}

static char *format_repair_summary(const struct drain_group *total)
{
	if (total->median_repair_s < 0)
		return g_strdup("no drain has ended");
	return g_strdup_printf("median %s, longest %s",
			       format_duration(total->median_repair_s).text,
			       format_duration(total->longest_repair_s).text);
}

static char *format_job_summary(const struct report *report)
{
	if (!report->has_jobs)
		return g_strdup("not read");
	return g_strdup_printf("%s, with %s node-hours", format_count(report->job_count).text,
			       format_hours(report->job_node_seconds).text);
}

char **report_create_summary(const struct report *report)
{
	const struct drain_group *total = &report->total;
	char *const summary[] = {
		g_strdup("Time range"),
		g_strdup_printf("%s to %s", format_time(report->range.start_time_s).text,
				format_time(report->range.end_time_s).text),
		g_strdup("Drains"),
		g_strdup_printf("%s on %s node%s, %s not yet ended",
				format_count(total->drain_count).text,
				format_count(total->node_count).text,
				text_get_plural_suffix(total->node_count),
				format_count(report->ongoing_count).text),
		g_strdup("Node-hours drained"),
		g_strdup(format_hours(total->drained_s).text),
		g_strdup("Time to repair"),
		format_repair_summary(total),
		g_strdup("Jobs hit"),
		format_job_summary(report),
		nullptr,
	};

	return memcpy(g_malloc(sizeof(summary)), summary, sizeof(summary));
}
