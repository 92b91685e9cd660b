#include "phy/rules.h"

#include <sys/param.h>

#include "util/string_util.h"
#include "util/units.h"

/* Decimal ratios are not exact in binary: 3e-13 / 3e-15 is slightly less than 100. */
constexpr double ROUNDING = 1e-9;
/* No module sends or receives this many dBm or mW, so a larger value is in microwatts. */
constexpr double POWER_MAX = 30;

static const char *const ber_titles[BER_KIND_COUNT] = { "raw BER", "post-FEC BER", "symbol BER" };

struct phy_rule_context {
	const struct phy_record *record;
	enum phy_source source;
	const struct config *config;
	const struct finding *finding_template;
	struct findings *findings;
	struct phy_result result;
};

static void raise_coverage(struct phy_rule_context *context, enum coverage coverage)
{
	if (coverage > context->result.coverage)
		context->result.coverage = coverage;
}

static struct label format_uptime(const struct ber_reading *reading)
{
	if (isnan(reading->uptime_min))
		return (struct label){ "an unknown time" };
	return format_duration((int64_t)fmin(reading->uptime_min * MINUTE_S, INT32_MAX));
}

/* One burst can span a reading, and so exceed the limit in an interval and the recheck after it. */
static bool is_sustained(const struct phy_rule_context *context, const struct ber_record *ber)
{
	const bool covers_window = ber->latest_reliable.uptime_min * MINUTE_S >=
				   (double)context->config->thresholds.ber_window_s;

	return context->source == PHY_SOURCE_FILE ||
	       ber->growth.over_limit_count >= (covers_window ? 2 : 3);
}

/* Returns whether it added a finding. */
static bool check_ber_limit(struct phy_rule_context *context, enum ber_kind kind)
{
	const struct ber_record *ber = &context->record->ber[kind];
	const struct ber_reading *reading = &ber->latest_reliable;
	const struct ber_limits limits = phy_record_get_limits(context->record, context->config);
	const double limit = limits.ratios[kind];
	const enum severity severity = get_ber_severity(reading->ratio, limit);
	const char *downgrade_reason = "";

	if (ber->latest.known)
		raise_coverage(context, ber_is_current(ber) ? COVERAGE_RATIOS : COVERAGE_TOO_EARLY);
	if (!reading->known || severity == SEVERITY_NOTE)
		return false;
	if (!ber_is_current(ber))
		downgrade_reason = ", before its counters restarted";
	else if (severity == SEVERITY_FAILURE && !is_sustained(context, ber))
		downgrade_reason = ", to be confirmed by further readings";

	struct finding *finding =
		findings_add(context->findings,
			     kind == BER_SYMBOL ? FINDING_SYMBOL_ERRORS : FINDING_POST_FEC_BER,
			     context->finding_template, "high %s", ber_titles[kind]);

	finding->severity = *downgrade_reason ? SEVERITY_WARNING : severity;
	finding->source = FINDING_SOURCE_HISTORY;
	TEXT_SET(finding->detail, "%.3g over %s%s; warns from %.3g and fails from %.3g (%s%s)",
		 reading->ratio, format_uptime(reading).text, downgrade_reason, limit / 2, limit,
		 limits.assumed ? "assumed: " : "", limits.basis);
	context->result.limit_ratio = fmax(context->result.limit_ratio, reading->ratio / limit);
	return true;
}

/* An error-free reading counts as one error in ber_window. */
static double get_baseline_ber(const struct phy_rule_context *context, const struct ber_record *ber)
{
	if (!ber->was_error_free)
		return ber->lowest_ratio;
	return fmin(ber->lowest_ratio, ber_from_errors(1, phy_record_get_rate_mbps(context->record),
						       context->config->thresholds.ber_window_s));
}

static void check_ber_trend(struct phy_rule_context *context, enum ber_kind kind)
{
	const struct ber_record *ber = &context->record->ber[kind];
	double best = get_baseline_ber(context, ber);

	if (!ber_is_current(ber) || best <= 0 ||
	    ber->latest.ratio / best < context->config->quality.trend_factor - ROUNDING)
		return;
	struct finding *finding =
		findings_add(context->findings, FINDING_BER_TREND, context->finding_template,
			     "%s rising", ber_titles[kind]);
	finding->source = FINDING_SOURCE_HISTORY;
	if (best < ber->lowest_ratio)
		TEXT_SET(finding->detail, "%.3g, and it had no errors earlier", ber->latest.ratio);
	else
		TEXT_SET(finding->detail, "%.3g, which is %.0f times its earlier %.3g",
			 ber->latest.ratio, ber->latest.ratio / best, best);
}

static void add_too_early_note(struct phy_rule_context *context)
{
	const struct ber_record *ber = context->record->ber;
	enum ber_kind kind = ber[BER_POST_FEC].latest.known ? BER_POST_FEC : BER_SYMBOL;
	struct finding *finding =
		findings_add(context->findings, FINDING_BER_TOO_EARLY, context->finding_template,
			     "BER too early to evaluate");

	TEXT_SET(finding->detail, "%s %.3g over %s, and it takes %s", ber_titles[kind],
		 ber[kind].latest.ratio, format_uptime(&ber[kind].latest).text,
		 format_duration(context->config->thresholds.ber_window_s).text);
}

static void check_ber(struct phy_rule_context *context)
{
	for (enum ber_kind kind = BER_POST_FEC; kind < BER_KIND_COUNT; kind++)
		if (!check_ber_limit(context, kind))
			check_ber_trend(context, kind);
	/* FEC exists to absorb raw errors, so only their trend is checked. */
	check_ber_trend(context, BER_RAW);
	/* A live source would report this for every port after each reboot. */
	if (context->result.coverage == COVERAGE_TOO_EARLY && context->source == PHY_SOURCE_FILE)
		add_too_early_note(context);
}

static bool has_limits(const struct range_limits *limits)
{
	return !isnan(limits->low_fail) || !isnan(limits->low_warn) || !isnan(limits->high_warn) ||
	       !isnan(limits->high_fail);
}

static void describe_limits(struct finding *finding, const struct range_limits *limits)
{
	const struct {
		const char *title;
		double value;
	} rows[] = {
		{ "low alarm", limits->low_fail },
		{ "low warning", limits->low_warn },
		{ "high warning", limits->high_warn },
		{ "high alarm", limits->high_fail },
	};
	const char *before = "; the transceiver's limits: ";

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (isnan(rows[i].value))
			continue;
		TEXT_ADD(finding->detail, "%s%s %.4g", before, rows[i].title, rows[i].value);
		before = ", ";
	}
}

static void check_temperature(struct phy_rule_context *context)
{
	const struct sensor_record *sensor = &context->record->sensors[SENSOR_TEMPERATURE];
	const struct thresholds *thresholds = &context->config->thresholds;

	if (!sensor->known)
		return;
	raise_coverage(context, COVERAGE_OPTICS);
	enum severity hot =
		get_module_temperature_severity(thresholds, sensor->highest, &sensor->limits);
	enum severity cold =
		get_module_temperature_severity(thresholds, sensor->lowest, &sensor->limits);
	double celsius = cold > hot ? sensor->lowest : sensor->highest;
	if (hot == SEVERITY_NOTE && cold == SEVERITY_NOTE)
		return;

	double midpoint_c = (thresholds->module_low_warn_c + thresholds->module_high_warn_c) / 2;
	struct finding *finding = findings_add(context->findings, FINDING_MODULE_TEMPERATURE,
					       context->finding_template, "transceiver too %s",
					       celsius < midpoint_c ? "cold" : "hot");
	finding->severity = cold > hot ? cold : hot;
	TEXT_SET(finding->detail, "%.4g C", celsius);
	describe_limits(finding, &sensor->limits);
}

/* Telemetry names no unit for power, and a reading and its limits need not share one. */
static bool units_differ(const struct sensor_record *sensor)
{
	bool dbm_against_watts = sensor->lowest < 0 && sensor->limits.low_fail > 0;
	bool limits_in_microwatts = sensor->limits.high_fail > POWER_MAX;

	return dbm_against_watts || (sensor->highest != 0 && sensor->limits.high_fail > 0 &&
				     limits_in_microwatts != (sensor->highest > POWER_MAX));
}

/* mstlink up to 4.33 and some firmware give whole dBm, which may hide either side of a limit. */
static bool is_within_rounding(double value, double limit, const struct range_limits *limits)
{
	const bool is_whole_dbm = value == trunc(value) && limits->low_fail <= 0;

	return value == limit || (is_whole_dbm && fabs(value - limit) < 1);
}

static enum severity get_power_severity(double value, const struct range_limits *limits)
{
	const enum severity severity = get_range_severity(value, limits);

	if (is_within_rounding(value, limits->low_fail, limits) ||
	    is_within_rounding(value, limits->high_fail, limits))
		return MIN(severity, SEVERITY_WARNING);
	return severity;
}

static void check_power(struct phy_rule_context *context, enum sensor_kind kind, const char *title)
{
	const struct sensor_record *sensor = &context->record->sensors[kind];
	struct finding *finding;

	if (!sensor->known || !has_limits(&sensor->limits))
		return;
	enum severity low = get_power_severity(sensor->lowest, &sensor->limits);
	enum severity high = get_power_severity(sensor->highest, &sensor->limits);
	bool is_low = low >= high && (sensor->lowest <= sensor->limits.low_fail ||
				      sensor->lowest <= sensor->limits.low_warn);

	if (low == SEVERITY_NOTE && high == SEVERITY_NOTE) {
		raise_coverage(context, COVERAGE_OPTICS);
		return;
	}
	if (units_differ(sensor)) {
		finding = findings_add(context->findings, FINDING_QUALITY_UNREAD,
				       context->finding_template,
				       "%s power and its limits seem to differ in unit", title);
	} else {
		raise_coverage(context, COVERAGE_OPTICS);
		finding = findings_add(context->findings, FINDING_OPTICAL_POWER,
				       context->finding_template, "%s power %s", title,
				       is_low ? "low" : "high");
		finding->severity = low > high ? low : high;
	}
	TEXT_SET(finding->detail, "%.4g on lane %u", is_low ? sensor->lowest : sensor->highest,
		 is_low ? sensor->lowest_lane : sensor->highest_lane);
	describe_limits(finding, &sensor->limits);
}

struct phy_result phy_check_port(const struct phy_record *record, enum phy_source source,
				 const struct config *config,
				 const struct finding *finding_template, struct findings *findings)
{
	struct phy_rule_context context = { record, source, config, finding_template, findings };

	if (!phys_is_down(record->phys)) {
		check_ber(&context);
		if (*record->advice) {
			struct finding *finding =
				findings_add(findings, FINDING_FIRMWARE_ADVICE, finding_template,
					     "firmware reports a link problem");

			TEXT_SET(finding->detail, "%s", record->advice);
		}
	}
	if (record->cable != CABLE_COPPER && record->cable != CABLE_NONE) {
		check_temperature(&context);
		check_power(&context, SENSOR_RX_POWER, "receive");
		check_power(&context, SENSOR_TX_POWER, "transmit");
	}
	return context.result;
}

struct finding_text cable_identity_format(const struct cable_identity *identity)
{
	struct finding_text result;

	TEXT_SET(result.text, "%s", identity->part_number);
	if (*identity->serial)
		TEXT_ADD(result.text, "%sserial %s", *result.text ? " " : "", identity->serial);
	text_sanitize(result.text);
	return result;
}
