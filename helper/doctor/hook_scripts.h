/* Finds whether Slurm's hooks call ibgate: directly, from a site's scripts, or from NHC. */
#ifndef IBGATE_DOCTOR_HOOK_SCRIPTS_H
#define IBGATE_DOCTOR_HOOK_SCRIPTS_H

#include "slurm/slurm_conf.h"

struct hook_call {
	bool runs;
	/* An error in a line that calls ibgate, or empty. runs may still be true. */
	char problem[240];
	/* Why the search is incomplete, or empty. */
	char search_error[240];
};

/* Whether root can run it, as far as this user can tell. */
bool is_executable(const char *path);
/* The hook is "healthcheck", "prolog" or "epilog". Scripts are read, and never run. */
struct hook_call hook_find(const struct scripts *scripts, const char *hook, const char *node);

#endif
