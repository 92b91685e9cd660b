/* Each command takes its own arguments, and returns the exit status. */
#ifndef IBGATE_CMD_COMMANDS_H
#define IBGATE_CMD_COMMANDS_H

#include "cli/command.h"

#define COMMAND(name, ...) int command_##name(int argc, char **argv);
#define TOOL COMMAND
#include "cmd/commands.def"
#undef COMMAND
#undef TOOL

#endif
