/* Runs the helper with a clean environment, under a deadline. */
#ifndef IBGATE_PLUGIN_HELPER_H
#define IBGATE_PLUGIN_HELPER_H

#include <stdint.h>

struct helper_call {
	const char *command;
	/* Null for none. */
	const char *option;
	uint32_t job_id;
	/* Logged if the helper gives no verdict: "the job starts unchecked". */
	const char *consequence;
};

/* The plugin exports only its hooks. */
#pragma GCC visibility push(hidden)
/* Returns whether the hook must fail. */
bool helper_run(const struct helper_call *call);
int64_t get_monotonic_ms(void);
#pragma GCC visibility pop

#endif
