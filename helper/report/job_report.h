/* `ibgate job`: the faults recorded for a job, and its nodes that could not have recorded any. */
#ifndef IBGATE_REPORT_JOB_REPORT_H
#define IBGATE_REPORT_JOB_REPORT_H

#include <glib.h>

#include "drain/reason_parser.h"
#include "slurm/job/accounting.h"
#include "slurm/job/job_comment.h"
#include "slurm/node_index.h"

struct job_fault {
	uint32_t job_id;
	/* Its `text` holds all the faults of one note, of which `fault` is one. */
	struct job_note note;
	struct reason_fault fault;
};

struct job_faults {
	/* Of struct job_fault. */
	GArray *faults;
	/* Of struct job_note: the actions taken. */
	GArray *actions;
	/* The names of the job's nodes, and of those that were not being checked, as sets. */
	GHashTable *nodes;
	GHashTable *unchecked_nodes;
	/* The AdminComment was full. */
	bool is_truncated;
};

struct job_faults_input {
	const struct job_runs *runs;
	/* All nodes as they are now. */
	const struct node_index *index;
	/* Accounting's events around the job. May be empty. */
	const struct node_events *events;
	/* Whether Slurm runs the gate's prolog, without which no job gets a note. */
	bool has_prolog;
};

/* How long after a job's end its epilog may drain a node. */
constexpr int EPILOG_DELAY_MAX_S = 60;

struct job_faults job_faults_collect(const struct job_faults_input *input);
/* The worst fault's verdict. Without a fault, VERDICT_UNKNOWN unless all nodes were checked. */
enum verdict job_faults_get_verdict(const struct job_faults *result);
void job_faults_free(struct job_faults *result);

#endif
