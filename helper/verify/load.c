#include "verify/load.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "paths.h"
#include "storage/json_parser.h"
#include "util/clock.h"
#include "util/subprocess.h"

/* An ssh login, and a probe that times out. */
constexpr int LIST_TIMEOUT_MS = 30'000;

/* ssh passes it to the remote login shell. */
static const char worker_command[] = "'" HELPER_PATH "' bandwidth --worker";

struct end_run {
	const struct load_options *options;
	struct perftest_task task;
	bool is_remote;
	int64_t deadline_ms;
	pthread_t thread;
	bool is_started;
	double results[TEST_COUNT];
	struct error error;
};

static json_t *parse_responses(char *output)
{
	json_t *responses = json_array();

	/* A login script may print other lines. */
	for (char *line; (line = strsep(&output, "\n"));) {
		json_t *response = json_parse_bounded(line, strlen(line), 0, nullptr);

		if (json_is_string(json_object_get(response, "node")))
			json_array_append(responses, response);
		json_decref(response);
	}
	return responses;
}

/* Takes ownership of `request`. Returns a non-empty array of responses to free, or null. */
static json_t *call_worker(const char *peer, json_t *request, int64_t deadline_ms,
			   struct error *error)
{
	const char *const argv[] = { "ssh", "-o",           "BatchMode=yes", "--",
				     peer,  worker_command, nullptr };
	char *input = json_dumps(request, JSON_COMPACT);
	struct program_result result;
	const bool has_run =
		program_run(&(struct program){ argv, nullptr, input, deadline_ms }, &result, error);

	free(input);
	json_decref(request);
	if (!has_run)
		return nullptr;
	json_auto_t *responses = parse_responses(result.output);
	const json_t *last = json_array_get(responses, json_array_size(responses) - 1);
	const char *message = json_string_value(json_object_get(last, "trouble"));

	if (message)
		error_set(error, "peer %s: %s", peer, message);
	else if (!last)
		error_set(error, "ssh to %s exited with %d: %s", peer, result.status,
			  text_trim(result.error_output));
	program_result_free(&result);
	if (last && !message)
		return json_incref(responses);
	text_sanitize(error->message);
	return nullptr;
}

static bool is_local_guid(const struct test_ports *ports, uint64_t guid)
{
	for (size_t i = 0; i < ports->count; i++)
		if (!ports->items[i].is_remote && guid != 0 &&
		    ports->items[i].perftest.guid == guid)
			return true;
	return false;
}

bool load_add_peer_ports(struct load_options *options, struct test_ports *ports,
			 struct error *error)
{
	json_auto_t *responses = call_worker(options->peer, json_pack("{s:[]}", "devices"),
					     clock_get_monotonic_ms() + LIST_TIMEOUT_MS, error);

	for (size_t i = 0; i < json_array_size(responses) && ports->count < TEST_PORTS_MAX; i++) {
		const json_t *response = json_array_get(responses, i);
		const json_t *endpoint = json_object_get(response, "endpoint");
		struct test_port port = { .is_remote = true };

		if (!endpoint)
			continue;
		if (!codec_decode(perftest_port_members, endpoint, &port.perftest, error))
			return error_add_prefix(error, "peer %s", options->peer);
		if (is_local_guid(ports, port.perftest.guid))
			return error_set(error, "peer %s is this host: a loopback crosses no cable",
					 options->peer);
		TEXT_SET(options->peer_node, "%s",
			 json_string_value(json_object_get(response, "node")));
		ports->items[ports->count++] = port;
	}
	ports->uses_peer = true;
	return responses != nullptr;
}

static void *run_end(void *context)
{
	struct end_run *end = context;

	if (end->is_remote)
		json_decref(call_worker(end->options->peer,
					json_pack("{s:{s:o}}", "tasks", end->options->peer_node,
						  codec_encode(perftest_task_members, &end->task)),
					end->deadline_ms, &end->error));
	else if (perftest_run(&end->task, end->deadline_ms, end->results, &end->error))
		*end->error.message = '\0';
	return nullptr;
}

static void start_end(struct end_run *end, const struct load_options *options,
		      const struct test_pair *pair, enum role role, size_t pair_index)
{
	const struct perftest_port *const ports[] = { &pair->ends[ROLE_CLIENT]->perftest,
						      &pair->ends[ROLE_SERVER]->perftest };

	*end = (struct end_run){
		.options = options,
		.task = perftest_task_create(ports, role, pair_index),
		.is_remote = pair->ends[role]->is_remote,
		.deadline_ms = clock_get_monotonic_ms() +
			       (options->duration_s + options->overhead_s) * 1000,
	};
	end->task.seconds = (uint32_t)(options->duration_s + 1) / 2;
	end->task.skips_latency = true;
	if (role == ROLE_CLIENT && !options->peer)
		TEXT_SET(end->task.server, "127.0.0.1");
	const int status = pthread_create(&end->thread, nullptr, run_end, end);

	end->is_started = status == 0;
	if (status != 0)
		error_set(&end->error, "cannot start a thread: %s", strerror(status));
}

/* If the server fails first, the client reports only that it could not connect. */
static void merge_outcomes(struct test_pair *pair, const struct end_run *client,
			   const struct end_run *server)
{
	memcpy(pair->results, client->results, sizeof(pair->results));
	pair->error = client->error;
	if (*client->error.message && *server->error.message &&
	    strcmp(client->error.message, server->error.message) != 0)
		error_set(&pair->error, "%.100s; server: %s", client->error.message,
			  server->error.message);
}

void load_run_round(const struct load_options *options, struct test_pair *pairs, size_t count)
{
	struct end_run(*ends)[ROLE_COUNT] = xcalloc(count, sizeof(*ends));

	for (size_t i = 0; i < count; i++) {
		start_end(&ends[i][ROLE_SERVER], options, &pairs[i], ROLE_SERVER, i);
		start_end(&ends[i][ROLE_CLIENT], options, &pairs[i], ROLE_CLIENT, i);
	}
	for (size_t i = 0; i < count; i++) {
		for (enum role role = 0; role < ROLE_COUNT; role++)
			if (ends[i][role].is_started)
				pthread_join(ends[i][role].thread, nullptr);
		merge_outcomes(&pairs[i], &ends[i][ROLE_CLIENT], &ends[i][ROLE_SERVER]);
	}
	free(ends);
}
