#include "drain/reason.h"

#include <stdlib.h>
#include <string.h>

#include "slurm/node_status.h"
#include "util/string_util.h"

/* For "; +1024 more". */
constexpr int OMITTED_COUNT_SIZE = 13;

/* A fault of the whole node has no name, so it comes first. */
static int compare_faults(const void *left, const void *right)
{
	const struct finding *a = left;
	const struct finding *b = right;
	int order = link_end_compare(&a->local, &b->local);

	if (order)
		return order;
	if (a->code != b->code)
		return a->code < b->code ? -1 : 1;
	return strcmp(a->fault, b->fault);
}

static bool is_same_port(const struct finding *a, const struct finding *b)
{
	return a->local.name[0] && link_end_compare(&a->local, &b->local) == 0;
}

/*
 * One finding for each failed port, in a fixed order. Current faults are joined. History faults
 * appear and clear meanwhile, so they are named only for a port that has no current fault.
 */
static struct findings group_faults_by_port(const struct findings *findings)
{
	struct findings failures = {};
	struct findings ports = {};

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].severity == SEVERITY_FAILURE &&
		    findings->items[i].source != FINDING_SOURCE_INITIALIZING)
			findings_append(&failures, &findings->items[i]);
	if (failures.count)
		qsort(failures.items, failures.count, sizeof(*failures.items), compare_faults);

	for (size_t i = 0; i < failures.count; i++) {
		const struct finding *next = &failures.items[i];
		struct finding *last = ports.count ? &ports.items[ports.count - 1] : nullptr;

		if (!last || !is_same_port(last, next))
			findings_append(&ports, next);
		else if (next->source == last->source && !strstr(last->fault, next->fault))
			TEXT_ADD(last->fault, FAULT_SEPARATOR "%s", next->fault);
		else if (next->source == FINDING_SOURCE_CURRENT &&
			 last->source == FINDING_SOURCE_HISTORY)
			*last = *next;
	}
	findings_free(&failures);
	return ports;
}

/* Lists as many as fit in `capacity` bytes, and returns how many that is. The first is cut to fit.
 */
static size_t format_ports(const struct findings *ports, size_t capacity, char *out)
{
	out[0] = '\0';
	for (size_t i = 0; i < ports->count; i++) {
		struct finding_text headline = finding_format_headline(&ports->items[i]);
		size_t limit = i + 1 < ports->count ? capacity - OMITTED_COUNT_SIZE : capacity;

		if (i > 0 && strlen(out) + strlen("; ") + strlen(headline.text) > limit)
			return i;
		text_append(out, limit + 1, "%s%s", i ? "; " : "", headline.text);
	}
	return ports->count;
}

struct reason reason_from_findings(const struct findings *findings, bool held)
{
	/* The same capacity either way, so that a hold changes only the prefix. */
	const size_t capacity = REASON_SIZE - sizeof(HELD_REASON_PREFIX " ");
	struct findings ports = group_faults_by_port(findings);
	char text[REASON_SIZE];
	size_t listed = format_ports(&ports, capacity, text);

	if (listed < ports.count)
		TEXT_ADD(text, "; +%zu more", ports.count - listed);
	findings_free(&ports);
	return reason_from_text(text, held);
}

struct reason reason_from_text(const char *text, bool held)
{
	struct reason reason = { "" };

	TEXT_SET(reason.text, "%s %s", held ? HELD_REASON_PREFIX : OWN_REASON_PREFIX, text);
	for (char *c = reason.text; *c; c++)
		if (*c < ' ' || *c > '~' || strchr("\"'`\\|", *c))
			*c = '?';
	return reason;
}

const char *reason_get_faults(const char *reason)
{
	if (text_starts_with(reason, HELD_REASON_PREFIX))
		reason += strlen(HELD_REASON_PREFIX);
	else if (text_starts_with(reason, OWN_REASON_PREFIX))
		reason += strlen(OWN_REASON_PREFIX);
	return reason + strspn(reason, " ");
}
