#include "slurm/slurm_conf.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

#include "slurm/request.h"
#include "util/string_util.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0)
#define SCRIPT_LIST(conf, kind) (conf)->kind, (conf)->kind##_cnt
#else
#define SCRIPT_LIST(conf, kind) &(conf)->kind, (conf)->kind != nullptr
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 5, 0)
#define PROLOG_TIMEOUT(conf) (conf)->prolog_timeout
#else
#define PROLOG_TIMEOUT(conf) (conf)->prolog_epilog_timeout
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)
#define SUSPEND_EXCLUDED_STATES(conf) string_or_empty((conf)->suspend_exc_states)
#else
#define SUSPEND_EXCLUDED_STATES(conf) ""
#endif

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
/* The controller reports 0, which is no valid setting, if slurm.conf has none. */
#define HEALTH_CHECK_TIMEOUT(conf) ((conf)->health_check_timeout ?: 60)
#else
#define HEALTH_CHECK_TIMEOUT(conf) 60
#endif

#ifndef HEALTH_CHECK_START_ONLY
#define HEALTH_CHECK_START_ONLY 0
#endif
#ifndef HEALTH_CHECK_REBOOT_ONLY
#define HEALTH_CHECK_REBOOT_ONLY 0
#endif

struct settings_request {
	const char *node;
	struct slurm_settings settings;
};

static void copy_scripts(struct scripts *scripts, char *const *patterns, size_t count)
{
	for (; scripts->count < count && scripts->count < SCRIPTS_MAX; scripts->count++)
		TEXT_SET(scripts->patterns[scripts->count], "%s", patterns[scripts->count]);
}

static void read_health_check_settings(struct slurm_settings *settings, const slurm_conf_t *conf)
{
	const unsigned states = conf->health_check_node_state;
	const unsigned busy = HEALTH_CHECK_NODE_ALLOC | HEALTH_CHECK_NODE_MIXED;

	TEXT_SET(settings->health_check_program, "%s", string_or_empty(conf->health_check_program));
	if (!(states & (HEALTH_CHECK_START_ONLY | HEALTH_CHECK_REBOOT_ONLY)))
		settings->health_check_interval_s = conf->health_check_interval;
	settings->health_check_timeout_s = HEALTH_CHECK_TIMEOUT(conf);
	settings->checks_drained_nodes = states & HEALTH_CHECK_NODE_IDLE;
	settings->checks_busy_nodes = (states & busy) == busy;
	settings->staggers_checks = states & HEALTH_CHECK_CYCLE;
	settings->suspends_drained_nodes =
		conf->suspend_program && !strcasestr(SUSPEND_EXCLUDED_STATES(conf), "drain") &&
		!strcasestr(string_or_empty(conf->slurmctld_params), "idle_on_node_suspend");
}

/* slurm_init() leaves in SLURM_CONF the file that it found, which differs on a configless node. */
static void read_plugstack_settings(struct slurm_settings *settings, const slurm_conf_t *conf)
{
	const char *name = conf->plugstack ? conf->plugstack : "plugstack.conf";
	char found[SLURM_PATH_SIZE];

	TEXT_SET(found, "%s", string_or_empty(getenv("SLURM_CONF")));
	if (name[0] == '/')
		TEXT_SET(settings->plugstack, "%s", name);
	else
		TEXT_SET(settings->plugstack, "%s/%s", dirname(found), name);
	TEXT_SET(settings->plugin_directories, "%s", string_or_empty(conf->plugindir));
}

static void read_prolog_settings(struct slurm_settings *settings, const slurm_conf_t *conf)
{
	copy_scripts(&settings->prologs, SCRIPT_LIST(conf, prolog));
	copy_scripts(&settings->epilogs, SCRIPT_LIST(conf, epilog));
	if (PROLOG_TIMEOUT(conf) < NO_VAL16)
		settings->prolog_timeout_s = PROLOG_TIMEOUT(conf);
	settings->prolog_at_allocation = conf->prolog_flags & PROLOG_FLAG_ALLOC;
	settings->prolog_defers_batch = conf->prolog_flags & PROLOG_FLAG_DEFER_BATCH;
	settings->holds_on_prolog_failure =
		!strcasestr(string_or_empty(conf->sched_params), "nohold_on_prolog_fail");
	settings->requeues_jobs = conf->job_requeue;
}

static bool read_slurmd_version(struct slurm_settings *settings, const char *node,
				struct error *error)
{
	struct node_reply reply = {};

	settings->is_node_known = node_reply_load(&reply, node, error);
	if (settings->is_node_known)
		TEXT_SET(settings->slurmd_version, "%s",
			 string_or_empty(reply.message->node_array->version));
	bool has_response = reply.message;

	node_reply_free(&reply);
	return has_response;
}

static bool settings_task(void *context, struct error *error)
{
	struct settings_request *request = context;
	slurm_conf_t *conf;

	if (LIBSLURM(slurm_load_ctl_conf)(0, &conf) != SLURM_SUCCESS)
		return request_set_error(error, "cannot read Slurm's configuration");
	TEXT_SET(request->settings.controller_version, "%s", string_or_empty(conf->version));
	read_health_check_settings(&request->settings, conf);
	read_plugstack_settings(&request->settings, conf);
	read_prolog_settings(&request->settings, conf);
	/* The call that would free it changed its name in 26.05, and the child is about to end. */
	return read_slurmd_version(&request->settings, request->node, error);
}

bool slurm_settings_read(const char *node, int64_t deadline_ms, struct slurm_settings *settings,
			 struct error *error)
{
	struct settings_request request = { node };
	bool ok = request_run(settings_task, &request, sizeof(request), deadline_ms, error);

	*settings = request.settings;
	return ok;
}
