/* Not libsmartcols, which cannot continue a long host list below its row. */
#include "fleet/report.h"

#include <stdlib.h>
#include <string.h>

#include "output/terminal.h"
#include "util/hostlist.h"
#include "util/units.h"

constexpr int NODES_WIDTH_MIN = sizeof("NODES") - 1;
constexpr int NODES_WIDTH_MAX = 20;
/* From the end of NODES to the start of REASON. */
constexpr int TOTALS_WIDTH = 50;
constexpr int LIST_INDENT = 2;
constexpr int LIST_WIDTH = TERMINAL_COLUMNS - LIST_INDENT;
/* Lines shared among the long host lists. Each gets at least one. */
constexpr int LIST_LINES = 16;
constexpr int REASONS_MAX = 4;
/* A verdict with more than ROWS_MAX groups shows only its ROWS_SAMPLED largest. */
constexpr int ROWS_MAX = 50;
constexpr int ROWS_SAMPLED = 15;

struct table {
	FILE *out;
	int64_t now_s;
	int nodes_width;
	size_t reasons_max;
	size_t long_lists;
	/* Nodes that got no row, or were cut from a host list. */
	size_t omitted_count;
};

static void print_heading(const struct table *table, const char *first)
{
	fprintf(table->out, "%-*s PORTS ACTIVE DOWN DEGRADED RATE VERDICT SINCE    REASON\n",
		table->nodes_width, first);
}

static void print_port_totals(FILE *out, const struct fleet_node *node)
{
	const struct port_totals *totals = &node->totals;

	if (node->has_totals)
		fprintf(out, " %5u %6u %4u %8u", totals->total, totals->active, totals->down,
			totals->degraded);
	else
		fprintf(out, " %5s %6s %4s %8s", "-", "-", "-", "-");
	if (totals->lowest_rate_mbps > 0)
		fprintf(out, " %4g ", totals->lowest_rate_mbps / 1000.0);
	else
		fprintf(out, " %4s ", "-");
}

/* One finding per line. Node-level findings explain the drain status, so none is omitted. */
static void print_reasons(const struct table *table, const struct group *group)
{
	const struct fleet_node *node = group->nodes[0];
	const int column = table->nodes_width + TOTALS_WIDTH;
	size_t hidden = node->omitted_count;

	for (size_t i = 0; i < node->finding_count; i++) {
		if (i >= table->reasons_max && *node->findings[i].where) {
			hidden++;
			continue;
		}
		const struct finding finding = group_get_finding(group, i);

		fprintf(table->out, "%*s", i == 0 ? 0 : column, "");
		terminal_print_wrapped(table->out, (size_t)column,
				       finding_format_headline(&finding).text);
	}
	if (hidden > 0)
		fprintf(table->out, "%*sand %zu more finding%s\n", column, "", hidden,
			text_get_plural_suffix(hidden));
}

static void print_row(const struct table *table, const char *label, const struct group *group)
{
	const struct fleet_node *node = group->nodes[0];
	const char *verdict = verdict_names[node->verdict];
	const int64_t since_s = group_get_since_time_s(group);
	const struct label since =
		since_s ? format_duration(MAX(table->now_s - since_s, 0)) : (struct label){ "-" };

	if (strlen(label) > (size_t)table->nodes_width) {
		fprintf(table->out, "%s\n", label);
		label = "";
	}
	fprintf(table->out, "%-*s", table->nodes_width, label);
	print_port_totals(table->out, node);
	terminal_print_colored(table->out, node->verdict, verdict);
	fprintf(table->out, "%*s", (int)(sizeof("VERDICT") - strlen(verdict)), "");
	fprintf(table->out, node->finding_count ? "%-8.8s " : "%s\n", since.text);
	print_reasons(table, group);
}

static char *fold_first_names(const struct group *group, size_t count)
{
	g_autofree const char **names = xcalloc(count, sizeof(*names));

	for (size_t i = 0; i < count; i++)
		names[i] = group->nodes[i]->name;
	return hostlist_from_names(names, count);
}

static void print_broken_at_commas(FILE *out, const char *text)
{
	while (*text) {
		size_t length = strnlen(text, LIST_WIDTH);
		const char *comma = text[length] ? memrchr(text, ',', length) : nullptr;

		if (comma)
			length = (size_t)(comma - text) + 1;
		fprintf(out, "%*s%.*s\n", LIST_INDENT, "", (int)length, text);
		text += length;
	}
}

/* A truncated list is still a valid host list. */
static void print_long_list(struct table *table, const struct group *group, const char *full_list)
{
	const size_t capacity = MAX(LIST_LINES / MAX(table->long_lists, 1), 1) *
				(LIST_WIDTH - sizeof(" and 999,999 more"));
	g_autofree char *list = xstrdup(full_list);
	size_t shown = group->count;

	while (strlen(list) > capacity && shown > 1) {
		shown = MAX(shown * capacity / strlen(list), 1);
		free(list);
		list = fold_first_names(group, shown);
	}
	g_autofree char *text = shown == group->count
					? xstrdup(list)
					: xasprintf("%s and %s more", list,
						    format_count(group->count - shown).text);

	print_broken_at_commas(table->out, text);
	table->omitted_count += group->count - shown;
}

static struct label format_node_count(const struct group *group)
{
	struct label label = { "" };

	TEXT_SET(label.text, "%s nodes", format_count(group->count).text);
	return label;
}

static bool is_long_list(const struct group *group, const char *list)
{
	return group->count > 1 && strlen(list) > NODES_WIDTH_MAX;
}

static void widen_nodes_column(struct table *table, size_t width)
{
	if (width <= NODES_WIDTH_MAX)
		table->nodes_width = MAX(table->nodes_width, (int)width);
}

/* The host list of each group that gets a row, and null for the others. */
static char **compute_layout(struct table *table, const struct groups *groups)
{
	char **lists = xcalloc(groups->count, sizeof(*lists));
	size_t group_counts[VERDICT_UNKNOWN + 1] = {};
	size_t rows[VERDICT_UNKNOWN + 1] = {};

	for (size_t i = 0; i < groups->count; i++)
		group_counts[groups->items[i].nodes[0]->verdict]++;
	for (size_t i = 0; i < groups->count; i++) {
		const struct group *group = &groups->items[i];
		const enum verdict verdict = group->nodes[0]->verdict;

		if (group_counts[verdict] > ROWS_MAX && ++rows[verdict] > ROWS_SAMPLED)
			continue;
		lists[i] = fold_first_names(group, group->count);
		table->long_lists += is_long_list(group, lists[i]);
		widen_nodes_column(table, is_long_list(group, lists[i])
						  ? strlen(format_node_count(group).text)
						  : strlen(lists[i]));
	}
	return lists;
}

void print_group_table(FILE *out, const struct fleet *fleet, const struct groups *groups)
{
	struct table table = { out, fleet->now_s, NODES_WIDTH_MIN, REASONS_MAX };
	g_autofree char **lists = compute_layout(&table, groups);

	print_heading(&table, "NODES");
	for (size_t i = 0; i < groups->count; i++) {
		const struct group *group = &groups->items[i];

		if (!lists[i]) {
			table.omitted_count += group->count;
		} else if (is_long_list(group, lists[i])) {
			print_row(&table, format_node_count(group).text, group);
			print_long_list(&table, group, lists[i]);
		} else {
			print_row(&table, lists[i], group);
		}
		free(lists[i]);
	}
	if (table.omitted_count > 0)
		fprintf(out, "Not named above: %s node%s. --all lists every node.\n",
			format_count(table.omitted_count).text,
			text_get_plural_suffix(table.omitted_count));
}

void print_node_table(FILE *out, const struct fleet *fleet)
{
	struct table table = { out, fleet->now_s, NODES_WIDTH_MIN, SIZE_MAX };

	for (size_t i = 0; i < fleet->count; i++)
		widen_nodes_column(&table, strlen(fleet->nodes[i].name));
	print_heading(&table, "NODE");
	for (size_t i = 0; i < fleet->count; i++) {
		const struct fleet_node *node = &fleet->nodes[i];

		print_row(&table, node->name, &(struct group){ &node, 1 });
	}
}
