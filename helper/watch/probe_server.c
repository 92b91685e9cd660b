#include "watch/probe_server.h"

#include <poll.h>
#include <unistd.h>

#include "config/config.h"
#include "node/probe/device_threads.h"
#include "node/probe/probe_process.h"
#include "node/probe/probe_socket.h"
#include "util/child_process.h"
#include "util/clock.h"
#include "watch/devices.h"

/* accept() fails at once while the system is out of descriptors or memory. */
constexpr int ACCEPT_RETRY_DELAY_MS = 20;

/* The request's pointers are the client's, so the configuration is loaded for each request. */
static void run_probe(int client_fd, struct probe_shared_state *shared)
{
	struct config config;
	struct error ignored;

	if (config_load(&config, nullptr, &ignored)) {
		shared->request.node = shared->snapshot.node;
		shared->request.config = &config;
		shared->request.profile = config_find_profile(&config, shared->snapshot.node);
		probe_process_serve(shared, client_fd, devices_acquire);
	}
	config_free(&config);
}

static void serve_client(int client_fd)
{
	const int memory_fd = probe_socket_receive_request(
		client_fd, clock_get_monotonic_ms() + PROBE_SERVER_TIMEOUT_MS);

	if (memory_fd < 0)
		return;
	struct probe_shared_state *shared = shared_map(memory_fd, sizeof(*shared));

	close(memory_fd);
	if (shared)
		run_probe(client_fd, shared);
	shared_free(shared, sizeof(*shared));
}

[[noreturn]]
static void *run_server_thread(void *context)
{
	const int *listen_fd = context;

	for (;;) {
		const int client_fd = probe_socket_accept(*listen_fd);

		if (client_fd < 0) {
			poll(nullptr, 0, ACCEPT_RETRY_DELAY_MS);
			continue;
		}
		serve_client(client_fd);
		close(client_fd);
	}
}

bool probe_server_start(const char *node, struct error *error)
{
	static int listen_fd;

	listen_fd = probe_socket_listen(node, error);
	return listen_fd >= 0 && thread_start_detached(run_server_thread, &listen_fd, error);
}
