/* The checks of how Slurm runs the gate. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "doctor/doctor.h"
#include "doctor/hook_scripts.h"
#include "doctor/plugstack.h"
#include "gate/run.h"
#include "slurm/nodes.h"
#include "slurm/plugin_protocol.h"
#include "util/clock.h"
#include "util/units.h"

void doctor_check_controller(const struct installation *installation, struct check_result *result)
{
	const struct slurm_settings *slurm = &installation->slurm;

	if (!installation->has_slurm) {
		TEXT_SET(result->summary, "no response");
		doctor_add_finding(&result->findings, FINDING_INSTALL_CONTROLLER,
				   "no response from the controller", "%s",
				   installation->slurm_error.message);
		return;
	}
	TEXT_SET(result->summary, "Slurm %s, node %s", slurm->controller_version,
		 installation->node);
	if (!slurm->is_node_known)
		findings_add(&result->findings, FINDING_INSTALL_UNKNOWN_NODE, nullptr,
			     "no node named %s", installation->node);
}

static void check_node_states(const struct slurm_settings *slurm, struct findings *findings)
{
	const enum finding_code code = FINDING_INSTALL_HEALTH_CHECK_STATES;

	if (!slurm->checks_drained_nodes)
		findings_add(findings, code, nullptr,
			     "drained nodes are not checked, so none resumes");
	if (!slurm->checks_busy_nodes)
		findings_add(findings, code, nullptr, "nodes with jobs are not checked")->severity =
			SEVERITY_WARNING;
	if (!slurm->staggers_checks)
		findings_add(findings, code, nullptr,
			     "no CYCLE, which spreads the load of a mass failure")
			->severity = SEVERITY_NOTE;
	if (slurm->suspends_drained_nodes)
		findings_add(findings, FINDING_INSTALL_POWER_SAVING, nullptr,
			     "power saving may switch a drained node off");
}

/* slurmd passes SLURM_CONF to a prolog, which can then drain, and not to the health check. */
static void check_without_slurm_conf(const char *node, struct findings *findings)
{
	g_autofree char *path = g_strdup(getenv("SLURM_CONF"));
	struct node_list nodes;
	struct error error;

	if (!path)
		return;
	unsetenv("SLURM_CONF");
	if (!nodes_read_one(node, clock_get_monotonic_ms() + DOCTOR_TIMEOUT_MS, &nodes, &error))
		doctor_add_finding(findings, FINDING_INSTALL_NEEDS_SLURM_CONF,
				   "no controller without SLURM_CONF", "%s", error.message);
	node_list_free(&nodes);
	setenv("SLURM_CONF", path, 1);
}

static const char *get_call_detail(const struct hook_call *call)
{
	return call->problem[0] ? call->problem : call->search_error;
}

static void check_program(const char *program, const char *node, struct findings *findings)
{
	struct scripts scripts = { .count = 1 };

	TEXT_SET(scripts.patterns[0], "%s", program);
	const struct hook_call call = hook_find(&scripts, "healthcheck", node);

	if (!call.runs || call.problem[0])
		TEXT_SET(findings_add(findings, FINDING_INSTALL_OTHER_HEALTH_CHECK, nullptr,
				      "HealthCheckProgram is %s", basename(program))
				 ->detail,
			 "%s", get_call_detail(&call));
}

static void check_timeout(const struct installation *installation, struct findings *findings)
{
	const int64_t timeout_s = installation->slurm.health_check_timeout_s;
	/* One second more for the supervisor. */
	const int64_t longest_s =
		RUN_TIMEOUT_MS / 1000 + 1 + installation->config.policy.resume_test_s;

	if (timeout_s < longest_s)
		findings_add(findings, FINDING_INSTALL_HEALTH_CHECK_TIMEOUT, nullptr,
			     "the health check may take %s, and HealthCheckTimeout is %s",
			     format_duration(longest_s).text, format_duration(timeout_s).text);
}

void doctor_check_health_check(const struct installation *installation, struct check_result *result)
{
	const struct slurm_settings *slurm = &installation->slurm;
	const char *program = slurm->health_check_program;
	const char *problem = nullptr;

	if (!program[0])
		problem = "HealthCheckProgram is not set";
	else if (slurm->health_check_interval_s == 0)
		problem = "HealthCheckProgram is not run at intervals";
	else if (!is_executable(program))
		problem = "HealthCheckProgram is missing or not executable";
	else if (strcmp(basename(program), "ibgate") == 0)
		problem =
			"HealthCheckProgram is ibgate, which without a command only prints its help";
	TEXT_SET(result->summary, "%s", program[0] ? program : "none");
	if (problem) {
		findings_add(&result->findings, FINDING_INSTALL_NO_HEALTH_CHECK, nullptr, "%s",
			     problem);
		return;
	}
	TEXT_ADD(result->summary, ", every %s",
		 format_duration(slurm->health_check_interval_s).text);
	check_program(program, installation->node, &result->findings);
	/* A site's own script may set the variable. */
	if (slurm->is_node_known && command_has_link("healthcheck", program))
		check_without_slurm_conf(installation->node, &result->findings);
	check_timeout(installation, &result->findings);
	check_node_states(slurm, &result->findings);
}

/* During an upgrade the controller is ahead of slurmd, and it is slurmd that loads the plugin. */
static bool is_plugin_compatible(const struct slurm_settings *slurm, const char *path,
				 struct error *error)
{
	const char *running =
		slurm->slurmd_version[0] ? slurm->slurmd_version : slurm->controller_version;
	char release[16];

	return plugin_get_slurm_release(path, release, sizeof(release), error) &&
	       (text_starts_with(running, release) ||
		error_set(error, "%s is for Slurm %s, and this node runs %s", path, release,
			  running));
}

static void check_entry(const struct slurm_settings *slurm, const struct plugstack_entry *entry,
			struct check_result *result)
{
	struct error error;

	if (entry->problem) {
		doctor_add_finding(&result->findings, FINDING_INSTALL_PLUGSTACK_LINE,
				   "the plugin's line is unusable", "%s: %s", entry->location,
				   entry->problem);
		return;
	}
	TEXT_SET(result->summary, "%s %s", entry->is_required ? "required" : "optional",
		 entry->path);
	if (!entry->is_required)
		doctor_add_finding(&result->findings, FINDING_INSTALL_PLUGIN_OPTIONAL,
				   "plugin not required", "%s", entry->location);
	if (!is_plugin_compatible(slurm, entry->path, &error))
		doctor_add_finding(&result->findings, FINDING_INSTALL_PLUGIN_UNUSABLE,
				   "plugin unusable", "%s: %s", entry->location, error.message);
}

static void check_plugstack(const struct slurm_settings *slurm, const struct plugstack *stack,
			    struct check_result *result)
{
	struct findings *findings = &result->findings;
	struct error error;

	for (size_t i = 0; i < stack->count; i++)
		check_entry(slurm, &stack->entries[i], result);
	if (findings->count > 0)
		return;
	if (stack->count > 1)
		doctor_add_finding(findings, FINDING_INSTALL_TWO_PROLOGS,
				   "the plugin is listed twice", "%s and %s",
				   stack->entries[0].location, stack->entries[1].location);
	else if (plugin_needs_slurmd_restart(stack->entries[0].path))
		doctor_add_finding(findings, FINDING_INSTALL_PLUGIN_NOT_LOADED,
				   "slurmd has not loaded the plugin", "%s",
				   stack->entries[0].location);
	/* Only a warning: all users may belong to a group that can read the files. */
	if (!plugstack_is_readable_by_users(slurm, &error))
		doctor_add_finding(findings, FINDING_INSTALL_PLUGSTACK_UNREAD,
				   "users cannot load the plugin", "%s", error.message)
			->severity = SEVERITY_WARNING;
}

static void check_scripts(const struct slurm_settings *slurm, const struct hook_call *prolog,
			  const struct hook_call *epilog, struct findings *findings)
{
	if (!prolog->runs) {
		struct finding *finding = findings_add(findings, FINDING_INSTALL_NO_PROLOG, nullptr,
						       "neither the plugin nor a Prolog");

		if (*get_call_detail(prolog))
			TEXT_SET(finding->detail, "%s", get_call_detail(prolog));
		else
			TEXT_SET(finding->detail, "%s does not list ibgate.so", slurm->plugstack);
		if (prolog->search_error[0])
			finding->severity = SEVERITY_UNKNOWN;
	} else if (!epilog->runs) {
		doctor_add_finding(findings, FINDING_INSTALL_NO_EPILOG, "Prolog without Epilog",
				   "%s", get_call_detail(epilog));
	}
}

void doctor_check_hooks(const struct installation *installation, struct check_result *result)
{
	const struct slurm_settings *slurm = &installation->slurm;
	const struct hook_call prolog = hook_find(&slurm->prologs, "prolog", installation->node);
	const struct hook_call epilog = hook_find(&slurm->epilogs, "epilog", installation->node);
	const bool has_prolog = prolog.runs || prolog.problem[0];
	struct findings *findings = &result->findings;
	struct plugstack stack;
	struct error error;

	TEXT_SET(result->summary, "%s",
		 !prolog.runs  ? "none"
		 : epilog.runs ? "Prolog and Epilog"
			       : "Prolog");
	if (!plugstack_find(slurm, &stack, &error)) {
		doctor_add_finding(findings, FINDING_INSTALL_PLUGSTACK_UNREAD,
				   "plugstack.conf unread", "%s", error.message);
	} else if (stack.count > 0) {
		check_plugstack(slurm, &stack, result);
		if (has_prolog || epilog.runs || epilog.problem[0])
			TEXT_SET(findings_add(findings, FINDING_INSTALL_TWO_PROLOGS, nullptr,
					      "both the plugin and %s",
					      has_prolog ? "Prolog" : "Epilog")
					 ->detail,
				 "%s", has_prolog ? prolog.problem : epilog.problem);
	} else {
		check_scripts(slurm, &prolog, &epilog, findings);
	}
}

void doctor_check_prolog_settings(const struct installation *installation,
				  struct check_result *result)
{
	const struct slurm_settings *slurm = &installation->slurm;
	const struct policy *policy = &installation->config.policy;
	int64_t longest_s = policy->boot_grace_s + policy->init_grace_s + PLUGIN_TIMEOUT_S;
	struct findings *findings = &result->findings;

	if (!slurm->prolog_at_allocation || !slurm->prolog_defers_batch)
		findings_add(findings, FINDING_INSTALL_PROLOG_FLAGS, nullptr,
			     "PrologFlags lacks %s",
			     slurm->prolog_at_allocation ? "DeferBatch" : "Alloc and DeferBatch");
	if (slurm->holds_on_prolog_failure)
		findings_add(findings, FINDING_INSTALL_PROLOG_HOLD, nullptr,
			     "SchedulerParameters lacks nohold_on_prolog_fail");
	if (!slurm->requeues_jobs)
		findings_add(findings, FINDING_INSTALL_NO_REQUEUE, nullptr, "JobRequeue=0");
	if (slurm->prolog_timeout_s > 0 && slurm->prolog_timeout_s < longest_s)
		findings_add(findings, FINDING_INSTALL_PROLOG_TIMEOUT, nullptr,
			     "the prolog may take %s, and Slurm allows %s",
			     format_duration(longest_s).text,
			     format_duration(slurm->prolog_timeout_s).text);
	TEXT_SET(result->summary, "%s",
		 findings->count > 0 ? "not as recommended" : "as recommended");
}
