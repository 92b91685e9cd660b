/* One syslog line per event: event=drain node=gpu001 by=prolog job=4711 reason="..." */
#ifndef IBGATE_ACTIONS_EVENT_LOG_H
#define IBGATE_ACTIONS_EVENT_LOG_H

#include <stddef.h>
#include <stdint.h>
#include <syslog.h>

struct log_source {
	const char *node;
	/* "prolog", "sweep" */
	const char *command;
	/* 0 for none. */
	uint32_t job;
};

/* log_event(source, priority, event, key, value, ...). A pair with an empty value is omitted. */
#define log_event(...) log_event_fields(__VA_ARGS__, (const char *)nullptr)

[[gnu::sentinel]]
void log_event_fields(const struct log_source *source, int priority, const char *event, ...);

#endif
