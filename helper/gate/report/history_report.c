#include "gate/report/history_report.h"

#include "drain/status.h"
#include "output/findings.h"
#include "output/terminal.h"
#include "util/units.h"

constexpr int LABEL_COLUMNS = 10;

static int64_t to_wall_time_s(const struct history_report *report, int64_t at_s)
{
	return history_to_wall(&report->state->history, &report->now, at_s);
}

static struct drain_status get_drain_status(const struct history_report *report)
{
	return drain_status_get(&report->state->drain, &report->config->policy, &report->now);
}

static uint64_t get_recent_delta(const struct history_report *report,
				 const struct port_record *record, enum counter counter,
				 enum side side)
{
	int64_t window_s =
		counter == COUNTER_LINK_DOWNED ? DAY_S : report->config->thresholds.ber_window_s;

	return deltas_sum(record_get_deltas(record), counter, side,
			  history_get_time(&report->state->history, &report->now), window_s);
}

static uint64_t count_recent_errors(const struct history_report *report,
				    const struct port_record *record)
{
	uint64_t count = 0;

	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_kinds[counter].group == GROUP_PHYSICAL)
			count += get_recent_delta(report, record, counter, SIDE_LOCAL) +
				 get_recent_delta(report, record, counter, SIDE_PEER);
	return count;
}

static uint64_t count_recent_link_downs(const struct history_report *report,
					const struct port_record *record)
{
	return get_recent_delta(report, record, COUNTER_LINK_DOWNED, SIDE_LOCAL);
}

static const char *get_state_name(const struct port_record *record)
{
	return record->absent ? "missing" : port_state_names[record->state];
}

static void print_field(FILE *out, const char *label, const char *text)
{
	if (!text[0])
		return;
	fprintf(out, "%-*s", LABEL_COLUMNS, label);
	terminal_print_wrapped(out, LABEL_COLUMNS, text);
}

static void print_drain_status(FILE *out, const struct history_report *report)
{
	const struct drain_status status = get_drain_status(report);
	enum verdict verdict = report->state->drain.reported.verdict;
	char relapses[80];

	fprintf(out, "%s: ", report->node);
	terminal_print_colored(out, verdict, verdict_names[verdict]);
	fprintf(out, " at its last check, %s\n",
		format_time(to_wall_time_s(report, report->state->history.update_time_s)).text);
	if (status.is_drained)
		print_field(out, "Drained:", format_time(status.drained_time_s).text);
	print_field(out, "Reason:", status.reason);
	print_field(out, "Status:", status.description);
	TEXT_SET(relapses, "%u", status.repeat_count);
	if (status.decision != DECISION_STAYS_HELD)
		TEXT_ADD(relapses, ", so the wait before a resume is %s",
			 format_duration(status.wait_s).text);
	if (status.repeat_count > 0)
		print_field(out, "Repeats:", relapses);
}

static void print_ports(FILE *out, const struct history_report *report)
{
	const struct history *history = &report->state->history;
	char errors[32];

	TEXT_SET(errors, "ERRORS (last %s)",
		 format_duration(report->config->thresholds.ber_window_s).text);

	const struct table_column columns[] = {
		{ "PORT" },
		{ "PCI" },
		{ "STATE" },
		{ "LINK-DOWNS (last 24h)", SCOLS_FL_RIGHT },
		{ errors, SCOLS_FL_RIGHT },
		{ "PEER PORT", SCOLS_FL_WRAP },
	};
	struct libscols_table *table = table_new(out, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < history->port_count; i++) {
		const struct port_record *record = &history->ports[i];

		table_add_row(table,
			      (const char *const[]){
				      record->name, record->pci, get_state_name(record),
				      format_count(count_recent_link_downs(report, record)).text,
				      format_count(count_recent_errors(report, record)).text,
				      link_end_format(&record->peer.end).text });
	}
	table_print(table);
}

/* Not a table: libsmartcols would wrap long reasons inside a word. */
static void print_events(FILE *out, const struct history_report *report)
{
	const struct history *history = &report->state->history;

	for (size_t i = 0; i < history->event_count; i++) {
		const struct event *event = &history->events[i];
		char text[sizeof(event->text) + 2 * NAME_SIZE];
		int column = fprintf(out, "%s  %-8s  ",
				     format_time(to_wall_time_s(report, event->time_s)).text,
				     event_kind_names[event->kind]);

		TEXT_SET(text, "%s%s%s", event->port, event->port[0] ? " " : "", event->text);
		if (event->count > 0)
			TEXT_ADD(text, ": %s", format_count(event->count).text);
		terminal_print_wrapped(out, column > 0 ? (size_t)column : 0, text);
	}
}

void history_report_print(FILE *out, const struct history_report *report)
{
	const struct history *history = &report->state->history;

	if (history->update_time_s == 0) {
		fprintf(out, "%s: no history yet. 'ibgate healthcheck' records it.\n",
			report->node);
		return;
	}
	print_drain_status(out, report);
	if (history->port_count > 0) {
		fputc('\n', out);
		print_ports(out, report);
	}
	fputc('\n', out);
	print_events(out, report);
}

static json_t *drain_status_to_json(const struct history_report *report)
{
	const struct drain_status status = get_drain_status(report);

	return json_pack("{s:s, s:b, s:o, s:o, s:o, s:o, s:I, s:I}", "status", status.name,
			 "drained", status.is_drained, "reason", json_from_text(status.reason),
			 "since", json_from_time(status.drained_time_s), "resume_at",
			 json_from_time(status.resume_time_s), "outlook",
			 json_from_text(status.description), "wait_s", (json_int_t)status.wait_s,
			 "relapses", (json_int_t)status.repeat_count);
}

static json_t *port_record_to_json(const struct history_report *report,
				   const struct port_record *record)
{
	return json_pack("{s:o, s:o, s:s, s:o, s:o, s:o}", "name", json_from_text(record->name),
			 "pci", json_from_text(record->pci), "state", get_state_name(record),
			 "far_end", json_from_link_end(&record->peer.end), "link_downs",
			 json_from_count(true, count_recent_link_downs(report, record)),
			 "physical_errors",
			 json_from_count(true, count_recent_errors(report, record)));
}

static json_t *event_to_json(const struct history_report *report, const struct event *event)
{
	return json_pack("{s:o, s:s, s:o, s:o, s:o}", "time",
			 json_from_time(to_wall_time_s(report, event->time_s)), "kind",
			 event_kind_names[event->kind], "port", json_from_text(event->port), "text",
			 json_from_text(event->text), "count",
			 json_from_count(event->count > 0, event->count));
}

json_t *history_report_to_json(const struct history_report *report)
{
	const struct history *history = &report->state->history;
	bool checked = history->update_time_s != 0;
	json_t *json = report_create_json("history", report->now.wall_time_s, &(struct findings){});
	json_t *ports = json_array();
	json_t *events = json_array();

	for (size_t i = 0; i < history->port_count; i++)
		json_array_append_new(ports, port_record_to_json(report, &history->ports[i]));
	for (size_t i = 0; i < history->event_count; i++)
		json_array_append_new(events, event_to_json(report, &history->events[i]));
	json_object_set_new(
		json, "verdict",
		json_string(verdict_names[checked ? report->state->drain.reported.verdict
						  : VERDICT_UNKNOWN]));
	json_object_set_new(json, "node", json_from_text(report->node));
	json_object_set_new(
		json, "last_check",
		json_from_time(checked ? to_wall_time_s(report, history->update_time_s) : 0));
	json_object_set_new(json, "gate", drain_status_to_json(report));
	json_object_set_new(json, "ports", ports);
	json_object_set_new(json, "events", events);
	return json;
}
