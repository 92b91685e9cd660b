#include "state/state_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/string_util.h"

static void on_alarm(int)
{
}

static bool lock_until(int fd, int64_t deadline_ms)
{
	const int remaining_ms = clock_get_remaining_ms(deadline_ms);
	/* It repeats, in case the first alarm comes before the wait begins. */
	const struct itimerval alarm = {
		.it_value = { remaining_ms / 1000, remaining_ms % 1000 * 1000L + 1 },
		.it_interval = { 0, 10000 },
	};

	if (flock(fd, LOCK_EX | LOCK_NB) == 0)
		return true;
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, nullptr);
	setitimer(ITIMER_REAL, &alarm, nullptr);

	const bool locked = flock(fd, LOCK_EX) == 0;
	const int lock_errno = errno;

	setitimer(ITIMER_REAL, &(struct itimerval){}, nullptr);
	errno = lock_errno;
	return locked;
}

/* Only its owner may open the lock file, since whoever can open it can hold it. */
static int open_lock(const char *path)
{
	return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
}

static bool acquire_lock(const struct state_file *file, int64_t deadline_ms, struct error *error)
{
	char path[PATH_MAX];

	TEXT_SET(path, "%s/%s.lock", file->directory, file->node);
	int fd = open_lock(path);
	if (fd < 0 && ((errno == ENOENT && file_make_directories(file->directory, error)) ||
		       (errno == ELOOP && unlink(path) == 0)))
		fd = open_lock(path);
	if (fd >= 0 && lock_until(fd, deadline_ms))
		return true;
	if (errno == EINTR)
		return error_set(error, "another run holds %s", path);
	return error_set_errno(error, "cannot lock %s", path);
}

/* The directory's owner is trusted too, for a share that maps root to another user. */
static bool is_trusted(const struct state_file *file, const struct stat *status)
{
	struct stat directory;

	return S_ISREG(status->st_mode) && !(status->st_mode & (S_IWGRP | S_IWOTH)) &&
	       (status->st_uid == 0 || status->st_uid == geteuid() ||
		(stat(file->directory, &directory) == 0 && status->st_uid == directory.st_uid));
}

static enum store_status read_text(struct state_file *file, int fd, struct error *error)
{
	struct stat status;

	if (fstat(fd, &status) != 0) {
		error_set_errno(error, "cannot read %s", file->path);
		return STORE_UNAVAILABLE;
	}
	if (!is_trusted(file, &status)) {
		error_set(error, "%s: not a plain file that only its owner, root, can write",
			  file->path);
		return STORE_CORRUPT;
	}
	if ((size_t)status.st_size > state_format.max_bytes) {
		error_set(error, "%s: larger than %zu bytes", file->path, state_format.max_bytes);
		return STORE_CORRUPT;
	}
	file->text = xcalloc((size_t)status.st_size + 1, 1);
	if (read(fd, file->text, (size_t)status.st_size) != status.st_size) {
		error_set_errno(error, "cannot read %s", file->path);
		return STORE_UNAVAILABLE;
	}
	return STORE_LOADED;
}

static enum store_status read_state(struct state_file *file, struct node_state *state,
				    struct error *error)
{
	static const enum store_status statuses[] = {
		[DOCUMENT_OK] = STORE_LOADED,
		[DOCUMENT_CORRUPT] = STORE_CORRUPT,
		[DOCUMENT_NEWER] = STORE_UNAVAILABLE,
	};
	const int fd = open(file->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return STORE_MISSING;
	if (fd < 0 && errno == ELOOP) {
		error_set(error, "%s: a symbolic link, which is never followed", file->path);
		return STORE_CORRUPT;
	}
	if (fd < 0) {
		error_set_errno(error, "cannot read %s", file->path);
		return STORE_UNAVAILABLE;
	}

	const enum store_status status = read_text(file, fd, error);

	close(fd);
	if (status != STORE_LOADED)
		return status;
	return statuses[state_decode(file->path, file->text, state, error)];
}

enum store_status state_file_load(struct state_file *file, enum store_access access,
				  int64_t lock_deadline_ms, struct node_state *state,
				  struct error *error)
{
	TEXT_SET(file->path, "%s/%s.json", file->directory, file->node);
	file->locked = access == STORE_UPDATE && acquire_lock(file, lock_deadline_ms, error);

	enum store_status status = read_state(file, state, error);

	if (status == STORE_CORRUPT && file->locked && !document_quarantine(file->path, error))
		status = STORE_UNAVAILABLE;
	if (status == STORE_UNAVAILABLE)
		file->locked = false;
	else if (status != STORE_CORRUPT && access == STORE_UPDATE && !file->locked)
		status = STORE_READ_ONLY;
	return status;
}

bool state_file_save(struct state_file *file, const struct node_state *state,
		     enum durability durability, struct error *error)
{
	if (!file->locked)
		return error_set(error, "%s was not opened for writing", file->path);

	char *text = state_encode(state);
	const bool unchanged = file->text && strcmp(file->text, text) == 0;

	if (!unchanged &&
	    !file_replace_locked(file->path, text, strlen(text), 0644, durability, error)) {
		free(text);
		return false;
	}
	free(file->text);
	file->text = text;
	return true;
}
