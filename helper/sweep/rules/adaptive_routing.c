/* Switches whose adaptive routing setting differs from their tier's. port_tables.c reports drift.
 */
#include <string.h>

#include "sweep/rules/rules.h"

/* The switches of one tier that have one setting. */
struct setting_group {
	const char *setting;
	bool is_adaptive;
	size_t tier_count;
	size_t subnet_count;
	/* Those that the baseline has with this setting, and those for which it has none. */
	struct port_list accepted;
	struct port_list unaccepted;
};

static const char *get_setting(const struct fabric_port *port)
{
	return port ? port->tables[TABLE_ADAPTIVE_ROUTING] : nullptr;
}

static const char *get_baseline_setting(const struct fabric_rule_input *input,
					const struct fabric_node *node)
{
	return input->baseline
		       ? get_setting(baseline_map_get_baseline(input->baseline, node->ports))
		       : nullptr;
}

static struct setting_group *find_or_add_group(GArray *groups, const struct fabric_node *node)
{
	const struct setting_group added = { get_setting(node->ports), node->status.is_adaptive };
	size_t i = 0;

	while (i < groups->len &&
	       strcmp(g_array_index(groups, struct setting_group, i).setting, added.setting) != 0)
		i++;
	if (i == groups->len)
		g_array_append_val(groups, added);
	return &g_array_index(groups, struct setting_group, i);
}

static GArray *group_switches(const struct fabric_rule_input *input, unsigned tier)
{
	GArray *groups = g_array_new(false, false, sizeof(struct setting_group));

	for (size_t i = 0; i < input->fabric->node_count; i++) {
		const struct fabric_node *node = input->fabric->nodes[i];

		if (!get_setting(node->ports))
			continue;

		struct setting_group *group = find_or_add_group(groups, node);

		group->subnet_count++;
		if (node->tier != tier)
			continue;

		const char *baseline_setting = get_baseline_setting(input, node);

		group->tier_count++;
		if (!baseline_setting)
			port_list_add(&group->unaccepted, node->ports);
		else if (strcmp(baseline_setting, group->setting) == 0)
			port_list_add(&group->accepted, node->ports);
	}
	return groups;
}

/* Orders by the count in the tier, then the count in the subnet, then adaptive before static. */
static bool is_more_common(const struct setting_group *a, const struct setting_group *b)
{
	if (a->tier_count != b->tier_count)
		return a->tier_count > b->tier_count;
	if (a->subnet_count != b->subnet_count)
		return a->subnet_count > b->subnet_count;
	return a->is_adaptive && !b->is_adaptive;
}

static void report_mismatch(const struct port_list *switches, enum severity severity,
			    const struct setting_group *expected, struct findings *findings)
{
	if (!switches->count)
		return;

	struct finding *finding = report_port(findings, FINDING_ROUTE_ADAPTIVE, switches->first,
					      "differs in adaptive routing");

	finding->severity = severity;
	TEXT_SET(finding->detail, "is %s; %s switch%s of its tier: %s",
		 get_setting(switches->first), format_count(expected->tier_count).text,
		 expected->tier_count == 1 ? "" : "es", expected->setting);
	if (switches->count > 1)
		TEXT_ADD(finding->detail, "; the same on %s", format_port_list(switches).text);
}

static void check_tier(const struct fabric_rule_input *input, unsigned tier,
		       struct findings *findings)
{
	g_autoptr(GArray) array = group_switches(input, tier);
	const struct setting_group *groups = (const struct setting_group *)(void *)array->data;
	size_t expected = 0;

	for (size_t i = 1; i < array->len; i++)
		if (is_more_common(&groups[i], &groups[expected]))
			expected = i;
	for (size_t i = 0; i < array->len; i++) {
		if (i == expected)
			continue;
		report_mismatch(&groups[i].unaccepted, SEVERITY_WARNING, &groups[expected],
				findings);
		report_mismatch(&groups[i].accepted, SEVERITY_NOTE, &groups[expected], findings);
	}
}

void check_adaptive_routing(const struct fabric_rule_input *input, struct findings *findings)
{
	struct port_list unread = {};
	unsigned top_tier = 0;

	for (size_t i = 0; i < input->fabric->node_count; i++) {
		const struct fabric_node *node = input->fabric->nodes[i];

		top_tier = MAX(top_tier, node->tier);
		/* check_port_tables() reports an unread setting that the baseline has. */
		if (node->status.routing_reading == SWITCH_UNREAD &&
		    !get_baseline_setting(input, node))
			port_list_add(&unread, node->ports);
	}
	for (unsigned tier = 1; tier <= top_tier; tier++)
		check_tier(input, tier, findings);
	note_unread_switches(findings, &unread, "adaptive routing");
}
