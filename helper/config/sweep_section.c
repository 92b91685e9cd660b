/* The keys of [sweep]. */
#include "config/sweep_section.h"
#include "config/keys.h"
#include "util/units.h"

#define AT(member) offsetof(struct sweep_settings, member)

const struct key sweep_keys[] = {
	{ "store", parse_path_value, AT(store),
	  .description =
		  "The directory for stored sweeps and baselines. If unset, `sweeps` in the state directory." },
	{ "textfile", parse_path_value, AT(textfile),
	  .description =
		  "A Prometheus text file for the sweep's metrics. It must differ from the one in [gate]." },
	{ "keep", parse_seconds_value, AT(retention_s), "180d", 1, 3650.0 * DAY_S,
	  .description =
		  "Stored sweeps older than this are deleted. A cable takes weeks to months to degrade." },
	{ "forget_cable", parse_seconds_value, AT(cable_expiry_s), "7d", 1, 3650.0 * DAY_S,
	  .description =
		  "A link that is in no baseline is reported as down for this long after it was last seen. After that it counts as removed on purpose." },
	{ "in_flight", parse_count_value, AT(in_flight), "32", 2, 1024,
	  .description =
		  "The most outstanding MADs in the whole fabric. SMPs have no flow control." },
	{ "in_flight_per_switch", parse_count_value, AT(in_flight_per_switch), "8", 2, 64,
	  .description =
		  "The most outstanding MADs to one switch, whose management CPU is slow. Half are reserved for queries to undiscovered nodes, since any of those may reach this switch." },
	{ "timeout", parse_ms_value, AT(timeout_ms), "500ms", 0.01, 60,
	  .description =
		  "Timeout for each MAD. A busy switch can take a few hundred milliseconds." },
	{ "retries", parse_count_value, AT(retries), "2", 0, 10,
	  .description = "How often a MAD is resent before its node counts as unresponsive." },
	{ "reroute_percent", parse_count_value, AT(reroute_percent), "25", 1, 100,
	  .description =
		  "Warns when this percentage of the routes has changed since the last sweep. Switches that have lost or gained an inter-switch link are not counted." },
	{},
};
