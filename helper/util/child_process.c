#include "util/child_process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "util/clock.h"

struct child_outcome {
	atomic_bool returned;
	bool ok;
	struct error error;
};

void *shared_alloc(size_t size)
{
	constexpr int FLAGS = MAP_SHARED | MAP_ANONYMOUS;
	/* cppcheck-suppress invalidFunctionArg ; an anonymous mapping takes -1 */
	void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, FLAGS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	return memory;
}

void *shared_map(int fd, size_t size)
{
	void *memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return nullptr;
	return memory;
}

void shared_free(void *memory, size_t size)
{
	if (memory)
		munmap(memory, size);
}

/* RHEL 8 has no close_range(). */
static void close_fds_above(int last_kept_fd)
{
	DIR *directory = opendir("/proc/self/fd");

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		const int fd = (int)strtol(entry->d_name, nullptr, 10);

		if (fd > last_kept_fd && fd != dirfd(directory))
			close(fd);
	}
	closedir(directory);
}

static void detach_from_parent(int channel_fd)
{
	closelog();
	dup2(channel_fd, CHILD_CHANNEL_FD);
	fcntl(CHILD_CHANNEL_FD, F_SETFD, FD_CLOEXEC);

	const int null_fd = open("/dev/null", O_RDWR);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null_fd, fd);
	close_fds_above(CHILD_CHANNEL_FD);
}

[[noreturn]]
static void run_task(child_task *task, void *context, struct child_outcome *outcome)
{
	outcome->ok = task(context, &outcome->error);
	outcome->returned = true;
	/* The parent need not wait for the exit, where closing a device may block. */
	shutdown(CHILD_CHANNEL_FD, SHUT_RDWR);
	_exit(0);
}

pid_t child_fork(void)
{
	const pid_t parent = getpid();
	const pid_t pid = fork();

	/* An orphan would hold locks and send requests with no deadline enforced. */
	if (pid == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
		_exit(1);
	return pid;
}

bool child_start(struct child *child, child_task *task, void *context, struct error *error)
{
	int socket_fds[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, socket_fds) != 0) {
		error_set_errno(error, "cannot start a child process");
		return false;
	}
	child->outcome = shared_alloc(sizeof(*child->outcome));
	child->done_fd = socket_fds[0];
	child->pid = child_fork();
	if (child->pid == 0) {
		detach_from_parent(socket_fds[1]);
		run_task(task, context, child->outcome);
	}
	if (child->pid < 0) {
		error_set_errno(error, "cannot start a child process");
		close(socket_fds[0]);
		shared_free(child->outcome, sizeof(*child->outcome));
	}
	close(socket_fds[1]);
	return child->pid > 0;
}

bool child_wait_readable(const struct child *child, int64_t deadline_ms)
{
	struct pollfd poll_fd = { .fd = child->done_fd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&poll_fd, 1, clock_get_remaining_ms(deadline_ms))) > 0;
}

static enum child_result get_child_result(const struct child *child, bool ended,
					  struct error *error)
{
	const struct child_outcome *outcome = child->outcome;

	if (outcome->returned && outcome->ok)
		return CHILD_DONE;
	if (outcome->returned) {
		*error = outcome->error;
		return CHILD_FAILED;
	}
	kill(child->pid, SIGKILL);
	error_set(error, ended ? "the child process died" : "timed out");
	return ended ? CHILD_FAILED : CHILD_TIMED_OUT;
}

enum child_result child_finish(struct child *child, int64_t deadline_ms, struct error *error)
{
	const enum child_result result =
		get_child_result(child, child_wait_readable(child, deadline_ms), error);

	/* A child that is still running is reaped by init after we exit. */
	waitpid(child->pid, nullptr, WNOHANG);
	close(child->done_fd);
	shared_free(child->outcome, sizeof(*child->outcome));
	*child = (struct child){ .done_fd = -1 };
	return result;
}

enum child_result child_run(child_task *task, void *context, int64_t deadline_ms,
			    struct error *error)
{
	struct child child;

	if (!child_start(&child, task, context, error))
		return CHILD_FAILED;
	return child_finish(&child, deadline_ms, error);
}
