/* Reads the output of ibnetdiscover: its usual form, ibdiagnet's dialect of that, and --ports. */
#ifndef IBGATE_TOPOLOGY_IBNETDISCOVER_H
#define IBGATE_TOPOLOGY_IBNETDISCOVER_H

#include "topology/fabric.h"
#include "util/line_reader.h"

/*
 * Returns a normalized fabric, or null with "FILE:LINE: cause". A truncated file is an error.
 * --ports has no node GUIDs for HCAs, so each HCA port becomes a node with its port GUID.
 */
struct fabric *ibnetdiscover_read(struct input *input, struct error *error);

#endif
