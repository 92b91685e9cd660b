#include "drain/state.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "util/string_util.h"
#include "util/units.h"

/* Wall time and uptime are read in whole seconds, so their difference varies without a step. */
constexpr int CLOCK_STEP_MIN_S = 3;

static void shift_time(int64_t *time_s, int64_t step_s, int64_t latest_time_s)
{
	if (*time_s)
		*time_s = *time_s + step_s < latest_time_s ? *time_s + step_s : latest_time_s;
}

static void shift_times(struct drain_state *state, int64_t step_s, int64_t now_s)
{
	int64_t *const past_times[] = {
		&state->current.start_time_s,  &state->current.healthy_time_s,
		&state->repeats.resume_time_s, &state->pending.rejection_time_s,
		&state->initializing_time_s,   &state->reported.verdict_time_s,
	};

	for (size_t i = 0; i < ARRAY_SIZE(past_times); i++)
		shift_time(past_times[i], step_s, now_s);
	for (size_t i = 0; i < state->repeats.count; i++)
		shift_time(&state->repeats.times_s[i], step_s, now_s);
	shift_time(&state->limit.retry_time_s, step_s, INT64_MAX);
}

void drain_state_advance(struct drain_state *state, const struct clock_reading *now)
{
	int64_t boot_time_s = now->wall_time_s - now->uptime_s;

	if (strcmp(state->boot_id, now->boot_id) != 0) {
		/* Neither the ports nor the node's Slurm state were observed during the reboot. */
		TEXT_SET(state->boot_id, "%s", now->boot_id);
		state->current.healthy_time_s = 0;
		state->limit = (struct limit_cache){};
		state->initializing_time_s = 0;
		state->controller.is_synced = false;
		shift_times(state, 0, now->wall_time_s);
		state->boot_time_s = boot_time_s;
	} else if (imaxabs(boot_time_s - state->boot_time_s) >= CLOCK_STEP_MIN_S) {
		shift_times(state, boot_time_s - state->boot_time_s, now->wall_time_s);
		state->boot_time_s = boot_time_s;
	}
}

bool drain_state_is_drained(const struct drain_state *state)
{
	return state->current.owner == OWNER_GATE || state->current.owner == OWNER_GATE_HELD;
}

static bool is_recent(int64_t time_s, const struct policy *policy, int64_t now_s)
{
	return time_s && now_s - time_s < policy->relapse_window_s;
}

static bool is_repeat(const struct drain_state *state, const struct policy *policy,
		      enum drain_origin origin, int64_t start_time_s)
{
	return origin != DRAIN_ORIGIN_SHARED &&
	       is_recent(state->repeats.resume_time_s, policy, start_time_s);
}

uint32_t drain_state_count_repeats(const struct drain_state *state, const struct policy *policy,
				   int64_t time_s)
{
	uint32_t count = 0;

	for (size_t i = 0; i < state->repeats.count; i++)
		count += is_recent(state->repeats.times_s[i], policy, time_s);
	return count;
}

int64_t drain_state_get_wait_s(const struct drain_state *state, const struct policy *policy,
			       int64_t time_s)
{
	return policy->resume_after_s << drain_state_count_repeats(state, policy, time_s);
}

bool drain_state_needs_hold(const struct drain_state *state, const struct policy *policy,
			    enum drain_origin origin, int64_t time_s)
{
	bool is_new_repeat =
		!drain_state_is_drained(state) && is_repeat(state, policy, origin, time_s);

	return drain_state_count_repeats(state, policy, time_s) + is_new_repeat >=
	       policy->hold_after;
}

static void add_repeat(struct repeat_drains *repeats, int64_t time_s)
{
	if (repeats->count == RELAPSES_MAX)
		memmove(repeats->times_s, repeats->times_s + 1,
			--repeats->count * sizeof(repeats->times_s[0]));
	repeats->times_s[repeats->count++] = time_s;
}

void drain_state_begin_drain(struct drain_state *state, const struct policy *policy,
			     const char *reason, int64_t time_s)
{
	state->drain_counts[reason_get_cause(reason)]++;
	if (is_repeat(state, policy, state->current.origin, time_s))
		add_repeat(&state->repeats, time_s);
	state->current.start_time_s = time_s;
	state->current.has_failed_test = false;
}

void drain_state_record_failed_test(struct drain_state *state, int64_t time_s)
{
	if (state->current.has_failed_test)
		add_repeat(&state->repeats, time_s);
	state->current.has_failed_test = true;
}

void drain_state_set_origin(struct drain_state *state, const struct policy *policy,
			    enum drain_origin origin)
{
	int64_t start_time_s = state->current.start_time_s;
	bool was_counted = is_repeat(state, policy, state->current.origin, start_time_s);
	bool is_counted = is_repeat(state, policy, origin, start_time_s);

	if (is_counted && !was_counted)
		add_repeat(&state->repeats, start_time_s);
	else if (was_counted && !is_counted && state->repeats.count > 0)
		state->repeats.times_s[--state->repeats.count] = 0;
	state->current.origin = origin;
}

void drain_state_reset_repeats(struct drain_state *state)
{
	state->repeats = (struct repeat_drains){};
	/* Otherwise the Comment's record would bring them back. */
	state->summary.is_restored = true;
}

/*
 * "d" for a drained node or "r" for one that the gate resumed, the time of that, then a dot before
 * the time of each repeat drain. Times are minutes since the epoch, in hexadecimal.
 */
void drain_state_format_record(const struct drain_state *state, const struct policy *policy,
			       int64_t time_s, char record[DRAIN_RECORD_SIZE])
{
	const struct repeat_drains *repeats = &state->repeats;
	bool is_drained = drain_state_is_drained(state);
	int64_t event_time_s = is_drained ? state->current.start_time_s : repeats->resume_time_s;

	record[0] = '\0';
	if (!is_drained && !is_recent(event_time_s, policy, time_s))
		return;
	text_format(record, DRAIN_RECORD_SIZE, "%c%" PRIx32, is_drained ? 'd' : 'r',
		    (uint32_t)(event_time_s / MINUTE_S));
	for (size_t i = 0; i < repeats->count; i++)
		text_append(record, DRAIN_RECORD_SIZE, ".%" PRIx32,
			    (uint32_t)(repeats->times_s[i] / MINUTE_S));
}

/* Returns the number of times in `text`, or 0 if it is malformed. */
static size_t parse_times(const char *text, int64_t times_s[1 + RELAPSES_MAX])
{
	for (size_t count = 0; count <= RELAPSES_MAX && isxdigit((unsigned char)*text);) {
		char *end;
		unsigned long long minutes = strtoull(text, &end, 16);

		if (minutes > UINT32_MAX)
			return 0;
		times_s[count++] = (int64_t)minutes * MINUTE_S;
		if (*end != '.')
			return *end ? 0 : count;
		text = end + 1;
	}
	return 0;
}

void drain_state_restore_record(struct drain_state *state, const char *record, int64_t time_s)
{
	int64_t times_s[1 + RELAPSES_MAX];
	bool is_drained = record[0] == 'd';
	size_t count = is_drained || record[0] == 'r' ? parse_times(record + 1, times_s) : 0;

	if (count == 0)
		return;
	if (is_drained) {
		state->current.owner = OWNER_GATE;
		state->current.start_time_s = times_s[0];
	} else {
		state->repeats.resume_time_s = times_s[0];
	}
	for (size_t i = 1; i < count; i++)
		add_repeat(&state->repeats, times_s[i]);
	shift_times(state, 0, time_s);
}
