/* ibgate-tools: the commands that never run before a job. Users reach it through ibgate. */
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "cmd/commands.h"

static const struct command tools[] = {
#define COMMAND(...)
#define TOOL(name, summary, ...) { #name, summary, command_##name, __VA_ARGS__ },
#include "cmd/commands.def"
};

int main(int argc, char **argv)
{
	setlocale(LC_CTYPE, "");
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(tools); i++)
		if (strcmp(argv[1], tools[i].name) == 0)
			return command_run(&tools[i], argc - 1, argv + 1);
	fputs("ibgate-tools is a part of ibgate: see 'ibgate --help'\n", stderr);
	return VERDICT_UNKNOWN;
}
