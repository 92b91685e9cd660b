/* ibgate: finds the command, and runs it or executes ibgate-tools. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "paths.h"
#include "util/string_util.h"

static const struct command commands[] = {
#define COMMAND(name, summary, ...) { #name, summary, command_##name, __VA_ARGS__ },
#define TOOL(name, summary, ...) { #name, summary },
#include "cmd/commands.def"
};

static void print_help(void)
{
	puts("Usage: ibgate COMMAND [OPTION...]\n"
	     "The InfiniBand health gate for Slurm.\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-12s %s\n", commands[i].name, commands[i].summary);
	puts("\n'ibgate COMMAND --help' lists a command's options. See also ibgate(8).\n"
	     "Exit status: 0 healthy, 1 warnings, 2 failed, 3 unknown.");
}

static bool is_help_argument(const char *argument)
{
	return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0 ||
	       strcmp(argument, "help") == 0;
}

static bool is_version_argument(const char *argument)
{
	return strcmp(argument, "--version") == 0 || strcmp(argument, "-V") == 0 ||
	       strcmp(argument, "version") == 0;
}

static int report_unknown_command(const char *name)
{
	struct spelling_match nearest = { name };
	struct error error;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		spelling_add_candidate(&nearest, commands[i].name);
	if (*name == '-')
		error_set(&error, "options go after the command, as in 'ibgate check %.80s'", name);
	else
		error_set(&error, "unknown command '%.80s'%s", name,
			  nearest.best_match ? nearest.hint : "; 'ibgate --help' lists them");
	return command_fail(&(struct common_options){}, &error);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (strcmp(name, commands[i].name) == 0)
			return &commands[i];
	return nullptr;
}

static const struct command *find_linked_command(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const char *path = (const char *)getauxval(AT_EXECFN);

	if (strcmp(program_invocation_short_name, "ibgate") == 0)
		return nullptr;
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (command_has_link(commands[i].name, program_invocation_name) ||
		    (path && command_has_link(commands[i].name, path)))
			return &commands[i];
	return nullptr;
}

/* Slurm may start us with these closed, and then the first file opened would receive our output. */
static void open_standard_files(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		/* cppcheck-suppress leakReturnValNotUsed ; it stays open as fd */
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return;
}

int main(int argc, char **argv)
{
	const struct command *command = find_linked_command();
	static char tools_path[] = TOOLS_PATH;
	static char help_option[] = "--help";

	open_standard_files();
	umask(S_IWGRP | S_IWOTH);
	setlocale(LC_CTYPE, "");
	if (command && command->run)
		return command_run(command, argc, argv);
	if (argc > 2 && is_help_argument(argv[1]) && !is_help_argument(argv[2])) {
		argv[1] = argv[2];
		argv[2] = help_option;
	}
	if (argc < 2 || is_help_argument(argv[1])) {
		print_help();
		return 0;
	}
	if (is_version_argument(argv[1])) {
		puts("ibgate " PACKAGE_VERSION);
		return 0;
	}
	command = find_command(argv[1]);
	if (!command)
		return report_unknown_command(argv[1]);
	if (command->run)
		return command_run(command, argc - 1, argv + 1);
	argv[0] = tools_path;
	execv(tools_path, argv);
	fprintf(stderr, "ibgate: cannot run %s: %s\n", tools_path, strerror(errno));
	return VERDICT_UNKNOWN;
}
