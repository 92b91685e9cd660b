/* The default source: the summary in each node's Comment, and its state in Slurm. */
#include <stdlib.h>
#include <string.h>

#include "drain/node_summary.h"
#include "fleet/sources.h"
#include "slurm/node_comment.h"

/* Time allowed for slurmd to register after a resume. */
constexpr int REGISTRATION_S = 30;
/* Tolerated difference between the clocks of a node and the controller. */
constexpr int CLOCK_SKEW_S = 60;

/* Slurm runs no health check in these states, so the summary may be outdated. */
static const struct {
	enum node_flag flag;
	enum finding_code code;
	const char *fault;
} inactive_states[] = {
	{ NODE_POWERED_OFF, FINDING_FLEET_POWERED_OFF, "powered off" },
	{ NODE_RESUMED, FINDING_FLEET_UNREACHABLE, "no response since its resume" },
	{ NODE_NOT_RESPONDING, FINDING_FLEET_UNREACHABLE, "no response" },
	{ NODE_DOWN, FINDING_FLEET_UNREACHABLE, "down in Slurm" },
	{ NODE_UNREGISTERED, FINDING_FLEET_UNREACHABLE, "slurmd has not registered" },
};

static bool report_inactive_state(struct fleet *fleet, struct fleet_node *node, unsigned flags)
{
	for (size_t i = 0; i < ARRAY_SIZE(inactive_states); i++) {
		if (flags & inactive_states[i].flag) {
			fleet_add_fault(fleet, node, inactive_states[i].code, "%s",
					inactive_states[i].fault);
			return true;
		}
	}
	return false;
}

static enum summary_status read_summary(const struct node_status *status, struct summary *summary,
					bool *published)
{
	char text[SUMMARY_TEXT_SIZE];

	*published = comment_get_part(status->comment, COMMENT_SUMMARY, text, sizeof(text));
	return summary_parse(text, summary);
}

static bool is_recent(const struct fleet *fleet, int64_t time_s)
{
	return llabs(fleet->now_s - time_s) <= REGISTRATION_S;
}

/* Slurm sets NOT_RESPONDING at every resume, so ignore it for REGISTRATION_S afterwards. */
static unsigned get_effective_flags(const struct fleet *fleet, const struct node_status *status,
				    const struct summary *summary)
{
	const bool by_gate = summary && summary_is_resumed(summary) &&
			     is_recent(fleet, summary->published_time_s);
	const bool by_anyone =
		(status->flags & NODE_RESUMED) && is_recent(fleet, status->idle_time_s);

	return status->flags & ~(by_gate || by_anyone ? NODE_NOT_RESPONDING | NODE_RESUMED : 0U);
}

static void add_findings(struct fleet *fleet, struct fleet_node *node,
			 const struct summary *summary)
{
	for (size_t i = 0; i < summary->finding_count; i++) {
		const struct summary_finding *entry = &summary->findings[i];
		struct finding finding = { .severity = entry->severity, .peer = entry->peer };

		g_strlcpy(finding.local.name, entry->where, sizeof(finding.local.name));
		g_strlcpy(finding.fault, entry->fault, sizeof(finding.fault));
		fleet_add_reported(fleet, node, entry->code, &finding);
	}
	node->omitted_count = summary->omitted_count;
}

static void add_summary(struct fleet *fleet, struct fleet_node *node, const struct summary *summary,
			bool inactive)
{
	const bool stale = !inactive && summary_is_stale(summary, fleet->now_s);

	node->reported_s = summary->published_time_s;
	if (stale)
		fleet_add_fault(fleet, node, FINDING_FLEET_STALE, "%s",
				summary->published_time_s > fleet->now_s
					? "report dated in the future"
					: "no report for over 2 days");
	/* An outdated failure is still reported. Any other outdated verdict is unknown. */
	if ((inactive || stale) && summary->verdict != VERDICT_FAILED) {
		node->since_s = stale ? summary->published_time_s : 0;
		return;
	}
	node->has_totals = true;
	node->totals = summary->totals;
	node->since_s = summary->verdict_time_s;
	add_findings(fleet, node, summary);
	if (node->verdict != summary->verdict)
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREADABLE, "damaged summary");
}

/* Only the node's own health check resumes it, so a stale or unreachable node stays drained. */
static void report_pending_resume(struct fleet *fleet, struct fleet_node *node,
				  const struct node_status *status)
{
	const char *blocker = node_get_resume_blocker(status);

	if (!blocker && !node->has_totals)
		blocker = "it does not report";
	if (!blocker && node->log_mode)
		blocker = "mode = log";
	if (blocker)
		fleet_add_fault(fleet, node, FINDING_FLEET_RESUME_BLOCKED,
				"drained, cannot resume: %s", blocker);
	else
		fleet_add_fault(fleet, node, FINDING_FLEET_RESUMING, "drained, waiting to resume");
}

/* A drain that the summary does not explain: a prolog's, a sweep's, or one that is ending. */
static void add_drain(struct fleet *fleet, struct fleet_node *node,
		      const struct node_status *status, bool summary_has_drain)
{
	const bool held = node_get_owner(status) == OWNER_GATE_HELD;
	const bool is_newer =
		status->reason_time_s >= node->reported_s + (summary_has_drain ? CLOCK_SKEW_S : 0);
	const char *reason = status->reason + strlen(OWN_REASON_PREFIX);

	if (!held && !is_newer) {
		report_pending_resume(fleet, node, status);
		return;
	}
	fleet_add_fault(fleet, node, held ? FINDING_FLEET_HELD : FINDING_FLEET_DRAINED, "%s",
			reason + strspn(reason, " "));
	node->since_s = status->reason_time_s;
	if (is_newer && !held) {
		node->has_totals = false;
		node->totals = (struct port_totals){};
	}
}

/* Explains why a failed node is held, or is not drained. */
static void add_undrained_reason(struct fleet *fleet, struct fleet_node *node,
				 const struct node_status *status, bool capped)
{
	if (node_get_owner(status) == OWNER_GATE_HELD) {
		fleet_add_fault(fleet, node, FINDING_FLEET_HELD, "held for an administrator");
		return;
	}
	if (node_is_closed(status))
		return;
	if (node->log_mode)
		fleet_add_fault(fleet, node, FINDING_FLEET_LOG_MODE, "not drained: mode = log");
	else if (status->flags & NODE_MAINTENANCE)
		fleet_add_fault(fleet, node, FINDING_FLEET_MAINTENANCE,
				"not drained: maintenance reservation");
	else if (capped)
		fleet_add_fault(fleet, node, FINDING_FLEET_OVER_DRAIN_LIMIT,
				"not drained: drain limit reached");
}

/* summary is null if it is absent or unreadable. */
static void add_drain_status(struct fleet *fleet, struct fleet_node *node,
			     const struct node_status *status, const struct summary *summary)
{
	node->drained = node_is_gate_drained(status);
	node->has_mode = summary != nullptr;
	node->log_mode = summary && summary->log_mode;
	if (node->verdict == VERDICT_FAILED)
		add_undrained_reason(fleet, node, status, summary && summary->is_over_limit);
	else if (node->drained)
		add_drain(fleet, node, status, summary && summary_is_drained(summary));
}

/*
 * Slurm keeps no history of a Comment. Other text in it, or a drain by the gate, means that a
 * summary has been replaced, unless the health check has never run there.
 */
static void report_missing_summary(struct fleet *fleet, struct fleet_node *node,
				   const struct node_status *status)
{
	if (*status->comment || node_is_gate_drained(status))
		fleet_add_fault(fleet, node, FINDING_FLEET_COMMENT_OVERWRITTEN,
				"Comment overwritten, or no report yet");
	else
		fleet_add_fault(fleet, node, FINDING_FLEET_NEVER_REPORTED, "never reported");
}

static void add_node(struct fleet *fleet, struct fleet_node *node, const struct node_status *status)
{
	struct summary storage;
	bool published;
	const enum summary_status parsed = read_summary(status, &storage, &published);
	const struct summary *summary = parsed == SUMMARY_OK ? &storage : nullptr;
	const bool inactive =
		report_inactive_state(fleet, node, get_effective_flags(fleet, status, summary));

	if (summary)
		add_summary(fleet, node, summary, inactive);
	else if (published)
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREADABLE, "%s",
				parsed == SUMMARY_NEWER ? "summary of a later release"
							: "damaged summary");
	else if (!inactive)
		report_missing_summary(fleet, node, status);
	add_drain_status(fleet, node, status, summary);
}

void fleet_add_drain_status(struct fleet *fleet, struct fleet_node *node,
			    const struct node_status *status)
{
	struct summary summary;
	bool published;
	const bool is_current = read_summary(status, &summary, &published) == SUMMARY_OK &&
				!summary_is_stale(&summary, fleet->now_s);

	fleet->has_drain_status = true;
	if (is_current && node->has_totals && summary.verdict == node->verdict)
		node->since_s = summary.verdict_time_s;
	add_drain_status(fleet, node, status, is_current ? &summary : nullptr);
}

void fleet_read_controller(struct fleet *fleet, const struct selection *selection)
{
	fleet->has_drain_status = true;
	for (size_t i = 0; i < selection->count; i++) {
		const struct selected_node *selected = &selection->items[i];
		struct fleet_node *node = fleet_add_node(fleet, selected->name);

		if (selected->status)
			add_node(fleet, node, selected->status);
		else
			fleet_add_fault(fleet, node, FINDING_FLEET_NOT_IN_SLURM,
					"not a node in Slurm");
	}
}
