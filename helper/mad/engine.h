/* Sends Get MADs from one local port, with retries and limits on the queries in flight. */
#ifndef IBGATE_MAD_ENGINE_H
#define IBGATE_MAD_ENGINE_H

#include <stdint.h>

#include "util/error.h"

constexpr int PERMISSIVE_LID = 0xffff;
constexpr int MAD_HOPS_MAX = 63;
constexpr int MAD_DATA_SIZE = 192;
constexpr int MAD_WINDOW_MAX = 512;
constexpr int MAD_OVERDUE_MS = 25;

enum mad_class {
	/* Directed routes work without a subnet manager. */
	MAD_CLASS_DIRECTED_SMP,
	MAD_CLASS_LID_SMP,
	MAD_CLASS_PMA,
	MAD_CLASS_SA,
	/* Mellanox's class 0x0a. Its data starts right after the common header. */
	MAD_CLASS_VENDOR,
	MAD_CLASS_COUNT
};

/* The egress port of each hop, starting with the local one. 0 hops addresses the local port. */
struct directed_path {
	uint8_t hops;
	uint8_t ports[MAD_HOPS_MAX];
};

enum mad_status {
	MAD_OK,
	/* Also if every response was busy or malformed. */
	MAD_TIMED_OUT,
	/* The response has an error status, such as "attribute not supported". */
	MAD_REJECTED,
	/* The local port cannot send this class. */
	MAD_SEND_FAILED,
};

struct mad_query;

/* `data` has MAD_DATA_SIZE bytes if `status` is MAD_OK, else is null. May submit queries. */
typedef void mad_handler(const struct mad_query *query, enum mad_status status,
			 const uint8_t *data);

struct mad_query {
	enum mad_class class;
	struct directed_path path;
	uint16_t lid;
	uint16_t attribute;
	uint32_t modifier;
	/* PortSelect, for performance queries. */
	uint8_t port;
	/* For the vendor class: the VS_Key, and the first two words of a register to read. */
	uint64_t vs_key;
	uint32_t register_index[2];
	/* The service level and the index into the local P_Key table. SMPs use neither. */
	uint8_t sl;
	uint16_t pkey_index;
	/*
	 * Identifies the responder, such as by GUID. Queries to one target share a window. After
	 * one times out, the rest of its class fail unsent until mad_engine_run() returns.
	 */
	uint64_t target;
	mad_handler *handler;
	/*
	 * Optional. Called once after MAD_OVERDUE_MS without a response. The query then no longer
	 * counts against the window. May submit queries.
	 */
	void (*on_overdue)(const struct mad_query *query);
	void *context;
	/* Opaque to the engine, like `context`. */
	uint64_t tag;
};

struct mad_options {
	uint64_t m_key;
	/* Per attempt. */
	int timeout_ms;
	unsigned retries;
	/* Maximum queries in flight, in total and per target: 1 to MAD_WINDOW_MAX. */
	unsigned window;
	unsigned window_per_target;
};

struct mad_engine;

/* Opens the umad device; not thread-safe. On failure returns null, and sets `error` and errno. */
struct mad_engine *mad_engine_open(const char *device, uint8_t port,
				   const struct mad_options *options, struct error *error);
/* Applies all options except the windows, for the queries that are submitted afterwards. */
void mad_engine_update_options(struct mad_engine *engine, const struct mad_options *options);
/* Queues a copy of the query. Its handler runs exactly once, from mad_engine_run(). */
void mad_engine_submit(struct mad_engine *engine, const struct mad_query *query);
/* Completes all queries. Those left at `deadline_ms` (monotonic) get MAD_TIMED_OUT. */
void mad_engine_run(struct mad_engine *engine, int64_t deadline_ms);
/* The number of MADs written, not counting the kernel's retries. */
uint64_t mad_engine_get_sent_count(const struct mad_engine *engine);
/* Frees the engine, which may be null. Queued queries are discarded without a callback. */
void mad_engine_close(struct mad_engine *engine);

#endif
