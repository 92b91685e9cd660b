/* The benchmark as a Slurm job: one allocation, and one job step per round. */
#ifndef IBGATE_BANDWIDTH_JOB_STEPS_H
#define IBGATE_BANDWIDTH_JOB_STEPS_H

#include "bandwidth/scheduler.h"
#include "util/hostlist.h"

/* Added to the verdict inside salloc, to distinguish it from salloc's own exit status of 1. */
constexpr int ALLOCATED_STATUS_BASE = 100;

struct step_options {
	/* This program, which the nodes have at the same path. */
	const char *program;
	/* Null-terminated selectors, or null for the ports of each node's profile. */
	char **devices;
	uint32_t seconds;
	int32_t gid_index;
};

/* Runs this program with arguments under salloc on hosts, and sets *verdict to its result. */
bool steps_allocate(const struct step_options *steps, const struct host_names *hosts,
		    const GPtrArray *salloc_options, char **arguments, enum verdict *verdict,
		    struct error *error);
/* Fills benchmark->endpoints. A node without any is a finding. Fails if no node responds. */
bool steps_list_ports(const struct step_options *steps, const struct host_names *hosts,
		      struct benchmark *benchmark, struct findings *findings, struct error *error);
/* Its context is a struct step_options. */
round_runner steps_run_round;

#endif
