/* The one call of posix_spawn(). Uses only libc, since the SPANK plugin links it too. */
#ifndef IBGATE_UTIL_SPAWN_H
#define IBGATE_UTIL_SPAWN_H

#include <sys/types.h>

constexpr int SPAWN_DEV_NULL = -1;

struct spawn_request {
	/* argv[0] is looked up on PATH unless it contains a slash. No shell is involved. */
	const char *const *argv;
	/* Null inherits ours. */
	const char *const *environment;
	/* fds[i], which is SPAWN_DEV_NULL or at least i, becomes the program's descriptor i. */
	const int *fds;
	int fd_count;
	bool new_process_group;
};

/* Starts the program with default signal handling. Sets errno on failure. The caller reaps it. */
[[gnu::visibility("hidden")]]
bool spawn_program(const struct spawn_request *request, pid_t *pid);

#endif
