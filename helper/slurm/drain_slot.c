#include "slurm/drain_slot.h"

#include <stdlib.h>
#include <sys/param.h>

#include "slurm/drain_queue.h"
#include "slurm/node_update.h"
#include "util/clock.h"
#include "util/units.h"

constexpr int ROUNDS_MAX = 20;
constexpr int ROUND_DELAY_MIN_MS = 150;
constexpr int ROUND_DELAY_MAX_MS = 350;
/* A larger cluster has more nodes that read all nodes, and each read costs more. */
constexpr int JITTER_MS_PER_NODE = 2;
/* The node records per second that all retries together may cost the controller. */
constexpr int RETRY_RECORDS_PER_S = 18000;
constexpr int RETRY_MIN_S = 4;
constexpr int RETRY_MAX_S = 30 * MINUTE_S;
constexpr int QUEUED_RETRY_S = MINUTE_S;

static bool write_claim(struct slot_attempt *attempt, struct error *error)
{
	char *comment = claim_add(attempt->own.items->comment, attempt->own.now_s);
	bool ok =
		node_update(attempt->own.items, (struct node_update){ .comment = comment }, error);

	attempt->has_claimed = true;
	free(comment);
	return ok;
}

static int64_t get_retry_after_s(const struct drain_request *request, const struct node_reply *all)
{
	size_t record_count = drain_queue_count_readers(request, all) * all->count;
	int64_t mean_s = MIN(MAX(record_count / RETRY_RECORDS_PER_S, RETRY_MIN_S), RETRY_MAX_S);

	return request_get_random(mean_s / 2, mean_s * 3 / 2);
}

static bool read_step(struct slot_attempt *attempt, partition_info_msg_t *partitions,
		      bool wait_expired, enum limit_step *step, struct error *error)
{
	const struct drain_request *request = &attempt->request;
	struct node_reply all = {};

	if (!node_reply_load(&all, nullptr, error))
		return false;
	node_reply_set_partitions(&all, partitions);
	const struct limit_query query = {
		.nodes = all.items,
		.node_count = all.count,
		.now_s = all.now_s,
		.name = request->node,
		.max_drained = request->max_drained,
		.has_claimed = attempt->has_claimed,
		.wait_expired = wait_expired,
	};

	*step = drain_limit_get_step(&query);
	if (*step == LIMIT_REACHED) {
		attempt->result.retry_after_s = get_retry_after_s(request, &all);
		attempt->result.is_cluster_full = drain_limit_is_cluster_full(&query);
	}
	node_reply_free(&all);
	return true;
}

/* The last quarter of the time is reserved for the caller's update. */
static bool run_rounds(struct slot_attempt *attempt, partition_info_msg_t *partitions,
		       enum limit_step *step, struct error *error)
{
	const enum drain_owner owner = node_get_owner(attempt->own.items);
	const int budget_ms = clock_get_remaining_ms(attempt->deadline_ms);

	for (int round = 0;; round++) {
		int remaining_ms = clock_get_remaining_ms(attempt->deadline_ms);
		bool wait_expired = round >= ROUNDS_MAX / 2 || remaining_ms < budget_ms / 2;
		bool is_last = round == ROUNDS_MAX || remaining_ms < budget_ms / 4;

		if (!read_step(attempt, partitions, wait_expired, step, error) ||
		    !node_reply_load(&attempt->own, attempt->request.node, error))
			return false;
		if (is_last || node_get_owner(attempt->own.items) != owner ||
		    (*step != LIMIT_CLAIM && *step != LIMIT_WAIT))
			return true;
		if (*step == LIMIT_WAIT)
			request_sleep_random(ROUND_DELAY_MIN_MS, ROUND_DELAY_MAX_MS);
		else if (!write_claim(attempt, error))
			return false;
	}
}

bool drain_slot_acquire(struct slot_attempt *attempt, enum limit_step *step, struct error *error)
{
	partition_info_msg_t *partitions = request_load_partitions(error);
	bool ok;

	if (!partitions)
		return false;
	int64_t jitter_ms = (int64_t)partitions_count_nodes(partitions) * JITTER_MS_PER_NODE;

	jitter_ms = MIN(jitter_ms, attempt->request.spread_ms);
	request_sleep_random(0, MIN(jitter_ms, clock_get_remaining_ms(attempt->deadline_ms) / 3));
	if (drain_queue_is_behind_peers(&attempt->request, partitions)) {
		*step = LIMIT_REACHED;
		attempt->result.retry_after_s = QUEUED_RETRY_S;
		ok = node_reply_load(&attempt->own, attempt->request.node, error);
	} else {
		ok = run_rounds(attempt, partitions, step, error);
	}
	LIBSLURM(slurm_free_partition_info_msg)(partitions);
	return ok;
}
