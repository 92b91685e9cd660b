/* What is done to a running job that loses a link. The plugin compiles this too: use only libc. */
#ifndef IBGATE_CONFIG_FAULT_ACTION_H
#define IBGATE_CONFIG_FAULT_ACTION_H

#define FAULT_ACTION_CHOICES \
	"note, requeue, cancel, or signal:NAME with NAME one of USR1, USR2, HUP, INT, QUIT, TERM, ALRM, URG, XCPU"

enum fault_action_kind {
	FAULT_ACTION_NOTE,
	FAULT_ACTION_SIGNAL,
	FAULT_ACTION_REQUEUE,
	FAULT_ACTION_CANCEL,
};

struct fault_action {
	/* The canonical spelling: "signal:USR1". */
	const char *name;
	enum fault_action_kind kind;
	int signal;
};

/* Returns a static entry, or null. Ignores letter case, and accepts "signal:SIGUSR1" too. */
[[gnu::visibility("hidden")]]
const struct fault_action *fault_action_find(const char *text);

#endif
