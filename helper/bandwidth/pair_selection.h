/* The stages of pair selection. Each appends pending pairs, based on the results so far. */
#ifndef IBGATE_BANDWIDTH_PAIR_SELECTION_H
#define IBGATE_BANDWIDTH_PAIR_SELECTION_H

#include "bandwidth/benchmark.h"

/* Every port with a neighbour on its leaf or, where that is not known, on its rail. */
void add_neighbor_pairs(struct benchmark *benchmark);
/* Every leaf with several others, and over each link between switches that the routes use. */
void add_cross_leaf_pairs(struct benchmark *benchmark);
/* Every port that has not been fast yet, with one that has. */
void add_retest_pairs(struct benchmark *benchmark);
/* The ends of each slow pair between leaves, with third leaves. */
void add_alternate_path_pairs(struct benchmark *benchmark);

#endif
