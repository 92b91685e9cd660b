/*
 * A file for each running job in RUN_DIRECTORY/NODE.jobs, from its prolog to its epilog. It needs
 * no lock. A record that is lost costs the epilog one request.
 */
#ifndef IBGATE_GATE_JOB_RECORD_H
#define IBGATE_GATE_JOB_RECORD_H

#include <stddef.h>
#include <stdint.h>

#include "config/fault_action.h"

struct job_record {
	/* On the history's clock. */
	int64_t start_s;
	/* From --ibgate-on-fault, or null for the site's default. */
	const struct fault_action *action;
	/* The keys of the faults that were present at the start or have been reported since. */
	char known_faults[4096];
};

struct job_ids {
	uint32_t *items;
	size_t count;
};

void job_record_write(const char *node, uint32_t job, const struct job_record *record);
/* Zeroes `record` and returns false if there is none. */
bool job_record_read(const char *node, uint32_t job, struct job_record *record);
void job_record_remove(const char *node, uint32_t job);
/* Free the items. Without an epilog records accumulate, so this deletes all if there are too many.
 */
struct job_ids job_records_list(const char *node);

/* Returns true to only one of the overlapping runs on this node, until the claim is released. */
bool job_record_claim_action(const char *node, uint32_t job);
void job_record_release_action(const char *node, uint32_t job);
bool job_record_has_action_claim(const char *node, uint32_t job);

#endif
