/* The text report: table, next steps, common causes and totals. */
#include <string.h>

#include "fleet/report.h"
#include "output/findings.h"
#include "output/terminal.h"
#include "util/units.h"

constexpr int CAUSES_SHOWN = 5;

static void print_paragraph(FILE *out, const char *prefix, const char *text)
{
	fputs(prefix, out);
	terminal_print_wrapped(out, strlen(prefix), text);
}

/* Returns "leaf07, leaf12: " for the switches at fault in findings of `code`, to g_free(). */
static char *format_faulty_switches(const struct fleet *fleet, enum finding_code code)
{
	g_autoptr(GHashTable) names = g_hash_table_new(nullptr, nullptr);
	GString *text = g_string_new(nullptr);

	for (size_t i = 0; i < fleet->count; i++) {
		for (size_t k = 0; k < fleet->nodes[i].finding_count; k++) {
			const struct fleet_finding *finding = &fleet->nodes[i].findings[k];

			if (finding->code == code && finding->is_switch_fault &&
			    *finding->peer_name &&
			    g_hash_table_add(names, (char *)finding->peer_name) &&
			    g_hash_table_size(names) <= CAUSES_SHOWN)
				g_string_append_printf(text, "%s%s", text->len ? ", " : "",
						       finding->peer_name);
		}
	}
	if (g_hash_table_size(names) > CAUSES_SHOWN)
		g_string_append_printf(text, " and %u more",
				       g_hash_table_size(names) - CAUSES_SHOWN);
	g_string_append(text, text->len ? ": " : "");
	return g_string_free(text, false);
}

static void print_next_step(FILE *out, const struct fleet *fleet,
			    const struct fleet_finding *finding)
{
	const struct finding expanded = fleet_finding_expand(finding);
	g_autofree char *switches =
		finding->is_switch_fault ? format_faulty_switches(fleet, finding->code) : nullptr;
	g_autofree char *text =
		xasprintf("%s%s", switches ? switches : "", finding_get_next_step(&expanded));
	char prefix[64];

	TEXT_SET(prefix, "%-21s ", finding_get_kind(finding->code)->code);
	print_paragraph(out, prefix, text);
}

/* Once for each kind of finding, in the table's order, and once more where a switch causes it. */
static void print_next_steps(FILE *out, const struct fleet *fleet, const struct groups *groups)
{
	bool printed[FINDING_CODE_COUNT][2] = {};

	for (const struct group *group = groups->items; group < groups->items + groups->count;
	     group++) {
		for (size_t i = 0; i < group->count; i++) {
			for (size_t k = 0; k < group->nodes[i]->finding_count; k++) {
				const struct fleet_finding *finding = &group->nodes[i]->findings[k];

				if (!printed[finding->code][finding->is_switch_fault])
					print_next_step(out, fleet, finding);
				printed[finding->code][finding->is_switch_fault] = true;
			}
		}
	}
	fputc('\n', out);
}

static void print_causes(FILE *out, const struct fleet *fleet)
{
	static const char prefix[] = "Common cause: ";
	static const char indent[] = "              ";
	struct findings causes = fleet_find_common_causes(fleet);
	const size_t shown = MIN(causes.count, CAUSES_SHOWN);

	for (size_t i = 0; i < shown; i++) {
		const struct finding *cause = &causes.items[i];

		print_paragraph(out, i == 0 ? prefix : indent, cause->detail);
		if (i + 1 == shown && shown < causes.count)
			fprintf(out, "%sand %zu more, which --json lists\n", indent,
				causes.count - shown);
		if (i + 1 == shown || cause[1].code != cause->code)
			print_paragraph(out, indent, finding_get_kind(cause->code)->next_step);
	}
	if (causes.count > 0)
		fputc('\n', out);
	findings_free(&causes);
}

static void print_totals(FILE *out, const struct fleet *fleet)
{
	static const char *const verdict_labels[] = {
		[VERDICT_HEALTHY] = "healthy",
		[VERDICT_WARNING] = "with warnings",
		[VERDICT_FAILED] = "failed",
		[VERDICT_UNKNOWN] = "unknown",
	};
	const struct fleet_totals totals = fleet_get_totals(fleet);
	char text[256];

	fprintf(out, "%s node%s checked", format_count(fleet->count).text,
		text_get_plural_suffix(fleet->count));
	for (enum verdict verdict = 0; verdict < ARRAY_SIZE(verdict_labels); verdict++) {
		if (verdict != VERDICT_HEALTHY && totals.by_verdict[verdict] == 0)
			continue;
		fputs(verdict == VERDICT_HEALTHY ? ": " : ", ", out);
		TEXT_SET(text, "%s %s", format_count(totals.by_verdict[verdict]).text,
			 verdict_labels[verdict]);
		terminal_print_colored(out, verdict, text);
	}
	fputc('\n', out);
	TEXT_SET(text, "%s unreachable, %s with down links, %s with degraded links",
		 format_count(totals.unreachable).text, format_count(totals.with_down).text,
		 format_count(totals.with_degraded).text);
	terminal_print_wrapped(out, 0, text);
	if (totals.drained > 0 || totals.capped > 0)
		fprintf(out, "%s drained by the gate, %s left in service by the drain limit\n",
			format_count(totals.drained).text, format_count(totals.capped).text);
}

static void print_report(FILE *out, const struct fleet *fleet, bool all)
{
	struct groups groups = fleet_group_nodes(fleet);

	if (all)
		print_node_table(out, fleet);
	else if (groups.count > 0)
		print_group_table(out, fleet, &groups);
	if (all || groups.count > 0)
		fputc('\n', out);
	if (groups.count > 0)
		print_next_steps(out, fleet, &groups);
	print_causes(out, fleet);
	findings_print(out, &fleet->input_errors, 0);
	if (fleet->input_errors.count > 0)
		fputc('\n', out);
	print_totals(out, fleet);
	if (fleet->is_dry_run)
		fleet_print_changes(out, fleet);
	groups_free(&groups);
}

void fleet_print_attention(FILE *out, const struct fleet *fleet)
{
	print_report(out, fleet, false);
}

void fleet_print_all(FILE *out, const struct fleet *fleet)
{
	print_report(out, fleet, true);
}
