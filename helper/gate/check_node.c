#include "gate/check_node.h"

#include <unistd.h>

#include "paths.h"
#include "util/clock.h"
#include "util/string_util.h"

constexpr int LOAD_MS = 1000;

static void start_probe(struct node_check *node_check, enum probe_depth depth, bool may_use_watch)
{
	const struct config *config = node_check->request.config;
	struct probe_request request = {
		.node = node_check->request.node,
		.profile = node_check->profile,
		.depth = depth,
		.is_job_start = node_check->request.is_job_start,
		.query_peer = config->policy.query_peer_port,
		.config = config,
		.timeout_ms = config->policy.timeout_ms,
	};

	/* An SMP without the M_Key raises a trap. Only root can send MADs. */
	node_check->lacks_m_key = geteuid() == 0 && !config_read_m_key(config, &request.m_key,
								       &node_check->m_key_error);
	request.query_peer &= !node_check->lacks_m_key;
	node_check->probe = may_use_watch ? probe_start_in_watch(&request) : nullptr;
	node_check->is_from_watch = node_check->probe;
	if (!node_check->probe)
		node_check->probe = probe_start(&request);
}

static void finish_probe(struct node_check *node_check)
{
	node_check->probed = probe_finish(node_check->probe, &node_check->state->history,
					  &node_check->probe_error);
	node_check->snapshot = probe_get_snapshot(node_check->probe);
}

/* A second wait for a hung adapter would double the time to a verdict that is certain already. */
static bool needs_peer_probe(const struct node_check *node_check)
{
	const struct snapshot *snapshot = node_check->snapshot;

	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		if (snapshot->adapters[i].status == ADAPTER_HUNG)
			return false;
	}
	return node_check->probed && node_check->request.config->policy.query_peer_port &&
	       history_needs_peer_query(&node_check->state->history, snapshot);
}

static void probe_again(struct node_check *node_check, enum probe_depth depth)
{
	probe_free(node_check->probe);
	start_probe(node_check, depth, false);
	finish_probe(node_check);
}

static void probe_peers_if_needed(struct node_check *node_check, enum probe_depth depth)
{
	if (depth == PROBE_LOCAL_PORTS && needs_peer_probe(node_check))
		probe_again(node_check, PROBE_BOTH_ENDS);
}

void node_check_probe_again(struct node_check *node_check)
{
	probe_again(node_check, node_check->request.depth);
	probe_peers_if_needed(node_check, node_check->request.depth);
}

void node_check_probe(struct node_check *node_check, const struct node_check_request *request)
{
	int64_t lock_deadline_ms = clock_get_monotonic_ms() + request->lock_wait_ms;

	*node_check = (struct node_check){ .request = *request, .profile = request->profile };
	if (!node_check->profile)
		node_check->profile = config_find_profile(request->config, request->node);
	node_check->store =
		store_open(STATE_DIRECTORY, request->node, request->access, lock_deadline_ms);
	start_probe(node_check, request->depth, request->may_use_watch);
	node_check->store_status =
		store_load(node_check->store, lock_deadline_ms + LOAD_MS, &node_check->store_error);
	node_check->history_is_volatile = node_check->store_status >= STORE_READ_ONLY;
	node_check->state = store_get_state(node_check->store);
	finish_probe(node_check);
	if (node_check->is_from_watch && !node_check->probed)
		node_check_probe_again(node_check);
	else
		probe_peers_if_needed(node_check, request->depth);
}

static void reset_assessment(struct node_check *node_check)
{
	evaluation_free(&node_check->assessment);
	node_check->assessment = (struct evaluation){ .snapshot = node_check->snapshot,
						      .profile = node_check->profile };
}

bool node_check_update_history(struct node_check *node_check)
{
	struct observation observation = {
		.snapshot = node_check->snapshot,
		.profile = node_check->profile,
		.thresholds = &node_check->request.config->thresholds,
		.starting_job = node_check->request.starting_job,
		.ending_job = node_check->request.ending_job,
		.job_start_time_s = node_check->request.job_start_time_s,
	};

	return node_check->probed && history_observe(&node_check->state->history, &observation);
}

void node_check_add_error(struct node_check *node_check, enum finding_code code, const char *fault,
			  const struct error *error)
{
	struct findings *findings = &node_check->assessment.findings;
	struct finding *finding = findings_add(findings, code, nullptr, "%s", fault);

	TEXT_SET(finding->detail, "%s", error->message);
	findings_sort(findings);
}

void node_check_evaluate(struct node_check *node_check, int64_t resume_wait_s)
{
	const struct config *config = node_check->request.config;
	struct evaluation_input input = {
		.snapshot = node_check->snapshot,
		.profile = node_check->profile,
		.policy = &config->policy,
		.thresholds = &config->thresholds,
		.history = &node_check->state->history,
		.history_is_volatile = node_check->history_is_volatile,
		.resume_wait_s = resume_wait_s,
		.config = config,
	};

	reset_assessment(node_check);
	if (!node_check->probed) {
		node_check_add_error(node_check, FINDING_PROBE_FAILED, "probe failed",
				     &node_check->probe_error);
		return;
	}
	phy_cache_copy(&node_check->snapshot->phy, &node_check->state->quality);
	node_evaluate(&input, &node_check->assessment);
	if (node_check->lacks_m_key)
		node_check_add_error(node_check, FINDING_M_KEY_UNREAD, "M_Key unread",
				     &node_check->m_key_error);
}

void node_check_finish(struct node_check *node_check)
{
	node_check_update_history(node_check);
	node_check_evaluate(node_check,
			    drain_state_get_wait_s(&node_check->state->drain,
						   &node_check->request.config->policy,
						   node_check->snapshot->timestamp.wall_time_s));
}

void node_check_run(struct node_check *node_check, const struct node_check_request *request)
{
	node_check_probe(node_check, request);
	node_check_finish(node_check);
}

void node_check_free(struct node_check *node_check)
{
	evaluation_free(&node_check->assessment);
	probe_free(node_check->probe);
	if (node_check->store)
		store_close(node_check->store);
	*node_check = (struct node_check){};
}
