/* The health check's load test before it resumes a node that was drained for errors or flapping. */
#ifndef IBGATE_VERIFY_RESUME_TEST_H
#define IBGATE_VERIFY_RESUME_TEST_H

#include "gate/run.h"

/*
 * Call it between run_read_node() and run_apply_policy(). If such a resume is due, it extends the
 * run's deadline by resume_test and tests the node. Failures join the run's findings, and from the
 * second count as a repeat drain. A test that cannot run is logged, and changes nothing.
 */
void run_resume_test(struct run *run);

#endif
