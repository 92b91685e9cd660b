#include "output/findings.h"

#include <stdlib.h>
#include <string.h>

#include "output/terminal.h"
#include "storage/json_codec.h"
#include "util/string_util.h"
#include "util/units.h"

constexpr int INDENT = 6;

static const char *const tags[] = {
	[SEVERITY_NOTE] = "note",
	[SEVERITY_WARNING] = "WARN",
	[SEVERITY_UNKNOWN] = "UNKN",
	[SEVERITY_FAILURE] = "FAIL",
};

static void print_indented(FILE *out, const char *text)
{
	fprintf(out, "%*s", INDENT, "");
	terminal_print_wrapped(out, INDENT, text);
}

static void print_finding(FILE *out, const struct finding *finding)
{
	char line[512];

	TEXT_SET(line, "%s", finding_format_headline(finding).text);
	if (finding->node[0])
		TEXT_ADD(line, " (node %s)", finding->node);
	TEXT_ADD(line, " [%s]", finding_get_kind(finding->code)->code);
	terminal_print_colored(out, verdict_from_severity(finding->severity),
			       tags[finding->severity]);
	fputs("  ", out);
	terminal_print_wrapped(out, INDENT, line);
	if (finding->detail[0])
		print_indented(out, finding->detail);
}

static size_t get_run_length(const struct findings *findings, size_t start)
{
	const struct finding *first = &findings->items[start];
	size_t length = 1;

	while (start + length < findings->count && first[length].code == first->code &&
	       first[length].severity == first->severity)
		length++;
	return length;
}

void findings_print(FILE *out, const struct findings *findings, size_t max_per_code)
{
	for (size_t start = 0, length; start < findings->count; start += length) {
		const struct finding *run = &findings->items[start];
		char line[512];

		length = get_run_length(findings, start);
		const size_t shown = max_per_code && length > max_per_code ? max_per_code : length;
		for (size_t i = 0; i < shown; i++)
			print_finding(out, &run[i]);
		if (shown < length) {
			TEXT_SET(line, "... and %s more like these (--json lists them all)",
				 format_count(length - shown).text);
			print_indented(out, line);
		}
		TEXT_SET(line, "Next: %s", finding_get_next_step(run));
		print_indented(out, line);
	}
}

json_t *json_from_text(const char *text)
{
	if (!text || !*text)
		return json_null();

	char *clean = text_sanitize(xstrdup(text));
	json_t *json = json_string_nocheck(clean);

	free(clean);
	return json;
}

json_t *json_from_count(bool known, uint64_t count)
{
	return known ? codec_encode_count(count) : json_null();
}

json_t *json_from_time(int64_t wall_time_s)
{
	return wall_time_s ? json_string(format_time(wall_time_s).text) : json_null();
}

json_t *json_from_guid(uint64_t guid)
{
	return guid ? json_string(format_guid(guid).text) : json_null();
}

json_t *json_from_link_end(const struct link_end *end)
{
	if (!end->name[0])
		return json_null();
	return json_pack("{s:o, s:o}", "name", json_from_text(end->name), "port",
			 json_from_count(end->port != 0, end->port));
}

json_t *json_from_finding(const struct finding *finding)
{
	const struct finding_kind *kind = finding_get_kind(finding->code);
	json_t *json = json_object();

	json_object_set_new(json, "code", json_string(kind->code));
	json_object_set_new(json, "severity", json_string(severity_names[finding->severity]));
	json_object_set_new(json, "evidence", json_string(finding_source_names[finding->source]));
	json_object_set_new(json, "node", json_from_text(finding->node));
	json_object_set_new(json, "where", json_from_link_end(&finding->local));
	json_object_set_new(json, "far_end", json_from_link_end(&finding->peer));
	json_object_set_new(json, "fault", json_from_text(finding->fault));
	json_object_set_new(json, "message", json_from_text(finding_format_headline(finding).text));
	json_object_set_new(json, "detail", json_from_text(finding->detail));
	json_object_set_new(json, "override", json_from_text(finding->override));
	json_object_set_new(json, "next_step", json_string(finding_get_next_step(finding)));
	return json;
}

json_t *report_create_json(const char *command, int64_t wall_time_s,
			   const struct findings *findings)
{
	json_t *list = json_array();

	for (size_t i = 0; i < findings->count; i++)
		json_array_append_new(list, json_from_finding(&findings->items[i]));
	return json_pack("{s:i, s:s, s:s, s:s, s:o}", "schema", JSON_SCHEMA, "command", command,
			 "time", format_time(wall_time_s).text, "verdict",
			 verdict_names[findings_get_verdict(findings)], "findings", list);
}

void report_print_json(FILE *out, json_t *report)
{
	json_dumpf(report, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
	fputc('\n', out);
	json_decref(report);
}
