/* Checks each sensor against its own limits. The configured ones apply to modules only. */
#include "ib/severity.h"
#include "node/rules/rule.h"
#include "util/string_util.h"

/* The usual minimum distance from a module's warning limit to its alarm limit. */
constexpr int ALARM_MARGIN_C = 5;

static double limit_to_celsius(int32_t millicelsius)
{
	return millicelsius ? millicelsius / 1000.0 : NAN;
}

static void check_sensor(struct rule_context *context, const struct sensor *sensor,
			 const struct finding *finding_template)
{
	double celsius = sensor->millicelsius / 1000.0;
	struct range_limits limits = NO_LIMITS;

	limits.high_warn = limit_to_celsius(sensor->warn_millicelsius);
	limits.high_fail = limit_to_celsius(sensor->fail_millicelsius);
	if (sensor->is_module && sensor->warn_millicelsius && !sensor->fail_millicelsius)
		limits.high_fail = MAX(limits.high_warn + ALARM_MARGIN_C,
				       context->input->thresholds->module_high_fail_c);

	enum severity severity =
		sensor->is_module ? get_module_temperature_severity(context->input->thresholds,
								    celsius, &limits)
				  : get_range_severity(celsius, &limits);

	/* A copper cable has no sensor, and reads 0. */
	if (sensor->millicelsius == 0 || severity == SEVERITY_NOTE)
		return;

	bool cold = celsius <= context->input->thresholds->module_low_warn_c;
	struct finding *finding = findings_add(
		context->findings,
		sensor->is_module ? FINDING_MODULE_TEMPERATURE : FINDING_CHIP_TEMPERATURE,
		finding_template, "%s too %s", sensor->is_module ? "transceiver" : "chip",
		cold ? "cold" : "hot");

	finding->severity = severity;
	TEXT_SET(finding->detail, "sensor %s reads %.0f C", sensor->label, celsius);
	if (!cold && sensor->fail_millicelsius)
		TEXT_ADD(finding->detail, ", and its limits limit is %.0f", limits.high_fail);
	else if (!cold && sensor->warn_millicelsius)
		TEXT_ADD(finding->detail, ", and itself warns at %.0f", limits.high_warn);
}

void check_temperature(struct rule_context *context, const struct adapter *adapter,
		       const struct finding *finding_template)
{
	for (size_t i = 0; i < adapter->sensor_count; i++)
		check_sensor(context, &adapter->sensors[i], finding_template);
}
