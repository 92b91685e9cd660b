/*
 * The gate's persistent record of its actions on this node. Times are wall times, 0 for never,
 * unless a member says otherwise.
 */
#ifndef IBGATE_DRAIN_STATE_H
#define IBGATE_DRAIN_STATE_H

#include "config/gate_section.h"
#include "drain/port_baseline.h"
#include "drain/reason.h"
#include "drain/reason_parser.h"
#include "slurm/node_status.h"
#include "storage/json_codec.h"
#include "util/timestamp.h"

constexpr int DRAIN_RECORD_SIZE = 64;

/* In descending order of the node's responsibility. */
enum drain_origin {
	/* Any other failure, or an unknown one. */
	DRAIN_ORIGIN_NODE,
	/* A lost link, which may yet be attributed to the switch. */
	DRAIN_ORIGIN_LOST_LINK,
	/* The switch or the SM: no wait before the resume, and no repeat drain. */
	DRAIN_ORIGIN_SHARED,
};

struct current_drain {
	/* OWNER_OTHER only if the gate had drained the node, or would have. */
	enum drain_owner owner;
	/* The gate's reason and origin, as last sent or intended. */
	char reason[REASON_SIZE];
	enum drain_origin origin;
	int64_t start_time_s;
	/* The start of the resume wait. */
	int64_t healthy_time_s;
	/* The state and the Comment were both lost, so the reason is all that is known. */
	bool is_inherited;
	/*
	 * On the history's clock: the first prolog since the controller last showed this drain.
	 * Slurm keeps no time of a resume, but starts no job before it.
	 */
	int64_t first_job_time_s;
	/* The load test before the resume has failed during this drain. */
	bool has_failed_test;
};

/* A repeat drain ("relapse") is one within relapse_window of a resume by the gate. */
struct repeat_drains {
	int64_t resume_time_s;
	size_t count;
	int64_t times_s[RELAPSES_MAX];
};

/* Stored before each request, since one that timed out may still be applied. */
struct pending_requests {
	bool drain;
	bool resume;
	/* A job was rejected, for which Slurm drains a node as "Prolog error". */
	int64_t rejection_time_s;
	/* Controller time until which either drain may appear. 0 before the next response. */
	int64_t expiry_time_s;
	/*
	 * Controller time of the rejection of a job that could not be requeued. slurmd reports that
	 * failure repeatedly, and each report drains a resumed node.
	 */
	int64_t repeated_failure_time_s;
};

/* The last attempt to drain, if max_drained prevented it. */
struct limit_cache {
	int64_t retry_time_s;
	double max_drained;
};

/* As of the controller's last response. */
struct controller_cache {
	/* It has responded since the node booted. */
	bool is_synced;
	bool in_maintenance;
	/* The latest link-down, on the history's clock. */
	int64_t link_down_time_s;
	/* Slurm's BootTime, when the node was last not DOWN. */
	int64_t boot_time_s;
	/* See node_get_resume_blocker(). */
	char resume_blocker[48];
};

/* The summary in the node's Comment. */
struct published_summary {
	/* It has been read back since the state was created. */
	bool is_restored;
	/* publish = no */
	bool is_disabled;
	uint64_t digest;
	int64_t time_s;
	uint32_t port_count;
	/* Of the profile under which port_count was taken. */
	uint32_t port_filter_hash;
	struct port_baseline baseline;
};

/* What the last run reported, so that only changes are logged. */
struct last_report {
	enum verdict verdict;
	int64_t verdict_time_s;
	char findings[512];
	char decision[32];
};

struct drain_state {
	char boot_id[BOOT_ID_SIZE];
	int64_t boot_time_s;
	/* Since when a port has been initializing. */
	int64_t initializing_time_s;
	struct current_drain current;
	struct repeat_drains repeats;
	struct pending_requests pending;
	struct limit_cache limit;
	struct controller_cache controller;
	struct published_summary summary;
	struct last_report reported;
	/* Drains since the state was created, by the cause of their first reason. */
	uint64_t drain_counts[CAUSE_COUNT];
};

extern const struct member drain_state_members[];

/* Adjusts the times for a reboot or a clock step. Call it after loading the state. */
void drain_state_advance(struct drain_state *state, const struct clock_reading *now);
/* Whether the gate's own drain, held or not, is on the node. */
bool drain_state_is_drained(const struct drain_state *state);

/* The repeat drains within relapse_window before time_s. */
uint32_t drain_state_count_repeats(const struct drain_state *state, const struct policy *policy,
				   int64_t time_s);
/* resume_after, doubled for each repeat drain. Also the error-free interval of history faults. */
int64_t drain_state_get_wait_s(const struct drain_state *state, const struct policy *policy,
			       int64_t time_s);
/* Whether the current drain, or else a new one with `origin`, has reached hold_after. */
bool drain_state_needs_hold(const struct drain_state *state, const struct policy *policy,
			    enum drain_origin origin, int64_t time_s);
/* Starts a drain with current.origin, and counts it by its cause and, if it is one, as a repeat. */
void drain_state_begin_drain(struct drain_state *state, const struct policy *policy,
			     const char *reason, int64_t time_s);
/* Counts a failed load test as a repeat drain, except a drain's first: that may be one burst. */
void drain_state_record_failed_test(struct drain_state *state, int64_t time_s);
/* Changes the origin of the current drain, and with it whether that counts as a repeat. */
void drain_state_set_origin(struct drain_state *state, const struct policy *policy,
			    enum drain_origin origin);
/* Clears the repeat drains. A drain stays, and a held one stays held. */
void drain_state_reset_repeats(struct drain_state *state);

/* Formats the drain and the repeats for the node's Comment, as text of [0-9a-z.]. */
void drain_state_format_record(const struct drain_state *state, const struct policy *policy,
			       int64_t time_s, char record[DRAIN_RECORD_SIZE]);
/* Parses that text into an empty state. Malformed text is ignored. */
void drain_state_restore_record(struct drain_state *state, const char *record, int64_t time_s);

#endif
