#include "util/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/string_util.h"

static bool write_all(int fd, const char *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t written = write(fd, data + done, size - done);

		if (written < 0)
			return false;
		done += (size_t)written;
	}
	return true;
}

/* A rename is durable only once its directory is synced. */
static bool sync_directory(const char *path, struct error *error)
{
	char directory[PATH_MAX];

	TEXT_SET(directory, "%.*s.", (int)(basename(path) - path), path);
	const int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	const bool ok =
		(fd >= 0 && fsync(fd) == 0) || error_set_errno(error, "cannot sync %s", path);

	if (fd >= 0)
		close(fd);
	return ok;
}

static bool replace_file(const char *path, bool is_locked, const void *data, size_t size,
			 mode_t mode, enum durability durability, struct error *error)
{
	char temporary[PATH_MAX];

	TEXT_SET(temporary, "%.*s.%s.%s", (int)(basename(path) - path), path, basename(path),
		 is_locked ? "new" : "XXXXXX");
	if (is_locked)
		unlink(temporary);

	const int fd = is_locked ? open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
				 : mkostemp(temporary, O_CLOEXEC);

	if (fd < 0)
		return error_set_errno(error, "cannot write %s", path);

	const bool written = write_all(fd, data, size) && fchmod(fd, mode) == 0 &&
			     (durability == WRITE_ATOMIC || fsync(fd) == 0);

	/* NFS reports a full disk only on close. */
	if (close(fd) != 0 || !written || rename(temporary, path) != 0) {
		error_set_errno(error, "cannot write %s", path);
		unlink(temporary);
		return false;
	}
	return durability == WRITE_ATOMIC || sync_directory(path, error);
}

bool file_replace(const char *path, const void *data, size_t size, mode_t mode,
		  enum durability durability, struct error *error)
{
	return replace_file(path, false, data, size, mode, durability, error);
}

bool file_replace_locked(const char *path, const void *data, size_t size, mode_t mode,
			 enum durability durability, struct error *error)
{
	return replace_file(path, true, data, size, mode, durability, error);
}

bool file_make_directories(const char *path, struct error *error)
{
	char part[PATH_MAX];

	for (size_t end = strspn(path, "/"); path[end]; end += strspn(path + end, "/")) {
		end += strcspn(path + end, "/");
		TEXT_SET(part, "%.*s", (int)end, path);
		if (mkdir(part, 0755) != 0 && errno != EEXIST)
			return error_set_errno(error, "cannot create %s", part);
	}
	return true;
}

bool file_read_line(int dir_fd, const char *path, char *out, size_t size)
{
	const int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);

	out[0] = '\0';
	if (fd < 0)
		return false;

	ssize_t length = read(fd, out, size - 1);
	const int read_errno = errno;

	close(fd);
	errno = read_errno;
	if (length < 0)
		return false;
	while (length > 0 && isspace((unsigned char)out[length - 1]))
		length--;
	out[length] = '\0';
	return true;
}
