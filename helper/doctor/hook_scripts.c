#include "doctor/hook_scripts.h"

#include <errno.h>
#include <glib.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "doctor/doctor.h"
#include "doctor/nhc.h"
#include "util/line_reader.h"

/* Maximum nesting of scripts and directories. */
constexpr int DEPTH_MAX = 4;

struct search {
	const struct scripts *scripts;
	const char *hook;
	const char *node;
	int depth;
	bool in_nhc;
	struct hook_call call;
};

static void scan_glob(struct search *search, const char *pattern, const char *line);
static void read_nhc(struct search *search, const char *program, const char *command);

static char *match_first_group(const char *pattern, const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, nullptr);
	g_autoptr(GMatchInfo) match = nullptr;

	return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : nullptr;
}

/* The program in "PATH/ibgate-HOOK", "PATH/ibgate HOOK" or "$IBGATE HOOK", or null. */
static char *find_called_program(const char *line, const char *hook)
{
	g_autofree char *pattern = g_strdup_printf(
		"([^\\s=;&|(\\[`]*(?:ibgate-%s|(?i:ibgate)\\w*}?(?=[\\s,]+%s)))", hook, hook);

	return match_first_group(pattern, line);
}

bool is_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return errno == EACCES;
	return S_ISREG(status.st_mode) && (status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) &&
	       (geteuid() != 0 || access(path, X_OK) == 0);
}

static bool is_missing(const char *program)
{
	return program[0] == '/' && !strchr(program, '$') && !is_executable(program);
}

/* Strips quotes and the comment, and clears a line that only prints a message. */
static char *strip_quotes_and_comment(char *line)
{
	char *end = line;

	for (const char *at = line; *at; at++) {
		if (*at == '#' && (end == line || strchr(" \t;", end[-1])))
			break;
		if (*at != '"' && *at != '\'')
			*end++ = *at;
	}
	*end = '\0';
	if (g_regex_match_simple("^\\s*(echo|printf|logger)\\s[^;&|]*$", line, G_REGEX_RAW, 0))
		*line = '\0';
	return line;
}

static struct input *open_file(struct search *search, const char *path)
{
	struct error error;
	struct input *input = input_open(path, MEBIBYTE, &error);

	if (!input && access(path, R_OK) != 0 && errno == EACCES)
		TEXT_SET(search->call.search_error, "only root can read %s", path);
	return input;
}

/* In "$(dirname "$0")/prolog.d" and "$0.d", the directory is next to the script. */
static void scan_sibling_directory(struct search *search, const char *script, const char *line)
{
	g_autofree char *name = match_first_group("\\$[^/]*/([\\w.-]+\\.d)\\b", line);
	g_autofree char *directory = g_path_get_dirname(script);
	g_autofree char *path = name ? g_build_filename(directory, name, nullptr)
				     : g_strconcat(script, ".d", nullptr);

	if (name || strstr(line, "$0.d") || strstr(line, "${0}.d"))
		scan_glob(search, path, line);
}

static void read_line(struct search *search, const struct input *input, const char *line)
{
	g_autofree char *program = find_called_program(line, search->hook);
	g_auto(GStrv) words = g_strsplit_set(line, " \t=;&|()<>`", 0);

	if (program && is_missing(program))
		TEXT_SET(search->call.problem, "%s:%zu: there is no program %s",
			 input_get_name(input), input_get_line_number(input), program);
	else if (program)
		search->call.runs = true;
	scan_sibling_directory(search, input_get_name(input), line);
	for (char **word = words; *word; word++) {
		/* Other globs usually match job files, not scripts. */
		bool is_path = **word == '/' && (!strpbrk(*word, "*?[") || strstr(*word, ".d/"));

		if (strcmp(*word, "nhc") == 0)
			read_nhc(search, "/usr/sbin/nhc", line);
		else if (is_path && !program)
			scan_glob(search, *word, line);
	}
}

static void read_nhc_line(struct search *search, const struct input *input, const char *check,
			  bool follows_checks)
{
	g_autofree char *program = find_called_program(check, search->hook);
	const char *problem = program && !is_missing(program)
				      ? nhc_find_problem(program, check, follows_checks)
				      : nullptr;

	read_line(search, input, check);
	if (problem)
		TEXT_SET(search->call.problem, "%s:%zu: %s", input_get_name(input),
			 input_get_line_number(input), problem);
}

static void read_nhc(struct search *search, const char *program, const char *command)
{
	g_autofree char *file =
		match_first_group("(?:nhc\\S*\\s(?:.*\\s)?-c\\s*|CONFFILE=)(/[^\\s;]+)", command);
	g_autofree char *name = match_first_group("nhc\\S*\\s(?:.*\\s)?-n\\s*([\\w.-]+)", command);
	g_autofree char *default_file = nhc_get_config_path(program, name);
	struct error ignored;

	if (search->in_nhc || strcmp(search->hook, "healthcheck") != 0)
		return;
	struct input *input = open_file(search, file ? file : default_file);
	bool follows_checks = false;

	search->in_nhc = true;
	for (char *line; input && input_read_line(input, &line, &ignored) && line;) {
		char *check = nhc_parse_check(line, search->node);

		if (!check)
			continue;
		read_nhc_line(search, input, strip_quotes_and_comment(check), follows_checks);
		follows_checks |= text_starts_with(check, "check_");
	}
	search->in_nhc = false;
	input_close(input);
}

static void read_script(struct search *search, const char *path)
{
	struct error ignored;
	struct input *input = open_file(search, path);

	for (char *line; input && input_read_line(input, &line, &ignored) && line;)
		read_line(search, input, strip_quotes_and_comment(line));
	input_close(input);
}

/* `line` is that of the script that names the path, and empty if Slurm itself does. */
static void scan_path(struct search *search, const char *path, const char *line)
{
	g_autofree char *real = realpath(path, nullptr);
	g_autofree char *entries = g_build_filename(path, "*", nullptr);
	const char *name = real ? basename(real) : "";
	const bool is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
	const bool can_run = is_executable(path);

	if (command_has_link(search->hook, path) && can_run)
		search->call.runs = true;
	else if (command_has_link(search->hook, path))
		TEXT_SET(search->call.problem, "%s is missing or not executable", path);
	else if (strcmp(name, "ibgate") == 0 && !*line)
		TEXT_SET(search->call.problem, "%s is neither ibgate-%s nor a link to it", path,
			 search->hook);
	else if (*line && g_str_has_suffix(name, ".d"))
		scan_glob(search, entries, line);
	else if (can_run && (strcmp(name, "nhc") == 0 || strcmp(name, "nhc-wrapper") == 0))
		read_nhc(search, path, line);
	else if (can_run || (is_file && *line && g_str_has_suffix(name, ".sh")))
		read_script(search, path);
}

/* The recursion is bounded by DEPTH_MAX. */
static void scan_glob(struct search *search, const char *pattern, const char *line)
{
	glob_t found = {};

	if (search->depth == DEPTH_MAX)
		return;
	search->depth++;
	if (glob(pattern, GLOB_NOMAGIC, nullptr, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			scan_path(search, found.gl_pathv[i], line);
	search->depth--;
	globfree(&found);
}

static bool scan_scripts(void *context, struct error *)
{
	struct search *search = context;

	for (size_t i = 0; i < search->scripts->count; i++)
		scan_glob(search, search->scripts->patterns[i], "");
	return true;
}

/* Runs in a child, since a site's scripts refer to shared file systems, which may hang. */
struct hook_call hook_find(const struct scripts *scripts, const char *hook, const char *node)
{
	struct search *search = shared_alloc(sizeof(*search));
	struct error error;

	*search = (struct search){ scripts, hook, node };
	const bool is_done = doctor_run_task(scan_scripts, search, &error);
	struct hook_call call = search->call;

	if (!is_done)
		TEXT_SET(call.search_error, "reading the scripts: %s", error.message);
	shared_free(search, sizeof(*search));
	return call;
}
