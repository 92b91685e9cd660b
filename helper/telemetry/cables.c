#include "telemetry/cables.h"

#include <stdlib.h>
#include <string.h>

#include "util/string_util.h"
#include "util/units.h"

/* The internal port of an NDR switch. On larger switches it is one like any other. */
constexpr int AGGREGATION_PORT = 65;

/* What the ports of one file have. */
struct source_summary {
	size_t port_count;
	bool has_post_fec_ber;
	bool has_ber;
	bool has_link_up;
	bool has_evaluated_port;
	bool has_too_early_port;
};

/* Limits that were applied to links of another or an unknown kind. */
struct assumption {
	struct ber_limits limits;
	size_t port_count;
};

struct report_builder {
	const struct port_table *table;
	const struct config *config;
	struct cable_report *report;
	struct source_summary *source_summaries;
	struct assumption *assumptions;
	size_t assumption_count;
	/* For silences. */
	int64_t now_s;
};

static bool has_ratios(const struct phy_record *record)
{
	return record->ber[BER_POST_FEC].latest.known || record->ber[BER_SYMBOL].latest.known;
}

/* Returns the peer port if it is in the table and names `port` as its own peer. */
static const struct telemetry_port *find_peer(const struct port_table *table,
					      const struct telemetry_port *port)
{
	const struct telemetry_port *other =
		port->peer.node ? port_table_find(table, port->peer) : nullptr;

	return other && other != port && port_table_find(table, other->peer) == port ? other
										     : nullptr;
}

/* A switch's aggregation node is inside it, on a link without a cable. */
static bool is_internal(const struct telemetry_port *port, const struct finding *finding_template)
{
	return strstr(finding_template->local.name, "Aggregation Node") ||
	       strstr(finding_template->peer.name, "Aggregation Node") ||
	       (port->key.number == AGGREGATION_PORT && !has_ratios(&port->record) &&
		!*finding_template->peer.name);
}

static bool has_no_cable(const struct telemetry_port *port, const struct finding *finding_template)
{
	const struct phy_record *record = &port->record;

	return phys_is_down(record->phys) && record->cable == CABLE_NONE && !record->was_up &&
	       !*record->identity.serial && !*finding_template->peer.name;
}

static void check_link_state(const struct telemetry_port *port,
			     const struct finding *finding_template, struct cable *cable)
{
	const struct link link = { PORT_DOWN, port->record.phys };

	if (!phys_is_down(port->record.phys))
		return;
	link_check(&link, &(struct link_requirement){}, finding_template, &cable->findings);
	cable->limit_ratio = INFINITY;
	if (!has_no_cable(port, finding_template))
		return;
	struct finding *finding = &cable->findings.items[cable->findings.count - 1];
	finding->severity = SEVERITY_WARNING;
	TEXT_SET(finding->detail, "it shows no cable, but its counters say that it has had a link");
}

static void check_link_downs(const struct report_builder *builder,
			     const struct telemetry_port *port,
			     const struct finding *finding_template, struct cable *cable)
{
	const struct thresholds *thresholds = &builder->config->thresholds;
	const struct telemetry_port *peer = find_peer(builder->table, port);
	const struct link_down_log *peer_logs = peer ? peer->link_down_logs : nullptr;
	const uint64_t day_count =
		link_down_logs_check(port->link_down_logs, peer_logs, port->last_time_s, thresholds,
				     finding_template, &cable->findings);

	cable->link_downs = link_down_logs_get_deltas(port->link_down_logs, peer_logs);
	cable->limit_ratio =
		fmax(cable->limit_ratio, (double)day_count / MAX(thresholds->flaps_fail_day, 1));
}

static void count_assumed_limits(struct report_builder *builder, const struct phy_record *record)
{
	struct ber_limits limits = phy_record_get_limits(record, builder->config);
	size_t i = 0;

	if (!limits.assumed)
		return;
	while (i < builder->assumption_count &&
	       strcmp(builder->assumptions[i].limits.basis, limits.basis) != 0)
		i++;
	if (i == builder->assumption_count)
		ARRAY_PUSH(builder->assumptions, builder->assumption_count)->limits = limits;
	builder->assumptions[i].port_count++;
}

/* Also adds a finding if the port lacks a ratio that others in its file have. */
static void count_port(struct report_builder *builder, const struct telemetry_port *port,
		       enum coverage coverage, const struct finding *finding_template,
		       struct findings *findings)
{
	struct port_counts *counts = &builder->report->ports;
	struct source_summary *summary = &builder->source_summaries[port->source];
	const struct phy_record *record = &port->record;
	bool lacks_ratio = !phys_is_down(record->phys) &&
			   (summary->has_post_fec_ber ? !record->ber[BER_POST_FEC].latest.known
						      : summary->has_ber && !has_ratios(record));
	bool is_evaluated = findings_get_verdict(findings) != VERDICT_HEALTHY ||
			    coverage == COVERAGE_RATIOS ||
			    (coverage != COVERAGE_TOO_EARLY && !lacks_ratio &&
			     (coverage == COVERAGE_OPTICS ||
			      link_down_logs_have_history(port->link_down_logs)));

	summary->has_link_up |= !phys_is_down(record->phys);
	summary->has_evaluated_port |= is_evaluated;
	summary->has_too_early_port |= coverage == COVERAGE_TOO_EARLY;
	if (coverage == COVERAGE_RATIOS)
		count_assumed_limits(builder, record);
	if (lacks_ratio)
		findings_add(findings, FINDING_QUALITY_UNREAD, finding_template, "has no %s BER",
			     summary->has_post_fec_ber ? "post-FEC" : "symbol");
	if (is_evaluated)
		counts->evaluated++;
	else if (coverage == COVERAGE_TOO_EARLY)
		counts->too_early++;
	else
		counts->unread++;
}

/* Returns the cable with the findings of one end. */
static struct cable evaluate_port(struct report_builder *builder, const struct telemetry_port *port)
{
	struct finding finding_template = { .local = port_table_get_link_end(builder->table, port),
					    .peer = port_table_get_peer_end(builder->table, port) };
	struct cable cable = { { port }, finding_template.local, finding_template.peer };

	if (is_internal(port, &finding_template))
		return cable;
	if (has_no_cable(port, &finding_template) &&
	    link_down_logs_get_total(port->link_down_logs) == 0) {
		builder->report->ports.unused++;
		return cable;
	}
	builder->source_summaries[port->source].port_count++;
	check_link_state(port, &finding_template, &cable);
	struct phy_result result = phy_check_port(&port->record, PHY_SOURCE_FILE, builder->config,
						  &finding_template, &cable.findings);
	cable.limit_ratio = fmax(cable.limit_ratio, result.limit_ratio);
	check_link_downs(builder, port, &finding_template, &cable);
	count_port(builder, port, result.coverage, &finding_template, &cable.findings);
	findings_apply_remote_overrides(&cable.findings, builder->config, builder->now_s);
	findings_sort(&cable.findings);
	return cable;
}

enum severity cable_get_severity(const struct cable *cable)
{
	return cable->findings.count > 0 ? cable->findings.items[0].severity : SEVERITY_NOTE;
}

static int compare_cables(const void *left, const void *right)
{
	const struct cable *a = left;
	const struct cable *b = right;

	if (cable_get_severity(a) != cable_get_severity(b))
		return cable_get_severity(a) > cable_get_severity(b) ? -1 : 1;
	if (a->limit_ratio != b->limit_ratio)
		return a->limit_ratio > b->limit_ratio ? -1 : 1;
	if ((a->findings.count == 0) != (b->findings.count == 0))
		return a->findings.count > 0 ? -1 : 1;
	return link_end_compare(&a->where, &b->where);
}

bool cable_is_unplugged(const struct cable *cable)
{
	for (size_t i = 0; i < ARRAY_SIZE(cable->ends) && cable->ends[i]; i++)
		if (cable->ends[i]->record.cable == CABLE_NONE &&
		    phys_is_down(cable->ends[i]->record.phys))
			return true;
	return false;
}

double get_finding_ratio(const struct telemetry_port *port, const struct finding *finding)
{
	if (finding->code == FINDING_POST_FEC_BER)
		return port->record.ber[BER_POST_FEC].latest_reliable.ratio;
	if (finding->code == FINDING_SYMBOL_ERRORS)
		return port->record.ber[BER_SYMBOL].latest_reliable.ratio;
	return NAN;
}

/* Adds a finding about `peer`, unless the other end has the same. */
static void merge_finding(struct findings *findings, const struct telemetry_port *peer,
			  const struct finding *finding)
{
	const double ratio = get_finding_ratio(peer, finding);

	for (struct finding *kept = findings->items; kept < findings->items + findings->count;
	     kept++) {
		if (kept->code != finding->code || kept->severity < finding->severity ||
		    strcmp(kept->fault, finding->fault) != 0)
			continue;
		if (!isnan(ratio))
			TEXT_ADD(kept->detail, "; at the peer port too: %.3g", ratio);
		else if (*finding->detail && strcmp(kept->detail, finding->detail) != 0)
			TEXT_ADD(kept->detail, "; at the peer port too: %s", finding->detail);
		return;
	}
	findings_append(findings, finding);
}

static void cable_free(struct cable *cable)
{
	findings_free(&cable->findings);
	free(cable->link_downs.items);
}

static struct cable merge_cable_ends(struct cable a, struct cable b)
{
	struct cable *worse = compare_cables(&a, &b) <= 0 ? &a : &b;
	struct cable *other = worse == &a ? &b : &a;

	worse->ends[1] = other->ends[0];
	for (size_t i = 0; i < other->findings.count; i++)
		merge_finding(&worse->findings, other->ends[0], &other->findings.items[i]);
	findings_sort(&worse->findings);
	if (other->link_downs.count > worse->link_downs.count) {
		struct link_down_deltas fewer = worse->link_downs;

		worse->link_downs = other->link_downs;
		other->link_downs = fewer;
	}
	cable_free(other);
	return *worse;
}

static void evaluate_cables(struct report_builder *builder)
{
	const GPtrArray *ports = builder->table->ports;
	struct cable_report *report = builder->report;

	for (size_t i = 0; i < ports->len; i++) {
		const struct telemetry_port *port = ports->pdata[i];
		struct source_summary *summary = &builder->source_summaries[port->source];

		summary->has_post_fec_ber |= port->record.ber[BER_POST_FEC].latest.known;
		summary->has_ber |= has_ratios(&port->record);
	}
	for (size_t i = 0; i < ports->len; i++) {
		const struct telemetry_port *port = ports->pdata[i];
		const struct telemetry_port *peer = find_peer(builder->table, port);

		if (peer && peer->index < port->index)
			continue;
		struct cable cable = evaluate_port(builder, port);
		if (peer)
			cable = merge_cable_ends(cable, evaluate_port(builder, peer));
		if (cable.findings.count > 0)
			*ARRAY_PUSH(report->cables, report->cable_count) = cable;
	}
	if (report->cable_count > 0)
		qsort(report->cables, report->cable_count, sizeof(struct cable), compare_cables);
}

static void check_source(const struct source *source, const struct source_summary *summary,
			 struct findings *findings)
{
	const char *cause = summary->has_too_early_port
				    ? "it is too early to evaluate any of its ports"
				    : "it has no post-FEC or symbol BER";
	struct finding *finding;

	if (!summary->has_evaluated_port)
		finding = findings_add(findings, FINDING_NOTHING_EVALUATED, nullptr,
				       "could not be evaluated");
	else if (*source->tool_error || (summary->has_link_up && !summary->has_ber))
		finding = findings_add(findings, FINDING_QUALITY_UNREAD, nullptr, "is incomplete");
	else
		return;
	if (summary->has_evaluated_port && !*source->tool_error)
		finding->severity = SEVERITY_NOTE;
	TEXT_SET(finding->local.name, "%s", source->label);
	if (*source->tool_error)
		TEXT_SET(finding->detail, "the tool failed: %s", source->tool_error);
	else
		TEXT_SET(finding->detail, "%s", cause);
	text_sanitize(text_trim(g_strdelimit(finding->detail, "\n", ' ')));
}

static void add_assumption(const struct assumption *assumption, struct findings *findings)
{
	struct finding *finding = findings_add(findings, FINDING_LIMITS_ASSUMED, nullptr,
					       "limits assumed for %s port%s",
					       format_count(assumption->port_count).text,
					       text_get_plural_suffix(assumption->port_count));

	TEXT_SET(finding->detail,
		 "applied those of %s: post-FEC BER fails from %.3g, and symbol BER from %.3g",
		 assumption->limits.basis, assumption->limits.ratios[BER_POST_FEC],
		 assumption->limits.ratios[BER_SYMBOL]);
}

/* Grouped by code, so that similar findings share one next step in the report. */
static void collect_findings(struct cable_report *report)
{
	for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++) {
		for (size_t i = 0; i < report->cable_count; i++) {
			const struct findings *findings = &report->cables[i].findings;

			for (size_t j = 0; j < findings->count; j++)
				if (findings->items[j].code == code)
					findings_append(&report->findings, &findings->items[j]);
		}
	}
}

struct cable_report cable_report_build(const struct port_table *table, const struct config *config,
				       int64_t now_s)
{
	struct cable_report report = {};
	struct report_builder builder = {
		table, config, &report, xcalloc(table->source_count, sizeof(struct source_summary)),
		.now_s = now_s
	};
	const struct port_counts *counts = &report.ports;

	evaluate_cables(&builder);
	collect_findings(&report);
	/* A file whose ports are all in later files is evaluated with those. */
	for (size_t i = 0; i < table->source_count; i++)
		if (builder.source_summaries[i].port_count > 0 || *table->sources[i].tool_error ||
		    (counts->evaluated == 0 && table->sources[i].error_count == 0))
			check_source(&table->sources[i], &builder.source_summaries[i],
				     &report.findings);
	for (size_t i = 0; i < table->errors.count; i++)
		findings_append(&report.findings, &table->errors.items[i]);
	for (size_t i = 0; i < builder.assumption_count; i++)
		add_assumption(&builder.assumptions[i], &report.findings);
	findings_sort(&report.findings);
	free(builder.source_summaries);
	free(builder.assumptions);
	return report;
}

void cable_report_free(struct cable_report *report)
{
	for (size_t i = 0; i < report->cable_count; i++)
		cable_free(&report->cables[i]);
	free(report->cables);
	findings_free(&report->findings);
}
