#include "actions/instance_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "paths.h"
#include "util/file.h"
#include "util/string_util.h"

/* Mode 0600, since any user who can open the file can hold a read lock on it. */
static int open_lock(const char *node, const char *command, int flags)
{
	char path[PATH_MAX];

	TEXT_SET(path, RUN_DIRECTORY "/%s.%s", node, command);
	return open(path, flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600);
}

bool instance_lock_acquire(const char *node, const char *command, struct error *error)
{
	if (!file_make_directories(RUN_DIRECTORY, error))
		return false;
	int fd = open_lock(node, command, O_CREAT);

	if (fd >= 0 && fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) == 0)
		return true;
	if (errno == EAGAIN)
		error_set(error, "already running for node %s", node);
	else
		error_set_errno(error, "cannot lock " RUN_DIRECTORY "/%s.%s", node, command);
	if (fd >= 0)
		close(fd);
	return false;
}

bool instance_is_running(const char *node, const char *command)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open_lock(node, command, 0);

	if (fd < 0)
		return false;
	bool is_locked = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;

	close(fd);
	return is_locked;
}
