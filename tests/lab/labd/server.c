/* The event loop: accepts connections and answers the call on each. */
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "labd.h"

constexpr int MAX_CONNECTIONS = 4096;
constexpr int MAX_CALL_BYTES = 256 << 10;
constexpr int COUNTER_PERIOD_MS = 500;
constexpr int SETTLE_POLL_MS = 5;
constexpr int SETTLE_QUIET_MS = 20;
constexpr int SETTLE_LIMIT_MS = 120'000;

enum role {
	LISTENING,
	LOGGING,
	FILE_SYSTEM,
	CALLING,
	OPEN_FILE,
	BLOCKED,
	DELAYED,
	SETTLING,
	FINISHED
};

struct connection {
	enum role role;
	int fd;
	struct node *node;              /* Null on the control socket */
	struct file *file;              /* OPEN_FILE */
	struct device *device;          /* BLOCKED: the hung device it waits for */
	struct call_response *response; /* DELAYED */
	long due_us;                    /* DELAYED */
	long since;                     /* SETTLING */
};

long reply_delay_us;

static struct connection connections[MAX_CONNECTIONS];
static int connection_count;
static volatile sig_atomic_t stopping;

static void add_connection(enum role role, int fd, struct node *node)
{
	if (connection_count == MAX_CONNECTIONS)
		close(fd);
	else
		connections[connection_count++] =
			(struct connection){ .role = role, .fd = fd, .node = node };
}

static int bind_socket(int type, const char *path, mode_t mode)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	copy_text(address.sun_path, sizeof(address.sun_path), path);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || chmod(path, mode))
		err(1, "%s", path);
	return fd;
}

void server_listen(struct node *node, const char *path)
{
	int fd = bind_socket(SOCK_SEQPACKET, path, node ? 0666 : 0600);

	if (listen(fd, SOMAXCONN))
		err(1, "%s", path);
	add_connection(LISTENING, fd, node);
}

void server_serve_node(struct node *node)
{
	if (node->has_rdma_core)
		server_listen(node, get_node_path(node, DEVICE_DIR NODE_SOCKET));
	node->log_fd = bind_socket(SOCK_DGRAM, get_node_path(node, "dev/log"), 0666);
	add_connection(LOGGING, node->log_fd, node);
	stuck_open(node);
	if (node->fuse_fd >= 0)
		add_connection(FILE_SYSTEM, node->fuse_fd, node);
}

static void send_response(struct connection *c, const struct call_response *response)
{
	send(c->fd, response, sizeof(response->reply) + response->size,
	     MSG_DONTWAIT | MSG_NOSIGNAL);
	c->role = c->file ? OPEN_FILE : FINISHED;
}

static void run_command(char *data, size_t size, struct call_response *response)
{
	char *arguments[MAX_ARGUMENTS + 1] = {};
	int count = 0;

	for (char *word = data; word < data + size && count < MAX_ARGUMENTS;
	     word += strlen(word) + 1)
		arguments[count++] = word;
	control_command(arguments, response);
}

static int run_device_call(struct connection *c, const struct call *call, uint8_t *data,
			   size_t size, struct call_response *response)
{
	struct file *file = file_find_by_handle(call->handle);
	int error;

	if (call->kind == CALL_OPEN) {
		error = file_open(c->node, (char *)data, c->fd, &c->file);
		response->reply.value = error ? 0 : c->file->handle;
		return error;
	}
	if (!file || file->device->removed)
		return EIO;
	if (file->device->firmware_faults.fatal && call->kind != CALL_IOCTL)
		return EIO;
	if (file->device->firmware_faults.unkillable && call->kind != CALL_IOCTL) {
		response->reply.value = file->device->index;
		return REPLY_STUCK;
	}
	if (call->kind == CALL_VERB && file->kind == FILE_UVERBS)
		return verbs_call(file, call->arg, data[0], response);
	if (call->kind == CALL_IOCTL && file->kind == FILE_UMAD)
		return umad_file_ioctl(file, call->arg, data, size, &response->reply.value);
	if (call->kind == CALL_SEND && file->kind == FILE_UMAD)
		return umad_file_write(file, data, size);
	return EINVAL;
}

/* A call that needs a hung device's firmware stays unread until it recovers. */
static bool block_if_hung(struct connection *c)
{
	struct call call = {};
	struct file *file;

	recv(c->fd, &call, sizeof(call), MSG_PEEK | MSG_DONTWAIT);
	file = file_find_by_handle(call.handle);
	if (!file || !file->device->firmware_faults.hung ||
	    file->device->firmware_faults.unkillable || call.kind == CALL_IOCTL)
		return false;
	c->role = BLOCKED;
	c->device = file->device;
	return true;
}

static void delay_response(struct connection *c, const struct call_response *response)
{
	c->role = DELAYED;
	c->due_us = get_monotonic_us() + reply_delay_us;
	c->response = allocate(sizeof(*response));
	*c->response = *response;
}

static void serve_call(struct connection *c)
{
	static struct {
		struct call call;
		uint8_t data[MAX_CALL_BYTES + 1];
	} in;
	struct call_response response = {};
	ssize_t size = recv(c->fd, &in, sizeof(in.call) + MAX_CALL_BYTES, MSG_DONTWAIT);

	if (size < (ssize_t)sizeof(in.call)) {
		c->role = FINISHED;
		return;
	}
	size -= sizeof(in.call);
	in.data[size] = '\0';
	if (c->node)
		response.reply.error = run_device_call(c, &in.call, in.data, size, &response);
	else
		run_command((char *)in.data, size, &response);
	if (response.after_settling) {
		c->role = SETTLING;
		c->since = get_monotonic_ms();
	} else if (reply_delay_us && in.call.kind == CALL_VERB) {
		delay_response(c, &response);
	} else {
		send_response(c, &response);
	}
}

static void check_settling(struct connection *c)
{
	static const char error_message[] = "the subnet manager did not activate every link";
	struct call_response response = {};

	if (get_monotonic_ms() - c->since > SETTLE_LIMIT_MS) {
		response.reply.error = ETIMEDOUT;
		response.size = sizeof(error_message);
		memcpy(response.data, error_message, sizeof(error_message));
	} else if (umad_manager_idle_ms() < SETTLE_QUIET_MS || !fabric_is_active()) {
		return;
	}
	port_refresh_stale();
	send_response(c, &response);
}

static void handle_event(struct connection *c)
{
	if (c->role == LISTENING) {
		int fd = accept4(c->fd, nullptr, nullptr, SOCK_CLOEXEC);

		if (fd >= 0)
			add_connection(CALLING, fd, c->node);
	} else if (c->role == LOGGING) {
		syslog_drain(c->node);
	} else if (c->role == FILE_SYSTEM) {
		stuck_serve(c->node);
	} else if (c->role != CALLING) {
		c->role = FINISHED; /* the other side has gone */
	} else if (!block_if_hung(c)) {
		serve_call(c);
	}
}

/* Moves on the connections that wait for a state; returns how long they can sleep. */
static long recheck_connections(void)
{
	long now = get_monotonic_us(), wait_us = 1000 * COUNTER_PERIOD_MS;
	int kept = 0;

	for (struct connection *c = connections; c < connections + connection_count; c++) {
		if (c->role == BLOCKED && !c->device->firmware_faults.hung)
			c->role = CALLING;
		if (c->role == SETTLING)
			check_settling(c);
		if (c->role == SETTLING)
			wait_us = MINIMUM(wait_us, 1000 * SETTLE_POLL_MS);
		if (c->role == DELAYED && c->due_us <= now)
			send_response(c, c->response);
		if (c->role == DELAYED)
			wait_us = MINIMUM(wait_us, c->due_us - now);
		if (c->role != FINISHED) {
			connections[kept++] = *c;
			continue;
		}
		if (c->file)
			file_close(c->file);
		free(c->response);
		close(c->fd);
	}
	connection_count = kept;
	return wait_us;
}

static void poll_connections(long wait_us)
{
	static struct pollfd fds[MAX_CONNECTIONS];
	struct timespec wait = { wait_us / 1'000'000, wait_us % 1'000'000 * 1000 };
	int count = connection_count;

	for (int i = 0; i < count; i++) {
		enum role role = connections[i].role;
		bool reads = role == LISTENING || role == LOGGING || role == FILE_SYSTEM ||
			     role == CALLING;

		fds[i] = (struct pollfd){ .fd = connections[i].fd, .events = reads ? POLLIN : 0 };
	}
	if (ppoll(fds, count, &wait, nullptr) <= 0)
		return;
	for (int i = 0; i < count; i++)
		if (fds[i].revents)
			handle_event(&connections[i]);
}

static void stop(int signal_number)
{
	stopping = signal_number;
}

void server_run(void)
{
	long counters_written = get_monotonic_ms();

	signal(SIGTERM, stop);
	prctl(PR_SET_TIMERSLACK, 1); /* the default would add 50 us to each delay */
	while (!stopping) {
		long connections_wait_us = recheck_connections();
		long mads_wait_us = pending_deliver_due();

		stuck_release();
		poll_connections(MINIMUM(connections_wait_us, mads_wait_us));
		if (get_monotonic_ms() - counters_written >= COUNTER_PERIOD_MS) {
			port_refresh_stale();
			FOR_EACH (node, node, nodes)
				clock_write_uptime(node);
			counters_written = get_monotonic_ms();
		}
	}
}
