/* ibgate job: the InfiniBand faults that a job met, from the controller or from accounting. */
#include <string.h>

#include "cmd/commands.h"
#include "doctor/hook_scripts.h"
#include "doctor/plugstack.h"
#include "output/findings.h"
#include "output/terminal.h"
#include "report/job_report.h"
#include "slurm/job/job_runs.h"
#include "util/clock.h"
#include "util/hostlist.h"
#include "util/units.h"

constexpr int REQUEST_TIMEOUT_MS = 30000;

struct options {
	const char *id;
	struct job_selector selector;
};

static const char *const phase_names[] = {
	[JOB_NOTE_RUNNING] = "running",
	[JOB_NOTE_REJECTED] = "rejected",
	[JOB_NOTE_STARTED] = "start",
	[JOB_NOTE_MOVED] = "rejected",
};

static bool parse_job_id(const char *text, struct job_selector *selector)
{
	g_auto(GStrv) parts = g_strsplit(text, "_", 2);
	guint64 id = 0;
	guint64 task_id = 0;
	const bool ok = parts[0] &&
			g_ascii_string_to_unsigned(parts[0], 10, 1, INT32_MAX, &id, nullptr) &&
			(!parts[1] ||
			 g_ascii_string_to_unsigned(parts[1], 10, 0, INT32_MAX, &task_id, nullptr));

	*selector = (struct job_selector){ (uint32_t)id, ok && parts[1], (uint32_t)task_id };
	return ok;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "name a job, such as 4711 or 4711_7");
	else if (key != ARGP_KEY_ARG || options->id)
		return ARGP_ERR_UNKNOWN;
	else if (!parse_job_id(argument, &options->selector))
		argp_error(state, "'%.80s' is not a job id such as 4711 or 4711_7", argument);
	options->id = argument;
	return 0;
}

static const struct argp parser = {
	.parser = parse_option,
	.args_doc = "JOB",
	.doc = "Show the InfiniBand faults on a job's nodes while it ran. Any user can run it, during "
	       "the job or afterwards.\v"
	       "Exit status: 0 no fault was recorded, 1 warnings, 2 failures, 3 unknown.",
};

static int64_t get_deadline_ms(void)
{
	return clock_get_monotonic_ms() + REQUEST_TIMEOUT_MS;
}

static bool read_runs(const struct options *options, struct job_runs *runs, struct error *error)
{
	if (!controller_read_job(options->selector, get_deadline_ms(), runs, error))
		return false;
	if (runs->count > 0)
		return true;
	shared_arena_free(&runs->arena);
	if (!accounting_read_job(options->selector, get_deadline_ms(), runs, error))
		return error_add_prefix(error, "the controller has no job %s", options->id);
	return runs->count > 0 ||
	       error_set(error, "neither the controller nor accounting has a job %s", options->id);
}

/* Without slurmdbd there are none, and only the nodes' present drains are known. */
static struct node_events read_events(const struct job_runs *runs)
{
	struct time_range range = { INT64_MAX, 0 };
	struct node_events events = {};
	struct error ignored;

	for (const struct job_run *run = runs->items; run < runs->items + runs->count; run++) {
		if (!run->start_time_s || !run->end_time_s)
			continue;
		range.start_time_s = MIN(range.start_time_s, run->start_time_s);
		range.end_time_s = MAX(range.end_time_s, run->end_time_s + EPILOG_DELAY_MAX_S);
	}
	if (range.end_time_s)
		accounting_read_events(range, get_deadline_ms(), &events, &ignored);
	return events;
}

/* True unless it is certain that it does not: this host may lack the compute nodes' scripts. */
static bool runs_gate_prolog(const char *node)
{
	g_autofree struct slurm_settings *settings = xcalloc(1, sizeof(*settings));
	struct plugstack stack;
	struct error ignored;

	if (!slurm_settings_read(node, get_deadline_ms(), settings, &ignored) ||
	    !plugstack_find(settings, &stack, &ignored) || stack.count > 0)
		return true;
	for (size_t i = 0; i < settings->prologs.count; i++)
		if (strpbrk(settings->prologs.patterns[i], "*?[") ||
		    !is_executable(settings->prologs.patterns[i]))
			return true;
	const struct hook_call call = hook_find(&settings->prologs, "prolog", node);

	return call.runs || call.search_error[0];
}

static char *format_node_set(GHashTable *set)
{
	guint count;
	g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(set, &count);

	return hostlist_from_names(names, count);
}

static void print_faults(const GArray *faults)
{
	static const struct table_column columns[] = {
		{ "TIME" },      { "WHEN" }, { "NODE" }, { "PORT" }, { "FAULT", SCOLS_FL_WRAP },
		{ "PEER PORT" },
	};
	struct libscols_table *table = table_new(stdout, columns, ARRAY_SIZE(columns));

	for (guint i = 0; i < faults->len; i++) {
		const struct job_fault *entry = &g_array_index(faults, struct job_fault, i);
		const struct label time = format_time(entry->note.time_s);
		const struct finding_text peer = link_end_format(&entry->fault.peer);
		const char *cells[] = {
			entry->note.time_s ? time.text : nullptr,
			phase_names[entry->note.kind],
			entry->note.node,
			entry->fault.port,
			entry->fault.text,
			peer.text,
		};

		table_set_cell_color(table_add_row(table, cells), 4,
				     verdict_from_severity(entry->note.severity));
	}
	table_print(table);
}

static void print_text(const char *id, const struct job_faults *result)
{
	g_autofree char *nodes = format_node_set(result->nodes);
	g_autofree char *unchecked_nodes = format_node_set(result->unchecked_nodes);
	const guint count = result->faults->len;

	if (count > 0) {
		printf("Job %s: %u InfiniBand fault%s.\n\n", id, count,
		       text_get_plural_suffix(count));
		print_faults(result->faults);
	} else if (job_faults_get_verdict(result) == VERDICT_HEALTHY) {
		printf("Job %s: no InfiniBand fault was recorded on %s.\n", id, nodes);
	} else {
		printf("Job %s: unknown%s.\n", id, nodes[0] ? "" : ", since it has not run");
	}
	for (guint i = 0; i < result->actions->len; i++) {
		const struct job_note *note = &g_array_index(result->actions, struct job_note, i);

		printf("%sAction at %s: %s\n", i ? "" : "\n", format_time(note->time_s).text,
		       note->text);
	}
	if (result->is_truncated)
		puts("The job's AdminComment was full. The nodes' syslogs have more faults.");
	if (unchecked_nodes[0])
		printf("Not known to have been checked during the job: %s\n", unchecked_nodes);
}

static json_t *json_from_fault(const struct job_fault *entry)
{
	const struct job_note *note = &entry->note;

	return json_pack("{sI so ss so so so so so ss}", "job", (json_int_t)entry->job_id, "time",
			 json_from_time(note->time_s), "when", phase_names[note->kind], "node",
			 json_from_text(note->node), "port", json_from_text(entry->fault.port),
			 "fault", json_from_text(entry->fault.text), "far_end",
			 json_from_link_end(&entry->fault.peer), "code", json_from_text(note->code),
			 "severity", severity_names[note->severity]);
}

static void print_json(const struct job_faults *result)
{
	json_t *report = report_create_json("job", clock_read().wall_time_s, &(struct findings){});
	g_autofree char *nodes = format_node_set(result->nodes);
	g_autofree char *unchecked_nodes = format_node_set(result->unchecked_nodes);
	json_t *faults = json_array();
	json_t *actions = json_array();

	for (guint i = 0; i < result->faults->len; i++)
		json_array_append_new(faults, json_from_fault(&g_array_index(result->faults,
									     struct job_fault, i)));
	for (guint i = 0; i < result->actions->len; i++) {
		const struct job_note *note = &g_array_index(result->actions, struct job_note, i);

		json_array_append_new(actions,
				      json_pack("{so so so}", "time", json_from_time(note->time_s),
						"node", json_from_text(note->node), "action",
						json_from_text(note->text)));
	}
	json_object_update_new(report,
			       json_pack("{ss so so so so sb}", "verdict",
					 verdict_names[job_faults_get_verdict(result)], "nodes",
					 json_from_text(nodes), "unchecked_nodes",
					 json_from_text(unchecked_nodes), "faults", faults,
					 "actions", actions, "truncated", result->is_truncated));
	report_print_json(stdout, report);
}

static int report_job(const struct options *options, const struct common_options *common,
		      const struct job_runs *runs, const struct node_index *index)
{
	struct node_events events = read_events(runs);
	const bool has_prolog = index->nodes.count && runs_gate_prolog(index->nodes.items->name);
	struct job_faults result =
		job_faults_collect(&(struct job_faults_input){ runs, index, &events, has_prolog });
	const enum verdict verdict = job_faults_get_verdict(&result);

	if (common->json)
		print_json(&result);
	else
		print_text(options->id, &result);
	job_faults_free(&result);
	shared_arena_free(&events.arena);
	return (int)verdict;
}

int command_job(int argc, char **argv)
{
	struct options options = {};
	struct common_options common;
	struct job_runs runs = {};
	struct error error;

	command_parse(&parser, &options, argc, argv, &common);
	struct node_index *index = read_runs(&options, &runs, &error)
					   ? node_index_read(get_deadline_ms(), &error)
					   : nullptr;
	const int status =
		index ? report_job(&options, &common, &runs, index) : command_fail(&common, &error);

	if (index)
		node_index_free(index);
	shared_arena_free(&runs.arena);
	return status;
}
