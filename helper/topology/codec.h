/* JSON encoding of a fabric: a baseline, or the last sweep. */
#ifndef IBGATE_TOPOLOGY_CODEC_H
#define IBGATE_TOPOLOGY_CODEC_H

#include "storage/document.h"
#include "topology/fabric.h"

enum encoding {
	/* With the tables and firmware. */
	ENCODE_BASELINE,
	/* With the counters, the routes and the lost cables. */
	ENCODE_SWEEP,
};

extern const struct document_format fabric_format;

/* Returns a new document, to which the caller may add members. */
json_t *fabric_encode(const struct fabric *fabric, enum encoding encoding);
/* Decodes a fabric_format document. On null, `error` names the node index, but not the file. */
struct fabric *fabric_decode(const json_t *json, struct error *error);

#endif
