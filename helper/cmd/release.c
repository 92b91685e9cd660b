/* ibgate release: resumes the nodes that the gate has drained, and no others. */
#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "actions/event_log.h"
#include "cmd/commands.h"
#include "output/findings.h"
#include "slurm/drain.h"
#include "slurm/node_comment.h"
#include "slurm/node_index.h"
#include "slurm/power_saving.h"
#include "util/clock.h"
#include "util/hostlist.h"

constexpr int OPTION_UNPUBLISH = OPTION_COMMAND_FIRST;
constexpr int REQUEST_TIMEOUT_MS = 15000;
/* Each batch has its own deadline, so a dead controller is detected early. */
constexpr int BATCH_SIZE = 50;

struct release {
	GString *list;
	bool unpublish;
	struct node_index *index;
	/* Node names: those selected, and those with each outcome. */
	GPtrArray *selected;
	GPtrArray *by_outcome[RESUME_BLOCKED + 1];
};

constexpr unsigned RESUME_FLAGS = RESUME_IF_HELD | RESUME_IF_POWER_SAVING;

/* RESUME_HELD cannot occur with those flags. */
static const struct {
	enum resume_outcome outcome;
	const char *key;
	const char *heading;
} groups[] = {
	{ RESUME_DONE, "released", "Released" },
	{ RESUME_BLOCKED, "blocked",
	  "Still drained, being DOWN, FAIL, rebooting or in power saving" },
	{ RESUME_FOREIGN, "foreign", "Skipped, drained for another reason" },
	{ RESUME_NOT_DRAINED, "not_drained", "Not drained" },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct release *release = state->input;

	if (key == ARGP_KEY_ARG)
		g_string_append_printf(release->list, "%s%s", release->list->len ? "," : "",
				       argument);
	else if (key == OPTION_UNPUBLISH)
		release->unpublish = true;
	else if (key == ARGP_KEY_NO_ARGS)
		argp_error(state, "name the nodes, or ALL");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "unpublish", OPTION_UNPUBLISH, nullptr, 0,
	  "Also take the gate's summary out of each node's Comment, after removing the gate" },
	{},
};

static const struct argp parser = {
	options, parse_option, "HOSTLIST...\nALL",
	"Lift the gate's own drains, held ones too, and no others. A fault that is still present "
	"drains its node again."
};

static char *format_hostlist(const GPtrArray *names)
{
	return hostlist_from_names((const char *const *)names->pdata, names->len);
}

/* An unknown name is probably a typing error, so no node is released. */
static bool select_named_nodes(struct release *release, const struct hostset *hosts,
			       struct error *error)
{
	struct host_names names = hostset_expand(hosts);
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();

	for (size_t i = 0; i < names.count; i++) {
		const struct node_status *node =
			node_index_find_by_name(release->index, names.items[i]);

		g_ptr_array_add(node ? release->selected : unknown,
				node ? (gpointer)node->name : names.items[i]);
	}
	g_autofree char *list = format_hostlist(unknown);

	host_names_free(&names);
	return unknown->len == 0 ||
	       error_set(error, "nothing released: Slurm has no node %s", list);
}

static bool select_nodes(struct release *release, struct error *error)
{
	struct hostset *hosts = hostset_parse(release->list->str, error);
	bool ok = hosts && (release->index = node_index_read(
				    clock_get_monotonic_ms() + REQUEST_TIMEOUT_MS, error));

	if (ok && g_ascii_strcasecmp(release->list->str, "ALL") == 0 &&
	    !node_index_find_by_name(release->index, release->list->str)) {
		for (size_t i = 0; i < release->index->nodes.count; i++)
			g_ptr_array_add(release->selected,
					(gpointer)release->index->nodes.items[i].name);
	} else if (ok) {
		ok = select_named_nodes(release, hosts, error);
	}
	hostset_free(hosts);
	return ok;
}

static bool resume_batch(struct release *release, const char *const *names, size_t count,
			 struct error *error)
{
	enum resume_outcome outcomes[BATCH_SIZE];
	size_t done;
	bool ok =
		nodes_resume(names, count, RESUME_FLAGS,
			     clock_get_monotonic_ms() + REQUEST_TIMEOUT_MS, outcomes, &done, error);

	for (size_t i = 0; i < done; i++) {
		g_ptr_array_add(release->by_outcome[outcomes[i]], (gpointer)names[i]);
		if (outcomes[i] == RESUME_DONE)
			log_event(&(struct log_source){ names[i], "release" }, LOG_NOTICE, "resume",
				  "reason",
				  node_index_find_by_name(release->index, names[i])->reason);
	}
	return ok;
}

static bool resume_selected(struct release *release, struct error *error)
{
	g_autoptr(GPtrArray) resumable = g_ptr_array_new();

	for (guint i = 0; i < release->selected->len; i++) {
		char *name = release->selected->pdata[i];
		enum resume_outcome outcome = node_predict_resume(
			node_index_find_by_name(release->index, name), RESUME_FLAGS);

		g_ptr_array_add(outcome == RESUME_DONE ? resumable : release->by_outcome[outcome],
				name);
	}
	for (guint i = 0; i < resumable->len; i += BATCH_SIZE)
		if (!resume_batch(release, (const char *const *)resumable->pdata + i,
				  MIN(BATCH_SIZE, resumable->len - i), error))
			return false;
	return true;
}

static bool unpublish_selected(const struct release *release, struct error *error)
{
	for (guint i = 0; release->unpublish && i < release->selected->len; i++) {
		const char *name = release->selected->pdata[i];
		const struct node_status *node = node_index_find_by_name(release->index, name);
		const char *comment = node->comment;

		/* No health check is left to remove the node from SuspendExcNodes. */
		if (node_has_suspend_exclusion(node) &&
		    !node_update_suspend_exclusion(
			    node, clock_get_monotonic_ms() + REQUEST_TIMEOUT_MS, error))
			return false;
		if ((comment_has_part(comment, COMMENT_SUMMARY) ||
		     comment_has_part(comment, COMMENT_CLAIM) ||
		     comment_has_part(comment, COMMENT_LOST_LINK)) &&
		    !node_publish_summary(name, nullptr,
					  clock_get_monotonic_ms() + REQUEST_TIMEOUT_MS, error))
			return false;
	}
	return true;
}

static void print_text(const struct release *release)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		const GPtrArray *names = release->by_outcome[groups[i].outcome];
		g_autofree char *list = format_hostlist(names);

		if (names->len > 0)
			printf("%s (%u): %s\n", groups[i].heading, names->len, list);
	}
}

static void print_json(const struct release *release, enum verdict verdict, const char *error)
{
	json_t *report =
		report_create_json("release", clock_read().wall_time_s, &(struct findings){});

	json_object_set_new(report, "verdict", json_string(verdict_names[verdict]));
	if (error)
		json_object_set_new(report, "error", json_from_text(error));
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		const GPtrArray *names = release->by_outcome[groups[i].outcome];
		json_t *array = json_array();

		for (guint j = 0; j < names->len; j++)
			json_array_append_new(array, json_from_text(names->pdata[j]));
		json_object_set_new(report, groups[i].key, array);
	}
	report_print_json(stdout, report);
}

/* After an error, still reports the nodes processed so far. */
static int run_release(struct release *release, struct common_options *common)
{
	struct error error;

	if (!select_nodes(release, &error))
		return command_fail(common, &error);
	bool ok = resume_selected(release, &error) && unpublish_selected(release, &error);
	enum verdict verdict =
		release->by_outcome[RESUME_BLOCKED]->len > 0 ? VERDICT_WARNING : VERDICT_HEALTHY;

	if (common->json)
		print_json(release, ok ? verdict : VERDICT_UNKNOWN, ok ? nullptr : error.message);
	else
		print_text(release);
	common->json = false;
	return ok ? (int)verdict : command_fail(common, &error);
}

int command_release(int argc, char **argv)
{
	struct release release = { .list = g_string_new(nullptr), .selected = g_ptr_array_new() };
	struct common_options common;

	command_parse(&parser, &release, argc, argv, &common);
	for (size_t i = 0; i < ARRAY_SIZE(release.by_outcome); i++)
		release.by_outcome[i] = g_ptr_array_new();
	int status = run_release(&release, &common);

	for (size_t i = 0; i < ARRAY_SIZE(release.by_outcome); i++)
		g_ptr_array_unref(release.by_outcome[i]);
	if (release.index)
		node_index_free(release.index);
	g_ptr_array_unref(release.selected);
	g_string_free(release.list, TRUE);
	return status;
}
