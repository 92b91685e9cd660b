/* The keys of [quality]. */
#include "config/quality_section.h"
#include "config/keys.h"
#include "util/units.h"

#define AT(member) offsetof(struct quality_settings, member)

const struct key quality_keys[] = {
	{ "post_fec_ber_plr", parse_real_value, AT(post_fec_ber_plr), "1e-11", 1e-20, 1e-3,
	  .description =
		  "The post-FEC BER at which an NDR link fails if its FEC has retransmission (PLR), or is not known. Half of it warns. NVIDIA's limit." },
	{ "post_fec_ber_kp4", parse_real_value, AT(post_fec_ber_kp4), "1e-14", 1e-20, 1e-3,
	  .description =
		  "The same for NDR with standard (KP4) RS-FEC, which has no retransmission. NVIDIA's limit." },
	{ "post_fec_ber_edr", parse_real_value, AT(post_fec_ber_edr), "1e-13", 1e-20, 1e-3,
	  .description = "The same for EDR and HDR, with any FEC. NVIDIA's limit." },
	{ "trend_factor", parse_real_value, AT(trend_factor), "100", 2, 1e12,
	  .description =
		  "A BER this many times the link's best earlier one warns. Firmware reports one significant digit, and tenfold variation is normal." },
	{ "read_registers", parse_bool_value, AT(read_registers), "yes",
	  .description =
		  "Whether the health check and the sweep read BER, transceiver diagnostics and link-down reasons from both ends of each link, with vendor MADs that change nothing." },
	{ "mstlink", parse_path_value, AT(mstlink), "/usr/bin/mstlink",
	  .description =
		  "The program with which the health check reads an HCA whose registers are not available, if it is installed: mstflint's mstlink, or MFT's mlxlink. `none` disables this." },
	{ "mstlink_interval", parse_seconds_value, AT(mstlink_interval_s), "6h", 0, WEEK_S,
	  .description =
		  "How often the health check reads each link's registers or runs mstlink, plus or minus 25%. A link-down also causes a reading." },
	{ "mstlink_recheck", parse_seconds_value, AT(mstlink_recheck_s), "4m", 0, WEEK_S,
	  .description =
		  "The same for a link whose BER or transceiver is over a limit, so that a fault is confirmed and a repair detected soon." },
	{ "bandwidth_of_link", parse_count_value, AT(bandwidth_of_link_percent), "80", 0, 100,
	  .description =
		  "`ibgate bandwidth` reports a pair as slow below this percentage of its link rate. Healthy links carry over 90%, after header overhead." },
	{ "bandwidth_of_baseline", parse_count_value, AT(bandwidth_of_baseline_percent), "90", 0,
	  100,
	  .description =
		  "The same against the saved baseline. Runs on an idle fabric differ by a few percent." },
	{ "latency_of_baseline", parse_count_value, AT(latency_of_baseline_percent), "150", 100,
	  100'000,
	  .description = "A pair is also slow above this percentage of the baseline latency." },
	{},
};
