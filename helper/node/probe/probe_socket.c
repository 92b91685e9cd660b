#include "node/probe/probe_socket.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "paths.h"
#include "util/clock.h"

/* Once this many clients have timed out on a stopped server, the others do not wait. */
constexpr int BACKLOG = 8;

/* The inode of a running executable cannot be reused, even after an upgrade has unlinked it. */
struct executable_id {
	dev_t device;
	ino_t inode;
};

struct request_message {
	struct executable_id executable;
	struct iovec vector;
	alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct msghdr header;
};

static bool format_address(const char *node, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ AF_UNIX };
	errno = ENAMETOOLONG;
	return (size_t)snprintf(address->sun_path, sizeof(address->sun_path),
				RUN_DIRECTORY "/%s.socket", node) < sizeof(address->sun_path);
}

static int close_if_failed(int fd, bool ok)
{
	if (!ok && fd >= 0)
		close(fd);
	return ok ? fd : -1;
}

static bool is_peer_root(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == 0;
}

int probe_socket_listen(const char *node, struct error *error)
{
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	/* bind() gives the file the socket's mode, so no other user can ever connect. */
	const bool ok = fd >= 0 && format_address(node, &address) && fchmod(fd, 0600) == 0 &&
			(unlink(address.sun_path) == 0 || errno == ENOENT) &&
			bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
			listen(fd, BACKLOG) == 0;

	if (!ok)
		error_set_errno(error, "cannot listen on " RUN_DIRECTORY "/%s.socket", node);
	return close_if_failed(fd, ok);
}

int probe_socket_accept(int listen_fd)
{
	/* cppcheck-suppress nullPointer ; the address is optional */
	const int fd = accept4(listen_fd, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);

	return close_if_failed(fd, fd >= 0 && is_peer_root(fd));
}

int probe_socket_connect(const char *node)
{
	const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct sockaddr_un address;

	return close_if_failed(
		fd, fd >= 0 && format_address(node, &address) &&
			    connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0 &&
			    is_peer_root(fd));
}

static bool read_executable_id(struct executable_id *id)
{
	struct stat status;

	if (stat("/proc/self/exe", &status) != 0)
		return false;
	*id = (struct executable_id){ status.st_dev, status.st_ino };
	return true;
}

static void init_message(struct request_message *message)
{
	*message = (struct request_message){
		.vector = { &message->executable, sizeof(message->executable) },
		.header = { .msg_iov = &message->vector,
			    .msg_iovlen = 1,
			    .msg_control = message->control,
			    .msg_controllen = CMSG_LEN(sizeof(int)) },
	};
}

bool probe_socket_send_request(int fd, int memory_fd)
{
	struct request_message message;

	init_message(&message);
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message.header);

	rights->cmsg_len = CMSG_LEN(sizeof(int));
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(rights), &memory_fd, sizeof(int));
	return read_executable_id(&message.executable) &&
	       sendmsg(fd, &message.header, MSG_NOSIGNAL) > 0;
}

/* Returns the events of poll(), or 0 at the deadline. */
static int wait_for_input(int fd, int64_t deadline_ms)
{
	struct pollfd poll_fd = { fd, POLLIN };

	TEMP_FAILURE_RETRY(poll(&poll_fd, 1, clock_get_remaining_ms(deadline_ms)));
	return poll_fd.revents;
}

int probe_socket_receive_request(int fd, int64_t deadline_ms)
{
	struct request_message message;
	struct executable_id own;
	int memory_fd;

	/* POLLHUP: the client timed out while its connection was in the backlog. */
	if (wait_for_input(fd, deadline_ms) != POLLIN)
		return -1;
	init_message(&message);
	const ssize_t size = recvmsg(fd, &message.header, MSG_CMSG_CLOEXEC);
	const struct cmsghdr *rights = size < 0 ? nullptr : CMSG_FIRSTHDR(&message.header);

	if (!rights || rights->cmsg_type != SCM_RIGHTS)
		return -1;
	memcpy(&memory_fd, CMSG_DATA(rights), sizeof(int));
	return close_if_failed(memory_fd, size == sizeof(own) && read_executable_id(&own) &&
						  own.device == message.executable.device &&
						  own.inode == message.executable.inode);
}

bool probe_socket_send_signal(int fd)
{
	return send(fd, "", 1, MSG_NOSIGNAL) == 1;
}

bool probe_socket_wait_for_signal(int fd, int64_t deadline_ms)
{
	char byte;

	return wait_for_input(fd, deadline_ms) && recv(fd, &byte, 1, 0) == 1;
}
