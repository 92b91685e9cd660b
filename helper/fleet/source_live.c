/* --live: queries every node through ClusterShell, with the site's clush.conf. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/sections.h"
#include "config/string_list.h"
#include "fleet/sources.h"
#include "output/terminal.h"
#include "paths.h"
#include "util/line_reader.h"
#include "util/spawn.h"
#include "util/units.h"

#define REPORT_MARKER "ibgate-report "
#define END_MARKER "ibgate-end "

/*
 * Quoted as one word for any login shell. The JSON is joined into one line, since clush's cost is
 * per line. END_MARKER distinguishes complete output from a broken connection.
 */
#define REMOTE_COMMAND(check)                                                                \
	"sh -c 'PATH=$(dirname \"" HELPER_PATH "\"):$PATH:/usr/local/sbin:/usr/sbin:/sbin; " \
	"if command -v ibgate >/dev/null; then "                                             \
	"echo " REPORT_MARKER "\"$(" check " | tr -d \"\\n\")\"; "                           \
	"else ibstat; fi; echo " END_MARKER "$?'"

static const char remote_command[] = REMOTE_COMMAND("ibgate check --json");
/* clush sends its standard input to each node. sshd may supply a socket, which cannot be opened. */
static const char dry_run_command[] =
	REMOTE_COMMAND("cat | ibgate check --json --config /dev/stdin");

/* The kernel takes 128 KiB in one argument. */
constexpr int NAMES_PER_ARGUMENT = 1000;

struct live_query {
	struct fleet *fleet;
	struct clush_parser parser;
	/* Sets of node names: queried, returned a report, printed END_MARKER. */
	GHashTable *targets;
	GHashTable *reported;
	GHashTable *finished;
	/* The last line without a node prefix, for the error message if clush fails. */
	char last_message[200];
};

static void add_targets(GPtrArray *argv, GHashTable *targets)
{
	guint count;
	g_autofree const char **names =
		(const char **)g_hash_table_get_keys_as_array(targets, &count);

	for (guint i = 0; i < count; i += NAMES_PER_ARGUMENT) {
		g_ptr_array_add(argv, xstrdup("-w"));
		g_ptr_array_add(argv,
				hostlist_from_names(names + i, MIN(count - i, NAMES_PER_ARGUMENT)));
	}
}

/* Returns a descriptor of a file that holds `config`, or -1. */
static int open_serialized_config(const struct config *config)
{
	struct string_list lines = config_serialize(config);
	const int fd = memfd_create("ibgate.conf", MFD_CLOEXEC);
	bool ok = fd >= 0 && dprintf(fd, "[gate]\n") > 0;

	for (size_t i = 0; ok && i < lines.count; i++)
		ok = dprintf(fd, "%s\n", lines.items[i]) > 0;
	string_list_free(&lines);
	if (ok && lseek(fd, 0, SEEK_SET) == 0)
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

static bool start_clush(GHashTable *targets, int config_fd, int64_t timeout_s, pid_t *pid,
			int *output_fd, struct error *error)
{
	g_autoptr(GPtrArray) argv = g_ptr_array_new_with_free_func(free);
	/* Line by line, for progress, and so that its two streams do not mix within a line. */
	g_auto(GStrv) environment =
		g_environ_setenv(g_get_environ(), "PYTHONUNBUFFERED", "1", true);
	int pipe_fds[2];

	g_ptr_array_add(argv, xstrdup("clush"));
	if (config_fd == SPAWN_DEV_NULL)
		g_ptr_array_add(argv, xstrdup("--nostdin"));
	g_ptr_array_add(argv, xstrdup("--color=never"));
	g_ptr_array_add(argv, xstrdup("--option=maxrc=no"));
	g_ptr_array_add(argv, xasprintf("--command_timeout=%lld", (long long)timeout_s));
	add_targets(argv, targets);
	g_ptr_array_add(argv,
			xstrdup(config_fd == SPAWN_DEV_NULL ? remote_command : dry_run_command));
	g_ptr_array_add(argv, nullptr);
	if (pipe2(pipe_fds, O_CLOEXEC) != 0)
		return error_set_errno(error, "cannot create a pipe for clush");

	const int fds[] = { config_fd, pipe_fds[1], pipe_fds[1] };
	const struct spawn_request request = { (const char *const *)argv->pdata,
					       (const char *const *)environment, fds,
					       ARRAY_SIZE(fds) };
	const bool ok =
		spawn_program(&request, pid) ||
		error_set_errno(
			error,
			"--live needs ClusterShell (package clustershell): cannot run clush");

	close(pipe_fds[1]);
	if (!ok)
		close(pipe_fds[0]);
	*output_fd = pipe_fds[0];
	return ok;
}

/* If line is "NAME: text" for a target, sets *text and returns that target's key. */
static char *find_line_node(const struct live_query *query, const char *line, const char **text)
{
	const size_t length = get_host_name_length(line);
	char name[NAME_SIZE];

	if (!text_starts_with(line + length, ": "))
		return nullptr;
	*text = line + length + 2;
	g_strlcpy(name, line, length + 1);
	return g_hash_table_lookup(query->targets, name);
}

static void show_progress(const struct live_query *query)
{
	progress_show("%s of %s nodes have responded",
		      format_count(g_hash_table_size(query->finished)).text,
		      format_count(g_hash_table_size(query->targets)).text);
}

static void parse_line(struct live_query *query, char *line)
{
	const char *text = "";
	char *node = find_line_node(query, line, &text);
	struct error ignored;

	if (!node)
		TEXT_SET(query->last_message, "%s", line);
	if (node && text_starts_with(text, END_MARKER)) {
		g_hash_table_add(query->finished, node);
		if (strcmp(text, END_MARKER "0") != 0)
			clush_parser_set_status(&query->parser, node, RESPONSE_FAILED);
		show_progress(query);
	} else if (node && text_starts_with(text, REPORT_MARKER)) {
		if (!g_hash_table_contains(query->reported, node) &&
		    fleet_add_check_json(query->fleet, node, text + strlen(REPORT_MARKER)))
			g_hash_table_add(query->reported, node);
	} else {
		/* The node's output records a parse error, which then affects only that node. */
		clush_parser_add_line(&query->parser, line, &ignored);
	}
}

static bool read_output(struct live_query *query, int output_fd, struct error *error)
{
	show_progress(query);
	struct input *input = input_open_fd(output_fd, "clush", UINT64_MAX, error);
	char *line = nullptr;
	bool ok = input != nullptr;

	while (ok && (ok = input_read_line(input, &line, error)) && line)
		parse_line(query, line);
	progress_clear();
	input_close(input);
	return ok;
}

static bool run_clush(struct live_query *query, const struct config *config, int64_t timeout_s,
		      struct error *error)
{
	pid_t pid = 0;
	int output_fd = -1;
	int status = 0;

	const int config_fd =
		query->fleet->is_dry_run ? open_serialized_config(config) : SPAWN_DEV_NULL;

	if (query->fleet->is_dry_run && config_fd < 0)
		return error_set_errno(error, "cannot copy the configuration for clush");

	const bool started =
		start_clush(query->targets, config_fd, timeout_s, &pid, &output_fd, error);

	if (config_fd >= 0)
		close(config_fd);
	if (!started)
		return false;
	const bool ok = read_output(query, output_fd, error);

	if (!ok)
		kill(pid, SIGTERM);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return ok && (status == 0 ||
		      error_set(error, "clush failed: %s", text_sanitize(query->last_message)));
}

static bool select_targets(struct live_query *query, const struct selection *selection,
			   struct error *error)
{
	for (size_t i = 0; i < selection->count; i++) {
		const struct selected_node *selected = &selection->items[i];

		/* To clush, '@', '!', '&', '^' and '*' are operators. To ssh, '-' is an option. */
		if (get_host_name_length(selected->name) != strlen(selected->name))
			return error_set(error, "'%s' is not a host name", selected->name);
		if (selected->status && (selected->status->flags & NODE_POWERED_OFF))
			fleet_add_fault(query->fleet, fleet_add_node(query->fleet, selected->name),
					FINDING_FLEET_POWERED_OFF, "powered off");
		else
			g_hash_table_add(query->targets, (char *)selected->name);
	}
	return true;
}

static void add_nodes_without_report(struct live_query *query, const struct selection *selection,
				     const struct ibstat_requirements *requirements)
{
	struct ibstat_evaluator *evaluator = ibstat_evaluator_new(query->fleet, requirements);

	for (size_t i = 0; i < selection->count; i++) {
		const char *name = selection->items[i].name;
		const bool finished = g_hash_table_contains(query->finished, name);

		if (!g_hash_table_contains(query->targets, name) ||
		    g_hash_table_contains(query->reported, name))
			continue;
		clush_parser_set_status(&query->parser, name,
					finished ? RESPONSE_COMPLETE : RESPONSE_UNREACHABLE);
		ibstat_evaluator_add_node(evaluator, name, clush_parser_find(&query->parser, name));
	}
	ibstat_evaluator_finish(evaluator);
}

static void add_drain_statuses(struct fleet *fleet, const struct selection *selection)
{
	g_autoptr(GHashTable) statuses = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < selection->count; i++)
		g_hash_table_insert(statuses, (char *)selection->items[i].name,
				    (void *)selection->items[i].status);
	for (size_t i = 0; i < fleet->count; i++) {
		const struct node_status *status =
			g_hash_table_lookup(statuses, fleet->nodes[i].name);

		if (status)
			fleet_add_drain_status(fleet, &fleet->nodes[i], status);
	}
}

bool fleet_query_nodes(struct fleet *fleet, const struct selection *selection,
		       const struct ibstat_requirements *requirements, int64_t timeout_s,
		       struct error *error)
{
	struct live_query query = {
		.fleet = fleet,
		.targets = g_hash_table_new(g_str_hash, g_str_equal),
		.reported = g_hash_table_new(g_str_hash, g_str_equal),
		.finished = g_hash_table_new(g_str_hash, g_str_equal),
	};

	clush_parser_init(&query.parser, "clush");
	const bool ok = select_targets(&query, selection, error) &&
			(g_hash_table_size(query.targets) == 0 ||
			 run_clush(&query, requirements->config, timeout_s, error));

	if (ok) {
		add_nodes_without_report(&query, selection, requirements);
		add_drain_statuses(fleet, selection);
	}
	clush_parser_free(&query.parser);
	g_hash_table_unref(query.targets);
	g_hash_table_unref(query.reported);
	g_hash_table_unref(query.finished);
	return ok;
}
