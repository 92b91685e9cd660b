/* The checks of 'ibgate doctor'. None of them changes anything. */
#ifndef IBGATE_DOCTOR_DOCTOR_H
#define IBGATE_DOCTOR_DOCTOR_H

#include "config/config.h"
#include "findings/finding.h"
#include "slurm/slurm_conf.h"
#include "util/child_process.h"

constexpr int DOCTOR_TIMEOUT_MS = 5000;

struct installation {
	const char *node;
	/* The defaults, if it could not be loaded. */
	struct config config;
	bool has_config;
	struct error config_error;
	struct slurm_settings slurm;
	bool has_slurm;
	struct error slurm_error;
};

struct check_result {
	/* For the FOUND column: "no file, built-in rule". */
	char summary[240];
	struct findings findings;
};

typedef void doctor_check(const struct installation *installation, struct check_result *result);

doctor_check doctor_check_config;
doctor_check doctor_check_umad;
doctor_check doctor_check_state_directory;
doctor_check doctor_check_watch;
doctor_check doctor_check_controller;
/* These require installation.has_slurm. */
doctor_check doctor_check_health_check;
doctor_check doctor_check_hooks;
doctor_check doctor_check_prolog_settings;

/* Like findings_add(), with a constant fault and a formatted detail. */
[[gnu::format(printf, 4, 5)]]
struct finding *doctor_add_finding(struct findings *findings, enum finding_code code,
				   const char *fault, const char *detail_format, ...);
/* Runs a task that may block on a file system in a child, for at most DOCTOR_TIMEOUT_MS. */
bool doctor_run_task(child_task *task, void *context, struct error *error);

#endif
