#include "perftest/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/subprocess.h"

/* perftest's default. */
constexpr int TCP_PORT_FIRST = 18515;
constexpr int TCP_PORT_PAIRS = 64;
constexpr int RETRY_INTERVAL_US = 50 * 1000;
/* For a test to set up its queue pairs and to exit. */
constexpr int TEST_OVERHEAD_S = 10;
constexpr int ARGUMENTS_MAX = 16;

struct command_line {
	char text[ARGUMENTS_MAX][2 * NAME_SIZE];
	const char *argv[ARGUMENTS_MAX];
	size_t count;
};

const struct test_kind test_kinds[TEST_COUNT] = {
	[TEST_WRITE_BANDWIDTH] = { "ib_write_bw", "write_gbps", "write", "Gb/s" },
	[TEST_READ_BANDWIDTH] = { "ib_read_bw", "read_gbps", "read", "Gb/s" },
	[TEST_WRITE_LATENCY] = { "ib_write_lat", "write_latency_us", "write latency", "us", true },
	[TEST_READ_LATENCY] = { "ib_read_lat", "read_latency_us", "read latency", "us", true },
};

const struct member perftest_task_members[] = {
	{ MEMBER("device", struct perftest_task, device, TEXT) },
	{ MEMBER("port", struct perftest_task, port, UNSIGNED) },
	{ MEMBER("pkey_index", struct perftest_task, pkey_index, UNSIGNED) },
	{ MEMBER("server", struct perftest_task, server, TEXT) },
	{ MEMBER("first_tcp_port", struct perftest_task, first_tcp_port, UNSIGNED) },
	{ MEMBER("seconds", struct perftest_task, seconds, UNSIGNED) },
	{ MEMBER("gid_index", struct perftest_task, gid_index, SIGNED) },
	{ MEMBER("skips_latency", struct perftest_task, skips_latency, BOOL) },
	{},
};

struct perftest_task perftest_task_create(const struct perftest_port *const ports[ROLE_COUNT],
					  enum role role, size_t pair_index)
{
	const int pkey_index = perftest_select_pkey(ports[role], ports[!role]);
	struct perftest_task task = {
		.port = ports[role]->number,
		.pkey_index = (uint16_t)MAX(pkey_index, 0),
		.first_tcp_port =
			(uint16_t)(TCP_PORT_FIRST + pair_index % TCP_PORT_PAIRS * TEST_COUNT),
		.gid_index = GID_INDEX_DEFAULT,
	};

	TEXT_SET(task.device, "%s", ports[role]->device);
	if (role == ROLE_CLIENT)
		TEXT_SET(task.server, "%s", ports[ROLE_SERVER]->host);
	return task;
}

[[gnu::format(printf, 2, 3)]]
static void add_argument(struct command_line *line, const char *format, ...)
{
	char *text = line->text[line->count];
	va_list args;

	va_start(args, format);
	text_vformat(text, sizeof(line->text[0]), format, args);
	va_end(args);
	line->argv[line->count++] = text;
}

static void build_command_line(struct command_line *line, const struct perftest_task *task,
			       enum test test)
{
	add_argument(line, "%s", test_kinds[test].program);
	add_argument(line, "--ib-dev=%s", task->device);
	add_argument(line, "--ib-port=%u", task->port);
	add_argument(line, "--port=%u", task->first_tcp_port + test);
	/* Otherwise a CPU whose frequency varies aborts the test. */
	add_argument(line, "--CPU-freq");
	if (task->pkey_index > 0)
		add_argument(line, "--pkey_index=%u", task->pkey_index);
	if (task->gid_index != GID_INDEX_DEFAULT)
		add_argument(line, "--gid-index=%d", task->gid_index);
	if (test_kinds[test].is_latency) {
		add_argument(line, "--output=latency");
	} else {
		add_argument(line, "--output=bandwidth");
		add_argument(line, "--report_gbits");
		add_argument(line, "--duration=%u", task->seconds);
		/* One queue pair does not always fill the fastest links. */
		add_argument(line, "--qp=2");
	}
	if (*task->server)
		add_argument(line, "%s", task->server);
}

/* With --output the result is a line with one number, possibly among warnings. */
static bool parse_result(const char *output, double *result)
{
	bool found = false;

	for (const char *line = output; *line; line += strcspn(line, "\n"), line += *line == '\n') {
		char *end;
		const double value = strtod(line, &end);

		if (end > line && strchr("\n", end[strspn(end, " \t\r")]) && isfinite(value) &&
		    value >= 0) {
			*result = value;
			found = true;
		}
	}
	return found;
}

static bool set_program_error(const char *program, struct program_result *result,
			      struct error *error)
{
	char *message = *text_trim(result->error_output) ? result->error_output : result->output;

	for (char *separator = message; (separator = strpbrk(separator, "\n\t"));)
		*separator = ' ';
	message = text_trim(text_sanitize(message));
	if (result->status == 0)
		return error_set(error, "%s printed no result: %s", program, message);
	return error_set(error, "%s exited with %d: %s", program, result->status, message);
}

static bool run_test(const struct perftest_task *task, enum test test, int64_t deadline_ms,
		     double *value, struct error *error)
{
	const int64_t connect_deadline_ms =
		MIN(deadline_ms, clock_get_monotonic_ms() + PERFTEST_TIMEOUT_S * 1000L);
	struct command_line line = {};
	const struct program program = {
		.argv = line.argv,
		.deadline_ms = MIN(deadline_ms,
				   connect_deadline_ms + (task->seconds + TEST_OVERHEAD_S) * 1000L),
	};
	struct program_result result;

	build_command_line(&line, task, test);
	/* The two ends start at once, and a client makes only one attempt to connect. */
	for (;;) {
		if (!program_run(&program, &result, error))
			return false;
		if (result.status == 0 || !strstr(result.error_output, "Couldn't connect to") ||
		    clock_get_remaining_ms(connect_deadline_ms) == 0)
			break;
		program_result_free(&result);
		usleep(RETRY_INTERVAL_US);
	}
	const bool ok =
		(result.status == 0 && (!*task->server || parse_result(result.output, value))) ||
		set_program_error(test_kinds[test].program, &result, error);

	program_result_free(&result);
	return ok;
}

bool perftest_run(const struct perftest_task *task, int64_t deadline_ms, double results[TEST_COUNT],
		  struct error *error)
{
	for (enum test test = 0; test < TEST_COUNT; test++)
		if (!(task->skips_latency && test_kinds[test].is_latency) &&
		    !run_test(task, test, deadline_ms, &results[test], error))
			return false;
	return true;
}
