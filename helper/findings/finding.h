/*
 * A finding is data: the drain reason, tables, JSON, the log and metrics all render the same one.
 */
#ifndef IBGATE_FINDINGS_FINDING_H
#define IBGATE_FINDINGS_FINDING_H

#include <stddef.h>
#include <stdint.h>

#include "util/alloc.h"
#include "util/string_util.h"

/* In ascending order. */
enum severity {
	/* Informational. Also the result of a rule for a value within its limits. */
	SEVERITY_NOTE,
	SEVERITY_WARNING,
	/* A required check could not be evaluated. It never drains. */
	SEVERITY_UNKNOWN,
	SEVERITY_FAILURE,
};

/* The values are the exit statuses. */
enum verdict {
	VERDICT_HEALTHY = 0,
	VERDICT_WARNING = 1,
	VERDICT_FAILED = 2,
	VERDICT_UNKNOWN = 3,
};

/* The numbers change between releases: store and print the code's text. */
enum finding_code {
#define FINDING(id, code, severity, meaning, next_step) FINDING_##id,
#include "findings/catalog/all.def"
#undef FINDING
	FINDING_CODE_COUNT
};

struct finding_kind {
	const char *code;
	/* The default and maximum. A rule may lower it for one finding. */
	enum severity severity;
	const char *meaning;
	const char *next_step;
};

/* The data that a finding is based on. It selects the gate's action on a failure. */
enum finding_source {
	/* The current snapshot. */
	FINDING_SOURCE_CURRENT,
	/* Counter deltas: the link may look healthy in the snapshot. */
	FINDING_SOURCE_HISTORY,
	/* The port is within boot_grace or init_grace: wait for it, and drain nothing. */
	FINDING_SOURCE_INITIALIZING,
};

/* One end of a cable. The name is empty if unknown, and the port 0 if the name is sufficient. */
struct link_end {
	char name[NAME_SIZE];
	uint8_t port;
};

struct finding {
	enum finding_code code;
	enum severity severity;
	enum finding_source source;
	/* A failure of a port that has been Active on this node and now carries no traffic. */
	bool is_lost_link;
	/* The cause is known to be the switch or the SM, not the node or its cable. */
	bool is_shared_fault;
	/* "mlx5_3", or "leaf07" and port 12. Empty for a whole node or fabric. */
	struct link_end local;
	struct link_end peer;
	/* The Slurm node, in reports that span several. */
	char node[NAME_SIZE];
	/* "down (Polling)", "2X<4X". Part of the drain reason, so it holds no varying value. */
	char fault[80];
	/* The measured values, as a sentence fragment. */
	char detail[240];
	/* The setting that lowered the severity, such as "silence RT4711", or empty. */
	char override[56];
};

/* Zero is the empty list. */
struct findings {
	struct finding *items;
	size_t count;
};

struct finding_text {
	char text[2 * NAME_SIZE + 120];
};

extern const char *const severity_names[SEVERITY_FAILURE + 1];
extern const char *const verdict_names[VERDICT_UNKNOWN + 1];
extern const char *const finding_source_names[FINDING_SOURCE_INITIALIZING + 1];

/* Returns the catalog entry of `code`. */
const struct finding_kind *finding_get_kind(enum finding_code code);
/* Returns the catalog's next step, or the one for a switch if that is why the link is down. */
const char *finding_get_next_step(const struct finding *finding);
/* Parses "link.down". Returns false if the catalog has no such code. */
bool finding_code_parse(const char *text, enum finding_code *code);

/*
 * Appends a copy of `finding_template` (may be null) with the code, its default severity, the fault
 * text and an empty detail. The returned pointer is valid until the list next grows.
 */
[[gnu::format(printf, 4, 5)]]
struct finding *findings_add(struct findings *findings, enum finding_code code,
			     const struct finding *finding_template, const char *fault_format, ...);
/* Appends a copy of `finding`, which may be an element of the list. */
void findings_append(struct findings *findings, const struct finding *finding);
/* Lowers the severity, and names `setting` in `override` and at the end of `fault`. */
void finding_set_override(struct finding *finding, enum severity severity, const char *setting);
/* Whether summaries and logs list it. They omit notes, except for silenced findings. */
bool finding_is_reportable(const struct finding *finding);
/* Stable sort by descending severity. */
void findings_sort(struct findings *findings);
size_t findings_count_severity(const struct findings *findings, enum severity severity);
enum verdict verdict_from_severity(enum severity severity);
/* Returns the verdict of the highest severity; VERDICT_HEALTHY for an empty list. */
enum verdict findings_get_verdict(const struct findings *findings);
/* Frees the elements and leaves an empty list. */
void findings_free(struct findings *findings);

/* "leaf07 port 12" */
struct finding_text link_end_format(const struct link_end *end);
/* By name, with mlx5_2 before mlx5_10, and then by port. */
int link_end_compare(const struct link_end *a, const struct link_end *b);
/* "mlx5_3 down (Polling), leaf07 port 12" */
struct finding_text finding_format_headline(const struct finding *finding);

#endif
