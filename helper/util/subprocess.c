#include "util/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/spawn.h"

constexpr int STREAM_COUNT = 3;
constexpr int OUTPUT_MAX_BYTES = 16 * 1024 * 1024;
constexpr int POLL_INTERVAL_MAX_MS = 16;

/*
 * memfds rather than pipes: neither side can block the other, and a background process that
 * inherits them does not delay the result.
 */
static bool open_streams(int streams[STREAM_COUNT], const char *input)
{
	const size_t size = input ? strlen(input) : 0;

	for (int i = 0; i < STREAM_COUNT; i++) {
		streams[i] = memfd_create("ibgate", MFD_CLOEXEC);
		if (streams[i] < 0 ||
		    (i != STDIN_FILENO && fcntl(streams[i], F_SETFL, O_APPEND) != 0))
			return false;
	}
	return size == 0 || pwrite(streams[STDIN_FILENO], input, size, 0) == (ssize_t)size;
}

static char *read_stream(int fd)
{
	struct stat status;
	const size_t size = fstat(fd, &status) == 0 ? MIN(status.st_size, OUTPUT_MAX_BYTES) : 0;
	char *text = xcalloc(size + 1, 1);

	if (pread(fd, text, size, 0) < 0)
		text[0] = '\0';
	return text;
}

/* Polls, since threads may run programs concurrently and RHEL 8 has no pidfd. */
static bool wait_for_exit(pid_t pid, int64_t deadline_ms, int *exit_status)
{
	for (int interval_ms = 1;; interval_ms = MIN(2 * interval_ms, POLL_INTERVAL_MAX_MS)) {
		const int remaining_ms = clock_get_remaining_ms(deadline_ms);
		int status;

		if (waitpid(pid, &status, WNOHANG) == pid) {
			*exit_status =
				WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
			return true;
		}
		if (remaining_ms == 0)
			return false;
		poll(nullptr, 0, MIN(interval_ms, remaining_ms));
	}
}

bool program_run(const struct program *program, struct program_result *result, struct error *error)
{
	int streams[STREAM_COUNT] = { -1, -1, -1 };
	const struct spawn_request request = { program->argv, program->environment, streams,
					       STREAM_COUNT, .new_process_group = true };
	bool ok = false;
	pid_t pid;

	*result = (struct program_result){};
	if (!open_streams(streams, program->input) || !spawn_program(&request, &pid)) {
		error_set_errno(error, "cannot run %s", program->argv[0]);
	} else if (!wait_for_exit(pid, program->deadline_ms, &result->status)) {
		if (!program->survives_timeout)
			kill(-pid, SIGKILL);
		error_set(error, "%s timed out", program->argv[0]);
	} else {
		ok = true;
		result->output = read_stream(streams[STDOUT_FILENO]);
		result->error_output = read_stream(streams[STDERR_FILENO]);
	}
	for (int i = 0; i < STREAM_COUNT && streams[i] >= 0; i++)
		close(streams[i]);
	return ok;
}

void program_result_free(struct program_result *result)
{
	free(result->output);
	free(result->error_output);
	*result = (struct program_result){};
}
