#include "ib/severity.h"

/* Firmware reports one-digit ratios, which often equal a limit except for rounding. */
static bool reaches_limit(double ber, double limit)
{
	return ber >= limit * (1 - 1e-9);
}

enum severity get_ber_severity(double ber, double fail_ber)
{
	if (reaches_limit(ber, fail_ber))
		return SEVERITY_FAILURE;
	return reaches_limit(ber, fail_ber / 2) ? SEVERITY_WARNING : SEVERITY_NOTE;
}

double get_symbol_ber_limit(const struct thresholds *thresholds, enum speed speed)
{
	/* An unknown speed is a newer one. */
	if (speed >= SPEED_NDR || speed == SPEED_UNKNOWN)
		return thresholds->symbol_ber_ndr;
	return speed >= SPEED_EDR ? thresholds->symbol_ber_edr : thresholds->symbol_ber_older;
}

double ber_from_errors(uint64_t errors, uint32_t rate_mbps, int64_t seconds)
{
	const double bits = rate_mbps * 1e6 * (double)seconds;

	return bits > 0 ? (double)errors / bits : NAN;
}

/* Every comparison with NAN is false, so an absent limit is never crossed. */
enum severity get_range_severity(double value, const struct range_limits *limits)
{
	if (value <= limits->low_fail || value >= limits->high_fail)
		return SEVERITY_FAILURE;
	if (value <= limits->low_warn || value >= limits->high_warn)
		return SEVERITY_WARNING;
	return SEVERITY_NOTE;
}

enum severity get_module_temperature_severity(const struct thresholds *thresholds, double celsius,
					      const struct range_limits *module_limits)
{
	struct range_limits limits = *module_limits;

	if (isnan(module_limits->low_fail) && isnan(module_limits->low_warn)) {
		limits.low_fail = thresholds->module_low_fail_c;
		limits.low_warn = thresholds->module_low_warn_c;
	}
	if (isnan(module_limits->high_fail) && isnan(module_limits->high_warn)) {
		limits.high_warn = thresholds->module_high_warn_c;
		limits.high_fail = thresholds->module_high_fail_c;
	}
	return get_range_severity(celsius, &limits);
}
