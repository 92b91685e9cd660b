/* Messages between labd and its two clients, the preload library and ctl. */
#ifndef WIRE_H
#define WIRE_H

#include <stdint.h>

/*
 * Each node has its own socket beside its device files, so the path alone
 * tells labd which node is calling and the environment can be empty.
 */
#define DEVICE_DIR "/dev/infiniband/"
#define NODE_SOCKET ".lab"
#define CONTROL_SOCKET "control"

/*
 * One SOCK_SEQPACKET connection carries one call and its reply, which makes
 * calls safe across threads and fork without a lock.  The connection of a
 * CALL_OPEN stays up: it is the open file, and delivers MADs or async events.
 */
enum call_kind {
	CALL_OPEN,    /* data: file name; reply value: handle */
	CALL_VERB,    /* arg: uverbs command; data: port number */
	CALL_IOCTL,   /* arg: umad request; data: its argument; value: agent */
	CALL_SEND,    /* data: what was written to the umad file */
	CALL_COMMAND, /* data: NUL-separated words; reply data: text */
};

struct call {
	uint32_t kind;
	uint32_t handle;
	uint32_t arg;
	uint32_t pad;
};

struct reply {
	int32_t error;
	uint32_t value;
};

/* An error that tells the caller to look up a name in STUCK_DIR, and then to call again. */
#define REPLY_STUCK (-1)
#define STUCK_DIR "/dev/.lab-stuck"

#define REPLY_DATA_MAX 1024

/* In an interface's sysfs directory: a line "NAME VALUE" for each statistic of `ethtool -S`. */
#define ETHTOOL_FILE ".lab-ethtool"

/* Relative to a node's root; it holds the struct below. */
#define CLOCK_FILE "etc/ibgate-lab.clock"

struct clock_offsets {
	int64_t wall_s, boot_s;
};

#endif
