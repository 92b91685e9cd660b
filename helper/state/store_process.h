/*
 * Access to the node's state file. Its directory may hang, so a child process does the I/O, and
 * every call returns by its deadline.
 */
#ifndef IBGATE_STATE_STORE_PROCESS_H
#define IBGATE_STATE_STORE_PROCESS_H

#include "state/node_state.h"
#include "util/file.h"

enum store_access {
	/* Takes no lock and changes nothing. */
	STORE_READ,
	/* Holds the node's lock from the load until store_close(). */
	STORE_UPDATE,
};

enum store_status {
	STORE_LOADED,
	STORE_MISSING,
	/* The file is invalid. STORE_UPDATE has quarantined it, and may save. */
	STORE_CORRUPT,
	/* Loaded, but not writable: another run holds the lock, or the directory is read-only. */
	STORE_READ_ONLY,
	/* Neither loaded nor writable: a newer format, a timeout, or no permission. */
	STORE_UNAVAILABLE,
};

struct store;

/* Starts loading, and returns at once. */
struct store *store_open(const char *directory, const char *node, enum store_access access,
			 int64_t lock_deadline_ms);
/* Waits for the load. The error is set for the last three statuses. */
enum store_status store_load(struct store *store, int64_t deadline_ms, struct error *error);
/* Valid from store_load() to store_close(), and all zero if nothing was loaded. */
struct node_state *store_get_state(struct store *store);
/* Replaces the file, unless nothing has changed. May be called more than once. */
bool store_save(struct store *store, enum durability durability, int64_t deadline_ms,
		struct error *error);
/* Releases the lock. The state stays readable, and can no longer be saved. */
void store_release(struct store *store);
void store_close(struct store *store);

#endif
