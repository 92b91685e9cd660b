/* The [limits] section of the configuration. Its defaults are in config/limits_section.c. */
#ifndef IBGATE_IB_THRESHOLDS_H
#define IBGATE_IB_THRESHOLDS_H

#include <stdint.h>

struct thresholds {
	int64_t ber_window_s;
	/* The failing symbol error ratios: NDR and faster, EDR and HDR, and older links. */
	double symbol_ber_ndr;
	double symbol_ber_edr;
	double symbol_ber_older;

	/* The delta within ber_window_s that fails. */
	uint32_t receive_errors;
	uint32_t link_recoveries;
	uint32_t link_integrity_errors;
	uint32_t buffer_overruns;
	/* The delta within ber_window_s that warns. */
	uint32_t transmit_discards;
	uint32_t vl15_drops;
	double transmit_wait_per_s;
	/* Corrected AER errors in an hour on one PCIe link that warn. */
	uint32_t pcie_corrected_errors;

	uint32_t flaps_warn_day;
	uint32_t flaps_fail_hour;
	uint32_t flaps_fail_day;
	uint32_t flaps_fail_week;
	uint32_t flaps_fail_jobs;

	/* For a module that states no limits of its own. */
	double module_low_fail_c;
	double module_low_warn_c;
	double module_high_warn_c;
	double module_high_fail_c;
};

#endif
