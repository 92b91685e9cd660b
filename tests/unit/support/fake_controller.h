/*
 * One node and its controller, in memory. It replaces the requests of slurm/ at link time, so that
 * the real executor can be run through years, lost responses and crashes.
 */
#ifndef IBGATE_SUPPORT_FAKE_CONTROLLER_H
#define IBGATE_SUPPORT_FAKE_CONTROLLER_H

#include "gate/executor.h"
#include "util/units.h"

#define DOWN_REASON "ibgate: mlx5_3 down (Polling)"
#define NARROW_REASON "ibgate: mlx5_3 2X<4X"

enum port_health {
	PORT_IS_HEALTHY,
	/* A lost link. */
	PORT_IS_DOWN,
	/* A lost link and a shared fault. */
	PORT_IS_ISOLATED,
	PORT_IS_NARROW,
	/* Fails on its history, until that is reset. */
	PORT_HAS_FLAPPED,
	PORT_IS_INITIALIZING,
	PORT_IS_UNREAD,
	PORT_HEALTH_COUNT
};

enum injected_fault {
	INJECT_NONE,
	/* Neither this request nor a later one of the run gets a response. */
	INJECT_TIMEOUT,
	/* An update gets no response, and is applied before the controller next responds. */
	INJECT_LATE_WRITE,
	INJECT_SIGKILL,
	INJECT_COUNT
};

/* What a run does that can fail. */
enum operation {
	OPERATION_SAVE,
	OPERATION_SET_REJECTION,
	OPERATION_READ_NODE,
	OPERATION_DRAIN,
	OPERATION_RESUME,
	OPERATION_PUBLISH,
	OPERATION_UPDATE_JOB,
	OPERATION_COUNT
};

struct controller_node {
	unsigned flags;
	char reason[REASON_SIZE];
	int64_t reason_time_s;
	int64_t boot_time_s;
	char comment[1200];
	/* Whether a "Prolog error" came from the gate's rejection of a job. */
	bool is_from_rejection;
};

enum job_result {
	JOB_STARTED,
	JOB_STARTED_WITH_NOTE,
	/* Requeued or cancelled, with or without a failed prolog. */
	JOB_REJECTED,
};

struct fake_controller {
	struct policy policy;
	struct clock_reading now;
	/* How far the node's wall clock is ahead of the controller's. */
	int64_t skew_s;
	enum port_health port;
	/* If set, it replaces `port`. */
	void (*evaluate)(struct evaluation *evaluation);
	struct history history;
	struct drain_state state;
	struct drain_state disk;

	struct controller_node node;
	bool has_late_write;
	struct controller_node late_write;
	bool limit_is_reached;
	bool has_return_to_service;
	/* Only the reads of all nodes time out. */
	bool is_busy;
	/* Only the first request of a run times out. */
	bool is_slow;
	/* As with srun. Whether any of it can then start depends on PrologFlags. */
	bool job_ends_if_rejected;
	bool launch_waits_for_prolog;
	enum injected_fault fault;
	enum operation fault_operation;
	unsigned fault_skip_count;

	/* Of the last run. */
	struct executor executor;
	enum condition condition;
	unsigned request_count;
	unsigned response_count;
	bool was_fault_injected;
	bool prolog_failed;
	int64_t spread_ms;
	enum job_result job;

	/* Of all runs. */
	unsigned drain_count;
	unsigned resume_count;
	unsigned reason_update_count;
	unsigned full_read_count;
};

extern struct fake_controller fake;

/* A healthy node with the default configuration, which has never been checked. */
void fake_reset(void);
void fake_advance_time(int64_t seconds);
void fake_reboot(void);
void fake_wipe_state(void);
void fake_set_port(enum port_health health);
/* For the next run, at its first `operation` after fault_skip_count of them. */
void fake_inject_fault(enum injected_fault fault, enum operation operation);
/* What an administrator, or Slurm, does to the node. */
void fake_drain(const char *reason);
void fake_resume(void);

enum decision fake_run_hook(enum hook hook);
enum decision run_healthcheck(void);
enum job_result start_job(void);
bool is_drained(void);
/* Whether the node has a drain of the gate's that counts towards max_drained. */
bool occupies_slot(void);

#endif
