/* One sweep of every subnet that this host is on: read, evaluate and store. */
#ifndef IBGATE_SWEEP_SWEEP_H
#define IBGATE_SWEEP_SWEEP_H

#include "actions/hold.h"
#include "slurm/node_index.h"
#include "sweep/history/archive.h"
#include "sweep/history/phy_table.h"
#include "sweep/history/trend.h"
#include "topology/baseline_map.h"
#include "topology/discovery/collect.h"

struct sweep_request {
	const struct config *config;
	const char *node;
	/* Leaves out routes, tables and PHY registers. */
	bool quick;
	/* Leaves out routes and tables, and does not lock the store, so nothing can be saved. */
	bool links_only;
	/* If not zero, counter deltas come from a second reading after this interval. */
	int64_t interval_ms;
	/* Baseline files that override the stored baselines. */
	const char **baseline_paths;
	size_t baseline_count;
	bool save_baseline;
	/* Null selects the store. */
	const char *save_path;
	enum table_depth table_depth;
};

struct subnet {
	struct fabric *fabric;
	struct local_port origin;
	struct collector *collector;
	struct archive archive;
	/* Not loaded if the sweep reads no PHY registers. */
	struct phy_table phy;
	/* All three are null without a baseline. */
	char *baseline_path;
	struct fabric *baseline;
	struct baseline_map *baseline_map;
	/* Of struct degraded_leaf. Null until the subnet is evaluated. */
	GArray *degraded_leaves;
	/* The periods that this sweep adds. */
	struct periods periods;
	/* The interval of the counter deltas, or zero on a first reading. */
	int64_t delta_interval_s;
	uint64_t mad_count;
	/* The path of a newly saved baseline, or null. */
	char *saved_path;
};

/* Initialize to zero. */
struct sweep {
	int64_t wall_s;
	int64_t duration_ms;
	bool quick;
	struct subnet *subnets;
	size_t subnet_count;
	struct local_ports ports;
	struct findings findings;
	struct trends trends;
	/* Slurm's nodes, read once when first needed. Null if that has not succeeded. */
	struct node_index *nodes;
	/* Whether --drain was given, and its outcome for each node. */
	bool drained;
	struct holds holds;
};

/* The first step of sweep_read(): discovers the cabling only. Fails if no subnet is readable. */
bool sweep_discover(struct sweep *sweep, const struct sweep_request *request, struct error *error);
/* Fails if no subnet is readable or a baseline file is invalid. Always call sweep_free(). */
bool sweep_read(struct sweep *sweep, const struct sweep_request *request, struct error *error);
void sweep_evaluate(struct sweep *sweep, const struct sweep_request *request);
/* Saves the sweep, and the baseline if requested. Reports errors as findings. */
void sweep_store(struct sweep *sweep, const struct sweep_request *request);
/* Adds the trends of every stored subnet. Fails if the store cannot be listed. */
bool sweep_find_trends(struct sweep *sweep, const struct sweep_settings *settings,
		       struct error *error);
void sweep_free(struct sweep *sweep);

/* Adds a finding about the sweep itself. */
void sweep_add_finding(struct sweep *sweep, enum finding_code code, const char *fault,
		       const char *detail);

#endif
