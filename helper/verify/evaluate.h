/* From the snapshots before and after a load test to findings. No I/O. */
#ifndef IBGATE_VERIFY_EVALUATE_H
#define IBGATE_VERIFY_EVALUATE_H

#include "config/config.h"
#include "verify/pairing.h"

struct load_readings {
	const struct config *config;
	const struct snapshot *before;
	const struct snapshot *after;
	/* The time for which each port was under load. */
	int64_t duration_s;
};

/*
 * Evaluates the growth of error counters, BER error counts and link-downs at both ends of the
 * port's cable, and sets its counts. A target that carried no load gets a finding of unknown
 * severity.
 */
void verify_check_errors(const struct load_readings *readings, struct test_port *port,
			 struct findings *findings);
/* Compares the rates with bandwidth_of_link. A pair gets one finding, at its client. */
void verify_check_bandwidth(const struct config *config, const struct test_port *port,
			    struct findings *findings);
/* The lesser of the two ports' link and PCIe rates. The port must have a partner. */
double test_port_get_expected_gbps(const struct test_port *port);

#endif
