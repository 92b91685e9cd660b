#include "findings/finding.h"

#include <stdlib.h>
#include <string.h>

#include "util/string_util.h"

const char *const severity_names[] = { "note", "warning", "unknown", "failure" };
const char *const verdict_names[] = { "healthy", "warning", "failed", "unknown" };
const char *const finding_source_names[] = { "present", "history", "coming_up" };

static const struct finding_kind kinds[FINDING_CODE_COUNT] = {
#define FINDING(id, code, severity, meaning, next_step) \
	{ code, SEVERITY_##severity, meaning, next_step },
#include "findings/catalog/all.def"
#undef FINDING
};

const struct finding_kind *finding_get_kind(enum finding_code code)
{
	return &kinds[code];
}

const char *finding_get_next_step(const struct finding *finding)
{
	if (finding->code == FINDING_LINK_DOWN && finding->is_shared_fault)
		return "Check that the switch is powered and running. The cables are not the likely cause.";
	return kinds[finding->code].next_step;
}

bool finding_code_parse(const char *text, enum finding_code *code)
{
	for (*code = 0; *code < FINDING_CODE_COUNT; (*code)++)
		if (strcmp(kinds[*code].code, text) == 0)
			return true;
	return false;
}

void findings_append(struct findings *findings, const struct finding *finding)
{
	/* `finding` may point into the array that ARRAY_PUSH reallocates. */
	const struct finding copy = *finding;

	*ARRAY_PUSH(findings->items, findings->count) = copy;
}

struct finding *findings_add(struct findings *findings, enum finding_code code,
			     const struct finding *finding_template, const char *fault_format, ...)
{
	struct finding finding = finding_template ? *finding_template : (struct finding){};
	va_list args;

	finding.code = code;
	finding.severity = kinds[code].severity;
	finding.detail[0] = '\0';
	va_start(args, fault_format);
	text_vformat(finding.fault, sizeof(finding.fault), fault_format, args);
	va_end(args);
	text_sanitize(finding.fault);
	findings_append(findings, &finding);
	return &findings->items[findings->count - 1];
}

void finding_set_override(struct finding *finding, enum severity severity, const char *setting)
{
	char fault[sizeof(finding->fault)];

	finding->severity = severity;
	finding->is_lost_link = false;
	TEXT_SET(finding->override, "%s", setting);
	text_format(fault, sizeof(fault) - strlen(finding->override) - strlen(" ()"), "%s",
		    finding->fault);
	TEXT_SET(finding->fault, "%s (%s)", fault, finding->override);
}

bool finding_is_reportable(const struct finding *finding)
{
	return finding->severity != SEVERITY_NOTE || finding->override[0];
}

void findings_sort(struct findings *findings)
{
	struct findings sorted = {};

	for (int severity = SEVERITY_FAILURE; severity >= SEVERITY_NOTE; severity--)
		for (size_t i = 0; i < findings->count; i++)
			if (findings->items[i].severity == (enum severity)severity)
				findings_append(&sorted, &findings->items[i]);
	findings_free(findings);
	*findings = sorted;
}

size_t findings_count_severity(const struct findings *findings, enum severity severity)
{
	size_t count = 0;

	for (size_t i = 0; i < findings->count; i++)
		count += findings->items[i].severity == severity;
	return count;
}

enum verdict verdict_from_severity(enum severity severity)
{
	static const enum verdict verdicts[] = {
		[SEVERITY_NOTE] = VERDICT_HEALTHY,
		[SEVERITY_WARNING] = VERDICT_WARNING,
		[SEVERITY_UNKNOWN] = VERDICT_UNKNOWN,
		[SEVERITY_FAILURE] = VERDICT_FAILED,
	};

	return verdicts[severity];
}

enum verdict findings_get_verdict(const struct findings *findings)
{
	enum severity worst = SEVERITY_NOTE;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity > worst)
			worst = findings->items[i].severity;
	return verdict_from_severity(worst);
}

void findings_free(struct findings *findings)
{
	free(findings->items);
	*findings = (struct findings){};
}

int link_end_compare(const struct link_end *a, const struct link_end *b)
{
	int order = strverscmp(a->name, b->name);

	return order ? order : a->port - b->port;
}

struct finding_text link_end_format(const struct link_end *end)
{
	struct finding_text out = { "" };

	TEXT_SET(out.text, "%s", end->name);
	if (end->name[0] && end->port)
		TEXT_ADD(out.text, " port %u", end->port);
	text_sanitize(out.text);
	return out;
}

struct finding_text finding_format_headline(const struct finding *finding)
{
	struct finding_text out = link_end_format(&finding->local);

	TEXT_ADD(out.text, "%s%s", out.text[0] ? " " : "", finding->fault);
	if (finding->peer.name[0])
		TEXT_ADD(out.text, ", %s", link_end_format(&finding->peer).text);
	text_sanitize(out.text);
	return out;
}
