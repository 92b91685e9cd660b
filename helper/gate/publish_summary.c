#include "gate/publish_summary.h"

#include "slurm/drain.h"

static void build_summary(const struct executor *executor, const struct drain_state *state,
			  struct summary *summary)
{
	const struct evaluation *evaluation = executor->evaluation;
	const struct last_report *reported = &state->reported;
	int64_t now_s = executor->now.wall_time_s;
	bool has_same_verdict = reported->verdict_time_s &&
				reported->verdict == findings_get_verdict(&evaluation->findings);
	struct summary last;

	summary_init(summary, evaluation, has_same_verdict ? reported->verdict_time_s : now_s,
		     now_s);
	if (executor->nodes.count > 0 &&
	    summary_read_comment(executor->nodes.items->comment, &last) == SUMMARY_OK &&
	    !summary_is_stale(&last, now_s))
		summary->first_time_s = summary_get_first_time_s(&last);
	summary->log_mode = executor->policy->mode == MODE_LOG;
	summary->is_over_limit = state->limit.retry_time_s && !drain_state_is_drained(state);
	/* An incomplete evaluation must not lower the port count that the next boot expects. */
	summary->known_port_count = state->summary.port_count;
	summary->port_filter_hash = state->summary.port_filter_hash;
	if (findings_count_severity(&evaluation->findings, SEVERITY_UNKNOWN) == 0 &&
	    evaluation->profile) {
		summary->known_port_count = history_count_known_ports(executor->history);
		summary->port_filter_hash = profile_hash_port_filter(evaluation->profile);
	}
	summary->baseline = executor->history->port_count
				    ? port_baseline_from_history(executor->history)
				    : state->summary.baseline;
	drain_state_format_record(state, executor->policy, now_s, summary->record);
}

static bool is_outdated(const struct executor *executor, const struct summary *summary,
			uint64_t last_digest, int64_t last_time_s)
{
	int64_t age_s = executor->now.wall_time_s - last_time_s;

	return summary_compute_digest(summary) != last_digest ||
	       age_s >= summary_get_interval_s(executor->node) || age_s < -HOUR_S;
}

static void record_summary(struct drain_state *state, const struct summary *summary,
			   bool is_enabled)
{
	state->summary.digest = summary_compute_digest(summary);
	state->summary.time_s = summary->published_time_s;
	state->summary.port_count = summary->known_port_count;
	state->summary.port_filter_hash = summary->port_filter_hash;
	state->summary.baseline = summary->baseline;
	state->summary.is_disabled = !is_enabled;
}

bool publish_needs_restore(const struct drain_state *state, const struct policy *policy)
{
	return !state->summary.is_restored && policy->publish && policy->mode == MODE_DRAIN;
}

bool publish_is_due(const struct executor *executor)
{
	const struct published_summary *published = &executor->state->summary;
	struct summary summary;

	if (executor->hook != HOOK_HEALTHCHECK)
		return executor->hook == HOOK_PROLOG &&
		       publish_needs_restore(executor->state, executor->policy);
	build_summary(executor, executor->state, &summary);
	return published->is_disabled == executor->policy->publish ||
	       is_outdated(executor, &summary, published->digest, published->time_s);
}

void publish_expect_ports(const struct drain_state *state, const struct profile *profile,
			  struct history *history)
{
	if (profile && state->summary.port_filter_hash == profile_hash_port_filter(profile))
		history_expect_ports(history, state->summary.port_count);
}

static bool restore_summary(struct executor *executor)
{
	struct drain_state *state = executor->state;
	struct summary summary;

	if (summary_read_comment(executor->nodes.items->comment, &summary) != SUMMARY_OK)
		return false;
	drain_state_restore_record(state, summary.record, executor->now.wall_time_s);
	state->summary.port_count = summary.known_port_count;
	state->summary.port_filter_hash = summary.port_filter_hash;
	state->summary.baseline = summary.baseline;
	state->reported.verdict = summary.verdict;
	state->reported.verdict_time_s = summary.verdict_time_s;
	port_baseline_restore(&summary.baseline, 0, executor->history);
	publish_expect_ports(state, executor->evaluation->profile, executor->history);
	return true;
}

bool publish_restore(struct executor *executor)
{
	struct drain_state *state = executor->state;
	const struct node_status *node = executor->nodes.items;
	bool has_changed = false;

	if (!state->summary.is_restored) {
		state->summary.is_restored = true;
		has_changed = restore_summary(executor);
		state->current.is_inherited = !state->summary.baseline.text[0];
	}
	/* At every run, since the history may be unsaved, or may have had no ports. */
	if (!state->current.is_inherited || node_get_owner(node) != OWNER_GATE)
		return has_changed;
	const struct profile *profile = executor->evaluation->profile;
	uint32_t port_count = port_baseline_restore_from_reason(node->reason, executor->history);

	/* Otherwise the count in the reason is the profile's, and may never have been reached. */
	if (!profile || !profile->has_ports)
		history_expect_ports(executor->history, port_count);
	return true;
}

bool publish_prepare(const struct executor *executor, struct drain_state *state,
		     struct summary_text *text)
{
	struct summary summary;

	if (!executor->policy->publish ||
	    summary_read_comment(executor->nodes.items->comment, &summary) == SUMMARY_NEWER)
		return false;
	build_summary(executor, state, &summary);
	record_summary(state, &summary, true);
	*text = summary_format(&summary);
	return true;
}

bool publish_summary(struct executor *executor, struct error *error)
{
	bool is_enabled = executor->policy->publish;
	struct summary last;
	struct summary summary;
	enum summary_status status = summary_read_comment(executor->nodes.items->comment, &last);

	/* It was sent with the drain. */
	if (is_enabled && status != SUMMARY_NEWER && decision_is_update(executor->decision) &&
	    executor->decision != DECISION_RESUME)
		return true;
	build_summary(executor, executor->state, &summary);
	if (is_enabled && status == SUMMARY_OK &&
	    !is_outdated(executor, &summary, summary_compute_digest(&last), last.published_time_s))
		summary.published_time_s = last.published_time_s;
	else if (status != SUMMARY_NEWER && (is_enabled || status != SUMMARY_ABSENT) &&
		 !node_publish_summary(executor->node,
				       is_enabled ? summary_format(&summary).text : nullptr,
				       executor->deadline_ms, error))
		return false;
	record_summary(executor->state, &summary, is_enabled);
	return true;
}
