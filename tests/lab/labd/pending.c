/* The requests whose senders still wait: each ends with a response, a timeout, or both. */
#include <arpa/inet.h>

#include "kernel_umad.h"

constexpr int MAD_HEADER_SIZE = 24;
constexpr int MAX_WAIT_US = 60'000'000;

struct response {
	struct ib_user_mad_hdr hdr;
	size_t size;
	uint8_t mad[];
};

struct pending {
	struct pending *next;
	uint32_t handle;
	struct node *node;
	struct fabric_node *target;
	enum reply_fault fault;
	unsigned long round_trip; /* one more than any that had ended when this was sent */
	long due_us;
	struct response *response;
	struct ib_user_mad_hdr hdr;
	uint8_t mad[MAD_HEADER_SIZE];
};

static struct pending *pendings;

static void update_peak(struct node *node, enum stat_kind kind, unsigned long value)
{
	node->stats[kind] = MAXIMUM(node->stats[kind], value);
}

/* OpenSM waits for nothing that was dropped, which keeps its sweeps short. */
void pending_add(const struct file *file, const struct ib_user_mad_hdr *hdr,
		 const struct packet *request, const struct mad_route *mad_route)
{
	struct node *node = file->device->node;
	long wait_ms = (long)(hdr->timeout_ms & INT32_MAX) * ((hdr->retries & 0xff) + 1);
	struct pending *pending = allocate(sizeof(*pending));

	*pending = (struct pending){
		.handle = file->handle,
		.node = node,
		.target = mad_route->target,
		.fault = mad_route->fault,
		.round_trip = node->stats[STAT_ROUND_TRIPS] + 1,
		.due_us = get_monotonic_us() +
			  (node->manager && mad_route->outcome == DROPPED ? 0 : 1000 * wait_ms),
		.hdr = *hdr,
	};
	memcpy(pending->mad, request->mad, sizeof(pending->mad));
	APPEND(pendings, pending);
	update_peak(node, STAT_IN_FLIGHT, ++node->in_flight);
	if (pending->target && !node->manager)
		update_peak(node, STAT_IN_FLIGHT_PER_TARGET, ++pending->target->in_flight);
}

static bool will_time_out(const struct pending *pending)
{
	return pending->fault == REPLY_LATE || pending->fault == REPLY_WRONG_TID;
}

/* OpenSM is spared the delay, so that changes to the lab stay quick. */
static long delay_us(const struct pending *pending)
{
	if (pending->node->manager)
		return 0;
	return reply_delay_us + (pending->target ? pending->target->faults.delay_us : 0);
}

/* A response that the delay makes too late is lost. */
static void queue_response(struct pending *pending, int lid, int qp, const uint8_t *mad,
			   size_t size)
{
	long arrival_us = get_monotonic_us() + delay_us(pending);
	struct response *response;

	if (delay_us(pending) && arrival_us > pending->due_us)
		return;
	if (!will_time_out(pending))
		pending->due_us = arrival_us;
	response = pending->response = allocate(sizeof(*response) + size);
	response->hdr = (struct ib_user_mad_hdr){ .id = pending->hdr.id,
						  .lid = htons(lid),
						  .qpn = htonl(qp) };
	memcpy(response->mad, mad, size);
	if (pending->fault && size >= IB_MAD_SIZE)
		size = tamper_corrupt(pending->fault, response->mad);
	response->size = size;
}

/* Gives a response from this LID and queue pair to the request with its transaction id. */
void pending_respond(int lid, int qp, const uint8_t *mad, size_t size)
{
	uint64_t transaction = get_field64(mad, IB_MAD_TRID_F);

	FOR_EACH (pending, pending, pendings) {
		if (!pending->response && get_field64(pending->mad, IB_MAD_TRID_F) == transaction) {
			queue_response(pending, lid, qp, mad, size);
			return;
		}
	}
}

/* A real kernel discards most late, repeated and mismatched responses; the lab hands them on. */
static void deliver_response(struct pending *pending, const struct file *file)
{
	const struct response *response = pending->response;

	if (response && pending->fault != REPLY_LATE)
		umad_enqueue(file, &response->hdr, response->mad, response->size);
	if (!response || will_time_out(pending)) {
		pending->hdr.status = ETIMEDOUT;
		pending->node->stats[STAT_TIMEOUTS]++;
		umad_enqueue(file, &pending->hdr, pending->mad, sizeof(pending->mad));
	}
	if (response && (pending->fault == REPLY_LATE || pending->fault == REPLY_DUPLICATE))
		umad_enqueue(file, &response->hdr, response->mad, response->size);
}

static void complete_request(struct pending *pending, const struct file *file)
{
	if (file) {
		deliver_response(pending, file);
		update_peak(pending->node, STAT_ROUND_TRIPS, pending->round_trip);
	}
	pending->node->in_flight--;
	if (pending->target && !pending->node->manager)
		pending->target->in_flight--;
	free(pending->response);
	free(pending);
}

/* Returns the microseconds until the next is due. A request ends with its sender's file. */
long pending_deliver_due(void)
{
	long now = get_monotonic_us(), wait_us = MAX_WAIT_US;
	struct pending **link = &pendings;

	while (*link) {
		struct pending *pending = *link;
		const struct file *file = file_find_by_handle(pending->handle);

		if (pending->due_us <= now || !file) {
			*link = pending->next;
			complete_request(pending, file);
			continue;
		}
		wait_us = MINIMUM(wait_us, pending->due_us - now);
		link = &pending->next;
	}
	return wait_us;
}
