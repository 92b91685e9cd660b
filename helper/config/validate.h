/* Pairs of settings that are each valid and contradict one another. */
#ifndef IBGATE_CONFIG_VALIDATE_H
#define IBGATE_CONFIG_VALIDATE_H

#include "config/profile.h"
#include "ib/thresholds.h"
#include "util/error.h"

/* The keys that disagree, with the error set, or null pointers. */
struct contradiction {
	const char *keys[2];
};

struct contradiction profile_find_contradiction(const struct profile *profile, struct error *error);
struct contradiction thresholds_find_contradiction(const struct thresholds *limits,
						   struct error *error);

#endif
