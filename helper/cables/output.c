#include "cables/output.h"

#include <string.h>

#include "output/csv.h"
#include "output/findings.h"
#include "output/terminal.h"
#include "util/units.h"

constexpr int FINDINGS_PER_CODE_MAX = 10;
constexpr int STEP_INDENT = 4;

static const struct table_column columns[] = {
	{ "VERDICT" }, { "PORT" }, { "PEER PORT" }, { "NODE" },
	{ "VENDOR" },  { "PART" }, { "SERIAL" },    { "LENGTH", SCOLS_FL_RIGHT },
	{ "NEXT" },
};

/* Returns the finding that decides the verdict, or null for a healthy cable. */
static const struct finding *get_worst_finding(const struct cable_row *row)
{
	return findings_get_verdict(&row->findings) == VERDICT_HEALTHY ? nullptr
								       : row->findings.items;
}

/* Returns an empty string for an unknown length. */
static struct label format_length(const struct cable_row *row, const char *unit)
{
	struct label label = { "" };

	if (row->identity.length_m > 0)
		TEXT_SET(label.text, "%.4g%s", row->identity.length_m, unit);
	return label;
}

/* Returns the number, from 1, of the finding's fault and next step in `steps`. Adds a new one. */
static unsigned get_step_number(GPtrArray *steps, const struct finding *finding)
{
	g_autofree char *text =
		g_strdup_printf("%s: %s", finding->fault, finding_get_next_step(finding));
	unsigned index;

	if (g_ptr_array_find_with_equal_func(steps, text, g_str_equal, &index))
		return index + 1;
	g_ptr_array_add(steps, g_steal_pointer(&text));
	return steps->len;
}

static void add_table_row(struct libscols_table *table, const struct cable_row *row,
			  GPtrArray *steps)
{
	const enum verdict verdict = findings_get_verdict(&row->findings);
	const struct finding *worst = get_worst_finding(row);
	const char *peer_serial = row->peer_identity.serial;
	g_autofree char *serials =
		g_strconcat(row->identity.serial, *peer_serial ? " / " : "", peer_serial, nullptr);
	g_autofree char *step =
		worst ? g_strdup_printf("%u", get_step_number(steps, worst)) : nullptr;

	table_set_cell_color(
		table_add_row(table,
			      (const char *[]){ verdict_names[verdict],
						link_end_format(&row->local).text,
						link_end_format(&row->peer).text, row->node,
						row->identity.vendor, row->identity.part_number,
						serials, format_length(row, " m").text, step }),
		0, verdict);
}

static void print_table(FILE *out, const GPtrArray *rows)
{
	g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(g_free);
	struct libscols_table *table = table_new(out, columns, ARRAY_SIZE(columns));

	/* A truncated serial number would be useless, so this table has no width limit. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < rows->len; i++)
		add_table_row(table, rows->pdata[i], steps);
	table_print(table);
	fputc('\n', out);
	for (unsigned i = 0; i < steps->len; i++) {
		fprintf(out, "%2u. ", i + 1);
		terminal_print_wrapped(out, STEP_INDENT, steps->pdata[i]);
	}
	if (steps->len)
		fputc('\n', out);
}

void cable_list_print_text(FILE *out, const struct cable_list *list)
{
	if (list->rows->len)
		print_table(out, list->rows);
	findings_print(out, &list->other_findings, FINDINGS_PER_CODE_MAX);
	if (list->other_findings.count)
		fputc('\n', out);
	fprintf(out, "%s of %s cable%s need%s attention.", format_count(list->faulty_count).text,
		format_count(list->cable_count).text, text_get_plural_suffix(list->cable_count),
		list->faulty_count == 1 ? "s" : "");
	if (list->unread_count)
		fprintf(out, " BER and transceivers were not read on %s.",
			format_count(list->unread_count).text);
	fputc('\n', out);
}

static void print_csv_row(FILE *out, const struct cable_row *row)
{
	const struct finding *worst = get_worst_finding(row);
	g_autoptr(GString) faults = g_string_new("");

	for (size_t i = 0; i < row->findings.count; i++)
		g_string_append_printf(faults, "%s%s", i ? "; " : "", row->findings.items[i].fault);
	csv_print_row(out, (const char *[]){ verdict_names[findings_get_verdict(&row->findings)],
					     link_end_format(&row->local).text,
					     link_end_format(&row->peer).text, row->node,
					     row->identity.vendor, row->identity.part_number,
					     row->identity.serial, format_length(row, "").text,
					     row->peer_identity.part_number,
					     row->peer_identity.serial, row->has_phy ? "yes" : "no",
					     faults->str, worst ? worst->detail : "",
					     worst ? finding_get_next_step(worst) : "", nullptr });
}

void cable_list_print_csv(FILE *out, const struct cable_list *list)
{
	csv_print_row(out, (const char *[]){ "verdict", "where", "far_end", "node", "vendor",
					     "part_number", "serial", "length_m", "far_part_number",
					     "far_serial", "phy_read", "faults", "detail",
					     "next_step", nullptr });
	for (size_t i = 0; i < list->rows->len; i++)
		print_csv_row(out, list->rows->pdata[i]);
}

static json_t *row_to_json(const struct cable_row *row)
{
	const struct cable_identity *identity = &row->identity;
	const struct finding *worst = get_worst_finding(row);
	json_t *findings = json_array();

	for (size_t i = 0; i < row->findings.count; i++)
		json_array_append_new(findings, json_from_finding(&row->findings.items[i]));
	return json_pack(
		"{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:b, s:o, s:o}", "verdict",
		verdict_names[findings_get_verdict(&row->findings)], "where",
		json_from_link_end(&row->local), "far_end", json_from_link_end(&row->peer), "node",
		json_from_text(row->node), "vendor", json_from_text(identity->vendor),
		"part_number", json_from_text(identity->part_number), "serial",
		json_from_text(identity->serial), "length_m",
		identity->length_m > 0 ? json_real(identity->length_m) : json_null(),
		"far_part_number", json_from_text(row->peer_identity.part_number), "far_serial",
		json_from_text(row->peer_identity.serial), "phy_read", row->has_phy, "next_step",
		json_from_text(worst ? finding_get_next_step(worst) : nullptr), "findings",
		findings);
}

json_t *cable_list_to_json(const struct cable_list *list, int64_t wall_time_s)
{
	json_t *json = report_create_json("cables", wall_time_s, &list->findings);
	json_t *cables = json_array();

	for (size_t i = 0; i < list->rows->len; i++)
		json_array_append_new(cables, row_to_json(list->rows->pdata[i]));
	json_object_set_new(json, "counts",
			    json_pack("{s:I, s:I, s:I}", "cables", (json_int_t)list->cable_count,
				      "faulty", (json_int_t)list->faulty_count, "unread",
				      (json_int_t)list->unread_count));
	json_object_set_new(json, "cables", cables);
	return json;
}
