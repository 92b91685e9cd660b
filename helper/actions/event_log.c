#include "actions/event_log.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "util/string_util.h"

constexpr int LINE_SIZE = 2048;
constexpr int VALUE_SIZE = 768;

/* Values come from the fabric and from users, and must not forge a field or a line. */
static void add_field(char *line, const char *key, const char *text)
{
	char value[VALUE_SIZE];

	if (!text[0])
		return;
	TEXT_SET(value, "%s", text);
	for (char *c = text_sanitize(value); (c = strpbrk(c, "\"\\"));)
		*c = '?';
	const char *quote = strpbrk(value, " =") ? "\"" : "";

	text_append(line, LINE_SIZE, " %s=%s%s%s", key, quote, value, quote);
}

void log_event_fields(const struct log_source *source, int priority, const char *event, ...)
{
	char line[LINE_SIZE];
	va_list fields;

	TEXT_SET(line, "event=%s", event);
	add_field(line, "node", source->node);
	add_field(line, "by", source->command);
	if (source->job)
		TEXT_ADD(line, " job=%" PRIu32, source->job);
	va_start(fields, event);
	for (const char *key; (key = va_arg(fields, const char *));)
		add_field(line, key, va_arg(fields, const char *));
	va_end(fields);

	openlog("ibgate", LOG_PID, LOG_DAEMON);
	syslog(priority, "%s", line);
	closelog();
}
