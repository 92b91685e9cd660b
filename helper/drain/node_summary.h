/*
 * The status that a node publishes in its Comment, as one word of printable ASCII:
 *
 *   v1,failed,p8/7/1/0,r400000,k8,s1799091436,t1799091436;link.down,F,mlx5_3,down,leaf07,12
 *
 * Every read of all nodes transfers all summaries, so it is short. Every write takes the
 * controller's locks, so it holds nothing that changes while the node does not.
 */
#ifndef IBGATE_DRAIN_NODE_SUMMARY_H
#define IBGATE_DRAIN_NODE_SUMMARY_H

#include "drain/port_baseline.h"
#include "node/rules/evaluate.h"
#include "util/units.h"

constexpr int SUMMARY_VERSION = 1;
constexpr int SUMMARY_TEXT_SIZE = 1024;
constexpr int SUMMARY_FINDINGS_MAX = 16;
constexpr int SUMMARY_RECORD_SIZE = 64;
constexpr int SUMMARY_CODE_SIZE = 40;
constexpr int SUMMARY_STALE_S = 2 * DAY_S;

struct summary_finding {
	/* As text, since the node may run a newer release than the reader. */
	char code[SUMMARY_CODE_SIZE];
	enum severity severity;
	char where[NAME_SIZE];
	char fault[sizeof(((struct finding *)0)->fault)];
	struct link_end peer;
};

struct summary {
	enum verdict verdict;
	struct port_totals totals;
	/* When the verdict last changed, and when this was sent. */
	int64_t verdict_time_s;
	int64_t published_time_s;
	/* When the node began to publish, if that was before verdict_time_s. Else 0. */
	int64_t first_time_s;
	bool log_mode;
	/* It would be drained, but for max_drained. */
	bool is_over_limit;
	/* What the gate reads back after a boot that wiped its state. */
	uint32_t known_port_count;
	uint32_t port_filter_hash;
	char record[SUMMARY_RECORD_SIZE];
	struct port_baseline baseline;
	/* Worst first, without unsilenced notes. Those that do not fit are counted. */
	uint32_t omitted_count;
	size_t finding_count;
	struct summary_finding findings[SUMMARY_FINDINGS_MAX];
};

/* Holds no white space, quote, backslash, bracket, brace or '|'. */
struct summary_text {
	char text[SUMMARY_TEXT_SIZE];
};

enum summary_status {
	SUMMARY_OK,
	/* The Comment contains none. */
	SUMMARY_ABSENT,
	SUMMARY_DAMAGED,
	/* Written by a later release: not to be read, nor overwritten. */
	SUMMARY_NEWER,
};

/* The caller then sets log_mode, is_over_limit, and the members that are read back. */
void summary_init(struct summary *summary, const struct evaluation *assessment,
		  int64_t verdict_time_s, int64_t now_s);
struct summary_text summary_format(const struct summary *summary);
/* For untrusted text. */
enum summary_status summary_parse(const char *text, struct summary *summary);
/* The same for the summary's part of a node's Comment. */
enum summary_status summary_read_comment(const char *comment, struct summary *summary);
/* Whether `comment` has a summary that is current at now_s and says is_over_limit. */
bool comment_is_over_limit(const char *comment, int64_t now_s);

/* Equal for summaries that say the same, apart from their times. */
uint64_t summary_compute_digest(const struct summary *summary);
/* The interval at which an unchanged summary is sent again: 24 to 30 hours, by node name. */
int64_t summary_get_interval_s(const char *node);
/* Since when the node has been checked, as far as is known. */
int64_t summary_get_first_time_s(const struct summary *summary);
bool summary_is_stale(const struct summary *summary, int64_t now_s);
/* Whether the gate had drained the node when it wrote this, or had recently resumed it. */
bool summary_is_drained(const struct summary *summary);
bool summary_is_resumed(const struct summary *summary);

#endif
