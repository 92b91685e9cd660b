/* Limit checks. A value at a limit has crossed it; one within its limits is SEVERITY_NOTE. */
#ifndef IBGATE_IB_SEVERITY_H
#define IBGATE_IB_SEVERITY_H

#include <math.h>

#include "ib/link.h"
#include "ib/thresholds.h"

/* Warns from half the failing ratio, which is how NVIDIA's tables are spaced. */
enum severity get_ber_severity(double ber, double fail_ber);
/* The symbol error ratio at which a link of this speed fails. */
double get_symbol_ber_limit(const struct thresholds *thresholds, enum speed speed);
/* Returns errors / bits carried in `seconds` at `rate_mbps`, or NAN if either is 0. */
double ber_from_errors(uint64_t errors, uint32_t rate_mbps, int64_t seconds);

/* A sensor's limits. NAN is no limit. */
struct range_limits {
	double low_fail;
	double low_warn;
	double high_warn;
	double high_fail;
};

#define NO_LIMITS ((struct range_limits){ NAN, NAN, NAN, NAN })

enum severity get_range_severity(double value, const struct range_limits *limits);
/* By the module's own limits on each side that has any, and otherwise by the configured ones. */
enum severity get_module_temperature_severity(const struct thresholds *thresholds, double celsius,
					      const struct range_limits *module_limits);

#endif
