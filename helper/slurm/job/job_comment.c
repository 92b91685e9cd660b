#include "slurm/job/job_comment.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "util/units.h"

#define SEPARATOR "; "
#define PREFIX "ibgate: "
#define OVERFLOW_NOTE PREFIX "more in the nodes' syslog"

constexpr int NOTE_SIZE = sizeof(struct job_note) + 100;

static const char *const labels[] = {
	[JOB_NOTE_RUNNING] = "while the job ran", [JOB_NOTE_REJECTED] = "refused",
	[JOB_NOTE_STARTED] = "started despite",   [JOB_NOTE_MOVED] = "moved off in run",
	[JOB_NOTE_ACTION] = "action in run",
};

/* A switch's name comes from the fabric, and must not end the note or forge another. */
static void escape_text(char *text)
{
	for (char *c = text_sanitize(text); (c = strpbrk(c, "[]"));)
		*c = *c == '[' ? '(' : ')';
	for (char *c = text; (c = strstr(c, PREFIX));)
		c[strlen(PREFIX) - 2] = '?';
}

static void format_note(char out[static NOTE_SIZE], struct job_note note)
{
	escape_text(note.text);
	text_format(out, NOTE_SIZE, PREFIX "%s: %s", note.node, labels[note.kind]);
	if (note.run)
		text_append(out, NOTE_SIZE, " %u", note.run);
	text_append(out, NOTE_SIZE, ": %s [", note.text);
	if (note.code[0])
		text_append(out, NOTE_SIZE, "%s %s ", note.code, severity_names[note.severity]);
	text_append(out, NOTE_SIZE, "%s]", format_time(note.time_s).text);
}

char *job_comment_append(const char *comment, const struct job_note *note)
{
	char text[NOTE_SIZE];

	format_note(text, *note);
	if (!strstr(comment, text) && note->kind != JOB_NOTE_ACTION &&
	    strlen(comment) + strlen(text) > JOB_NOTES_LENGTH_MAX)
		TEXT_SET(text, OVERFLOW_NOTE);
	if (strstr(comment, text))
		return xstrdup(comment);
	return xasprintf("%s%s%s", comment, comment[0] ? SEPARATOR : "", text);
}

/* "link.down failure TIME]" or "TIME]" */
static void parse_attributes(char *text, struct job_note *note)
{
	struct tm time = {};

	for (char *word; (word = strsep(&text, " "));) {
		if (strptime(word, "%Y-%m-%dT%H:%M:%SZ]", &time)) {
			note->time_s = timegm(&time);
			return;
		}
		if (!note->code[0])
			TEXT_SET(note->code, "%s", word);
		for (size_t i = 0; i < ARRAY_SIZE(severity_names); i++)
			if (strcmp(word, severity_names[i]) == 0)
				note->severity = (enum severity)i;
	}
}

/* "NODE: LABEL[ RUN]: TEXT[ [ATTRIBUTES]]" */
static bool parse_note(char *text, struct job_note *note)
{
	char *label = strstr(text, ": ");
	char *faults = label ? strstr(label + 2, ": ") : nullptr;
	char *attributes = faults ? strstr(faults + 2, " [") : nullptr;

	for (size_t kind = 0; faults && kind < ARRAY_SIZE(labels); kind++) {
		if (!text_starts_with(label + 2, labels[kind]))
			continue;
		*note = (struct job_note){ (enum job_note_kind)kind };
		note->run = (unsigned)strtoul(label + 2 + strlen(labels[kind]), nullptr, 10);
		if (attributes) {
			*attributes = '\0';
			parse_attributes(attributes + 2, note);
		}
		TEXT_SET(note->node, "%.*s", (int)(label - text), text);
		TEXT_SET(note->text, "%s", faults + 2);
		return true;
	}
	return false;
}

bool job_comment_parse_next(const char **cursor, struct job_note *note)
{
	for (const char *start; (start = strstr(*cursor, PREFIX));) {
		const char *end = strstr(start, SEPARATOR PREFIX) ?: strchr(start, '\0');
		char text[NOTE_SIZE];

		start += strlen(PREFIX);
		*cursor = end;
		TEXT_SET(text, "%.*s", (int)(end - start), start);
		if (parse_note(text_sanitize(text), note))
			return true;
	}
	return false;
}

bool job_comment_is_truncated(const char *comment)
{
	return strstr(comment, OVERFLOW_NOTE) != nullptr;
}
