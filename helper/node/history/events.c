/* The event timeline. It is only displayed: no finding depends on it. */
#include <string.h>

#include "node/history/internal.h"
#include "util/string_util.h"
#include "util/units.h"

const char *const event_kind_names[EVENT_KIND_COUNT] = {
	[EVENT_BOOT] = "boot",      [EVENT_HARDWARE] = "hardware",
	[EVENT_LINK] = "link",      [EVENT_LINK_DOWNS] = "drops",
	[EVENT_ERRORS] = "errors",  [EVENT_VERDICT] = "verdict",
	[EVENT_DRAIN] = "drain",    [EVENT_RESUME] = "resume",
	[EVENT_HOLD] = "hold",      [EVENT_JOB_REJECTED] = "refusal",
	[EVENT_RESET] = "forgiven", [EVENT_ACCEPTED] = "accepted",
};

static bool is_observed(const struct event *event)
{
	return event->kind < EVENT_VERDICT;
}

/* Removes the oldest event of the group, observed or decided, that holds over half the array. */
static void evict_event(struct history *history)
{
	struct event *events = history->events;
	size_t observed = 0;
	size_t oldest = 0;

	for (size_t i = 0; i < EVENTS_MAX; i++)
		observed += is_observed(&events[i]);
	while (is_observed(&events[oldest]) != (observed > EVENTS_MAX / 2))
		oldest++;
	history->event_count--;
	memmove(&events[oldest], &events[oldest + 1],
		(history->event_count - oldest) * sizeof(*events));
}

static struct event *append_event(struct history *history, enum event_kind kind, const char *port)
{
	if (history->event_count == EVENTS_MAX)
		evict_event(history);

	struct event *event = &history->events[history->event_count++];

	*event = (struct event){ .time_s = history->now_s, .kind = kind };
	TEXT_SET(event->port, "%s", port);
	return event;
}

void history_add_event(struct history *history, enum event_kind kind, const char *format, ...)
{
	struct event *event = append_event(history, kind, "");
	va_list args;

	va_start(args, format);
	text_vformat(event->text, sizeof(event->text), format, args);
	va_end(args);
}

void add_port_event(struct history_update *update, enum event_kind kind,
		    const struct port_record *record, const char *format, ...)
{
	struct event *event = append_event(update->history, kind, record->name);
	va_list args;

	va_start(args, format);
	text_vformat(event->text, sizeof(event->text), format, args);
	va_end(args);
	update->changed = true;
}

void count_port_event(struct history_update *update, enum event_kind kind,
		      const struct port_record *record, const char *text, uint64_t count)
{
	struct history *history = update->history;

	update->changed = true;
	for (size_t i = history->event_count; i-- > 0;) {
		struct event *event = &history->events[i];

		/* A count from after a drain or a resume must not be shown before it. */
		if (!is_observed(event) || event->time_s <= history->now_s - HOUR_S)
			break;
		if (event->kind == kind && strcmp(event->port, record->name) == 0 &&
		    strcmp(event->text, text) == 0) {
			event->count = add_saturating(event->count, count);
			return;
		}
	}
	add_port_event(update, kind, record, "%s", text);
	history->events[history->event_count - 1].count = count;
}
