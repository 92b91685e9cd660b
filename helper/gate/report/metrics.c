#include "gate/report/metrics.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "actions/instance_lock.h"
#include "drain/reason_parser.h"
#include "output/metrics.h"
#include "paths.h"
#include "util/child_process.h"
#include "util/file.h"

constexpr double BYTES_PER_MEGABIT = 1e6 / 8;

enum port_family {
	PORT_INFO,
	PORT_VERDICT,
	PORT_IS_ACTIVE,
	PORT_LANES,
	PORT_RATE,
	PORT_EVENTS,
};

static const char *const port_families[][2] = {
	[PORT_INFO] = { "port_info", "A checked port's state, width, speed and peer port." },
	[PORT_VERDICT] = { "port_verdict", "0 healthy, 1 warning, 2 failed, 3 unknown." },
	[PORT_IS_ACTIVE] = { "port_active", "Whether the port is Active." },
	[PORT_LANES] = { "port_width_lanes", "The active width of the link." },
	[PORT_RATE] = { "port_rate_bytes_per_second", "The rate of the link." },
	[PORT_EVENTS] = { "port_events_total", "A port counter of the HCA or of the switch port." },
};

static void add_port_info(struct metrics *metrics, const struct port *port,
			  const struct link_end *peer)
{
	const bool up = port->link.state > PORT_DOWN;
	char peer_port[4] = "";

	if (peer->port)
		TEXT_SET(peer_port, "%u", peer->port);
	metrics_add_sample(metrics,
			   LABELS("port", port->name, "state", port_state_names[port->link.state],
				  "width", up ? width_names[port->link.rate.width] : "", "speed",
				  up ? speed_names[port->link.rate.speed] : "", "switch",
				  peer->name, "switch_port", peer_port),
			   1);
}

static void add_counters(struct metrics *metrics, const struct port *port, const char *end,
			 const struct counters *counters)
{
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_is_known(counters, counter))
			metrics_add_sample(metrics,
					   LABELS("port", port->name, "end", end, "counter",
						  counter_kinds[counter].name),
					   (double)counters->value[counter]);
}

/* An unread value has no sample. Nor have the width and rate of a Down port, which are invalid. */
static void add_port_samples(struct metrics *metrics, enum port_family family,
			     const struct port *port, const struct port_result *result)
{
	const double size = family == PORT_LANES ? width_get_lane_count(port->link.rate.width)
						 : port->rate_mbps * BYTES_PER_MEGABIT;
	const char *const *labels = LABELS("port", port->name);

	switch (family) {
	case PORT_INFO:
		add_port_info(metrics, port, &result->peer);
		break;
	case PORT_VERDICT:
		metrics_add_sample(metrics, labels, result->verdict);
		break;
	case PORT_IS_ACTIVE:
		if (port->link.state != PORT_STATE_UNKNOWN)
			metrics_add_sample(metrics, labels, port->link.state == PORT_ACTIVE);
		break;
	case PORT_LANES:
	case PORT_RATE:
		if (port->link.state > PORT_DOWN && size > 0)
			metrics_add_sample(metrics, labels, size);
		break;
	case PORT_EVENTS:
		add_counters(metrics, port, "node", &port->counters);
		add_counters(metrics, port, "switch", &port->peer.counters);
	}
}

static void add_ports(struct metrics *metrics, const struct evaluation *evaluation)
{
	const struct snapshot *snapshot = evaluation->snapshot;

	for (enum port_family family = 0; family < ARRAY_SIZE(port_families); family++) {
		metrics_add_family(metrics, port_families[family][0], port_families[family][1]);
		for (size_t i = 0; i < snapshot->port_count; i++)
			if (!evaluation->ports[i].skip_reason)
				add_port_samples(metrics, family, &snapshot->ports[i],
						 &evaluation->ports[i]);
	}
}

static void add_temperatures(struct metrics *metrics, const struct snapshot *snapshot)
{
	metrics_add_family(metrics, "temperature_celsius",
			   "A sensor of an HCA or its transceiver.");
	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		const struct adapter *adapter = &snapshot->adapters[i];

		for (size_t k = 0; k < adapter->sensor_count; k++) {
			const struct sensor *sensor = &adapter->sensors[k];

			metrics_add_sample(metrics,
					   LABELS("device", adapter->name, "sensor", sensor->label,
						  "part",
						  sensor->is_module ? "transceiver" : "chip"),
					   sensor->millicelsius / 1000.0);
		}
	}
}

static void add_gauge(struct metrics *metrics, const char *name, const char *help, double value)
{
	metrics_add_family(metrics, name, help);
	metrics_add_sample(metrics, nullptr, value);
}

static void add_totals(struct metrics *metrics, const struct port_totals *totals)
{
	add_gauge(metrics, "ports", "Ports that are checked or missing.", totals->total);
	add_gauge(metrics, "ports_active", "Ports that are Active.", totals->active);
	add_gauge(metrics, "ports_down", "Ports that are missing or not Active.", totals->down);
	add_gauge(metrics, "ports_degraded", "Active ports with a failure.", totals->degraded);
}

static bool is_config_rejected(const struct node_metrics *input)
{
	const struct findings *findings = &input->assessment->findings;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == FINDING_GATE_CONFIG)
			return true;
	return false;
}

static void add_gate(struct metrics *metrics, const struct node_metrics *input)
{
	const struct profile *profile = input->assessment->profile;
	const char *mode = input->log_mode ? "log" : "drain";

	metrics_add_family(metrics, "info",
			   "The node's name in Slurm, and how the gate runs on it.");
	metrics_add_sample(metrics,
			   LABELS("node", input->node, "version", PACKAGE_VERSION, "mode",
				  is_config_rejected(input) ? "" : mode, "profile",
				  profile && profile->name ? profile->name : ""),
			   1);
	add_gauge(metrics, "drained", "Whether the gate has the node drained.", input->drained);
	add_gauge(metrics, "held", "Whether only an administrator can resume the node.",
		  input->held);
	add_gauge(metrics, "capped", "Whether max_drained keeps this failed node in service.",
		  input->capped);
	/* Zeros too, or increase() would miss the first drain of each cause. */
	metrics_add_family(metrics, "drains_total", "Drains by the gate, by cause.");
	for (enum drain_cause cause = 0; cause < CAUSE_COUNT; cause++)
		metrics_add_sample(metrics, LABELS("cause", drain_cause_names[cause]),
				   (double)input->drain_counts[cause]);
	add_gauge(metrics, "watch_running", "Whether ibgate watch is running.",
		  instance_is_running(input->node, "watch"));
}

struct write_task {
	char path[PATH_MAX];
	const struct node_metrics *input;
};

/* A rejected configuration names no file. Reuse the saved path, to replace stale metrics. */
static void restore_or_save_path(struct write_task *task)
{
	char saved_path_file[PATH_MAX];
	char saved_path[PATH_MAX];
	struct error ignored;

	TEXT_SET(saved_path_file, RUN_DIRECTORY "/%s.textfile", task->input->node);
	const bool is_known =
		file_read_line(AT_FDCWD, saved_path_file, saved_path, sizeof(saved_path));

	if (is_config_rejected(task->input)) {
		if (is_known && saved_path[0] == '/')
			TEXT_SET(task->path, "%s", saved_path);
	} else if (strcmp(saved_path, task->path) != 0 &&
		   file_make_directories(RUN_DIRECTORY, &ignored)) {
		file_replace(saved_path_file, task->path, strlen(task->path), 0644, WRITE_ATOMIC,
			     &ignored);
	}
}

static bool write_metrics(void *context, struct error *error)
{
	struct write_task *task = context;
	const struct evaluation *evaluation = task->input->assessment;
	struct metrics metrics;

	restore_or_save_path(task);
	metrics_begin(&metrics, "ibgate");
	metrics_add_findings(&metrics, &evaluation->findings, task->input->wall_s);
	add_gate(&metrics, task->input);
	if (evaluation->snapshot) {
		add_totals(&metrics, &evaluation->totals);
		add_ports(&metrics, evaluation);
		add_temperatures(&metrics, evaluation->snapshot);
	}
	return metrics_write(&metrics, task->path, error);
}

bool node_metrics_write(const char *path, const struct node_metrics *input, int64_t deadline_ms,
			struct error *error)
{
	struct write_task task = { .input = input };

	if (!*path)
		return true;
	for (const char *placeholder; (placeholder = strstr(path, "%n")); path = placeholder + 2)
		TEXT_ADD(task.path, "%.*s%s", (int)(placeholder - path), path, input->node);
	TEXT_ADD(task.path, "%s", path);
	return child_run(write_metrics, &task, deadline_ms, error) == CHILD_DONE ||
	       error_add_prefix(error, "textfile %s", task.path);
}
