/* Runs another program with a deadline, and collects its output. */
#ifndef IBGATE_UTIL_SUBPROCESS_H
#define IBGATE_UTIL_SUBPROCESS_H

#include <stdint.h>

#include "util/error.h"

struct program {
	/* As in struct spawn_request. */
	const char *const *argv;
	const char *const *environment;
	/* Its standard input, or null for none. */
	const char *input;
	int64_t deadline_ms;
	/* Leave it running at the deadline. Otherwise its process group gets SIGKILL. */
	bool survives_timeout;
};

struct program_result {
	/* The exit status, or 128 plus the signal. */
	int status;
	/* At most 16 MiB of each. Free them with program_result_free(). */
	char *output;
	char *error_output;
};

/* Fails if the program cannot start or times out. A non-zero exit status is not a failure. */
bool program_run(const struct program *program, struct program_result *result, struct error *error);
void program_result_free(struct program_result *result);

#endif
