/*
 * Calls that may block indefinitely run in a child process. A task blocked in the kernel survives
 * SIGKILL, so a parent never waits for one past its deadline.
 */
#ifndef IBGATE_UTIL_CHILD_PROCESS_H
#define IBGATE_UTIL_CHILD_PROCESS_H

#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

/* Zeroed memory that later children share with their parent. Untouched pages cost nothing. */
[[gnu::returns_nonnull]]
void *shared_alloc(size_t size);
/* Maps `size` bytes of a memfd that another process shares. Returns null on failure. */
void *shared_map(int fd, size_t size);
void shared_free(void *memory, size_t size);

/* Returns its results in memory from shared_alloc(). */
typedef bool child_task(void *context, struct error *error);

/* The task's end of done_fd, for one that exchanges messages with its parent before it returns. */
constexpr int CHILD_CHANNEL_FD = 3;

struct child {
	pid_t pid;
	/* Readable once the task has returned or died. */
	int done_fd;
	struct child_outcome *outcome;
};

enum child_result {
	CHILD_DONE,
	/* The task returned false, or crashed. */
	CHILD_FAILED,
	/* The deadline passed, and the child was sent SIGKILL. */
	CHILD_TIMED_OUT,
};

/* fork(), except that the child gets SIGKILL when its parent exits. */
pid_t child_fork(void);
/* Runs `task` in a child that inherits no descriptor, so it cannot keep slurmd's pipes open. */
bool child_start(struct child *child, child_task *task, void *context, struct error *error);
/* Whether done_fd became readable by the deadline. */
bool child_wait_readable(const struct child *child, int64_t deadline_ms);
/* Waits until `deadline_ms`, then kills and releases the child. Sets `error` unless CHILD_DONE. */
enum child_result child_finish(struct child *child, int64_t deadline_ms, struct error *error);
/* child_start(), then child_finish(). */
enum child_result child_run(child_task *task, void *context, int64_t deadline_ms,
			    struct error *error);

#endif
