#include "gate/supervisor.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actions/event_log.h"
#include "util/child_process.h"
#include "util/clock.h"
#include "util/string_util.h"

/* Distinguishes work that returned from work that called exit(). */
constexpr int EXIT_FINISHED = 100;
/* syslog() blocks while the log daemon does. */
constexpr int LOG_LIMIT_MS = 300;

static bool log_failure(void *context, struct error *)
{
	const char *const *texts = context;

	log_event(&(struct log_source){ "", texts[0], 0 }, LOG_ERR, "trouble", "detail", texts[1]);
	return true;
}

static void report_failure(const char *command, const char *what, const char *cause)
{
	struct error error;
	char text[128];
	const char *texts[] = { command, text };

	TEXT_SET(text, "the helper %s: %s", what, cause);
	fprintf(stderr, "ibgate: %s\n", text);
	child_run(log_failure, (void *)texts, clock_get_monotonic_ms() + LOG_LIMIT_MS, &error);
}

static bool wait_for_worker(pid_t pid, const sigset_t *signals, const struct outcome *outcome,
			    int *wait_status)
{
	while (waitpid(pid, wait_status, WNOHANG) != pid) {
		long remaining_ms = clock_get_remaining_ms(outcome->deadline_ms);

		if (remaining_ms == 0)
			return false;
		sigtimedwait(
			signals, nullptr,
			&(struct timespec){ remaining_ms / 1000, remaining_ms % 1000 * 1'000'000 });
	}
	return true;
}

static void monitor_worker(const char *command, pid_t pid, const sigset_t *signals,
			   struct outcome *outcome)
{
	int wait_status;

	if (!wait_for_worker(pid, signals, outcome, &wait_status)) {
		kill(pid, SIGKILL);
		report_failure(command, "was stopped", "it overran its deadline");
	} else if (WIFSIGNALED(wait_status)) {
		report_failure(command, "died", strsignal(WTERMSIG(wait_status)));
	} else if (WEXITSTATUS(wait_status) == EXIT_SUCCESS) {
		outcome->status = EXIT_SUCCESS;
	} else if (WEXITSTATUS(wait_status) != EXIT_FINISHED) {
		report_failure(command, "ended early", "bad usage, or an error of its own");
	}
}

int supervise(const char *command, supervised_work *work, int status, int64_t limit_ms, int argc,
	      char **argv)
{
	struct outcome *outcome = shared_alloc(sizeof(*outcome));
	sigset_t signals;

	outcome->status = status;
	outcome->deadline_ms = clock_get_monotonic_ms() + limit_ms;
	/* The parent process may have left SIGCHLD ignored, or may close its end of a pipe. */
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, nullptr);

	pid_t pid = child_fork();

	if (pid == 0) {
		sigprocmask(SIG_UNBLOCK, &signals, nullptr);
		work(outcome, argc, argv);
		exit(EXIT_FINISHED);
	}
	if (pid < 0)
		report_failure(command, "could not start", strerror(errno));
	else
		monitor_worker(command, pid, &signals, outcome);
	status = outcome->status;
	shared_free(outcome, sizeof(*outcome));
	return status;
}
