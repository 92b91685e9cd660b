#include "sweep/rules/rules.h"

#include <string.h>

/* One cause can raise these on every port, so only the first few are listed. */
constexpr int FOLDED_FINDINGS_SHOWN = 10;

static const enum finding_code folded_codes[] = {
	FINDING_CONGESTION, FINDING_CONTROL_DROPS,    FINDING_COUNTER_SATURATED,
	FINDING_LINK_INIT,  FINDING_ROUTE_UNBALANCED, FINDING_LEAF_UPLINKS,
};

enum rule_need {
	NEEDS_FULL_SWEEP = 1 << 0,
	/* Discovery may merge two switches with one GUID, so the graph is unreliable. */
	NEEDS_UNIQUE_GUIDS = 1 << 1,
};

static const struct {
	fabric_rule *check;
	unsigned needs;
} rules[] = {
#define RULE(name, needs) { check_##name, needs },
#include "sweep/rules/rules.def"
#undef RULE
};

static void fold_findings(struct findings *findings, enum finding_code code)
{
	enum severity worst = SEVERITY_NOTE;
	size_t seen = 0, kept = 0;

	for (size_t i = 0; i < findings->count; i++) {
		if (findings->items[i].code == code && ++seen > FOLDED_FINDINGS_SHOWN)
			worst = MAX(worst, findings->items[i].severity);
		else
			findings->items[kept++] = findings->items[i];
	}
	findings->count = kept;
	if (seen <= FOLDED_FINDINGS_SHOWN)
		return;

	struct finding *rest = findings_add(findings, code, nullptr, "more ports like these");

	rest->severity = worst;
	TEXT_SET(rest->detail, "%s more; the links in --json show their states and counters",
		 format_count(seen - FOLDED_FINDINGS_SHOWN).text);
}

static bool has_duplicate_switch(const struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->node_count; i++)
		if (is_switch(fabric->nodes[i]) && fabric->nodes[i]->duplicate_of)
			return true;
	return false;
}

void fabric_evaluate(const struct fabric_rule_input *input, struct findings *findings)
{
	const bool has_unique_guids = !has_duplicate_switch(input->fabric);
	const unsigned unmet = (input->is_full ? 0 : NEEDS_FULL_SWEEP) |
			       (has_unique_guids ? 0 : NEEDS_UNIQUE_GUIDS);

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (!(rules[i].needs & unmet))
			rules[i].check(input, findings);
	if (!has_unique_guids)
		findings_add(findings, FINDING_FABRIC_UNREAD, nullptr,
			     "routes and cabling not checked while switches share a GUID");
	for (size_t i = 0; i < ARRAY_SIZE(folded_codes); i++)
		fold_findings(findings, folded_codes[i]);
}

void findings_group(struct findings *findings)
{
	struct findings grouped = {};
	bool done[FINDING_CODE_COUNT] = {};

	for (size_t first = 0; first < findings->count; first++) {
		const enum finding_code code = findings->items[first].code;

		for (size_t i = first; !done[code] && i < findings->count; i++)
			if (findings->items[i].code == code)
				findings_append(&grouped, &findings->items[i]);
		done[code] = true;
	}
	findings_free(findings);
	*findings = grouped;
	findings_sort(findings);
}

bool fabric_is_complete(const struct fabric *fabric)
{
	FOR_EACH_PORT (port, fabric)
		if (port->peer_unresponsive || port->node->duplicate_of || port_is_unread(port))
			return false;
	return true;
}

struct finding *report_port(struct findings *findings, enum finding_code code,
			    const struct fabric_port *port, const char *fault_format, ...)
{
	struct finding finding = port_get_finding_template(port);
	va_list args;

	va_start(args, fault_format);
	text_vformat(finding.fault, sizeof(finding.fault), fault_format, args);
	va_end(args);
	return findings_add(findings, code, &finding, "%s", finding.fault);
}

void port_list_add(struct port_list *list, const struct fabric_port *port)
{
	if (!list->first)
		list->first = port;
	if (list->named == list->count++) {
		const struct finding_text name = format_port_name(port);

		if (strlen(list->text) + strlen(name.text) + sizeof(", ") <= sizeof(list->text))
			TEXT_ADD(list->text, "%s%s", list->named++ ? ", " : "", name.text);
	}
}

struct finding_text format_port_list(const struct port_list *list)
{
	struct finding_text out = { "" };

	TEXT_SET(out.text, "%s", list->text);
	if (list->count > list->named)
		TEXT_ADD(out.text, " and %s more", format_count(list->count - list->named).text);
	return out;
}

void report_unread(struct findings *findings, const struct port_list *list, const char *what,
		   const char *singular, const char *plural)
{
	if (!list->count)
		return;

	struct finding *finding =
		findings_add(findings, FINDING_FABRIC_UNREAD, nullptr, "%s not read", what);

	TEXT_SET(finding->detail, "%s %s: %s", format_count(list->count).text,
		 list->count == 1 ? singular : plural, format_port_list(list).text);
}

void note_unread_switches(struct findings *findings, const struct port_list *list, const char *what)
{
	report_unread(findings, list, what, "switch", "switches");
	if (list->count)
		findings->items[findings->count - 1].severity = SEVERITY_NOTE;
}
