/* Reads a job that the controller still knows, in the form that accounting gives. */
#ifndef IBGATE_SLURM_JOB_JOB_RUNS_H
#define IBGATE_SLURM_JOB_JOB_RUNS_H

#include "slurm/job/accounting.h"

/* Like accounting_read_job(), but gives only the latest run. An unknown job gives none. */
bool controller_read_job(struct job_selector job, int64_t deadline_ms, struct job_runs *runs,
			 struct error *error);

#endif
