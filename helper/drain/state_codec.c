/* The stored form of struct drain_state: one flat object. */
#include "drain/state.h"

#define FIELD(key, field, kind) MEMBER(key, struct drain_state, field, kind)

/* OWNER_PROLOG_ERROR is never stored. */
static const char *const owner_names[] = { "none", "gate", "held", "other" };
static const char *const origin_names[] = { "node", "lost_link", "shared" };

const struct member drain_state_members[] = {
	{ FIELD("boot_id", boot_id, TEXT) },
	{ FIELD("booted_s", boot_time_s, TIME) },
	{ FIELD("coming_up_s", initializing_time_s, TIME) },

	{ FIELD("custody", current.owner, ENUM), NAMES(owner_names) },
	{ FIELD("reason", current.reason, TEXT) },
	{ FIELD("origin", current.origin, ENUM), NAMES(origin_names) },
	{ FIELD("drained_s", current.start_time_s, TIME) },
	{ FIELD("healthy_s", current.healthy_time_s, TIME) },
	{ FIELD("inherited", current.is_inherited, BOOL) },
	{ FIELD("first_job_s", current.first_job_time_s, TIME) },
	{ FIELD("failed_test", current.has_failed_test, BOOL) },

	{ FIELD("resumed_s", repeats.resume_time_s, TIME) },
	{ ARRAY("relapses_s", struct drain_state, repeats.times_s, repeats.count, TIME) },

	{ FIELD("drain_unconfirmed", pending.drain, BOOL) },
	{ FIELD("resume_unconfirmed", pending.resume, BOOL) },
	{ FIELD("refused_s", pending.rejection_time_s, TIME) },
	{ FIELD("watch_until_s", pending.expiry_time_s, TIME) },
	{ FIELD("echoing_s", pending.repeated_failure_time_s, TIME) },

	{ FIELD("cap_retry_s", limit.retry_time_s, TIME) },
	{ FIELD("cap_setting", limit.max_drained, REAL) },

	{ FIELD("synced", controller.is_synced, BOOL) },
	{ FIELD("in_maintenance", controller.in_maintenance, BOOL) },
	{ FIELD("known_drop_s", controller.link_down_time_s, TIME) },
	{ FIELD("slurm_boot_time_s", controller.boot_time_s, TIME) },
	{ FIELD("resume_blocker", controller.resume_blocker, TEXT) },

	{ FIELD("restored", summary.is_restored, BOOL) },
	{ FIELD("unpublished", summary.is_disabled, BOOL) },
	{ FIELD("summary_digest", summary.digest, HEX) },
	{ FIELD("summary_s", summary.time_s, TIME) },
	{ FIELD("known_ports", summary.port_count, UNSIGNED) },
	{ FIELD("census_digest", summary.port_filter_hash, UNSIGNED) },
	{ FIELD("port_baseline", summary.baseline.text, TEXT) },

	{ FIELD("verdict", reported.verdict, ENUM), NAMES(verdict_names) },
	{ FIELD("verdict_since_s", reported.verdict_time_s, TIME) },
	{ FIELD("logged_findings", reported.findings, TEXT) },
	{ FIELD("logged_decision", reported.decision, TEXT) },

	{ FIELD("drains_other", drain_counts[CAUSE_OTHER], UNSIGNED) },
	{ FIELD("drains_link_down", drain_counts[CAUSE_LINK_DOWN], UNSIGNED) },
	{ FIELD("drains_switch", drain_counts[CAUSE_SWITCH], UNSIGNED) },
	{ FIELD("drains_hca", drain_counts[CAUSE_HCA], UNSIGNED) },
	{ FIELD("drains_link_rate", drain_counts[CAUSE_LINK_RATE], UNSIGNED) },
	{ FIELD("drains_errors", drain_counts[CAUSE_ERRORS], UNSIGNED) },
	{ FIELD("drains_flapping", drain_counts[CAUSE_FLAPPING], UNSIGNED) },
	{ FIELD("drains_transceiver", drain_counts[CAUSE_TRANSCEIVER], UNSIGNED) },
	{ FIELD("drains_pcie", drain_counts[CAUSE_PCIE], UNSIGNED) },
	{ FIELD("drains_configuration", drain_counts[CAUSE_CONFIGURATION], UNSIGNED) },
	{},
};
