/* Evaluates a port table, and lists the cables that need attention. Pure. */
#ifndef IBGATE_TELEMETRY_CABLES_H
#define IBGATE_TELEMETRY_CABLES_H

#include "phy/rules.h"
#include "telemetry/port_table.h"

struct cable {
	/* The worse end first. The other is null unless the files have it too. */
	const struct telemetry_port *ends[2];
	struct link_end where;
	struct link_end far_end;
	/* Of both ends, worst first. A finding of both is listed once. */
	struct findings findings;
	struct link_down_deltas link_downs;
	/* The worst value divided by its limit, for ranking. */
	double limit_ratio;
};

struct port_counts {
	size_t evaluated;
	size_t too_early;
	size_t unread;
	/* Down, with no sign of a cable. */
	size_t unused;
};

struct cable_report {
	/* Those with any finding, worst first. */
	struct cable *cables;
	size_t cable_count;
	/* The cables' findings, and those about whole files. */
	struct findings findings;
	struct port_counts ports;
};

/* Sets the peers of ports that one end names, or that share a cable's serial number. */
void port_table_match_peers(struct port_table *table);
/* The result points into `table`. Release it with cable_report_free(). */
struct cable_report cable_report_build(const struct port_table *table, const struct config *config,
				       int64_t now_s);
void cable_report_free(struct cable_report *report);
enum severity cable_get_severity(const struct cable *cable);
/* Whether its link is down because an end has no cable, so that there is none to replace. */
bool cable_is_unplugged(const struct cable *cable);
/* Returns the ratio behind a BER finding about `port`, and NAN for any other finding. */
double get_finding_ratio(const struct telemetry_port *port, const struct finding *finding);

#endif
