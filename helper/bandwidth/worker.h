/*
 * The task that srun starts on each node, and ssh on the peer of `ibgate verify`.
 * Every task reads the same request from standard input,
 * and prints JSON lines, each short enough for srun to forward unsplit.
 *
 *	{"devices": [SELECTOR...]}	a line for each port: {"node", "endpoint" or "inactive"}
 *	{"tasks": {NODE: task}}	one line: {"node", "figures"}
 *
 * Any error is a line {"node", "trouble"}.
 */
#ifndef IBGATE_BANDWIDTH_WORKER_H
#define IBGATE_BANDWIDTH_WORKER_H

void worker_serve(const char *node);

#endif
