/* The gate's line in Slurm's plugstack.conf. */
#ifndef IBGATE_DOCTOR_PLUGSTACK_H
#define IBGATE_DOCTOR_PLUGSTACK_H

#include "slurm/slurm_conf.h"

struct plugstack_entry {
	bool is_required;
	/* Why Slurm cannot use the line, or null. */
	const char *problem;
	/* "FILE:LINE" */
	char location[SLURM_PATH_SIZE];
	/* As slurmd would find it. */
	char path[SLURM_PATH_SIZE];
};

/* The first few lines that name the plugin. */
struct plugstack {
	struct plugstack_entry entries[4];
	size_t count;
};

/* Follows include lines. A file that does not exist lists nothing, as in Slurm. */
bool plugstack_find(const struct slurm_settings *settings, struct plugstack *stack,
		    struct error *error);
/* Whether an ordinary user's srun can read the files and the plugin. */
bool plugstack_is_readable_by_users(const struct slurm_settings *settings, struct error *error);
/* Whether slurmd runs on this host without having loaded the plugin. False without root. */
bool plugin_needs_slurmd_restart(const char *path);
/* Loads the plugin to ask which Slurm release it was built for: "22.05". */
bool plugin_get_slurm_release(const char *path, char *release, size_t size, struct error *error);

#endif
