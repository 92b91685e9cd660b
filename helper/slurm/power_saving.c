#include "slurm/power_saving.h"

#include <string.h>

#include "slurm/node_comment.h"
#include "util/hostlist.h"

bool node_has_suspend_exclusion(const struct node_status *node)
{
	return comment_has_part(node->comment, COMMENT_SUSPEND_EXCLUSION);
}

bool suspend_affects_drained_nodes(const struct suspend_settings *settings)
{
	return settings->program[0] && !strcasestr(settings->excluded_states, "DRAIN");
}

enum exclusion_change suspend_get_exclusion_change(const struct suspend_settings *settings,
						   const struct node_status *node)
{
	/* slurmctld rejects both changes to a list with counts, such as "n[1-8]:2". */
	if (strchr(settings->excluded_nodes, ':'))
		return EXCLUSION_KEEP;
	if (!node_is_gate_drained(node))
		return node_has_suspend_exclusion(node) ? EXCLUSION_REMOVE : EXCLUSION_KEEP;
	return suspend_affects_drained_nodes(settings) &&
			       !hostlist_contains(settings->excluded_nodes, node->name)
		       ? EXCLUSION_ADD
		       : EXCLUSION_KEEP;
}
