/* Groups the findings of a sweep by cable. */
#ifndef IBGATE_CABLES_LIST_H
#define IBGATE_CABLES_LIST_H

#include "sweep/sweep.h"

struct cable_row {
	/* The canonical end, or for a cable without a link the end that reports its loss. */
	struct link_end local;
	struct link_end peer;
	/* The Slurm node, or empty. */
	char node[NAME_SIZE];
	/* As the local end reports it, or else as the peer does. */
	struct cable_identity identity;
	/* All zero unless the peer has a transceiver with another serial number. */
	struct cable_identity peer_identity;
	/* This sweep has read the PHY registers of at least one end. */
	bool has_phy;
	/* Worst first. */
	struct findings findings;
	/* The sort key: the index of the first finding in the sweep's list, or SIZE_MAX. */
	size_t rank;
};

struct cable_list {
	/* Of struct cable_row, worst first and then by name. */
	GPtrArray *rows;
	/* These count every cable, listed or not. */
	size_t cable_count;
	size_t faulty_count;
	size_t unread_count;
	/* The findings of the rows and `other_findings`, worst first. */
	struct findings findings;
	/* Those without a row, such as a subnet that was not swept. */
	struct findings other_findings;
};

/*
 * `sweep` is evaluated, with its findings sorted. Lists the cables with a warning or a failure,
 * and with `include_healthy` all others too.
 */
struct cable_list cable_list_create(const struct sweep *sweep, bool include_healthy);
void cable_list_free(struct cable_list *list);

#endif
