/* The requests behind power_saving.h. */
#include <stdlib.h>

#include "slurm/drain.h"
#include "slurm/node_update.h"
#include "slurm/power_saving.h"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0)

/*
 * libslurm exports the local slurm.conf, as slurm_init() has read it, but no header declares it.
 * The declared slurm_load_ctl_conf() would cost every lost link a fourth request, even without
 * power saving.
 */
extern slurm_conf_t slurm_conf;

struct exclusion_request {
	const char *node;
	bool has_exclusion;
};

static struct suspend_settings get_settings(const slurm_conf_t *config)
{
	return (struct suspend_settings){ string_or_empty(config->suspend_program),
					  string_or_empty(config->suspend_exc_states),
					  string_or_empty(config->suspend_exc_nodes) };
}

static bool write_marker(struct node_reply *reply, const char *name, const char *text,
			 struct error *error)
{
	if (!node_reply_load(reply, name, error))
		return false;
	char *comment =
		comment_replace_part(reply->items->comment, COMMENT_SUSPEND_EXCLUSION, text);
	bool ok = node_update(reply->items, (struct node_update){ .comment = comment }, error);

	free(comment);
	return ok;
}

static bool update_list(const char *name, update_mode_t mode, struct error *error)
{
	return LIBSLURM(slurm_update_suspend_exc_nodes)((char *)name, mode) == SLURM_SUCCESS ||
	       request_set_error(error, "cannot update SuspendExcNodes for node %s", name);
}

/* The marker is present whenever the entry may be, so that an interrupted run leaks no entry. */
static bool apply_change(struct node_reply *reply, const char *name, struct error *error)
{
	const slurm_conf_t *config = request_get_config(error);

	if (!config || !node_reply_load(reply, name, error))
		return false;
	const struct suspend_settings settings = get_settings(config);
	enum exclusion_change change = suspend_get_exclusion_change(&settings, reply->items);

	if (change == EXCLUSION_ADD)
		return write_marker(reply, name, "", error) && update_list(name, UPDATE_ADD, error);
	if (change == EXCLUSION_REMOVE)
		return update_list(name, UPDATE_REMOVE, error) &&
		       write_marker(reply, name, nullptr, error);
	return true;
}

static bool exclusion_task(void *context, struct error *error)
{
	const struct exclusion_request *request = context;
	const struct suspend_settings local = get_settings(&LIBSLURM(slurm_conf));
	struct node_reply reply = {};

	if (!request->has_exclusion && !suspend_affects_drained_nodes(&local))
		return true;
	bool ok = apply_change(&reply, request->node, error);

	node_reply_free(&reply);
	return ok;
}

bool node_update_suspend_exclusion(const struct node_status *node, int64_t deadline_ms,
				   struct error *error)
{
	struct exclusion_request request = { node->name, node_has_suspend_exclusion(node) };

	return request_run(exclusion_task, &request, sizeof(request), deadline_ms, error);
}

#else

bool node_update_suspend_exclusion(const struct node_status *, int64_t, struct error *)
{
	return true;
}

#endif
