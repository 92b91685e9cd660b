#include "helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <slurm/spank.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "paths.h"
#include "slurm/plugin_protocol.h"
#include "util/spawn.h"

constexpr int LINE_SIZE = 1024;
/* Limits on a faulty helper's use of slurmd's log, and on its deadline extensions. */
constexpr int ERROR_LINES_MAX = 20;
constexpr int WAITS_MAX_S = 24 * 60 * 60;
/* A stuck grandchild may keep the pipes open, so the exit is also polled for. */
constexpr int POLL_INTERVAL_MS = 50;

enum stream_kind {
	STREAM_VERDICT,
	STREAM_ERRORS,
	STREAM_COUNT,
};

struct stream {
	/* -1 once it has ended. */
	int fd;
	char line[LINE_SIZE];
	size_t length;
};

struct helper {
	const struct helper_call *call;
	pid_t pid;
	struct stream streams[STREAM_COUNT];
	int64_t deadline_ms;
	long waits_s;
	int error_line_count;
	bool has_rejected;
	/* Why it did not end with a verdict, or empty. */
	char failure[200];
};

int64_t get_monotonic_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

static void extend_deadline(struct helper *helper, long wait_s)
{
	int64_t deadline_ms = get_monotonic_ms() + ((int64_t)wait_s + PLUGIN_TIMEOUT_S) * 1000;

	if (deadline_ms > helper->deadline_ms)
		helper->deadline_ms = deadline_ms;
}

static void parse_verdict(struct helper *helper, const char *line)
{
	if (strcmp(line, PLUGIN_MESSAGE_REJECT) == 0) {
		helper->has_rejected = true;
	} else if (strcmp(line, PLUGIN_MESSAGE_ALLOW) == 0) {
		helper->has_rejected = false;
	} else if (strncmp(line, PLUGIN_MESSAGE_WAIT, strlen(PLUGIN_MESSAGE_WAIT)) == 0) {
		long wait_s = strtol(line + strlen(PLUGIN_MESSAGE_WAIT), nullptr, 10);

		if (wait_s > 0 && wait_s <= WAITS_MAX_S - helper->waits_s) {
			helper->waits_s += wait_s;
			extend_deadline(helper, wait_s);
		}
	}
}

static void handle_line(struct helper *helper, enum stream_kind kind)
{
	struct stream *stream = &helper->streams[kind];

	stream->line[stream->length] = '\0';
	if (kind == STREAM_VERDICT)
		parse_verdict(helper, stream->line);
	else if (stream->length > 0 && helper->error_line_count++ < ERROR_LINES_MAX)
		slurm_error("ibgate %s: %s", helper->call->command, stream->line);
	stream->length = 0;
}

static void close_stream(struct stream *stream)
{
	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = -1;
}

static void read_stream(struct helper *helper, enum stream_kind kind)
{
	struct stream *stream = &helper->streams[kind];
	char data[4096];
	ssize_t size = read(stream->fd, data, sizeof(data));

	for (ssize_t i = 0; i < size; i++) {
		if (data[i] == '\n')
			handle_line(helper, kind);
		else if (stream->length < LINE_SIZE - 1)
			stream->line[stream->length++] = data[i];
	}
	if (size == 0 || (size < 0 && errno != EINTR)) {
		handle_line(helper, kind);
		close_stream(stream);
	}
}

static void poll_streams(struct helper *helper, int timeout_ms)
{
	struct pollfd fds[STREAM_COUNT];

	for (int kind = 0; kind < STREAM_COUNT; kind++)
		fds[kind] = (struct pollfd){ helper->streams[kind].fd, POLLIN, 0 };
	if (poll(fds, STREAM_COUNT, timeout_ms) <= 0)
		return;
	for (int kind = 0; kind < STREAM_COUNT; kind++)
		if (fds[kind].revents)
			read_stream(helper, kind);
}

/* Slurm sets these two itself. All else, SPANK_* above all, may come from the job's owner. */
static void fill_environment(char *environment[static 5], char *job)
{
	static const char *const kept[] = { "SLURM_CONF=", "SLURMD_NODENAME=" };
	static char path[] = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";

	*environment++ = path;
	for (size_t i = 0; i < sizeof(kept) / sizeof(*kept); i++) {
		char **entry = environ;

		while (*entry && strncmp(*entry, kept[i], strlen(kept[i])) != 0)
			entry++;
		if (*entry)
			*environment++ = *entry;
	}
	*environment++ = job;
	*environment = nullptr;
}

/* Returns an errno. The helper gets its own process group and default signal handling. */
static int spawn_helper(struct helper *helper, const int write_fds[STREAM_COUNT])
{
	const char *argv[] = { HELPER_PATH, helper->call->command, ("--" PLUGIN_OPTION),
			       helper->call->option, nullptr };
	char job[32];
	char *environment[5];
	const int fds[] = { SPAWN_DEV_NULL, SPAWN_DEV_NULL, write_fds[STREAM_ERRORS],
			    [PLUGIN_FD] = write_fds[STREAM_VERDICT] };
	const struct spawn_request request = { argv, (const char *const *)environment, fds,
					       PLUGIN_FD + 1, .new_process_group = true };

	snprintf(job, sizeof(job), "SLURM_JOB_ID=%u", (unsigned)helper->call->job_id);
	fill_environment(environment, job);
	return spawn_program(&request, &helper->pid) ? 0 : errno;
}

/* The writing end is kept above the numbers that it is about to be copied to. */
static int open_stream(struct stream *stream)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return -1;
	int write_fd = fcntl(ends[1], F_DUPFD_CLOEXEC, PLUGIN_FD + 1);

	close(ends[1]);
	stream->fd = ends[0];
	return write_fd;
}

static bool start_helper(struct helper *helper)
{
	int write_fds[STREAM_COUNT];
	int cause = 0;

	for (int kind = 0; kind < STREAM_COUNT; kind++)
		if ((write_fds[kind] = open_stream(&helper->streams[kind])) < 0)
			cause = errno;
	if (cause == 0)
		cause = spawn_helper(helper, write_fds);
	for (int kind = 0; kind < STREAM_COUNT; kind++)
		if (write_fds[kind] >= 0)
			close(write_fds[kind]);
	if (cause != 0)
		snprintf(helper->failure, sizeof(helper->failure), "cannot run: %s",
			 strerror(cause));
	return cause == 0;
}

static void handle_exit_status(struct helper *helper, int status)
{
	if (WIFSIGNALED(status))
		snprintf(helper->failure, sizeof(helper->failure), "was killed by signal %d",
			 WTERMSIG(status));
	else if (WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != PLUGIN_EXIT_REJECT)
		snprintf(helper->failure, sizeof(helper->failure), "ended with status %d",
			 WEXITSTATUS(status));
	else
		helper->has_rejected = WEXITSTATUS(status) == PLUGIN_EXIT_REJECT;
}

static void wait_for_exit(struct helper *helper)
{
	pid_t ended;
	int status;

	extend_deadline(helper, 0);
	while ((ended = waitpid(helper->pid, &status, WNOHANG)) == 0 &&
	       get_monotonic_ms() < helper->deadline_ms)
		poll_streams(helper, helper->streams[STREAM_VERDICT].fd < 0 ? 1 : POLL_INTERVAL_MS);
	/* Reads output written just before the exit. */
	poll_streams(helper, 0);
	if (ended > 0) {
		handle_exit_status(helper, status);
	} else if (ended < 0) {
		snprintf(helper->failure, sizeof(helper->failure), "ended with no status");
	} else {
		/* It is not waited for: a task stuck in the kernel outlasts SIGKILL. */
		kill(-helper->pid, SIGKILL);
		snprintf(helper->failure, sizeof(helper->failure), "overran its deadline");
	}
}

bool helper_run(const struct helper_call *call)
{
	struct helper helper = { .call = call };

	for (int kind = 0; kind < STREAM_COUNT; kind++)
		helper.streams[kind].fd = -1;
	if (start_helper(&helper))
		wait_for_exit(&helper);
	for (int kind = 0; kind < STREAM_COUNT; kind++)
		close_stream(&helper.streams[kind]);
	if (helper.failure[0])
		slurm_error("ibgate: %s %s %s; %s", HELPER_PATH, call->command, helper.failure,
			    helper.has_rejected ? "its refusal stands" : call->consequence);
	return helper.has_rejected;
}
