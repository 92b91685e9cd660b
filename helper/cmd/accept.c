/* ibgate accept: makes the current HCAs and cables the expected ones, and resets the counts. */
#include <string.h>

#include "actions/event_log.h"
#include "cmd/commands.h"
#include "gate/check_node.h"
#include "output/findings.h"
#include "util/clock.h"
#include "util/string_util.h"

constexpr int LOCK_WAIT_MS = 10000;
constexpr int SAVE_TIMEOUT_MS = 4000;

static const struct argp parser = {
	.doc = "Make this node's current HCAs and cables the expected ones, and reset its link-downs, "
	       "errors and repeat drains. A fault that is still present still fails. Slurm is not changed: "
	       "the next health check acts on the result.\v"
	       "Exit status, for the node as accepted: 0 healthy, 1 warnings, 2 failed, 3 nothing changed.",
};

static bool contains_finding(const struct finding *finding, const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == finding->code &&
		    strcmp(findings->items[i].local.name, finding->local.name) == 0)
			return true;
	return false;
}

/* Returns the findings that accepting has resolved. The caller frees them. */
static struct findings accept_node(struct node_check *node_check)
{
	const struct config *config = node_check->request.config;
	struct node_state *state = node_check->state;
	struct findings resolved = {};

	node_check_finish(node_check);

	struct findings before = node_check->assessment.findings;

	node_check->assessment.findings = (struct findings){};
	history_accept(&state->history,
		       &(struct observation){ node_check->snapshot, node_check->profile,
					      &config->thresholds });
	drain_state_reset_repeats(&state->drain);
	phy_cache_clear(&state->quality);
	node_check_evaluate(node_check, config->policy.resume_after_s);
	for (size_t i = 0; i < before.count; i++)
		if (before.items[i].severity != SEVERITY_NOTE &&
		    !contains_finding(&before.items[i], &node_check->assessment.findings))
			findings_append(&resolved, &before.items[i]);
	findings_free(&before);
	return resolved;
}

static void print_text(const struct node_check *node_check, const struct findings *resolved)
{
	const struct evaluation *assessment = &node_check->assessment;

	printf("%s: accepted with %u of %u port%s Active\n", node_check->request.node,
	       assessment->totals.active, assessment->totals.total,
	       text_get_plural_suffix(assessment->totals.total));
	for (size_t i = 0; i < resolved->count; i++)
		printf("  cleared: %s\n", finding_format_headline(&resolved->items[i]).text);
	if (node_check->state->drain.current.owner == OWNER_GATE_HELD)
		printf("It stays held until you run: ibgate release %s\n",
		       node_check->request.node);
	if (assessment->findings.count > 0)
		printf("\nWhat remains:\n");
	findings_print(stdout, &assessment->findings, 0);
}

static void print_json(const struct node_check *node_check, const struct findings *resolved)
{
	json_t *report = report_create_json("accept", node_check->snapshot->timestamp.wall_time_s,
					    &node_check->assessment.findings);
	json_t *list = json_array();

	for (size_t i = 0; i < resolved->count; i++)
		json_array_append_new(list, json_from_finding(&resolved->items[i]));
	json_object_set_new(report, "node", json_from_text(node_check->request.node));
	json_object_set_new(report, "settled", list);
	report_print_json(stdout, report);
}

static int accept_and_report(const struct common_options *common, struct node_check *node_check)
{
	struct error error;

	if (node_check->store_status >= STORE_READ_ONLY)
		return command_fail(common, &node_check->store_error);
	if (!node_check->probed)
		return command_fail(common, &node_check->probe_error);
	if (node_check->store_status == STORE_CORRUPT)
		fprintf(stderr, "ibgate: %s\n", node_check->store_error.message);

	struct findings resolved = accept_node(node_check);
	bool saved = store_save(node_check->store, WRITE_DURABLE,
				clock_get_monotonic_ms() + SAVE_TIMEOUT_MS, &error);

	if (saved) {
		log_event(&(struct log_source){ common->node, common->command }, LOG_NOTICE,
			  "accept");
		(common->json ? print_json : print_text)(node_check, &resolved);
	}
	findings_free(&resolved);
	return saved ? (int)findings_get_verdict(&node_check->assessment.findings)
		     : command_fail(common, &error);
}

static int accept_with_config(const struct common_options *common, const struct config *config)
{
	struct node_check node_check;

	node_check_probe(&node_check, &(struct node_check_request){ .config = config,
								    .node = common->node,
								    .depth = PROBE_EVERYTHING,
								    .access = STORE_UPDATE,
								    .lock_wait_ms = LOCK_WAIT_MS });

	int status = accept_and_report(common, &node_check);

	node_check_free(&node_check);
	return status;
}

int command_accept(int argc, char **argv)
{
	struct common_options common;
	struct config config;
	struct error error;

	command_parse(&parser, nullptr, argc, argv, &common);

	int status = config_load(&config, common.config_path, &error)
			     ? accept_with_config(&common, &config)
			     : command_fail(&common, &error);

	config_free(&config);
	return status;
}
