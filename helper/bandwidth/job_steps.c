#include "bandwidth/job_steps.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output/findings.h"
#include "storage/json_parser.h"
#include "util/clock.h"
#include "util/spawn.h"
#include "util/subprocess.h"

/* For starting a step, which may wait for prologs. */
constexpr int LAUNCH_TIMEOUT_S = 300;

bool steps_allocate(const struct step_options *steps, const struct host_names *hosts,
		    const GPtrArray *salloc_options, char **arguments, enum verdict *verdict,
		    struct error *error)
{
	g_autofree char *list =
		hostlist_from_names((const char *const *)hosts->items, hosts->count);
	g_autofree char *count = g_strdup_printf("%zu", hosts->count);
	const char *own[] = { "salloc",      "--job-name=ibgate-bandwidth",
			      "--exclusive", "--nodelist",
			      list,          "--nodes",
			      count };
	g_autoptr(GPtrArray) argv = g_ptr_array_new();
	int status;
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		g_ptr_array_add(argv, (gpointer)own[i]);
	for (size_t i = 0; i < salloc_options->len; i++)
		g_ptr_array_add(argv, salloc_options->pdata[i]);
	g_ptr_array_add(argv, (gpointer)steps->program);
	g_ptr_array_add(argv, (gpointer) "bandwidth");
	g_ptr_array_add(argv, (gpointer) "--allocated");
	do
		g_ptr_array_add(argv, *arguments);
	while (*arguments++);

	/* Not program_run(): salloc keeps the terminal, and may wait in the queue for any time. */
	if (!spawn_program(&(struct spawn_request){ (const char *const *)argv->pdata }, &pid) ||
	    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error_set_errno(error, "cannot run salloc");
	status = WIFEXITED(status) ? WEXITSTATUS(status) - ALLOCATED_STATUS_BASE : -1;
	if (status < VERDICT_HEALTHY || status > VERDICT_UNKNOWN)
		return error_set(error, "the job on %.200s did not start, or was ended early",
				 list);
	*verdict = status;
	return true;
}

/* Returns an object that maps each node name to the array of its responses. */
static json_t *group_responses_by_node(const char *output)
{
	g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
	json_t *responses = json_object();

	for (char **line = lines; *line; line++) {
		/* A site may have srun put the task's number first. */
		const char *start = strchrnul(*line, '{');
		json_t *response = json_parse_bounded(start, strlen(start), 0, nullptr);
		const char *node = json_string_value(json_object_get(response, "node"));

		if (node && !json_object_get(responses, node))
			json_object_set_new(responses, node, json_array());
		if (node)
			json_array_append(json_object_get(responses, node), response);
		json_decref(response);
	}
	return responses;
}

/* Takes ownership of request. Fails only if no node responds. */
static json_t *run_step(const struct step_options *steps, const char *const *nodes,
			size_t node_count, json_t *request, struct error *error)
{
	g_autofree char *list = hostlist_from_names(nodes, node_count);
	g_autofree char *count = g_strdup_printf("%zu", node_count);
	g_autofree char *input = json_dumps(request, JSON_COMPACT);
	/* Without --wait=0, a site's WaitTime would end the slower tasks. */
	const char *argv[] = { "srun",
			       "--nodelist",
			       list,
			       "--nodes",
			       count,
			       "--ntasks",
			       count,
			       "--ntasks-per-node=1",
			       "--input=all",
			       "--wait=0",
			       "--kill-on-bad-exit=0",
			       "--mpi=none",
			       steps->program,
			       "bandwidth",
			       "--worker",
			       nullptr };
	int64_t limit_s =
		LAUNCH_TIMEOUT_S + TEST_COUNT * (steps->seconds + 2L * PERFTEST_TIMEOUT_S);
	struct program program = { argv, nullptr, input,
				   clock_get_monotonic_ms() + limit_s * 1000 };
	struct program_result result;

	json_decref(request);
	if (!program_run(&program, &result, error))
		return nullptr;
	json_t *responses = group_responses_by_node(result.output);
	if (json_object_size(responses) == 0) {
		error_set(error, "srun on %.200s exited with %d: %s", list, result.status,
			  text_sanitize(g_strdelimit(text_trim(result.error_output), "\n", ' ')));
		json_decref(responses);
		responses = nullptr;
	}
	program_result_free(&result);
	return responses;
}

/* Returns the member name of the first response from node that has it, or null. */
static const json_t *find_response_member(const json_t *responses, const char *node,
					  const char *name)
{
	const json_t *lines = json_object_get(responses, node);
	const json_t *found = nullptr;

	for (size_t i = 0; !found && i < json_array_size(lines); i++)
		found = json_object_get(json_array_get(lines, i), name);
	return found;
}

static const char *get_node_error(const json_t *responses, const char *node)
{
	const char *error_message =
		json_string_value(find_response_member(responses, node, "trouble"));

	return error_message ? error_message : "the task exited without a result";
}

/* An uncabled port is common, so this is only a note. */
static void add_inactive_note(const char *node, const char *port, struct findings *findings)
{
	struct finding template = {};

	TEXT_SET(template.local.name, "%s %s", node, port);
	TEXT_SET(template.node, "%s", node);
	text_sanitize(template.local.name);
	findings_add(findings, FINDING_UNMEASURED, &template, "is not Active")->severity =
		SEVERITY_NOTE;
}

static void add_endpoints(const json_t *responses, const char *node, struct benchmark *benchmark,
			  struct findings *findings)
{
	const json_t *lines = json_object_get(responses, node);
	size_t before = benchmark->endpoint_count;
	struct finding template = {};
	struct error ignored;

	for (size_t i = 0; i < json_array_size(lines); i++) {
		const json_t *line = json_array_get(lines, i);
		const json_t *json = json_object_get(line, "endpoint");
		const char *inactive = json_string_value(json_object_get(line, "inactive"));
		struct endpoint endpoint = {};

		TEXT_SET(endpoint.node, "%s", node);
		if (json && codec_decode(perftest_port_members, json, &endpoint.port, &ignored))
			*ARRAY_PUSH(benchmark->endpoints, benchmark->endpoint_count) = endpoint;
		if (inactive)
			add_inactive_note(node, inactive, findings);
	}
	if (benchmark->endpoint_count > before)
		return;
	TEXT_SET(template.local.name, "%s", node);
	TEXT_SET(template.node, "%s", node);
	struct finding *finding =
		findings_add(findings, FINDING_UNMEASURED, &template, "could not be measured");
	TEXT_SET(finding->detail, "%s", get_node_error(responses, node));
	text_sanitize(finding->detail);
}

bool steps_list_ports(const struct step_options *steps, const struct host_names *hosts,
		      struct benchmark *benchmark, struct findings *findings, struct error *error)
{
	json_t *devices = json_array();

	for (char **device = steps->devices; device && *device; device++)
		if (**device)
			json_array_append_new(devices, json_from_text(*device));
	json_t *responses = run_step(steps, (const char *const *)hosts->items, hosts->count,
				     json_pack("{s:o}", "devices", devices), error);
	if (!responses)
		return false;
	for (size_t i = 0; i < hosts->count; i++)
		add_endpoints(responses, hosts->items[i], benchmark, findings);
	json_decref(responses);
	return true;
}

static json_t *task_to_json(const struct step_options *steps, const struct pair *pair,
			    enum role role, size_t index)
{
	const struct perftest_port *const ports[] = { &pair->ends[ROLE_CLIENT]->port,
						      &pair->ends[ROLE_SERVER]->port };
	struct perftest_task task = perftest_task_create(ports, role, index);

	task.seconds = steps->seconds;
	task.gid_index = steps->gid_index;
	return codec_encode(perftest_task_members, &task);
}

static void parse_pair_result(const json_t *responses, struct pair *pair)
{
	const json_t *list =
		find_response_member(responses, pair->ends[ROLE_CLIENT]->node, "figures");
	double results[TEST_COUNT];

	if (json_array_size(list) == TEST_COUNT) {
		for (enum test test = 0; test < TEST_COUNT; test++)
			results[test] = json_number_value(json_array_get(list, test));
		pair_record_results(pair, results);
		return;
	}
	/* A failed second run keeps the results of the first. */
	pair->state = pair->run_count > 0 ? PAIR_MEASURED : PAIR_FAILED;
	pair->run_count += pair->run_count > 0;
	/* A failure at either end fails the other, so each gets half of the message. */
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		const char *node = pair->ends[role]->node;

		if (!find_response_member(responses, node, "figures"))
			TEXT_ADD(pair->error_message, "%s%s: %.100s",
				 *pair->error_message ? "; " : "", node,
				 get_node_error(responses, node));
	}
	text_sanitize(pair->error_message);
}

bool steps_run_round(void *context, const GPtrArray *pairs, struct error *error)
{
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	json_t *tasks = json_object();

	for (size_t i = 0; i < pairs->len; i++) {
		const struct pair *pair = pairs->pdata[i];

		for (enum role role = 0; role < ROLE_COUNT; role++) {
			g_ptr_array_add(nodes, (gpointer)pair->ends[role]->node);
			json_object_set_new(tasks, pair->ends[role]->node,
					    task_to_json(context, pair, role, i));
		}
	}
	json_t *responses = run_step(context, (const char *const *)nodes->pdata, nodes->len,
				     json_pack("{s:o}", "tasks", tasks), error);
	if (!responses)
		return false;
	for (size_t i = 0; i < pairs->len; i++)
		parse_pair_result(responses, pairs->pdata[i]);
	json_decref(responses);
	return true;
}
