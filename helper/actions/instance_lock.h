/* A lock on RUN_DIRECTORY/NODE.COMMAND, which a command holds until it exits. Needs root. */
#ifndef IBGATE_ACTIONS_INSTANCE_LOCK_H
#define IBGATE_ACTIONS_INSTANCE_LOCK_H

#include "util/error.h"

/* Fails if another process holds it. */
bool instance_lock_acquire(const char *node, const char *command, struct error *error);
/* Tests whether another process holds it. Must not be called by the holder. */
bool instance_is_running(const char *node, const char *command);

#endif
