#include "state/store_process.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "state/state_file.h"
#include "util/child_process.h"

/* The child writes here before each reply, and the parent before each request. */
struct store_shared {
	enum store_status status;
	bool saved;
	struct error error;
	struct node_state state;
};

struct store {
	struct state_file file;
	enum store_access access;
	int64_t lock_deadline_ms;
	struct child child;
	bool running;
	struct store_shared *shared;
};

static bool send_byte(int fd, uint8_t byte)
{
	return send(fd, &byte, 1, MSG_NOSIGNAL) == 1;
}

/* The child: loads, then saves on each request, whose one byte is the durability. */
static bool serve_requests(void *context, struct error *)
{
	struct store *store = context;
	struct store_shared *shared = store->shared;
	uint8_t durability;

	shared->status = state_file_load(&store->file, store->access, store->lock_deadline_ms,
					 &shared->state, &shared->error);
	while (send_byte(CHILD_CHANNEL_FD, 0) && recv(CHILD_CHANNEL_FD, &durability, 1, 0) == 1)
		shared->saved =
			state_file_save(&store->file, &shared->state, durability, &shared->error);
	return true;
}

/* Ending the child releases the lock. */
void store_release(struct store *store)
{
	struct error ignored;

	if (store->running)
		child_finish(&store->child, 0, &ignored);
	store->running = false;
}

static bool wait_for_reply(struct store *store, int64_t deadline_ms, struct error *error)
{
	uint8_t reply;

	if (child_wait_readable(&store->child, deadline_ms) &&
	    recv(store->child.done_fd, &reply, 1, 0) == 1)
		return true;
	store_release(store);
	return error_set(error, "timed out accessing state directory %s", store->file.directory);
}

struct store *store_open(const char *directory, const char *node, enum store_access access,
			 int64_t lock_deadline_ms)
{
	struct store *store = xcalloc(1, sizeof(*store));

	store->file.directory = directory;
	store->file.node = node;
	store->access = access;
	store->lock_deadline_ms = lock_deadline_ms;
	store->shared = shared_alloc(sizeof(*store->shared));
	store->running = child_start(&store->child, serve_requests, store, &store->shared->error);
	return store;
}

enum store_status store_load(struct store *store, int64_t deadline_ms, struct error *error)
{
	if (!store->running) {
		*error = store->shared->error;
		return STORE_UNAVAILABLE;
	}
	if (!wait_for_reply(store, deadline_ms, error)) {
		/* The child may have written part of a state, and may still write more. */
		shared_free(store->shared, sizeof(*store->shared));
		store->shared = shared_alloc(sizeof(*store->shared));
		return STORE_UNAVAILABLE;
	}
	*error = store->shared->error;
	return store->shared->status;
}

struct node_state *store_get_state(struct store *store)
{
	return &store->shared->state;
}

bool store_save(struct store *store, enum durability durability, int64_t deadline_ms,
		struct error *error)
{
	if (!store->running || !send_byte(store->child.done_fd, durability))
		return error_set(error, "state directory %s is no longer open",
				 store->file.directory);
	if (!wait_for_reply(store, deadline_ms, error))
		return false;
	if (!store->shared->saved)
		*error = store->shared->error;
	return store->shared->saved;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	store_release(store);
	shared_free(store->shared, sizeof(*store->shared));
	free(store);
}
