/* The topology diagram of the HTML report. */
#ifndef IBGATE_SWEEP_TOPOLOGY_SVG_H
#define IBGATE_SWEEP_TOPOLOGY_SVG_H

#include "output/html.h"
#include "topology/fabric.h"

/* Appends an SVG of the switches by tier and their hosts. Finding N links to the anchor "#fN". */
void html_add_topology_svg(GString *page, const struct fabric *fabric,
			   const struct findings *findings);

#endif
