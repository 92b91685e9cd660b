#include "actions/notify.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/findings.h"
#include "util/clock.h"
#include "util/string_util.h"
#include "util/subprocess.h"

static const char *const action_names[] = {
	[NOTIFY_DRAIN] = "drain",         [NOTIFY_RESUME] = "resume",
	[NOTIFY_HOLD] = "hold",           [NOTIFY_OVER_LIMIT] = "over_cap",
	[NOTIFY_JOB_FAULT] = "job_fault", [NOTIFY_SWEEP] = "sweep",
};

/* A prolog's environment holds a user's text, and a health check's has no PATH. */
static const char *const environment[] = {
	"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
	nullptr,
};

/* One line, so that a program can append it to a log as it is. */
static char *format_event(const struct notify_event *event)
{
	const struct findings none = {};
	json_t *json = report_create_json(event->command, event->wall_s,
					  event->findings ? event->findings : &none);

	json_object_set_new(json, "event", json_string(action_names[event->action]));
	json_object_set_new(json, "node", json_from_text(event->node));
	json_object_set_new(json, "reason", json_from_text(event->reason));
	if (event->job) {
		json_object_set_new(json, "job", json_integer(event->job));
		json_object_set_new(json, "user", json_from_text(event->user));
	}

	char *text = json_dumps(json, JSON_COMPACT);
	char *line = xasprintf("%s\n", text);

	free(text);
	json_decref(json);
	return line;
}

static bool check_status(const char *program, struct program_result *result, struct error *error)
{
	if (result->status == 0)
		return true;
	char *first_line = text_trim(result->error_output);

	first_line[strcspn(first_line, "\n")] = '\0';
	return error_set(error, "notify: %s exited with status %d%s%s", program, result->status,
			 *first_line ? ": " : "", text_sanitize(first_line));
}

bool notify_run(const char *program, const struct notify_event *event, int64_t deadline_ms,
		struct error *error)
{
	if (!*program)
		return true;
	const int64_t limit_ms = clock_get_monotonic_ms() + NOTIFY_TIMEOUT_MS;
	char *line = format_event(event);
	const struct program run = {
		.argv = (const char *const[]){ program, nullptr },
		.environment = environment,
		.input = line,
		.deadline_ms = MIN(deadline_ms, limit_ms),
	};
	struct program_result result = {};
	const bool ok = program_run(&run, &result, error) ? check_status(program, &result, error)
							  : error_add_prefix(error, "notify");

	program_result_free(&result);
	free(line);
	return ok;
}
