/*
 * Reports each fault under a job in its AdminComment, in syslog and to `notify`, and takes the
 * job's action for a lost link. Slurm accepts no note for a job that has ended, so the first run
 * that sees a fault reports it. No function makes a request unless there is a new fault.
 */
#ifndef IBGATE_GATE_JOB_FAULTS_H
#define IBGATE_GATE_JOB_FAULTS_H

#include "gate/run.h"

/* These follow run_apply_policy(), in a prolog, a health check and an epilog. */
void run_record_job_start(const struct run *run);
void run_report_to_running_jobs(const struct run *run);
/* Returns whether the epilog must fail, so that Slurm restarts a --requeue=expedite job. */
bool run_report_to_ended_job(const struct run *run);
/* Follows run_evaluate(), at the end of a step. It takes no action. */
void run_report_after_step(const struct run *run);

#endif
