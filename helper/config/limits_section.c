/* The keys of [limits]. */
#include "config/keys.h"
#include "ib/thresholds.h"
#include "util/units.h"

#define LIMIT(name, parser, member) name, parser, offsetof(struct thresholds, member)

const struct key limits_keys[] = {
	{ LIMIT("ber_window", parse_seconds_value, ber_window_s), "125m", MINUTE_S, DAY_S,
	  .description =
		  "The sliding window over which error counters are evaluated. NVIDIA's limits use the same." },
	{ LIMIT("symbol_ber_ndr", parse_real_value, symbol_ber_ndr), "1e-14", 1e-20, 1,
	  .description =
		  "The symbol BER, from SymbolErrorCounter, that fails a link at NDR or faster: 30 errors in the window at 400 Gb/s. Half of it warns, as does half of each limit down to `buffer_overruns`." },
	{ LIMIT("symbol_ber_edr", parse_real_value, symbol_ber_edr), "1e-13", 1e-20, 1,
	  .description = "The same for EDR and HDR: 150 errors at 200 Gb/s." },
	{ LIMIT("symbol_ber_older", parse_real_value, symbol_ber_older), "1e-12", 1e-20, 1,
	  .description =
		  "The same for FDR and slower, where the InfiniBand specification allows 1e-12." },
	{ LIMIT("receive_errors", parse_count_value, receive_errors), "100",
	  .description =
		  "The PortRcvErrors increase in the window that fails a link. A symbol error corrupts about one packet, so this lies between the symbol limits of NDR and HDR. 0 disables this limit, and likewise each one down to `vl15_drops`." },
	{ LIMIT("link_recoveries", parse_count_value, link_recoveries), "10",
	  .description =
		  "The LinkErrorRecoveryCounter increase in the window that fails a link. Each recovery stalls traffic; a healthy link has none." },
	{ LIMIT("link_integrity_errors", parse_count_value, link_integrity_errors), "4",
	  .description =
		  "The LocalLinkIntegrityErrors increase in the window that fails a link. Each is already a burst of errors, and the counter saturates at 15." },
	{ LIMIT("buffer_overruns", parse_count_value, buffer_overruns), "4",
	  .description =
		  "The ExcessiveBufferOverrunErrors increase in the window that fails a link. Flow control prevents them on a healthy link, and the counter saturates at 15." },
	{ LIMIT("transmit_discards", parse_count_value, transmit_discards), "100",
	  .description =
		  "The PortXmitDiscards increase in the window that warns. A few packets are discarded whenever a destination's link goes down." },
	{ LIMIT("transmit_wait", parse_real_value, transmit_wait_per_s), "1e7", 0, 1e12,
	  .description =
		  "PortXmitWait ticks per second, averaged over the window, that warn. Every busy port waits: with a tick of a few nanoseconds, the default is a few percent of the time." },
	{ LIMIT("vl15_drops", parse_count_value, vl15_drops), "100",
	  .description =
		  "The VL15Dropped increase in the window that warns. Senders retry management packets, so a few drops are harmless." },

	{ LIMIT("pcie_corrected_errors", parse_count_value, pcie_corrected_errors), "2000",
	  .description =
		  "Corrected AER errors in an hour, on one PCIe link above an HCA, that warn. A Gen5 x16 link at the BER that PCIe allows, 1e-12, has about 1,800 in each direction. 0 disables this limit." },
	{ LIMIT("flaps_warn_day", parse_count_value, flaps_warn_day), "2", 1, 1e6,
	  .description = "Link-downs within 24 hours that warn. A single one may be maintenance." },
	{ LIMIT("flaps_fail_hour", parse_count_value, flaps_fail_hour), "3", 1, 1e6,
	  .description = "Link-downs within an hour that fail." },
	{ LIMIT("flaps_fail_day", parse_count_value, flaps_fail_day), "5", 1, 1e6,
	  .description = "Link-downs within 24 hours that fail." },
	{ LIMIT("flaps_fail_week", parse_count_value, flaps_fail_week), "5", 1, 1e6,
	  .description =
		  "Link-downs within 7 days that fail. A higher `flaps_fail_day` raises it." },
	{ LIMIT("flaps_fail_jobs", parse_count_value, flaps_fail_jobs), "2", 1, 1e6,
	  .description = "Link-downs under running jobs within 7 days that fail." },

	{ LIMIT("module_low_fail", parse_real_value, module_low_fail_c), "-10", -100, 200,
	  .description =
		  "Degrees Celsius at or below which a transceiver that reports no thresholds of its own fails." },
	{ LIMIT("module_low_warn", parse_real_value, module_low_warn_c), "0", -100, 200,
	  .description =
		  "Degrees Celsius below which it warns. Commercial transceivers are rated for 0 to 70." },
	{ LIMIT("module_high_warn", parse_real_value, module_high_warn_c), "70", -100, 200,
	  .description = "Degrees Celsius from which it warns." },
	{ LIMIT("module_high_fail", parse_real_value, module_high_fail_c), "80", -100, 200,
	  .description = "Degrees Celsius from which it fails." },
	{},
};
