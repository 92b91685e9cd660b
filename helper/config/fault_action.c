#include "config/fault_action.h"

#include <signal.h>
#include <stddef.h>
#include <strings.h>

#define SIGNAL_ACTION(name) \
	{ { "signal:" #name, FAULT_ACTION_SIGNAL, SIG##name }, "signal:SIG" #name }

/* Only signals that a script can catch, and that Slurm delivers without acting on them itself. */
static const struct {
	struct fault_action action;
	const char *alias;
} actions[] = {
	{ { "note", FAULT_ACTION_NOTE } },
	{ { "requeue", FAULT_ACTION_REQUEUE } },
	{ { "cancel", FAULT_ACTION_CANCEL } },
	SIGNAL_ACTION(USR1),
	SIGNAL_ACTION(USR2),
	SIGNAL_ACTION(HUP),
	SIGNAL_ACTION(INT),
	SIGNAL_ACTION(QUIT),
	SIGNAL_ACTION(TERM),
	SIGNAL_ACTION(ALRM),
	SIGNAL_ACTION(URG),
	SIGNAL_ACTION(XCPU),
};

const struct fault_action *fault_action_find(const char *text)
{
	for (size_t i = 0; i < sizeof(actions) / sizeof(*actions); i++)
		if (strcasecmp(text, actions[i].action.name) == 0 ||
		    (actions[i].alias && strcasecmp(text, actions[i].alias) == 0))
			return &actions[i].action;
	return nullptr;
}
