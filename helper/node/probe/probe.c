#include "node/probe/probe.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "node/probe/probe_process.h"
#include "node/probe/probe_socket.h"
#include "util/child_process.h"
#include "util/clock.h"
#include "util/string_util.h"

struct probe {
	struct probe_shared_state *shared;
	/* The connection to `ibgate watch`, or -1 if `child` runs the probe. */
	int server_fd;
	struct child child;
	bool is_running;
	struct error error;
};

static struct probe *create_probe(const struct probe_request *request,
				  struct probe_shared_state *shared, int server_fd)
{
	struct probe *probe = xcalloc(1, sizeof(*probe));

	probe->shared = shared;
	probe->server_fd = server_fd;
	shared->request = *request;
	shared->started = clock_read();
	TEXT_SET(shared->snapshot.node, "%s", request->node);
	sem_init(&shared->start_signal, 1, 0);
	return probe;
}

struct probe *probe_start(const struct probe_request *request)
{
	struct probe *probe = create_probe(request, shared_alloc(sizeof(*probe->shared)), -1);

	probe->is_running =
		child_start(&probe->child, probe_process_run, probe->shared, &probe->error);
	return probe;
}

struct probe *probe_start_in_watch(const struct probe_request *request)
{
	constexpr size_t SIZE = sizeof(struct probe_shared_state);
	const int server_fd = probe_socket_connect(request->node);

	if (server_fd < 0)
		return nullptr;
	const int memory_fd = memfd_create("ibgate", MFD_CLOEXEC);
	struct probe_shared_state *shared = memory_fd >= 0 && ftruncate(memory_fd, SIZE) == 0
						    ? shared_map(memory_fd, SIZE)
						    : nullptr;
	struct probe *probe = shared ? create_probe(request, shared, server_fd) : nullptr;

	if (probe)
		probe->is_running = probe_socket_send_request(server_fd, memory_fd);
	else
		close(server_fd);
	if (memory_fd >= 0)
		close(memory_fd);
	return probe;
}

static bool wait_for_snapshot(struct probe *probe)
{
	struct probe_shared_state *shared = probe->shared;

	if (probe->server_fd >= 0)
		return (probe_socket_send_signal(probe->server_fd) &&
			probe_socket_wait_for_signal(probe->server_fd,
						     shared->start_ms + PROBE_SERVER_TIMEOUT_MS)) ||
		       error_set(&probe->error, "no response from ibgate watch");
	sem_post(&shared->start_signal);
	return child_finish(&probe->child, shared->start_ms + shared->request.timeout_ms,
			    &probe->error) == CHILD_DONE;
}

bool probe_finish(struct probe *probe, const struct history *history, struct error *error)
{
	struct probe_shared_state *shared = probe->shared;
	bool was_running = probe->is_running;

	if (history)
		history_copy(&shared->history, history);
	shared->snapshot.timestamp = clock_read();
	shared->start_ms = clock_get_monotonic_ms();
	probe->is_running = false;
	if (was_running && wait_for_snapshot(probe))
		return true;
	shared->snapshot.adapter_count = 0;
	shared->snapshot.port_count = 0;
	*error = probe->error;
	return error_add_prefix(error, "cannot probe the hardware");
}

struct snapshot *probe_get_snapshot(struct probe *probe)
{
	return &probe->shared->snapshot;
}

void probe_free(struct probe *probe)
{
	if (!probe)
		return;
	if (probe->server_fd >= 0)
		close(probe->server_fd);
	else if (probe->is_running)
		child_finish(&probe->child, 0, &probe->error);
	shared_free(probe->shared, sizeof(*probe->shared));
	free(probe);
}
