/* Tables and firmware that differ from the baseline: one finding for all ports with one change. */
#include <string.h>

#include "sweep/rules/rules.h"

static const struct {
	enum finding_code code;
	const char *title;
} kinds[TABLE_COUNT] = {
	[TABLE_PKEYS] = { FINDING_DRIFT_PKEYS, "P_Keys" },
	[TABLE_SL2VL] = { FINDING_DRIFT_SL2VL, "SL-to-VL table" },
	[TABLE_SL2VL_PAIRS] = { FINDING_DRIFT_SL2VL, "SL-to-VL tables" },
	[TABLE_ARBITRATION] = { FINDING_DRIFT_ARBITRATION, "arbitration table" },
	[TABLE_FIRMWARE] = { FINDING_DRIFT_FIRMWARE, "firmware" },
	[TABLE_ADAPTIVE_ROUTING] = { FINDING_DRIFT_ADAPTIVE, "adaptive routing" },
};

struct change {
	char *text;
	struct port_list ports;
};

static void free_change(void *change)
{
	g_free(((struct change *)change)->text);
	g_free(change);
}

static void add_missing(GString *text, const char *verb, char **these, char **from)
{
	bool first = true;

	for (char **key = these; *key; key++)
		if (!g_strv_contains((const char *const *)from, *key)) {
			if (first)
				g_string_append_printf(text, "%s%s", text->len ? ", " : "", verb);
			g_string_append_printf(text, " %s", *key);
			first = false;
		}
}

/* Ports in different partitions that lost the same key have the same change. */
static char *describe_change(enum port_table_kind table, const char *previous, const char *current)
{
	if (table != TABLE_PKEYS)
		return g_strdup_printf("was %s; is %s", previous, current);

	g_auto(GStrv) old_keys = g_strsplit(previous, ",", 0);
	g_auto(GStrv) new_keys = g_strsplit(current, ",", 0);
	GString *text = g_string_new(nullptr);

	add_missing(text, "lost", old_keys, new_keys);
	add_missing(text, "gained", new_keys, old_keys);
	return g_string_free(text, false);
}

static void report_change(enum port_table_kind table, const struct change *change,
			  struct findings *findings)
{
	struct finding *finding = report_port(findings, kinds[table].code, change->ports.first,
					      "%s changed", kinds[table].title);

	TEXT_SET(finding->detail, "%s", change->text);
	if (change->ports.count > 1)
		TEXT_ADD(finding->detail, "; the same in %s places: %s",
			 format_count(change->ports.count).text,
			 format_port_list(&change->ports).text);
}

static void compare_table(const struct baseline_map *baseline, enum port_table_kind table,
			  struct findings *findings)
{
	g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(free_change);
	g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
	struct port_list unread = {};

	FOR_EACH_PORT (previous_port, baseline->fabric) {
		const struct fabric_port *port =
			previous_port->tables[table]
				? baseline_map_get_current(baseline, previous_port)
				: nullptr;

		if (!port || !port_is_configured(port))
			continue;
		if (!port->tables[table])
			port_list_add(&unread, port);
		if (!port->tables[table] ||
		    !strcmp(port->tables[table], previous_port->tables[table]))
			continue;

		g_autofree char *text =
			describe_change(table, previous_port->tables[table], port->tables[table]);
		struct change *change = g_hash_table_lookup(by_text, text);

		if (!change) {
			change = g_new0(struct change, 1);
			change->text = g_strdup(text);
			g_ptr_array_add(changes, change);
			g_hash_table_insert(by_text, change->text, change);
		}
		port_list_add(&change->ports, port);
	}
	for (size_t i = 0; i < changes->len; i++)
		report_change(table, changes->pdata[i], findings);
	report_unread(findings, &unread, kinds[table].title, "place", "places");
}

void check_port_tables(const struct fabric_rule_input *input, struct findings *findings)
{
	for (enum port_table_kind table = 0; input->baseline && table < TABLE_COUNT; table++)
		compare_table(input->baseline, table, findings);
}
