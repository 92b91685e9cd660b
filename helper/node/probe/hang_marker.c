#include "node/probe/hang_marker.h"

#include <poll.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "util/string_util.h"

/* A name is unusable once its listen backlog is full, or if another user has bound it. */
constexpr int NAMES_PER_RESOURCE = 3;
constexpr int EXIT_WAIT_MS = 100;

struct marker_name {
	struct sockaddr_un address;
	socklen_t size;
};

static struct marker_name format_marker_name(const char *boot_id, const char *resource,
					     unsigned index)
{
	struct marker_name name = { .address.sun_family = AF_UNIX };
	char *text = name.address.sun_path + 1;

	text_format(text, sizeof(name.address.sun_path) - 1, "ibgate/%s/%u/%s", boot_id, index,
		    resource);
	name.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(text));
	return name;
}

static int create_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static bool is_trusted(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	       (peer.uid == 0 || peer.uid == geteuid());
}

static bool is_held(const char *boot_id, const char *resource, int exit_wait_ms)
{
	bool held = false;

	for (unsigned i = 0; !held && i < NAMES_PER_RESOURCE; i++) {
		struct marker_name name = format_marker_name(boot_id, resource, i);
		struct pollfd end = { .fd = create_socket(), .events = POLLIN };

		if (end.fd < 0)
			return false;
		held = !connect(end.fd, (struct sockaddr *)&name.address, name.size) &&
		       is_trusted(end.fd) && !poll(&end, 1, exit_wait_ms);
		close(end.fd);
	}
	return held;
}

bool hang_marker_exists(const char *boot_id, const char *resource)
{
	return is_held(boot_id, resource, 0);
}

bool hang_marker_persists(const char *boot_id, const char *resource)
{
	return is_held(boot_id, resource, EXIT_WAIT_MS);
}

void hang_marker_set(const char *boot_id, const char *resource)
{
	int fd = hang_marker_exists(boot_id, resource) ? -1 : create_socket();

	for (unsigned i = 0; fd >= 0 && i < NAMES_PER_RESOURCE; i++) {
		struct marker_name name = format_marker_name(boot_id, resource, i);

		if (!bind(fd, (struct sockaddr *)&name.address, name.size)) {
			listen(fd, SOMAXCONN);
			return;
		}
	}
}
