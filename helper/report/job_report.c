#include "report/job_report.h"

#include <inttypes.h>

#include "drain/node_summary.h"
#include "drain/reason.h"
#include "util/hostlist.h"

struct collector {
	const struct job_faults_input *input;
	struct job_faults result;
	/* A requeued job's runs repeat its earlier notes. */
	GHashTable *seen_notes;
	/* "JOB NODE" for each node that has noted a failure on a job. */
	GHashTable *failed_nodes;
};

static GHashTable *create_string_set(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
}

/* Release 1 noted only link-downs and errors on a running job. A rejected job ran elsewhere. */
static enum severity get_severity(const struct job_note *note)
{
	if (note->code[0])
		return note->severity;
	return note->kind == JOB_NOTE_STARTED ? SEVERITY_FAILURE : SEVERITY_WARNING;
}

static void add_faults(struct collector *collector, uint32_t job_id, const struct job_note *note)
{
	struct job_fault fault = { job_id, *note };

	for (const char *cursor = note->text; reason_parse_next_fault(&cursor, &fault.fault);)
		g_array_append_val(collector->result.faults, fault);
}

static void add_notes(struct collector *collector, const struct job_run *run)
{
	struct job_note note;

	collector->result.is_truncated |= job_comment_is_truncated(run->admin_comment);
	for (const char *cursor = run->admin_comment; job_comment_parse_next(&cursor, &note);) {
		if (!g_hash_table_add(collector->seen_notes,
				      g_strdup_printf("%u %s %d %" PRId64 " %s", run->id, note.node,
						      note.kind, note.time_s, note.text)))
			continue;
		note.severity = get_severity(&note);
		if (note.kind == JOB_NOTE_ACTION)
			g_array_append_val(collector->result.actions, note);
		else
			add_faults(collector, run->id, &note);
		if (note.severity == SEVERITY_FAILURE || note.kind == JOB_NOTE_REJECTED)
			g_hash_table_add(collector->failed_nodes,
					 g_strdup_printf("%u %s", run->id, note.node));
	}
}

/* Slurm accepts no note for a job that has ended, so what its epilog found is only in the drain. */
static void add_drain(struct collector *collector, const struct job_run *run,
		      const struct node_event *drain)
{
	struct job_note note = { .time_s = drain->start_time_s, .severity = SEVERITY_FAILURE };

	if (!text_starts_with(drain->reason, OWN_REASON_PREFIX) ||
	    note.time_s < run->start_time_s ||
	    (run->end_time_s && note.time_s > run->end_time_s + EPILOG_DELAY_MAX_S) ||
	    !hostlist_contains(run->nodes, drain->node) ||
	    !g_hash_table_add(collector->failed_nodes,
			      g_strdup_printf("%u %s", run->id, drain->node)))
		return;
	TEXT_SET(note.node, "%s", drain->node);
	TEXT_SET(note.text, "%s", reason_get_faults(drain->reason));
	add_faults(collector, run->id, &note);
}

static bool was_checked(const struct node_status *node, const struct job_run *run, int64_t now_s)
{
	struct summary summary;

	if (summary_read_comment(node->comment, &summary) != SUMMARY_OK)
		return false;
	const int64_t end_time_s = run->end_time_s ?: now_s;

	return summary_get_first_time_s(&summary) <= run->start_time_s &&
	       summary.published_time_s + SUMMARY_STALE_S >= end_time_s &&
	       (summary.verdict != VERDICT_UNKNOWN || summary.verdict_time_s > end_time_s);
}

static void add_nodes(struct collector *collector, const struct job_run *run)
{
	const struct job_faults_input *input = collector->input;
	struct error ignored;
	struct hostset *hosts = hostset_parse(run->nodes, &ignored);
	struct host_names names = hosts ? hostset_expand(hosts) : (struct host_names){};

	for (size_t i = 0; i < names.count; i++) {
		const struct node_status *node =
			node_index_find_by_name(input->index, names.items[i]);

		g_hash_table_add(collector->result.nodes, g_strdup(names.items[i]));
		if (!node || !input->has_prolog ||
		    !was_checked(node, run, input->index->nodes.now_s))
			g_hash_table_add(collector->result.unchecked_nodes,
					 g_strdup(names.items[i]));
		if (node)
			add_drain(collector, run,
				  &(struct node_event){ node->name, node->reason,
							node->reason_time_s });
	}
	for (size_t i = 0; i < input->events->count; i++)
		add_drain(collector, run, &input->events->items[i]);
	host_names_free(&names);
	hostset_free(hosts);
}

struct job_faults job_faults_collect(const struct job_faults_input *input)
{
	struct collector collector = {
		.input = input,
		.result = { g_array_new(FALSE, FALSE, sizeof(struct job_fault)),
			    g_array_new(FALSE, FALSE, sizeof(struct job_note)), create_string_set(),
			    create_string_set() },
		.seen_notes = create_string_set(),
		.failed_nodes = create_string_set(),
	};

	for (size_t i = 0; i < input->runs->count; i++)
		add_notes(&collector, &input->runs->items[i]);
	for (size_t i = 0; i < input->runs->count; i++)
		if (input->runs->items[i].start_time_s)
			add_nodes(&collector, &input->runs->items[i]);
	g_hash_table_destroy(collector.seen_notes);
	g_hash_table_destroy(collector.failed_nodes);
	return collector.result;
}

enum verdict job_faults_get_verdict(const struct job_faults *result)
{
	enum verdict verdict = VERDICT_WARNING;

	if (result->faults->len == 0)
		return g_hash_table_size(result->nodes) == 0 || result->is_truncated ||
				       g_hash_table_size(result->unchecked_nodes) > 0
			       ? VERDICT_UNKNOWN
			       : VERDICT_HEALTHY;
	for (guint i = 0; i < result->faults->len; i++)
		if (g_array_index(result->faults, struct job_fault, i).note.severity ==
		    SEVERITY_FAILURE)
			verdict = VERDICT_FAILED;
	return verdict;
}

void job_faults_free(struct job_faults *result)
{
	g_array_unref(result->faults);
	g_array_unref(result->actions);
	g_hash_table_destroy(result->nodes);
	g_hash_table_destroy(result->unchecked_nodes);
}
