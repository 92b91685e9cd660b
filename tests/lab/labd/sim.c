/*
 * Runs ibsim and speaks its console and client protocols.
 *
 * ibsim has room for ten clients.  Every exchange here is synchronous, so a
 * slot is idle between calls and can be moved to whichever adapter needs it.
 */
#include <arpa/inet.h>
#include <endian.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "labd.h"

constexpr int SLOT_COUNT = 10;
constexpr int TIMEOUT_MS = 120'000;
constexpr int CONTROL_FAILED = 0;
constexpr int CONTROL_ATTACH = 1;
constexpr int CONTROL_DETACH = 2;
constexpr int CONTROL_SET_SM = 9;

#define CONTROL_MAGIC 0xdeadbeef
#define PROMPT "sim> "

struct control_message {
	uint32_t magic, slot, kind, size;
	union {
		struct {
			uint32_t socket_id, qp, is_sm;
			char vertex_id[32];
		} attach_client;
		uint32_t is_sm;
		char padding[64];
	};
};

/* Big-endian; a LID takes the first two bytes of its word. */
struct mad_message {
	uint16_t dlid, dlid_padding, slid, slid_padding;
	uint32_t dqp, sqp, status;
	uint64_t size;
	uint8_t mad[IB_MAD_SIZE];
};

struct slot {
	struct fabric_node *fabric_node;
	unsigned long last_used;
	bool is_sm; /* must stay attached to receive requests */
};

static struct slot slots[SLOT_COUNT];
static struct pollfd slot_fds[SLOT_COUNT];
static char socket_prefix[NAME_SIZE];
static int control_fd, console_in, console_out;
static pid_t ibsim;

static void name_socket(int fd, const char *suffix, bool ours)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s:%s",
			      socket_prefix, suffix);
	/* ibsim's abstract names include their terminating NUL. */
	socklen_t size = offsetof(struct sockaddr_un, sun_path) + length + 2;
	struct sockaddr *generic = (struct sockaddr *)&address;

	if (ours ? bind(fd, generic, size) : connect(fd, generic, size))
		err(1, "socket %s", address.sun_path + 1);
}

static int open_socket(const char *suffix)
{
	struct timeval timeout = { .tv_sec = TIMEOUT_MS / 1000 };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	name_socket(fd, suffix, true);
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	return fd;
}

static bool receive_message(int slot, struct packet *packet, bool *dropped)
{
	struct mad_message m;

	if (recv(slot_fds[slot].fd, &m, sizeof(m), MSG_DONTWAIT) != sizeof(m))
		return false;
	*packet = (struct packet){ ntohs(m.dlid), ntohs(m.slid), ntohl(m.dqp), ntohl(m.sqp), {} };
	memcpy(packet->mad, m.mad, sizeof(m.mad));
	*dropped = m.status;
	return true;
}

/* Traps are the only packets that arrive unasked, and only for an SM. */
static void deliver_traps(void)
{
	struct packet trap;
	bool dropped;

	for (int i = 0; i < SLOT_COUNT; i++)
		while (slots[i].is_sm && receive_message(i, &trap, &dropped))
			umad_deliver_request(slots[i].fabric_node, &trap);
}

static void send_control(struct control_message *m, int slot, int kind)
{
	m->magic = CONTROL_MAGIC;
	m->slot = slot;
	m->kind = kind;
	m->size = sizeof(m->padding);
	if (send(control_fd, m, sizeof(*m), 0) < 0 || recv(control_fd, m, sizeof(*m), 0) < 0)
		err(1, "ibsim control socket");
	if (m->kind == CONTROL_FAILED)
		errx(1, "ibsim refused control message %d", kind);
}

/* ibsim hands out its lowest free slot, which is the one just given up. */
static void attach_client(int slot, struct fabric_node *fabric_node)
{
	struct control_message m = {};

	if (slots[slot].fabric_node)
		send_control(&m, slot, CONTROL_DETACH);
	m.attach_client.socket_id = slot + 1;
	copy_text(m.attach_client.vertex_id, sizeof(m.attach_client.vertex_id), fabric_node->id);
	send_control(&m, slot, CONTROL_ATTACH);
	name_socket(slot_fds[slot].fd, format_text("out%d", slot), false);
	slots[slot].fabric_node = fabric_node;
}

static int find_slot(struct fabric_node *fabric_node)
{
	static unsigned long uses;
	int slot = -1;

	for (int i = 0; i < SLOT_COUNT; i++) {
		if (slots[i].fabric_node == fabric_node) {
			slot = i;
			break;
		}
		if (!slots[i].is_sm && (slot < 0 || slots[i].last_used < slots[slot].last_used))
			slot = i;
	}
	if (slot < 0)
		errx(1, "every ibsim slot is held by a subnet manager");
	if (slots[slot].fabric_node != fabric_node)
		attach_client(slot, fabric_node);
	slots[slot].last_used = ++uses;
	return slot;
}

/* Returns the slot where the packet with this tag came out. */
static int wait_readable(uint32_t tag, struct packet *packet, bool *dropped)
{
	for (;;) {
		int ready = poll(slot_fds, SLOT_COUNT, TIMEOUT_MS);

		if (!ready)
			errx(1, "ibsim does not answer");
		for (int i = 0; ready > 0 && i < SLOT_COUNT; i++) {
			if (!slot_fds[i].revents || !receive_message(i, packet, dropped))
				continue;
			if ((uint32_t)mad_get_field64(packet->mad, 0, IB_MAD_TRID_F) == tag)
				return i;
			umad_deliver_request(slots[i].fabric_node, packet);
		}
	}
}

/* Sends a request and replaces it with the answer, or with what was forwarded. */
enum outcome sim_send(struct fabric_node *from, struct packet *packet,
		      struct fabric_node **receiver)
{
	static uint32_t serial;
	uint32_t tag = ++serial | 1U << 31;
	uint64_t transaction = mad_get_field64(packet->mad, 0, IB_MAD_TRID_F);
	struct mad_message m = {
		.dlid = htons(packet->dlid),
		.slid = htons(packet->slid),
		.dqp = htonl(packet->dqp),
		.sqp = htonl(packet->sqp),
		.size = htobe64(IB_MAD_SIZE),
	};
	bool dropped;

	memcpy(m.mad, packet->mad, IB_MAD_SIZE);
	mad_set_field64(m.mad, 0, IB_MAD_TRID_F, tag);
	if (send(slot_fds[find_slot(from)].fd, &m, sizeof(m), 0) < 0)
		err(1, "ibsim packet socket");
	*receiver = slots[wait_readable(tag, packet, &dropped)].fabric_node;
	mad_set_field64(packet->mad, 0, IB_MAD_TRID_F, transaction);
	deliver_traps();
	if (dropped)
		return DROPPED;
	return mad_get_field(packet->mad, 0, IB_MAD_RESPONSE_F) ? RESPONDED : FORWARDED;
}

static struct packet make_local_request(int class, int method, int attribute)
{
	struct packet packet = { .dlid = PERMISSIVE_LID, .slid = PERMISSIVE_LID };

	mad_set_field(packet.mad, 0, IB_MAD_BASEVER_F, 1);
	mad_set_field(packet.mad, 0, IB_MAD_CLASSVER_F, 1);
	mad_set_field(packet.mad, 0, IB_MAD_MGMTCLASS_F, class);
	mad_set_field(packet.mad, 0, IB_MAD_METHOD_F, method);
	mad_set_field(packet.mad, 0, IB_MAD_ATTRID_F, attribute);
	return packet;
}

/*
 * Reads an attribute in place.  ibsim loops back a MAD of any class that is
 * sent to the permissive LID, so this needs no link and moves no counter.
 */
void sim_get(struct fabric_node *at, int class, int attribute, int port, uint8_t *data)
{
	struct packet packet = make_local_request(class, IB_MAD_METHOD_GET, attribute);
	struct fabric_node *receiver;

	if (class == IB_PERFORMANCE_CLASS)
		mad_set_field(packet.mad, IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F, port);
	else
		mad_set_field(packet.mad, 0, IB_MAD_ATTRMOD_F, port);
	if (sim_send(at, &packet, &receiver) != RESPONDED)
		errx(1, "ibsim did not give attribute %#x of %s", attribute, at->id);
	memcpy(data, packet.mad + IB_SMP_DATA_OFFS, IB_SMP_DATA_SIZE);
}

/* Writes a subnet management attribute in the same way. */
void sim_set(struct fabric_node *at, int attribute, int modifier, const uint8_t *data)
{
	struct packet packet = make_local_request(IB_SMI_CLASS, IB_MAD_METHOD_SET, attribute);
	struct fabric_node *receiver;

	mad_set_field(packet.mad, 0, IB_MAD_ATTRMOD_F, modifier);
	memcpy(packet.mad + IB_SMP_DATA_OFFS, data, IB_SMP_DATA_SIZE);
	if (sim_send(at, &packet, &receiver) != RESPONDED)
		errx(1, "ibsim did not take attribute %#x of %s", attribute, at->id);
}

void sim_set_sm(struct fabric_node *at, bool running)
{
	struct control_message m = { .is_sm = running };
	int slot = find_slot(at);

	send_control(&m, slot, CONTROL_SET_SM);
	slots[slot].is_sm = running;
	deliver_traps();
}

static void await_prompt(void)
{
	char tail[sizeof(PROMPT)] = "";

	while (strcmp(tail, PROMPT)) {
		memmove(tail, tail + 1, sizeof(tail) - 2);
		if (read(console_out, &tail[sizeof(tail) - 2], 1) != 1)
			errx(1, "ibsim has exited; see ibsim.log");
	}
}

void sim_command(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	vdprintf(console_in, format, ap);
	va_end(ap);
	dprintf(console_in, "\n");
	await_prompt();
	deliver_traps();
}

static void exec_ibsim(const char *net_file, int in, int out)
{
	int log = open("ibsim.log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	int vertex_count = 0, switch_count = 0, end_count = 0;

	FOR_EACH (fabric_node, fabric_node, fabric_nodes) {
		vertex_count++;
		switch_count += fabric_node->is_switch;
		end_count += fabric_node->end_count + 1;
	}
	/* ibsim spins on a closed console, so it must not outlive labd. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setenv("IBSIM_SOCKNAME", socket_prefix, 1);
	dup2(in, STDIN_FILENO);
	dup2(out, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	execlp("ibsim", "ibsim", "-s", "-N", format_text("%d", vertex_count), "-S",
	       format_text("%d", switch_count), "-P", format_text("%d", end_count), net_file,
	       nullptr);
	warn("ibsim");
	_exit(127);
}

static void spawn_ibsim(const char *net_file)
{
	int in[2], out[2];

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) || (ibsim = fork()) < 0)
		err(1, "cannot start ibsim");
	if (!ibsim)
		exec_ibsim(net_file, in[0], out[1]);
	close(in[0]);
	close(out[1]);
	console_in = in[1];
	console_out = out[0];
}

void sim_start(const char *net_file)
{
	snprintf(socket_prefix, sizeof(socket_prefix), "ibgate-lab-%d-%ld", getpid(),
		 get_monotonic_ms());
	spawn_ibsim(net_file);
	await_prompt();
	/* The first prompt comes before ibsim binds its sockets, the second after. */
	sim_command("#");
	control_fd = open_socket("labd");
	name_socket(control_fd, "ctl", false);
	for (int i = 0; i < SLOT_COUNT; i++)
		slot_fds[i] = (struct pollfd){ .fd = open_socket(format_text("in%d", i + 1)),
					       .events = POLLIN };
}

void sim_stop(void)
{
	kill(ibsim, SIGKILL);
	waitpid(ibsim, nullptr, 0);
}
