/* A node's persistent state. It contains no pointer, and all zero is the initial state. */
#ifndef IBGATE_STATE_NODE_STATE_H
#define IBGATE_STATE_NODE_STATE_H

#include "drain/state.h"
#include "node/history/history.h"
#include "phy/cache.h"
#include "storage/document.h"

struct node_state {
	struct history history;
	struct drain_state drain;
	struct phy_cache quality;
};

extern const struct document_format state_format;

/* Returns the text of the state file. Free it. */
char *state_encode(const struct node_state *state);
/* Fills a zeroed state, which stays zero unless the status is DOCUMENT_OK. */
enum document_status state_decode(const char *name, const char *text, struct node_state *state,
				  struct error *error);

#endif
