/* The only caller of slurm_update_node(). Only for request tasks. */
#ifndef IBGATE_SLURM_NODE_UPDATE_H
#define IBGATE_SLURM_NODE_UPDATE_H

#include "slurm/node_comment.h"
#include "slurm/request.h"

/* A zero or null member stays as it is. */
struct node_update {
	/* NODE_STATE_DRAIN or NODE_STATE_UNDRAIN. */
	uint32_t state;
	const char *reason;
	const char *comment;
};

/* `node` must be a fresh reading. Sends nothing if nothing would change. */
bool node_update(const struct node_status *node, struct node_update update, struct error *error);

#endif
