/* --live --config: which verdicts a new configuration would change. */
#include <stdlib.h>

#include "fleet/report.h"
#include "fleet/sources.h"
#include "output/terminal.h"
#include "util/hostlist.h"
#include "util/units.h"

bool fleet_dry_run(struct fleet *fleet, const struct selection *selection,
		   const struct ibstat_requirements *requirements, int64_t timeout_s,
		   struct error *error)
{
	struct ibstat_requirements installed_requirements = *requirements;
	struct config installed;
	struct fleet current;

	/* Only for nodes without ibgate. The defaults apply if this host's file is invalid. */
	(void)config_load(&installed, nullptr, error);
	installed_requirements.config = &installed;
	fleet_init(&current, SOURCE_LIVE, fleet->now_s);
	fleet->is_dry_run = true;

	const bool ok =
		fleet_query_nodes(&current, selection, &installed_requirements, timeout_s, error) &&
		fleet_query_nodes(fleet, selection, requirements, timeout_s, error);

	/* Both hold each selected node once. */
	fleet_sort(&current);
	fleet_sort(fleet);
	for (size_t i = 0; ok && i < fleet->count; i++) {
		struct fleet_node *node = &fleet->nodes[i];

		node->current_verdict = current.nodes[i].verdict;
		node->has_mode = true;
		node->log_mode = config_get_mode(requirements->config, node->name) == MODE_LOG;
	}
	fleet_free(&current);
	config_free(&installed);
	return ok;
}

/* Prints `names` as a host list, unless it is empty. Returns their count. */
static size_t print_nodes(FILE *out, const char *label, GPtrArray *names)
{
	if (names->len == 0)
		return 0;

	g_autofree char *list = hostlist_from_names((const char *const *)names->pdata, names->len);
	g_autofree char *line =
		xasprintf("%s (%s): %s", label, format_count(names->len).text, list);

	fputs("  ", out);
	terminal_print_wrapped(out, 2, line);
	return names->len;
}

static size_t print_transition(FILE *out, const struct fleet *fleet, enum verdict from,
			       enum verdict to)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *label = xasprintf("%s -> %s", verdict_names[from], verdict_names[to]);

	for (size_t i = 0; i < fleet->count; i++)
		if (fleet->nodes[i].current_verdict == from && fleet->nodes[i].verdict == to)
			g_ptr_array_add(names, (char *)fleet->nodes[i].name);
	return print_nodes(out, label, names);
}

void fleet_print_changes(FILE *out, const struct fleet *fleet)
{
	g_autoptr(GPtrArray) drainable = g_ptr_array_new();
	size_t change_count = 0;

	fputs("\nDry run: nothing was installed or drained. Under this configuration:\n", out);
	for (enum verdict from = 0; from <= VERDICT_UNKNOWN; from++)
		for (enum verdict to = 0; to <= VERDICT_UNKNOWN; to++)
			change_count += from == to ? 0 : print_transition(out, fleet, from, to);
	if (change_count == 0)
		fputs("  no verdict changes\n", out);
	for (size_t i = 0; i < fleet->count; i++) {
		const struct fleet_node *node = &fleet->nodes[i];

		if (node->verdict == VERDICT_FAILED && !node->log_mode && !node->drained)
			g_ptr_array_add(drainable, (char *)node->name);
	}
	print_nodes(out, "would be drained, subject to max_drained", drainable);
}
