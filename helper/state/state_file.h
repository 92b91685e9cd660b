/* The state file and its lock. These calls can block indefinitely: see store_process.h. */
#ifndef IBGATE_STATE_STATE_FILE_H
#define IBGATE_STATE_STATE_FILE_H

#include <limits.h>

#include "state/store_process.h"

struct state_file {
	const char *directory;
	const char *node;
	char path[PATH_MAX];
	bool locked;
	/* The file's contents, or null if unknown. */
	char *text;
};

/* The lock, if one is taken, lasts until the process ends. */
enum store_status state_file_load(struct state_file *file, enum store_access access,
				  int64_t lock_deadline_ms, struct node_state *state,
				  struct error *error);
bool state_file_save(struct state_file *file, const struct node_state *state,
		     enum durability durability, struct error *error);

#endif
