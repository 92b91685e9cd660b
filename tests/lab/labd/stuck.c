/*
 * Uninterruptible sleep. Once a FUSE server has read a request, not even SIGKILL ends the caller's
 * wait for the answer. So a call to a device under "hang hard" looks up a name in STUCK_DIR, which
 * starts with the device's index, and this file system answers when the device has recovered.
 */
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <linux/fuse.h>

#include "labd.h"

struct blocked_request {
	struct blocked_request *next;
	const struct device *device;
	uint64_t request;
};

static struct blocked_request *sleepers;

/* Without FUSE the lab still works, but for "hang hard". */
void stuck_open(struct node *node)
{
	node->fuse_fd = open("/dev/fuse", O_RDWR | O_CLOEXEC | O_NONBLOCK);
}

/* In the node's namespace. */
void stuck_mount(const struct node *node)
{
	const char *options =
		format_text("fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", node->fuse_fd);

	if (node->fuse_fd >= 0 &&
	    (mkdir(STUCK_DIR, 0755) || mount("lab", STUCK_DIR, "fuse", 0, options)))
		err(1, "cannot mount %s", STUCK_DIR);
}

static void reply(const struct node *node, uint64_t request, int error, void *data, size_t size)
{
	struct fuse_out_header header = { .len = sizeof(header) + size,
					  .error = -error,
					  .unique = request };
	struct iovec parts[] = { { &header, sizeof(header) }, { data, size } };

	if (writev(node->fuse_fd, parts, COUNT(parts)) < 0 && errno != ENOENT)
		warn("FUSE");
}

static void block_request(const struct node *node, uint64_t request, const char *name)
{
	long index = strtol(name, nullptr, 10);

	FOR_EACH (device, device, node->devices) {
		struct blocked_request sleeper = { .next = sleepers,
						   .device = device,
						   .request = request };

		if (device->index == index) {
			sleepers = duplicate(&sleeper, sizeof(sleeper));
			return;
		}
	}
	reply(node, request, ENOENT, nullptr, 0);
}

void stuck_serve(const struct node *node)
{
	static struct {
		struct fuse_in_header header;
		char argument[FUSE_MIN_READ_BUFFER];
	} in;
	struct fuse_init_out init = { .major = FUSE_KERNEL_VERSION,
				      .minor = FUSE_KERNEL_MINOR_VERSION,
				      .flags = FUSE_PARALLEL_DIROPS };
	struct fuse_attr_out root = {
		.attr = { .ino = FUSE_ROOT_ID, .mode = S_IFDIR | 0111, .nlink = 2 }
	};

	if (read(node->fuse_fd, &in, sizeof(in)) < (ssize_t)sizeof(in.header))
		return;
	if (in.header.opcode == FUSE_INIT)
		reply(node, in.header.unique, 0, &init, sizeof(init));
	else if (in.header.opcode == FUSE_GETATTR)
		reply(node, in.header.unique, 0, &root, sizeof(root));
	else if (in.header.opcode == FUSE_LOOKUP)
		block_request(node, in.header.unique, in.argument);
	else
		reply(node, in.header.unique, ENOSYS, nullptr, 0);
}

void stuck_release(void)
{
	struct blocked_request **link = &sleepers;

	while (*link) {
		struct blocked_request *sleeper = *link;

		if (sleeper->device->firmware_faults.unkillable) {
			link = &sleeper->next;
			continue;
		}
		reply(sleeper->device->node, sleeper->request, ENOENT, nullptr, 0);
		*link = sleeper->next;
		free(sleeper);
	}
}
