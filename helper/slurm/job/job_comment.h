/*
 * The gate's notes in a job's AdminComment. They follow any other text, separated by "; ":
 *
 *	ibgate: n3: while the job ran: mlx5_3 down, leaf07 port 12 [link.down failure TIME]
 *	ibgate: n3: action in run 1: signal:USR1 [TIME]
 *
 * Accounting keeps them, so this is a stored format. 0.1.0 wrote no part in brackets.
 */
#ifndef IBGATE_SLURM_JOB_JOB_COMMENT_H
#define IBGATE_SLURM_JOB_JOB_COMMENT_H

#include "findings/finding.h"

/* Bounds the comment of a job on thousands of nodes. */
constexpr int JOB_NOTES_LENGTH_MAX = 2048;

enum job_note_kind {
	/* A fault was detected while the job ran. */
	JOB_NOTE_RUNNING,
	/* The prolog found faults, and rejected the job or let it start. */
	JOB_NOTE_REJECTED,
	JOB_NOTE_STARTED,
	/* Written only by 0.1.0. */
	JOB_NOTE_MOVED,
	/* This node takes the job's fault action, which `text` names. */
	JOB_NOTE_ACTION,
};

struct job_note {
	enum job_note_kind kind;
	char node[NAME_SIZE];
	/* Faults, in the syntax of a drain reason. */
	char text[400];
	/* 0 if unknown. */
	int64_t time_s;
	/* For JOB_NOTE_ACTION. The first run is 1, and each requeue starts the next. */
	unsigned run;
	/* The finding's code, or empty. `severity` is valid only with a code. */
	char code[40];
	enum severity severity;
};

/*
 * Returns `comment` with `note` in it once. Free it. A comment that is full gets one overflow note
 * instead, unless this is a JOB_NOTE_ACTION.
 */
char *job_comment_append(const char *comment, const struct job_note *note);
/* Parses the next note at or after *cursor, and advances it. Returns false if there is none. */
bool job_comment_parse_next(const char **cursor, struct job_note *note);
bool job_comment_is_truncated(const char *comment);

#endif
