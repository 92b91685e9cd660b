/* The keys of [gate]. */
#include "config/gate_section.h"
#include "config/keys.h"
#include "paths.h"
#include "util/units.h"

/* %n is the node name, so that nodes can share the directory. */
#define TEXTFILE_DEFAULT STATE_DIRECTORY "/%n.prom"

#define AT(field) offsetof(struct policy, field)

const char *const gate_mode_names[] = { [MODE_DRAIN] = "drain", [MODE_LOG] = "log", nullptr };

static bool parse_fault_action_value(const struct key *, const char *text, void *value,
				     struct error *error)
{
	const struct fault_action **action = value;

	*action = fault_action_find(text);
	return *action || error_set(error, "'%.80s' is not " FAULT_ACTION_CHOICES, text);
}

const struct key gate_keys[] = {
	{ "mode", parse_choice_value, AT(mode), "drain", .choices = gate_mode_names,
	  .description =
		  "`drain`, or `log`: check, record and report, but never drain, resume or reject a job. A profile can override it." },
	{ "resume_after", parse_seconds_value, AT(resume_after_s), "10m", 0, WEEK_S,
	  .description =
		  "How long a drained node must be healthy before it is resumed. The wait doubles with each repeat drain. The default outlasts a technician who reseats a cable twice." },
	{ "resume_test", parse_seconds_value, AT(resume_test_s), "10s", 0, 30,
	  .max_reason =
		  "with the other 20s of a run, it must end within Slurm's 60s for a health check",
	  .description =
		  "How long the health check runs perftest between the node's own HCAs before it resumes an idle node that was drained for errors or flapping. Errors or a link-down under that load keep the node drained. 0 runs no test." },
	{ "hold_after", parse_count_value, AT(hold_after), "3", 0, RELAPSES_MAX,
	  .max_reason = "the node's Comment in Slurm holds no more repeat drains",
	  .description =
		  "After this many repeat drains the node stays drained until an administrator resumes it. A repeat drain is one that follows a resume by the gate. 0 holds at the first drain." },
	{ "relapse_window", parse_seconds_value, AT(relapse_window_s), "7d", MINUTE_S, 365 * DAY_S,
	  .description =
		  "How long a repeat drain is counted, and how long after a resume a drain counts as one." },
	{ "max_drained", parse_node_limit_value, AT(max_drained), "10%",
	  .description =
		  "The most nodes that the gate holds drained at once for a fault other than a lost link, which always drains. A count, or a percentage that applies to the cluster and to each partition of the node, and allows at least 2." },
	{ "on_job_fault", parse_fault_action_value, AT(on_job_fault), "note",
	  .description =
		  "What is done to a running job whose node loses a link, unless it was submitted with `--ibgate-on-fault`: `note`, `signal:NAME`, `requeue` or `cancel`." },
	{ "boot_grace", parse_seconds_value, AT(boot_grace_s), "3m", 0, HOUR_S,
	  .description =
		  "For this long after boot, a port that is still initializing is waited for and not drained. InfiniBand often comes up after slurmd." },
	{ "init_grace", parse_seconds_value, AT(init_grace_s), "1m", 0, HOUR_S,
	  .description =
		  "The same, from when a port is first seen in Init or Armed. A subnet manager failover takes up to 30 seconds." },
	{ "timeout", parse_ms_value, AT(timeout_ms), "5s", 0.1, 10,
	  .max_reason = "a whole run, with its requests to Slurm, must end within 20s",
	  .description =
		  "Timeout for probing the hardware. An HCA that has not responded by then has failed. At most 10s, since a whole run must end within 20s." },
	{ "far_end", parse_bool_value, AT(query_peer_port), "yes",
	  .description =
		  "Whether to query the peer switch port for its name, number, enabled rates and counters." },
	{ "m_key_file", parse_path_value, AT(m_key_file),
	  .description =
		  "A file that holds the fabric's M_Key, for switches that respond to no SMP without it." },
	{ "vs_key_file", parse_path_value, AT(vs_key_file),
	  .description =
		  "A file with the fabric's VS_Keys, which NVIDIA devices may require for BER and cable data: `0xGUID 0xKEY` lines as in the subnet manager's `guid2vskey`, or one `0xKEY` for all ports." },
	{ "publish", parse_bool_value, AT(publish), "yes",
	  .description =
		  "Whether the node keeps a summary in its Comment in Slurm. `ibgate fleet` reads it, and a node that has lost its state directory restores its repeat drains and port count from it." },
	{ "textfile", parse_path_value, AT(textfile), TEXTFILE_DEFAULT,
	  .description =
		  "Where the health check writes metrics for node_exporter, or `none`. `%n` is the node name. The default is in the state directory." },
	{ "notify", parse_path_value, AT(notify),
	  .description =
		  "A program to run on each drain, resume and hold, when `max_drained` prevents a drain, and on a fault under a job, with the event as JSON on its standard input." },
	{},
};
