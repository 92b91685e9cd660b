#include "actions/hold.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "actions/event_log.h"
#include "actions/notify.h"
#include "drain/plan.h"
#include "output/findings.h"
#include "output/terminal.h"
#include "slurm/drain.h"
#include "slurm/node_index.h"
#include "util/clock.h"
#include "util/string_util.h"

constexpr int REQUEST_TIMEOUT_MS = 15000;

static const struct outcome_text {
	const char *name;
	const char *text;
	int priority;
} outcomes[] = {
	[DECISION_HOLD] = { "drained", "drained", LOG_WARNING },
	[DECISION_STAYS_HELD] = { "already_held", "already held", LOG_INFO },
	[DECISION_WOULD_DRAIN] = { "log_mode", "not drained (mode = log)", LOG_WARNING },
	[DECISION_FOREIGN_DRAIN] = { "foreign", "skipped (drained for another reason)",
				     LOG_NOTICE },
	[DECISION_MAINTENANCE] = { "maintenance", "not drained (in maintenance)", LOG_NOTICE },
	[DECISION_POWERING_DOWN] = { "powering_down", "not drained (powered off)", LOG_NOTICE },
	[DECISION_OVER_LIMIT] = { "over_cap", "not drained (max_drained is reached)", LOG_ERR },
	[DECISION_UNCONFIRMED] = { "error", "not known to be drained (the request failed)",
				   LOG_ERR },
};

static const struct outcome_text *get_outcome(const struct hold *hold)
{
	static const struct outcome_text ambiguous = {
		"ambiguous_port", "not drained (a port group or silence may cover the port)",
		LOG_NOTICE
	};

	return hold->may_have_override ? &ambiguous : &outcomes[hold->decision];
}

struct hold_context {
	const struct config *config;
	/* Saves each remaining node a read of all nodes. */
	bool is_limit_reached;
};

static void resolve_nodes(struct findings *findings, const struct node_index *index)
{
	for (size_t i = 0; i < findings->count; i++) {
		struct finding *finding = &findings->items[i];
		const struct node_status *node =
			node_index_find_by_description(index, finding->local.name);

		if (!node)
			node = node_index_find_by_description(index, finding->peer.name);
		if (node && !finding->node[0])
			TEXT_SET(finding->node, "%s", node->name);
	}
}

bool findings_resolve_nodes(struct findings *findings, int64_t deadline_ms, struct error *error)
{
	if (findings->count == 0)
		return true;
	struct node_index *index = node_index_read(deadline_ms, error);

	if (!index)
		return false;
	resolve_nodes(findings, index);
	node_index_free(index);
	return true;
}

static enum decision hold_node(struct hold_context *context, const struct node_status *node,
			       const char *reason, struct error *error)
{
	struct policy policy = context->config->policy;

	policy.mode = config_get_mode(context->config, node->name);

	struct drain_request request = { node->name, reason, policy.max_drained };
	enum decision precondition = plan_check_drain_preconditions(&policy, node);
	struct drain_result result;

	if (precondition != DECISION_DRAIN)
		return precondition;
	if (context->is_limit_reached && node_get_owner(node) == OWNER_NOBODY)
		return DECISION_OVER_LIMIT;
	if (!node_drain(&request, clock_get_monotonic_ms() + REQUEST_TIMEOUT_MS, &result, error))
		return DECISION_UNCONFIRMED;
	context->is_limit_reached |= result.is_cluster_full;
	if (result.decision == DECISION_FOREIGN_DRAIN || result.decision == DECISION_OVER_LIMIT)
		return result.decision;
	return result.decision != DECISION_DRAIN && node_get_owner(node) == OWNER_GATE_HELD
		       ? DECISION_STAYS_HELD
		       : DECISION_HOLD;
}

static void report_hold(const struct hold *hold, const struct findings *own, const char *command,
			const struct policy *policy)
{
	struct log_source source = { hold->node, command };
	struct notify_event event = { NOTIFY_HOLD,  command, hold->node,
				      hold->reason, own,     clock_read().wall_time_s };
	struct error error;

	log_event(&source, get_outcome(hold)->priority, "hold", "outcome", get_outcome(hold)->name,
		  "reason", hold->reason);
	if (hold->decision == DECISION_HOLD &&
	    !notify_run(policy->notify, &event, clock_get_monotonic_ms() + NOTIFY_TIMEOUT_MS,
			&error))
		log_event(&source, LOG_ERR, "notify_failed", "error", error.message);
}

/* In a node's reason its own adapter comes first, and without the host's name. */
static struct finding orient_finding(const struct node_status *node, const struct node_index *index,
				     struct finding finding)
{
	if (node_index_find_by_description(index, finding.local.name) != node &&
	    node_index_find_by_description(index, finding.peer.name) == node) {
		struct link_end own = finding.peer;

		finding.peer = finding.local;
		finding.local = own;
	}
	char *adapter = strchr(finding.local.name, ' ');

	if (adapter && node_index_find_by_description(index, finding.local.name) == node)
		memmove(finding.local.name, adapter + 1, strlen(adapter));
	return finding;
}

static void free_failures(gpointer failures)
{
	findings_free(failures);
	free(failures);
}

/* Maps each node to its failures, and lists the nodes in the order of their first. */
static GHashTable *group_failures(const struct findings *findings, const struct node_index *index,
				  GPtrArray *order)
{
	GHashTable *groups = g_hash_table_new_full(nullptr, nullptr, nullptr, free_failures);

	for (size_t i = 0; i < findings->count; i++) {
		const struct node_status *node =
			node_index_find_by_name(index, findings->items[i].node);

		if (!node || findings->items[i].severity != SEVERITY_FAILURE)
			continue;
		if (!g_hash_table_contains(groups, node)) {
			g_hash_table_insert(groups, (gpointer)node, xcalloc(1, sizeof(*findings)));
			g_ptr_array_add(order, (gpointer)node);
		}
		struct finding own = orient_finding(node, index, findings->items[i]);

		findings_append(g_hash_table_lookup(groups, node), &own);
	}
	return groups;
}

/* Returns the failures that no undecidable selector may cover. The caller frees them. */
static struct findings select_certain_failures(const struct findings *failures,
					       const struct config *config)
{
	const int64_t now_s = clock_read().wall_time_s;
	struct findings certain = {};

	for (size_t i = 0; i < failures->count; i++)
		if (!finding_may_have_override(&failures->items[i], config, now_s))
			findings_append(&certain, &failures->items[i]);
	return certain;
}

static bool hold_each(const struct findings *findings, const struct node_index *index,
		      const struct config *config, const char *command, struct holds *holds,
		      struct error *error)
{
	g_autoptr(GPtrArray) order = g_ptr_array_new();
	g_autoptr(GHashTable) groups = group_failures(findings, index, order);
	struct hold_context context = { config };
	struct findings certain = select_certain_failures(findings, config);
	g_autoptr(GPtrArray) certain_order = g_ptr_array_new();
	g_autoptr(GHashTable) certain_groups = group_failures(&certain, index, certain_order);

	findings_free(&certain);
	for (guint i = 0; i < order->len; i++) {
		const struct node_status *node = order->pdata[i];
		const struct findings *own = g_hash_table_lookup(certain_groups, node);
		struct hold *hold = ARRAY_PUSH(holds->items, holds->count);

		hold->may_have_override = !own;
		own = own ? own : g_hash_table_lookup(groups, node);
		TEXT_SET(hold->node, "%s", node->name);
		TEXT_SET(hold->reason, "%s", reason_from_findings(own, true).text);
		hold->decision = hold->may_have_override
					 ? DECISION_WOULD_DRAIN
					 : hold_node(&context, node, hold->reason, error);
		report_hold(hold, own, command, &config->policy);
		if (hold->decision == DECISION_UNCONFIRMED)
			return false;
	}
	return true;
}

bool hold_nodes(struct findings *findings, const struct config *config, const char *command,
		struct holds *holds, struct error *error)
{
	*holds = (struct holds){};
	if (findings->count == 0)
		return true;
	struct node_index *index =
		node_index_read(clock_get_monotonic_ms() + REQUEST_TIMEOUT_MS, error);

	if (!index)
		return false;
	resolve_nodes(findings, index);
	findings_apply_remote_overrides(findings, config, clock_read().wall_time_s);

	bool ok = hold_each(findings, index, config, command, holds, error);

	node_index_free(index);
	return ok;
}

void holds_print(FILE *out, const struct holds *holds)
{
	for (size_t i = 0; i < holds->count; i++) {
		const struct hold *hold = &holds->items[i];
		g_autofree char *line = g_strdup_printf("%s: %s: %s", hold->node,
							get_outcome(hold)->text, hold->reason);

		terminal_print_wrapped(out, 0, line);
	}
}

json_t *holds_to_json(const struct holds *holds)
{
	json_t *array = json_array();

	for (size_t i = 0; i < holds->count; i++) {
		const struct hold *hold = &holds->items[i];

		json_array_append_new(array,
				      json_pack("{so ss so}", "node", json_from_text(hold->node),
						"outcome", get_outcome(hold)->name, "reason",
						json_from_text(hold->reason)));
	}
	return array;
}

void holds_free(struct holds *holds)
{
	free(holds->items);
	*holds = (struct holds){};
}
