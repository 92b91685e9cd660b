/* ibgate verify: tests this node's cables under load, and may then lift the gate's drain. */
#include <stdlib.h>
#include <string.h>

#include "actions/event_log.h"
#include "cmd/commands.h"
#include "output/findings.h"
#include "slurm/drain.h"
#include "slurm/nodes.h"
#include "util/clock.h"
#include "util/units.h"
#include "verify/report.h"

enum {
	OPTION_DEVICE = OPTION_COMMAND_FIRST,
	OPTION_DURATION,
	OPTION_PEER,
	OPTION_RELEASE,
};

constexpr int DURATION_DEFAULT_S = 30;
/* One second in each direction. */
constexpr int DURATION_MIN_S = 2;
/* The controller is optional for the test itself. */
constexpr int READ_TIMEOUT_MS = 3000;
constexpr int RESUME_TIMEOUT_MS = 15000;

struct options {
	struct common_options common;
	struct verify_request request;
	bool release;
};

static void add_devices(struct string_list *devices, char *list)
{
	for (char *item; (item = strsep(&list, ", "));)
		if (*item)
			*ARRAY_PUSH(devices->items, devices->count) = item;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;
	struct error error;
	int64_t ms = 0;

	switch (key) {
	case OPTION_DEVICE:
		add_devices(&options->request.devices, argument);
		break;
	case OPTION_DURATION:
		if (!parse_duration_ms(argument, &ms, &error))
			argp_error(state, "--duration: %s", error.message);
		if (ms < DURATION_MIN_S * 1000L || ms > DAY_S * 1000L)
			argp_error(state, "--duration: '%s' is not between %ds and 1d", argument,
				   DURATION_MIN_S);
		options->request.duration_s = ms / 1000;
		break;
	case OPTION_PEER:
		options->request.peer = argument;
		break;
	case OPTION_RELEASE:
		options->release = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp parser = {
	(const struct argp_option[]){
		{ "device", OPTION_DEVICE, "LIST", 0,
		  "Test only these ports: names, globs, NAME/PORT or PCI addresses" },
		{ "duration", OPTION_DURATION, "TIME", 0,
		  "How long each port is under load (default: 30s)" },
		{ "peer", OPTION_PEER, "HOST", 0,
		  "Exchange traffic with this host, reached by ssh, and not between this node's HCAs" },
		{ "release", OPTION_RELEASE, nullptr, 0,
		  "After a pass, lift the gate's drain, held or not" },
		{},
	},
	parse_option,
	nullptr,
	"Run perftest over this node's cables, and check errors, BER and link-downs at both ends, and bandwidth. It needs no Slurm allocation.\v"
	"Exit status: 0 passed, 1 passed with warnings, 2 failed, 3 not tested or not released.",
};

/* A job would be slowed by the load, and would make the ports look slow. */
static bool check_no_other_job(const char *node, struct error *error)
{
	struct node_list nodes = {};
	struct error ignored;
	const bool is_busy = !getenv("SLURM_JOB_ID") &&
			     nodes_read_one(node, clock_get_monotonic_ms() + READ_TIMEOUT_MS,
					    &nodes, &ignored) &&
			     nodes.count > 0 && (nodes.items->flags & NODE_BUSY);

	node_list_free(&nodes);
	return !is_busy ||
	       error_set(error,
			 "%s is running a job: drain it and wait, or run this inside your own job",
			 node);
}

/* Sets *released. A node that is in service needs no release, so that is no error. */
static bool release_node(const struct log_source *source, bool *released, struct error *error)
{
	enum resume_outcome outcome;

	if (!node_resume(source->node, RESUME_IF_HELD, clock_get_monotonic_ms() + RESUME_TIMEOUT_MS,
			 &outcome, error))
		return error_add_prefix(error, "%s was not released", source->node);
	*released = outcome == RESUME_DONE;
	if (*released)
		log_event(source, LOG_NOTICE, "resume", "reason", "passed a load test");
	return *released || outcome == RESUME_NOT_DRAINED ||
	       error_set(error, "%s was not released: %s", source->node,
			 outcome == RESUME_FOREIGN ? "it is drained for another reason"
						   : "its state in Slurm prevents a resume");
}

static int report_and_release(const struct options *options,
			      const struct verification *verification)
{
	const struct log_source source = { options->common.node, options->common.command };
	enum verdict verdict = findings_get_verdict(&verification->findings);
	struct error error = {};
	bool released = false;

	log_event(&source, LOG_NOTICE, "verify", "verdict", verdict_names[verdict], "finding",
		  verification->findings.count
			  ? finding_format_headline(verification->findings.items).text
			  : "");
	const bool ok = !options->release || verdict > VERDICT_WARNING ||
			release_node(&source, &released, &error);

	if (options->common.json) {
		json_t *report = verification_to_json(&options->request, verification);

		json_object_set_new(report, "released", json_boolean(released));
		report_print_json(stdout, report);
	} else {
		verification_print(stdout, &options->request, verification);
		if (options->release && ok)
			printf("\n%s %s.\n", source.node,
			       released                    ? "is released"
			       : verdict > VERDICT_WARNING ? "is not released"
							   : "was not drained");
	}
	fflush(stdout);
	/* Without --json, whose one document has been printed. */
	return ok ? (int)verdict : command_fail(&(struct common_options){}, &error);
}

int command_verify(int argc, char **argv)
{
	struct config config;
	struct options options = { .request = { .config = &config,
						.duration_s = DURATION_DEFAULT_S } };
	struct verification *verification = nullptr;
	struct error error;

	command_parse(&parser, &options, argc, argv, &options.common);
	options.request.node = options.common.node;
	if (config_load(&config, options.common.config_path, &error) &&
	    check_no_other_job(options.common.node, &error))
		verification = verify_run(&options.request, &error);
	const int status = verification ? report_and_release(&options, verification)
					: command_fail(&options.common, &error);

	verification_free(verification);
	free(options.request.devices.items);
	config_free(&config);
	return status;
}
