#include "doctor/plugstack.h"

#include <dlfcn.h>
#include <errno.h>
#include <glib.h>
#include <glob.h>
#include <grp.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor/doctor.h"

#define BLANKS " \t\n"

constexpr int INCLUDE_DEPTH_MAX = 8;
constexpr int LINE_SIZE = 4096;
constexpr int NOBODY = 65534;

struct search {
	const struct slurm_settings *settings;
	struct plugstack *stack;
	int depth;
};

static bool read_file(struct search *search, const char *path, struct error *error);

static void resolve_plugin_path(const struct slurm_settings *settings, const char *path,
				struct plugstack_entry *entry)
{
	g_auto(GStrv) directories = g_strsplit(settings->plugin_directories, ":", 0);

	TEXT_SET(entry->path, "%s", path);
	for (char **directory = directories; path[0] != '/' && *directory; directory++) {
		TEXT_SET(entry->path, "%s/%s", *directory, path);
		if (access(entry->path, F_OK) == 0)
			return;
	}
}

/* A site that keeps one for each Slurm release may call it ibgate-24.05.so. */
static bool is_plugin_name(const char *word)
{
	return g_regex_match_simple("ibgate[^/]*\\.so[^/]*$", word, G_REGEX_RAW, 0);
}

static void add_entry(struct search *search, const char *location, const char *kind,
		      const char *path)
{
	if (search->stack->count == ARRAY_SIZE(search->stack->entries))
		return;
	struct plugstack_entry *entry = &search->stack->entries[search->stack->count++];

	entry->is_required = strcmp(kind, "required") == 0;
	if (!entry->is_required && strcmp(kind, "optional") != 0)
		entry->problem =
			"it does not start with the word 'required', in lower case and with no byte order mark";
	else if (strchr(path, '\r'))
		entry->problem =
			"it ends in a carriage return, which Slurm takes for part of the path";
	else if (strpbrk(path, "\"'"))
		entry->problem = "Slurm takes the quotes for part of the path";
	TEXT_SET(entry->location, "%s", location);
	resolve_plugin_path(search->settings, path, entry);
}

/* The recursion is bounded by INCLUDE_DEPTH_MAX. */
static bool read_included_files(struct search *search, const char *file, const char *pattern,
				struct error *error)
{
	g_autofree char *directory = g_path_get_dirname(file);
	g_autofree char *full_pattern =
		g_build_filename(pattern[0] == '/' ? "/" : directory, pattern, nullptr);
	glob_t found = {};
	bool ok = true;

	if (search->depth == INCLUDE_DEPTH_MAX)
		return error_set(error, "%s: the files include each other", file);
	search->depth++;
	if (glob(full_pattern, 0, nullptr, &found) == 0)
		for (size_t i = 0; ok && i < found.gl_pathc; i++)
			ok = read_file(search, found.gl_pathv[i], error);
	search->depth--;
	globfree(&found);
	return ok;
}

static bool read_line(struct search *search, const char *file, size_t number, char *line,
		      struct error *error)
{
	g_autofree char *location = g_strdup_printf("%s:%zu", file, number);
	char *rest;

	*strchrnul(line, '#') = '\0';
	const char *kind = strtok_r(line, BLANKS, &rest);
	const char *path = kind ? strtok_r(nullptr, BLANKS, &rest) : nullptr;

	if (path && strcmp(kind, "include") == 0)
		return read_included_files(search, file, path, error);
	if (path && is_plugin_name(path))
		add_entry(search, location, kind, path);
	else if (kind && is_plugin_name(kind))
		add_entry(search, location, kind, kind);
	return true;
}

/* Reads bytes unmodified, as Slurm does: normalizing them would hide the error. */
static bool read_file(struct search *search, const char *path, struct error *error)
{
	FILE *file = fopen(path, "re");
	char line[LINE_SIZE];
	bool ok = true;

	if (!file)
		return errno == ENOENT || error_set_errno(error, "cannot read %s", path);
	for (size_t number = 1; ok && fgets(line, sizeof(line), file); number++)
		ok = read_line(search, path, number, line, error);
	fclose(file);
	return ok;
}

bool plugstack_find(const struct slurm_settings *settings, struct plugstack *stack,
		    struct error *error)
{
	*stack = (struct plugstack){};
	return read_file(&(struct search){ settings, stack }, settings->plugstack, error);
}

static bool read_as_nobody(void *settings, struct error *error)
{
	struct plugstack stack;

	/* These fail only for a process that is already unprivileged. */
	if (setgroups(0, nullptr) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0)
		return true;
	return plugstack_find(settings, &stack, error) &&
	       (stack.count == 0 || access(stack.entries[0].path, R_OK) == 0 ||
		error_set_errno(error, "cannot read %s", stack.entries[0].path));
}

bool plugstack_is_readable_by_users(const struct slurm_settings *settings, struct error *error)
{
	return doctor_run_task(read_as_nobody, (void *)settings, error);
}

/* Returns null if the file of that process cannot be read. Free it with g_free(). */
static char *read_process_file(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, nullptr);
	char *text = nullptr;

	g_file_get_contents(path, &text, nullptr, nullptr);
	return text;
}

bool plugin_needs_slurmd_restart(const char *path)
{
	g_autofree char *real_path = realpath(path, nullptr);
	glob_t processes = {};
	bool is_running = false;
	bool is_loaded = false;

	glob("/proc/[0-9]*", GLOB_NOSORT, nullptr, &processes);
	for (size_t i = 0; real_path && i < processes.gl_pathc; i++) {
		g_autofree char *name = read_process_file(processes.gl_pathv[i], "comm");
		g_autofree char *maps = g_strcmp0(name, "slurmd\n") == 0
						? read_process_file(processes.gl_pathv[i], "maps")
						: nullptr;

		is_running |= maps && *maps;
		is_loaded |= maps && strstr(maps, basename(real_path));
	}
	globfree(&processes);
	return is_running && !is_loaded;
}

bool plugin_get_slurm_release(const char *path, char *release, size_t size, struct error *error)
{
	void *plugin = dlopen(path, RTLD_LAZY | RTLD_LOCAL);

	if (!plugin)
		return error_set(error, "%s", dlerror());
	const unsigned *version = dlsym(plugin, "plugin_version");

	if (version)
		text_format(release, size, "%u.%02u", SLURM_VERSION_MAJOR(*version),
			    SLURM_VERSION_MINOR(*version));
	dlclose(plugin);
	return version || error_set(error, "%s is not a Slurm plugin", path);
}
