/*
 * Reads one port's counters from its PMA in the fewest MADs. Call the three functions in order,
 * with mad_engine_run() between them.
 */
#ifndef IBGATE_MAD_PMA_H
#define IBGATE_MAD_PMA_H

#include "mad/attributes.h"
#include "mad/response.h"

/* If zero-initialized and never started, it yields READ_NOT_REQUESTED. */
struct pma_reader {
	struct mad_engine *engine;
	struct mad_query address;
	struct counter_support support;
	struct mad_response class_info;
	struct mad_response narrow;
	struct mad_response wide;
};

/* `previous`: earlier counters of the same port, or null. They can save the ClassPortInfo query. */
void pma_request_counters(struct pma_reader *reader, struct mad_engine *engine, uint16_t lid,
			  uint8_t port, uint16_t pkey_index, const struct counters *previous);
/* Queues a PortCounters query if PortCountersExtended lacks the error counters. */
void pma_request_fallback(struct pma_reader *reader);
/* `counters` must be zero on entry, and is zero unless the result is READ_OK. */
enum read_status pma_collect_counters(const struct pma_reader *reader, struct counters *counters);

#endif
