#include "slurm/drain_limit.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "slurm/node_comment.h"
#include "util/string_util.h"

constexpr int SHARE_MINIMUM = 2;
constexpr int CLAIM_SIZE = 32;
/* The rank of a node without a claim: it writes none once the existing claims cover the slots. */
constexpr int64_t NO_CLAIM = INT64_MAX;

/* One name in a comma-separated list. An empty one stands for the whole cluster. */
struct scope {
	const char *partition;
	size_t length;
};

struct limit_usage {
	size_t node_count;
	size_t drained_count;
	/* The live claims of other nodes, and those of them that rank before this node. */
	size_t claim_count;
	size_t preceding_claim_count;
};

char *claim_add(const char *comment, int64_t now_s)
{
	char text[CLAIM_SIZE];

	TEXT_SET(text, "%" PRId64, now_s);
	return comment_replace_part(comment, COMMENT_CLAIM, text);
}

int64_t claim_get_time_s(const char *comment, int64_t now_s)
{
	char text[CLAIM_SIZE];

	if (!comment_get_part(comment, COMMENT_CLAIM, text, sizeof(text)))
		return 0;
	int64_t time_s = strtoll(text, nullptr, 10);

	/* A future claim expires too, or setting the clock back would extend it. */
	return time_s > now_s - CLAIM_LIFETIME_S && time_s < now_s + CLAIM_LIFETIME_S ? time_s : 0;
}

size_t drain_limit_compute(struct node_limit max_drained, size_t node_count)
{
	if (!max_drained.is_percent || max_drained.value <= 0)
		return (size_t)max_drained.value;
	/* The small term keeps 0.7% of 1,000 from rounding down to 6. */
	size_t limit = (size_t)(max_drained.value * (double)node_count / 100 + 1e-6);

	return limit > SHARE_MINIMUM ? limit : SHARE_MINIMUM;
}

/* Returns the first name at *list, and advances past it. */
static struct scope parse_scope(const char **list)
{
	struct scope scope = { *list, strcspn(*list, ",") };

	*list += scope.length + ((*list)[scope.length] == ',');
	return scope;
}

static bool is_in_scope(const struct node_status *node, struct scope scope)
{
	for (const char *list = node->partitions; scope.length && *list;) {
		struct scope other = parse_scope(&list);

		if (other.length == scope.length &&
		    memcmp(other.partition, scope.partition, scope.length) == 0)
			return true;
	}
	return scope.length == 0;
}

/* Also while it is DOWN or powered off: it comes back still drained. */
static bool occupies_slot(const struct node_status *node)
{
	return node_is_gate_drained(node) && !node_has_lost_link(node);
}

/* Older claims rank first, then names. */
static struct limit_usage count_usage(const struct limit_query *query, struct scope scope,
				      int64_t own_time_s)
{
	struct limit_usage usage = {};

	for (size_t i = 0; i < query->node_count; i++) {
		const struct node_status *node = &query->nodes[i];

		if (!is_in_scope(node, scope))
			continue;
		int64_t time_s = claim_get_time_s(node->comment, query->now_s);

		usage.node_count += !(node->flags & NODE_DOWN) || node_is_gate_drained(node);
		if (occupies_slot(node)) {
			usage.drained_count++;
		} else if (time_s && strcmp(node->name, query->name) != 0) {
			usage.claim_count++;
			usage.preceding_claim_count += time_s == own_time_s
							       ? strcmp(node->name, query->name) < 0
							       : time_s < own_time_s;
		}
	}
	return usage;
}

static enum limit_step get_scope_step(const struct limit_query *query, struct scope scope,
				      int64_t own_time_s)
{
	struct limit_usage usage = count_usage(query, scope, own_time_s);
	size_t limit = drain_limit_compute(query->max_drained, usage.node_count);

	if (usage.drained_count >= limit)
		return LIMIT_REACHED;
	size_t free_slots = limit - usage.drained_count;

	if (usage.preceding_claim_count >= free_slots)
		return LIMIT_YIELD;
	if (own_time_s == NO_CLAIM)
		return LIMIT_CLAIM;
	if (usage.claim_count < free_slots)
		return LIMIT_DRAIN;
	/* For each excess claim that is not withdrawn, one of the lowest-ranked others yields. */
	size_t excess_count = usage.claim_count + 1 - free_slots;

	return query->wait_expired && usage.preceding_claim_count + excess_count >= free_slots
		       ? LIMIT_YIELD
		       : LIMIT_WAIT;
}

enum limit_step drain_limit_get_step(const struct limit_query *query)
{
	int64_t own_time_s = NO_CLAIM;
	const char *partitions = "";

	for (size_t i = 0; i < query->node_count; i++) {
		const struct node_status *node = &query->nodes[i];

		if (strcmp(node->name, query->name) != 0)
			continue;
		if (query->has_claimed && claim_get_time_s(node->comment, query->now_s))
			own_time_s = claim_get_time_s(node->comment, query->now_s);
		partitions = node->partitions;
	}
	enum limit_step step = get_scope_step(query, (struct scope){}, own_time_s);

	while (query->max_drained.is_percent && *partitions) {
		enum limit_step other = get_scope_step(query, parse_scope(&partitions), own_time_s);

		step = other > step ? other : step;
	}
	return step;
}

bool drain_limit_is_cluster_full(const struct limit_query *query)
{
	return get_scope_step(query, (struct scope){}, NO_CLAIM) == LIMIT_REACHED;
}
