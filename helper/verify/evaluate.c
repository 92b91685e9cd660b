#include "verify/evaluate.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "ib/error_rule.h"
#include "util/units.h"

/*
 * At the limit, an NDR link has one symbol error in four minutes, so a single error would fail any
 * short test. A test therefore gets at least this fraction of the allowance of ber_window.
 */
constexpr int WINDOW_DIVISOR = 10;

static const char *const end_names[SIDE_COUNT] = { "HCA", "switch" };

struct port_context {
	const struct load_readings *readings;
	struct test_port *test_port;
	const struct port *before;
	const struct port *after;
	struct finding finding_template;
	struct findings *findings;
};

static const struct port *find_port(const struct snapshot *snapshot, const char *name)
{
	for (size_t i = 0; i < snapshot->port_count; i++)
		if (strcmp(snapshot->ports[i].name, name) == 0)
			return &snapshot->ports[i];
	return nullptr;
}

static const struct counters *get_counters(const struct port *port, enum side side)
{
	return side == SIDE_LOCAL ? &port->counters : &port->peer.counters;
}

static uint64_t get_delta(const struct port_context *context, enum side side, enum counter counter)
{
	return counter_get_delta(get_counters(context->before, side),
				 get_counters(context->after, side), counter);
}

static int64_t get_window_s(const struct load_readings *readings)
{
	return MAX(readings->duration_s,
		   readings->config->thresholds.ber_window_s / WINDOW_DIVISOR);
}

static struct thresholds scale_thresholds(const struct load_readings *readings)
{
	struct thresholds limits = readings->config->thresholds;
	uint32_t *const counts[] = { &limits.receive_errors, &limits.link_recoveries,
				     &limits.link_integrity_errors, &limits.buffer_overruns };
	const double scale = (double)get_window_s(readings) / (double)limits.ber_window_s;

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		*counts[i] = (uint32_t)fmin(ceil(*counts[i] * scale), UINT32_MAX);
	limits.ber_window_s = get_window_s(readings);
	return limits;
}

static void describe_deltas(struct finding *finding, struct delta_list deltas, int64_t duration_s)
{
	TEXT_SET(finding->detail, "in %s under load", format_duration(duration_s).text);
	for (size_t i = 0; i < deltas.count; i++)
		TEXT_ADD(finding->detail, "%s %s %s at the %s", i == 0 ? ":" : ",",
			 format_count(deltas.items[i].count).text,
			 counter_kinds[deltas.items[i].counter].title,
			 end_names[deltas.items[i].side]);
}

/* Congestion counters are left out: they grow under any full load. */
static void check_error_counters(struct port_context *context)
{
	const int64_t duration_s = context->readings->duration_s;
	const struct thresholds limits = scale_thresholds(context->readings);
	const size_t first_finding = context->findings->count;
	struct delta_record deltas[SIDE_COUNT * COUNTER_COUNT];
	struct link_history history = {
		.thresholds = &limits,
		.deltas = { deltas },
		.now_s = limits.ber_window_s,
		.rate = context->before->link.rate,
		.observed_s = duration_s,
		.is_ethernet = context->before->layer == LAYER_ETHERNET,
		.is_live_interval = true,
	};

	for (enum side side = 0; side < SIDE_COUNT; side++) {
		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
			const uint64_t count = get_delta(context, side, counter);

			if (count == 0 || counter_kinds[counter].group != GROUP_PHYSICAL)
				continue;
			deltas[history.deltas.count++] =
				(struct delta_record){ .end_time_s = history.now_s,
						       .duration_s = duration_s,
						       .count = count,
						       .counter = counter,
						       .side = side };
			context->test_port->error_count =
				add_saturating(context->test_port->error_count, count);
		}
	}
	errors_check(&history, &context->finding_template, context->findings);
	for (size_t i = first_finding; i < context->findings->count; i++)
		describe_deltas(&context->findings->items[i], history.deltas, duration_s);
}

/* Returns whether the link went down. */
static bool check_link_downs(struct port_context *context)
{
	uint64_t count = !context->after || context->after->link.state != PORT_ACTIVE;

	for (enum side side = 0; context->after && side < SIDE_COUNT; side++)
		count = MAX(count, get_delta(context, side, COUNTER_LINK_DOWNED));
	context->test_port->link_down_count = count;
	if (count == 0)
		return false;
	struct finding *finding = findings_add(context->findings, FINDING_LINK_FLAPPING,
					       &context->finding_template, "flapping");

	TEXT_SET(finding->detail, "%s link-down%s in %s under load", format_count(count).text,
		 text_get_plural_suffix(count),
		 format_duration(context->readings->duration_s).text);
	return true;
}

static const struct phy_record *find_phy_record(const struct snapshot *snapshot,
						const struct port *port, enum side side)
{
	const struct phy_cache_entry *entry = phy_cache_find(&snapshot->phy, port->guid);

	if (!entry)
		return nullptr;
	return side == SIDE_LOCAL ? &entry->record : &entry->peer_record;
}

/* Errors that FEC could not correct, which SymbolErrorCounter misses when PLR resends them. */
static void check_post_fec_errors(struct port_context *context, enum side side)
{
	const struct load_readings *readings = context->readings;
	const struct phy_record *before = find_phy_record(readings->before, context->before, side);
	const struct phy_record *after = find_phy_record(readings->after, context->before, side);

	if (!before || !after)
		return;
	const struct error_growth *first = &before->ber[BER_POST_FEC].growth;
	const struct error_growth *last = &after->ber[BER_POST_FEC].growth;

	if (!first->known || !last->known || last->previous_count <= first->previous_count)
		return;
	const uint64_t count =
		(uint64_t)fmin(last->previous_count - first->previous_count, (double)INT64_MAX);
	const uint32_t rate_mbps = phy_record_get_rate_mbps(after);
	const double limit = phy_record_get_limits(after, readings->config).ratios[BER_POST_FEC];
	const enum severity severity =
		get_ber_severity(ber_from_errors(count, rate_mbps, get_window_s(readings)), limit);

	if (severity == SEVERITY_NOTE)
		return;
	struct finding *finding = findings_add(context->findings, FINDING_POST_FEC_BER,
					       &context->finding_template, "high post-FEC BER");

	finding->severity = severity;
	TEXT_SET(finding->detail, "%.3g at the %s in %s under load (limit %.3g)",
		 ber_from_errors(count, rate_mbps, readings->duration_s), end_names[side],
		 format_duration(readings->duration_s).text, limit);
}

static bool has_counters(const struct port_context *context, enum side side)
{
	return get_counters(context->before, side)->known &
	       get_counters(context->after, side)->known;
}

static bool has_saturated_counter(const struct port *port)
{
	for (enum side side = 0; side < SIDE_COUNT; side++)
		for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
			if (counter_kinds[counter].group <= GROUP_FLAP &&
			    counter_is_saturated(get_counters(port, side), counter))
				return true;
	return false;
}

/* A test that could not have shown errors is no pass. */
static void check_coverage(struct port_context *context)
{
	const struct test_port *port = context->test_port;
	const char *reason = nullptr;

	if (!port->partner)
		reason = *port->error_message
				 ? port->error_message
				 : "no Active port on another HCA shares its subnet and a P_Key";
	else if (!has_counters(context, SIDE_LOCAL))
		reason = "its error counters could not be read";
	else if (has_saturated_counter(context->before))
		reason = "an error counter is saturated: reset it with 'perfquery -R'";

	if (reason)
		TEXT_SET(findings_add(context->findings, FINDING_VERIFY_UNTESTED,
				      &context->finding_template, "not tested")
				 ->detail,
			 "%s", reason);
	else if (!has_counters(context, SIDE_PEER) && context->before->layer == LAYER_INFINIBAND &&
		 context->readings->config->policy.query_peer_port)
		findings_add(context->findings, FINDING_VERIFY_ONE_END, &context->finding_template,
			     "switch port's counters not read");
}

void verify_check_errors(const struct load_readings *readings, struct test_port *port,
			 struct findings *findings)
{
	struct port_context context = {
		.readings = readings,
		.test_port = port,
		.before = port->port,
		.after = find_port(readings->after, port->port->name),
		.finding_template = { .local = test_port_get_name(port),
				      .peer = port->port->peer.end },
		.findings = findings,
	};

	/* Link training causes errors, so they add nothing to a link-down. */
	port->has_counts = check_link_downs(&context);
	if (port->has_counts)
		return;
	port->has_counts = has_counters(&context, SIDE_LOCAL);
	check_error_counters(&context);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		check_post_fec_errors(&context, side);
	if (port->is_target)
		check_coverage(&context);
}

double test_port_get_expected_gbps(const struct test_port *port)
{
	return MIN(port->perftest.rate_mbps, port->partner->perftest.rate_mbps) / 1e3;
}

void verify_check_bandwidth(const struct config *config, const struct test_port *port,
			    struct findings *findings)
{
	if (!port->was_client)
		return;
	const struct finding finding_template = { .local = test_port_get_name(port),
						  .peer = port->port->peer.end };
	const double expected_gbps = test_port_get_expected_gbps(port);
	const double lowest_gbps = fmin(port->transmit_gbps, port->receive_gbps);

	if (lowest_gbps > 0 &&
	    lowest_gbps >= expected_gbps * config->quality.bandwidth_of_link_percent / 100)
		return;
	struct finding *finding =
		findings_add(findings, FINDING_VERIFY_SLOW, &finding_template, "slow");

	TEXT_SET(finding->detail, "%.4g Gb/s to %s and %.4g back; the links and PCIe allow %.4g",
		 port->transmit_gbps, test_port_get_name(port->partner).name, port->receive_gbps,
		 expected_gbps);
}
