/*
 * Keeps Slurm's power saving from switching off a node that the gate has drained, since no health
 * check would run to resume it. From Slurm 23.02, SuspendExcNodes can be changed at run time.
 */
#ifndef IBGATE_SLURM_POWER_SAVING_H
#define IBGATE_SLURM_POWER_SAVING_H

#include "slurm/node_status.h"

/* From slurm.conf. No string is null. */
struct suspend_settings {
	const char *program;
	const char *excluded_states;
	const char *excluded_nodes;
};

enum exclusion_change {
	EXCLUSION_KEEP,
	EXCLUSION_ADD,
	EXCLUSION_REMOVE,
};

/* Whether the node's Comment marks its entry in SuspendExcNodes as the gate's. */
bool node_has_suspend_exclusion(const struct node_status *node);
bool suspend_affects_drained_nodes(const struct suspend_settings *settings);
/* The change to SuspendExcNodes that `node` needs. An administrator's entry is never removed. */
enum exclusion_change suspend_get_exclusion_change(const struct suspend_settings *settings,
						   const struct node_status *node);

#endif
