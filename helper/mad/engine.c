/*
 * Each target has a request queue. Targets below their window limit get slots round-robin. The
 * kernel retries a MAD that has no response and reports the timeout. The engine resends after a
 * busy or malformed response, which the kernel counts as complete.
 */
#include "mad/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>
#include <search.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "mad/packet.h"
#include "util/clock.h"

constexpr int AGENT_UNREGISTERED = -1;
constexpr int AGENT_REJECTED = -2;
/* The delay before the first resend. It doubles for each further one. */
constexpr int BACKOFF_MS = 10;
constexpr int RESENDS_MAX = 4;
/* How long after the timeout the kernel may take to report it. */
constexpr int TIMEOUT_MARGIN_MS = 250;
/* Slots beyond the window, for overdue queries. */
constexpr int OVERDUE_SLOTS = 128;
constexpr int SLOTS_MAX = MAD_WINDOW_MAX + OVERDUE_SLOTS;

struct request {
	struct mad_query query;
	struct target *target;
	STAILQ_ENTRY(request) next;
};

struct target {
	uint64_t id;
	STAILQ_HEAD(request_queue, request) waiting;
	unsigned in_flight;
	bool is_runnable;
	unsigned timed_out_in_run[MAD_CLASS_COUNT];
	STAILQ_ENTRY(target) next;
};

struct slot {
	/* Null while the slot is free. */
	struct request *request;
	/* Modulo SLOTS_MAX it is the slot index. 0 during a backoff. */
	uint32_t transaction_id;
	unsigned resend_count;
	/* The end of the timeout or of the backoff. */
	int64_t due_ms;
	int64_t overdue_ms;
	bool is_overdue;
	SLIST_ENTRY(slot) next;
};

struct mad_engine {
	int fd;
	/* The device was removed, or read() failed. */
	bool has_failed;
	int agents[MAD_CLASS_COUNT];
	struct mad_options options;
	/* A tree for tsearch(). */
	void *targets;
	STAILQ_HEAD(target_queue, target) run_queue;
	struct slot *slots;
	unsigned slot_count;
	SLIST_HEAD(slot_list, slot) free_slots;
	unsigned in_flight;
	unsigned overdue_count;
	/* Counts the calls of mad_engine_run(). */
	unsigned run_id;
	uint64_t sent_count;
	/* libibumad's header and one packet. */
	void *buffer;
};

void mad_engine_update_options(struct mad_engine *engine, const struct mad_options *options)
{
	engine->options.m_key = options->m_key;
	engine->options.timeout_ms = MAX(options->timeout_ms, 1);
	engine->options.retries = options->retries;
}

struct mad_engine *mad_engine_open(const char *device, uint8_t port,
				   const struct mad_options *options, struct error *error)
{
	errno = 0;
	int fd = umad_open_port(device, port);

	if (fd < 0) {
		/* A failed open() gives -EIO and leaves the cause in errno. */
		if (fd != -EIO || !errno)
			errno = fd == -EINVAL ? ENODEV : -fd;
		error_set_errno(error, "cannot open the umad device of %s port %u", device, port);
		return nullptr;
	}

	struct mad_engine *engine = xcalloc(1, sizeof(*engine));

	/* libibumad opens it without O_CLOEXEC. */
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	engine->fd = fd;
	mad_engine_update_options(engine, options);
	engine->options.window = MIN(MAX(options->window, 1U), (unsigned)MAD_WINDOW_MAX);
	engine->options.window_per_target = MAX(options->window_per_target, 1U);
	engine->buffer = xcalloc(1, umad_size() + PACKET_SIZE);
	engine->slot_count = engine->options.window + OVERDUE_SLOTS;
	engine->slots = xcalloc(engine->slot_count, sizeof(*engine->slots));
	STAILQ_INIT(&engine->run_queue);
	for (unsigned i = 0; i < engine->slot_count; i++)
		SLIST_INSERT_HEAD(&engine->free_slots, &engine->slots[i], next);
	for (size_t i = 0; i < MAD_CLASS_COUNT; i++)
		engine->agents[i] = AGENT_UNREGISTERED;
	return engine;
}

static void free_target(void *node)
{
	struct target *target = node;

	for (struct request *request = STAILQ_FIRST(&target->waiting), *next; request;
	     request = next) {
		next = STAILQ_NEXT(request, next);
		free(request);
	}
	free(target);
}

void mad_engine_close(struct mad_engine *engine)
{
	if (!engine)
		return;
	umad_close_port(engine->fd);
	tdestroy(engine->targets, free_target);
	free(engine->slots);
	free(engine->buffer);
	free(engine);
}

uint64_t mad_engine_get_sent_count(const struct mad_engine *engine)
{
	return engine->sent_count;
}

static int compare_targets(const void *left, const void *right)
{
	const struct target *a = left;
	const struct target *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static struct target *get_target(struct mad_engine *engine, uint64_t id)
{
	struct target **found =
		tfind(&(struct target){ .id = id }, &engine->targets, compare_targets);

	if (found)
		return *found;

	struct target *target = xcalloc(1, sizeof(*target));

	target->id = id;
	STAILQ_INIT(&target->waiting);
	if (!tsearch(target, &engine->targets, compare_targets))
		abort();
	return target;
}

static void schedule_target(struct mad_engine *engine, struct target *target)
{
	if (target->is_runnable || STAILQ_EMPTY(&target->waiting) ||
	    target->in_flight >= engine->options.window_per_target)
		return;
	target->is_runnable = true;
	STAILQ_INSERT_TAIL(&engine->run_queue, target, next);
}

void mad_engine_submit(struct mad_engine *engine, const struct mad_query *query)
{
	struct request *request = xcalloc(1, sizeof(*request));

	request->query = *query;
	request->target = get_target(engine, query->target);
	STAILQ_INSERT_TAIL(&request->target->waiting, request, next);
	schedule_target(engine, request->target);
}

static void complete_request(struct mad_engine *engine, struct slot *slot, enum mad_status status,
			     const uint8_t *data)
{
	struct request *request = slot->request;

	engine->in_flight--;
	engine->overdue_count -= slot->is_overdue;
	*slot = (struct slot){};
	SLIST_INSERT_HEAD(&engine->free_slots, slot, next);
	request->target->in_flight--;
	schedule_target(engine, request->target);
	request->query.handler(&request->query, status, data);
	free(request);
}

/* An unresponsive target costs one timeout, regardless of the length of its queue. */
static void expire_request(struct mad_engine *engine, struct slot *slot)
{
	slot->request->target->timed_out_in_run[slot->request->query.class] = engine->run_id;
	complete_request(engine, slot, MAD_TIMED_OUT, nullptr);
}

/* One agent per class: a port without QP0 rejects the SMP classes and supports the others. */
static int get_agent(struct mad_engine *engine, enum mad_class class)
{
	const struct wire_class *wire = &wire_classes[class];

	if (engine->agents[class] == AGENT_UNREGISTERED) {
		int agent = umad_register(engine->fd, wire->number, wire->version, 0, nullptr);

		engine->agents[class] = agent < 0 ? AGENT_REJECTED : agent;
	}
	return engine->agents[class];
}

static void set_address(void *buffer, const struct mad_query *query)
{
	if (wire_classes[query->class].queue_pair)
		umad_set_addr(buffer, query->lid, 1, query->sl, (int)UMAD_QKEY);
	else
		umad_set_addr(buffer,
			      query->class == MAD_CLASS_LID_SMP ? query->lid : PERMISSIVE_LID, 0, 0,
			      0);
	/* The buffer still holds the address of the last response. */
	umad_set_grh(buffer, nullptr);
	umad_set_pkey(buffer, query->pkey_index);
	umad_get_mad_addr(buffer)->path_bits = 0;
}

static bool send_request(struct mad_engine *engine, struct slot *slot)
{
	const struct mad_options *options = &engine->options;
	const struct mad_query *query = &slot->request->query;
	int agent = get_agent(engine, query->class);
	uint32_t serial = (uint32_t)(engine->sent_count % (UINT32_MAX / SLOTS_MAX - 1)) + 1;

	if (agent < 0 || query->path.hops > MAD_HOPS_MAX)
		return false;
	slot->transaction_id = serial * SLOTS_MAX + (uint32_t)(slot - engine->slots);
	set_address(engine->buffer, query);
	packet_build(umad_get_mad(engine->buffer), query, slot->transaction_id, options->m_key);
	if (umad_send(engine->fd, agent, engine->buffer, PACKET_SIZE, options->timeout_ms,
		      (int)options->retries) < 0) {
		/* An mlx5 virtual function can register for QP0, and logs a warning for each send.
		 */
		if (errno == EPERM)
			engine->agents[query->class] = AGENT_REJECTED;
		return false;
	}
	engine->sent_count++;
	slot->due_ms = clock_get_monotonic_ms() +
		       (int64_t)options->timeout_ms * (options->retries + 1) + TIMEOUT_MARGIN_MS;
	return true;
}

static void start_request(struct mad_engine *engine, struct slot *slot, int64_t deadline_ms)
{
	const struct request *request = slot->request;

	if (clock_get_monotonic_ms() >= deadline_ms ||
	    request->target->timed_out_in_run[request->query.class] == engine->run_id)
		complete_request(engine, slot, MAD_TIMED_OUT, nullptr);
	else if (engine->has_failed || !send_request(engine, slot))
		complete_request(engine, slot, MAD_SEND_FAILED, nullptr);
}

static void fill_window(struct mad_engine *engine, int64_t deadline_ms)
{
	while (!SLIST_EMPTY(&engine->free_slots) && !STAILQ_EMPTY(&engine->run_queue) &&
	       engine->in_flight - engine->overdue_count < engine->options.window) {
		struct target *target = STAILQ_FIRST(&engine->run_queue);
		struct slot *slot = SLIST_FIRST(&engine->free_slots);

		STAILQ_REMOVE_HEAD(&engine->run_queue, next);
		target->is_runnable = false;
		slot->request = STAILQ_FIRST(&target->waiting);
		slot->overdue_ms = slot->request->query.on_overdue
					   ? clock_get_monotonic_ms() + MAD_OVERDUE_MS
					   : INT64_MAX;
		STAILQ_REMOVE_HEAD(&target->waiting, next);
		SLIST_REMOVE_HEAD(&engine->free_slots, next);
		engine->in_flight++;
		target->in_flight++;
		schedule_target(engine, target);
		start_request(engine, slot, deadline_ms);
	}
}

static void handle_response(struct mad_engine *engine, struct slot *slot, const uint8_t *packet,
			    size_t size)
{
	uint8_t data[MAD_DATA_SIZE];
	enum response_kind kind = packet_parse_response(packet, size, &slot->request->query, data);

	if (kind == RESPONSE_VALID) {
		complete_request(engine, slot, MAD_OK, data);
	} else if (kind == RESPONSE_REJECTED) {
		complete_request(engine, slot, MAD_REJECTED, nullptr);
	} else if (slot->resend_count == RESENDS_MAX) {
		expire_request(engine, slot);
	} else {
		slot->transaction_id = 0;
		slot->due_ms = clock_get_monotonic_ms() + (BACKOFF_MS << slot->resend_count++);
	}
}

/* Returns whether a MAD was read. Late and duplicate responses match no slot. */
static bool receive_response(struct mad_engine *engine)
{
	int size = PACKET_SIZE;

	if (umad_recv(engine->fd, engine->buffer, &size, 0) < 0) {
		engine->has_failed |= errno != EAGAIN && errno != EINTR;
		return false;
	}

	const uint8_t *packet = umad_get_mad(engine->buffer);
	uint32_t transaction_id = packet_get_transaction_id(packet, (size_t)size);
	uint32_t index = transaction_id % SLOTS_MAX;

	if (!transaction_id || index >= engine->slot_count ||
	    engine->slots[index].transaction_id != transaction_id)
		return true;
	if (umad_status(engine->buffer))
		expire_request(engine, &engine->slots[index]);
	else
		handle_response(engine, &engine->slots[index], packet, (size_t)size);
	return true;
}

static void handle_slot_timer(struct mad_engine *engine, struct slot *slot, int64_t now_ms,
			      int64_t deadline_ms)
{
	if (slot->overdue_ms <= now_ms) {
		slot->overdue_ms = INT64_MAX;
		slot->is_overdue = true;
		engine->overdue_count++;
		slot->request->query.on_overdue(&slot->request->query);
	} else if (slot->transaction_id && !engine->has_failed) {
		expire_request(engine, slot);
	} else {
		start_request(engine, slot, deadline_ms);
	}
}

/* Returns the earliest time at which a timer expires. */
static int64_t handle_expired_timers(struct mad_engine *engine, int64_t deadline_ms)
{
	int64_t now_ms = clock_get_monotonic_ms();
	int64_t next_ms = deadline_ms;

	for (unsigned i = 0; i < engine->slot_count; i++) {
		struct slot *slot = &engine->slots[i];

		if (!slot->request)
			continue;

		int64_t slot_ms = MIN(MIN(slot->due_ms, slot->overdue_ms), deadline_ms);

		if (slot_ms <= now_ms || engine->has_failed)
			handle_slot_timer(engine, slot, now_ms, deadline_ms);
		next_ms = engine->has_failed ? now_ms : MIN(next_ms, slot_ms);
	}
	return next_ms;
}

void mad_engine_run(struct mad_engine *engine, int64_t deadline_ms)
{
	engine->run_id++;
	for (;;) {
		fill_window(engine, deadline_ms);
		if (!engine->in_flight)
			return;
		/*
		 * Read responses before timers, so that a scheduling delay causes no false timeout.
		 */
		if (receive_response(engine) && clock_get_monotonic_ms() < deadline_ms)
			continue;
		umad_poll(engine->fd,
			  clock_get_remaining_ms(handle_expired_timers(engine, deadline_ms)));
	}
}
