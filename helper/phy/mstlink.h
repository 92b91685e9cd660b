/* Runs mstlink on several ports in parallel. */
#ifndef IBGATE_PHY_MSTLINK_H
#define IBGATE_PHY_MSTLINK_H

#include <jansson.h>
#include <pthread.h>

#include "phy/sample.h"
#include "util/error.h"

/* Set the first four members, and zero the rest. */
struct mstlink_query {
	const char *program;
	const char *pci;
	uint8_t port;
	int64_t deadline_ms;

	/* Whether `sample` is valid. If not, `error` is. */
	bool succeeded;
	struct phy_sample sample;
	struct error error;

	json_t *document;
	pthread_t thread;
	bool has_thread;
};

/*
 * Returns by the queries' deadline. mstlink holds hardware semaphores that only it releases, so one
 * that overruns is left running, and all queries for `node` fail until it has exited. Release each
 * query with mstlink_free_query().
 */
void mstlink_run_queries(struct mstlink_query *queries, size_t count, const char *node);
void mstlink_free_query(struct mstlink_query *query);

#endif
