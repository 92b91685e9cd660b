/*
 * A copy of the drain state under /run, where no access hangs, for when the state directory fails.
 */
#ifndef IBGATE_GATE_RUNTIME_FILES_H
#define IBGATE_GATE_RUNTIME_FILES_H

#include <sys/types.h>

#include "drain/state.h"
#include "util/error.h"

/* Replaces `state` with the fallback copy, which is newer. Returns its inode, or 0 if none. */
ino_t fallback_state_load(const char *node, struct drain_state *state);
/* Returns the inode of the new copy, or 0 on failure. */
ino_t fallback_state_save(const char *node, const struct drain_state *state, struct error *error);
/* Removes the copy with `inode`, and not one that another run has written since. */
void fallback_state_remove(const char *node, ino_t inode);

#endif
