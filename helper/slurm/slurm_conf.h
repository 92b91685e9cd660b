/* The slurm.conf settings that affect the gate, as the controller reports them. */
#ifndef IBGATE_SLURM_SLURM_CONF_H
#define IBGATE_SLURM_SLURM_CONF_H

#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

constexpr int SLURM_PATH_SIZE = 1024;
constexpr int SCRIPTS_MAX = 16;

/* Prolog= or Epilog=: each a path or a glob. Only one before Slurm 24.05. */
struct scripts {
	char patterns[SCRIPTS_MAX][SLURM_PATH_SIZE];
	size_t count;
};

struct slurm_settings {
	/* Such as "22.05.8". slurmd_version is empty until the node has registered. */
	char controller_version[32];
	char slurmd_version[32];
	bool is_node_known;

	char health_check_program[SLURM_PATH_SIZE];
	/* 0 if it never runs, or only as slurmd starts. */
	uint32_t health_check_interval_s;
	/* slurmd kills the program after this time. */
	uint32_t health_check_timeout_s;
	bool checks_drained_nodes;
	bool checks_busy_nodes;
	bool staggers_checks;
	/* Power saving may switch a drained node off, and leave it drained. */
	bool suspends_drained_nodes;

	/* This host's plugstack.conf, and PluginDir. */
	char plugstack[SLURM_PATH_SIZE];
	char plugin_directories[SLURM_PATH_SIZE];
	struct scripts prologs;
	struct scripts epilogs;
	/* 0 for none. */
	uint32_t prolog_timeout_s;
	bool prolog_at_allocation;
	bool prolog_defers_batch;
	bool holds_on_prolog_failure;
	bool requeues_jobs;
};

bool slurm_settings_read(const char *node, int64_t deadline_ms, struct slurm_settings *settings,
			 struct error *error);

#endif
