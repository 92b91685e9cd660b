/* A node as the controller reports it, and the owner of its drain. */
#ifndef IBGATE_SLURM_NODE_STATUS_H
#define IBGATE_SLURM_NODE_STATUS_H

#include <stddef.h>
#include <stdint.h>

/* Ownership is the reason's prefix alone: writing another reason takes the node over. */
#define OWN_REASON_PREFIX "ibgate:"
#define HELD_REASON_PREFIX "ibgate: held"

enum node_flag {
	NODE_DRAIN = 1 << 0,
	NODE_DOWN = 1 << 1,
	NODE_FAIL = 1 << 2,
	/* In a maintenance reservation. */
	NODE_MAINTENANCE = 1 << 3,
	/* A reboot is requested or issued. */
	NODE_REBOOT = 1 << 4,
	/* POWERED_DOWN, POWERING_DOWN or FUTURE. */
	NODE_POWERED_OFF = 1 << 5,
	/* Powering up, or marked to power down once it is idle. */
	NODE_POWER_CHANGE = 1 << 6,
	NODE_INVALID_REGISTRATION = 1 << 7,
	NODE_NOT_RESPONDING = 1 << 8,
	/* slurmd has not yet registered. */
	NODE_UNREGISTERED = 1 << 9,
	/* Not responding, as any resume leaves a node until slurmd has registered again. */
	NODE_RESUMED = 1 << 10,
	/* A job is running or completing. */
	NODE_BUSY = 1 << 11,
};

/* The strings are borrowed, never null, and not sanitized. */
struct node_status {
	const char *name;
	/* NodeHostname. */
	const char *host;
	const char *reason;
	const char *comment;
	/* Comma-separated. Empty unless requested. */
	const char *partitions;
	/* Of enum node_flag. */
	unsigned flags;
	/* When the reason was set, by the controller's clock, or 0. */
	int64_t reason_time_s;
	/* When it last became idle, likewise. A resume sets it, unless the node runs a job. */
	int64_t idle_time_s;
	/* BootTime, as of slurmd's last registration, or 0. */
	int64_t boot_time_s;
};

enum drain_owner {
	/* Not drained, and a drain would replace nobody's reason. */
	OWNER_NOBODY,
	OWNER_GATE,
	/* The gate's, and resumed only by an administrator. */
	OWNER_GATE_HELD,
	/* A foreign drain, or a foreign reason on a node that is DOWN, FAIL or rebooting. */
	OWNER_OTHER,
	/* Slurm's, after a failed prolog. The gate's if it matches a recorded job rejection. */
	OWNER_PROLOG_ERROR,
};

/* The states in which a resume is allowed, beyond a plain drain of the gate's. */
enum resume_flag {
	RESUME_IF_HELD = 1 << 0,
	/* DOWN and responding again. The resume also requires that ReturnToService is not 0. */
	RESUME_IF_DOWN = 1 << 1,
	RESUME_IF_POWER_SAVING = 1 << 2,
};

enum resume_outcome {
	RESUME_DONE,
	RESUME_NOT_DRAINED,
	RESUME_FOREIGN,
	RESUME_HELD,
	/* See node_get_resume_blocker(). */
	RESUME_BLOCKED,
};

enum drain_owner node_get_owner(const struct node_status *node);
/* OWNER_GATE or OWNER_GATE_HELD. */
bool node_is_gate_drained(const struct node_status *node);
/* Whether it has a drain of the gate's that is marked as exempt from max_drained. */
bool node_has_lost_link(const struct node_status *node);
/* Whether Slurm starts no new job there: DRAIN, DOWN or FAIL. */
bool node_is_closed(const struct node_status *node);
/*
 * Whether a new drain may set its reason. A lost link also replaces an administrator's reason for a
 * pending reboot: that node still accepts jobs, and a drain that kept the reason would never end.
 */
bool node_accepts_drain(const struct node_status *node, bool is_lost_link);
/* The state that prevents a resume, such as "a reboot is pending", or null. */
const char *node_get_resume_blocker(const struct node_status *node);
/* What node_resume() would do with these resume flags. */
enum resume_outcome node_predict_resume(const struct node_status *node, unsigned flags);

#endif
