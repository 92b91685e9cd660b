/* The MAD engine. Stubs replace libibumad's I/O functions at link time. */
#include <endian.h>
#include <errno.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sm.h>
#include <poll.h>
#include <sys/param.h>

#include "mad/attributes.h"
#include "mad/packet.h"
#include "support/unit.h"
#include "util/clock.h"

constexpr int QUEUE_SIZE = 4096;
constexpr int TARGETS = 1000;
constexpr int LONG_TIMEOUT_MS = 60000;

/* A target is identified by LID, and returns the attribute modifier of the request. */
enum target_behavior {
	RESPONDS,
	TIMES_OUT,
	/* The kernel reports no timeout either. */
	NEVER_COMPLETES,
	BUSY_TWICE,
	ALWAYS_BUSY,
	REJECTS,
	WRONG_ATTRIBUTE_ONCE,
	RESPONDS_TWICE,
};

struct delivery {
	uint16_t lid;
	int status;
	struct umad_smp packet;
};

static struct fake {
	enum target_behavior behaviors[TARGETS];
	unsigned request_count[TARGETS];
	unsigned pending[TARGETS];
	unsigned max_pending;
	unsigned max_pending_per_target;
	bool lacks_qp0;
	bool unplugged;
	size_t head;
	size_t tail;
	struct delivery queue[QUEUE_SIZE];
	unsigned outcomes[MAD_SEND_FAILED + 1];
	unsigned overdue;
	struct mad_engine *engine;
} fake;

int umad_open_port(const char *ca_name, int)
{
	errno = EACCES;
	return strcmp(ca_name, "locked") ? 100 : -EIO;
}

int umad_close_port(int portid)
{
	return portid != 100;
}

int umad_register(int, int mgmt_class, int, uint8_t, long[16 / sizeof(long)])
{
	return fake.lacks_qp0 && mgmt_class == UMAD_CLASS_SUBN_LID_ROUTED ? -EPERM : mgmt_class;
}

static void enqueue_delivery(const struct delivery *delivery)
{
	fake.queue[fake.tail++ % QUEUE_SIZE] = *delivery;
	fake.pending[delivery->lid]++;
	fake.max_pending_per_target = MAX(fake.max_pending_per_target, fake.pending[delivery->lid]);
	fake.max_pending = MAX(fake.max_pending, (unsigned)(fake.tail - fake.head));
}

int umad_send(int, int, void *umad, int length, int, int)
{
	struct delivery response = { .lid = be16toh(umad_get_mad_addr(umad)->lid) };
	enum target_behavior behavior = fake.behaviors[response.lid];
	unsigned request_count = ++fake.request_count[response.lid];

	memcpy(&response.packet, umad_get_mad(umad), (size_t)length);
	response.packet.method = UMAD_METHOD_GET_RESP;
	memcpy(&response.packet.data[4], &response.packet.attr_mod,
	       sizeof(response.packet.attr_mod));
	if (behavior == TIMES_OUT)
		response.status = ETIMEDOUT;
	if (behavior == ALWAYS_BUSY || (behavior == BUSY_TWICE && request_count <= 2))
		response.packet.status = htobe16(UMAD_STATUS_BUSY);
	if (behavior == REJECTS)
		response.packet.status = htobe16(UMAD_STATUS_ATTR_NOT_SUPPORTED);
	if (behavior == WRONG_ATTRIBUTE_ONCE && request_count == 1)
		response.packet.attr_id = htobe16(ATTRIBUTE_NODE_INFO);
	if (behavior != NEVER_COMPLETES)
		enqueue_delivery(&response);
	if (behavior == RESPONDS_TWICE)
		enqueue_delivery(&response);
	return 0;
}

int umad_recv(int, void *umad, int *length, int)
{
	errno = fake.unplugged ? EIO : EAGAIN;
	if (fake.unplugged || fake.head == fake.tail)
		return -errno;

	const struct delivery *delivery = &fake.queue[fake.head++ % QUEUE_SIZE];

	fake.pending[delivery->lid]--;
	((struct ib_user_mad *)umad)->status = (uint32_t)delivery->status;
	memcpy(umad_get_mad(umad), &delivery->packet, PACKET_SIZE);
	*length = PACKET_SIZE;
	return 0;
}

int umad_poll(int, int timeout_ms)
{
	return fake.head == fake.tail ? poll(nullptr, 0, timeout_ms) : 0;
}

static void count_outcome(const struct mad_query *query, enum mad_status status,
			  const uint8_t *data)
{
	uint32_t modifier = htobe32(query->modifier);

	fake.outcomes[status]++;
	if (status == MAD_OK && memcmp(data + 4, &modifier, sizeof(modifier)) != 0)
		ck_abort_msg("query %u got the response to another query", query->modifier);
}

static struct mad_query make_query(uint16_t lid, enum mad_class class)
{
	static uint32_t serial;

	return (struct mad_query){ .class = class,
				   .lid = lid,
				   .attribute = ATTRIBUTE_PORT_INFO,
				   .modifier = ++serial,
				   .target = lid,
				   .handler = count_outcome };
}

static void submit_queries(uint16_t lid, enum mad_class class, unsigned count)
{
	while (count--) {
		struct mad_query query = make_query(lid, class);

		mad_engine_submit(fake.engine, &query);
	}
}

static void run_engine(int64_t ms)
{
	mad_engine_run(fake.engine, clock_get_monotonic_ms() + ms);
}

static void open_engine(void)
{
	struct mad_options options = { .timeout_ms = LONG_TIMEOUT_MS,
				       .window = 8,
				       .window_per_target = 2 };
	struct error error;

	memset(&fake, 0, sizeof(fake));
	fake.engine = mad_engine_open("mlx5_0", 1, &options, &error);
}

static void close_engine(void)
{
	mad_engine_close(fake.engine);
}

START_TEST(each_of_100000_queries_gets_its_own_response_within_the_windows)
{
	for (unsigned lid = 0; lid < TARGETS; lid++)
		submit_queries((uint16_t)lid, MAD_CLASS_LID_SMP, 100);
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.outcomes[MAD_OK], 100'000);
	ck_assert_uint_eq(mad_engine_get_sent_count(fake.engine), 100'000);
	ck_assert_uint_eq(fake.max_pending, 8);
	ck_assert_uint_le(fake.max_pending_per_target, 2);
}
END_TEST

START_TEST(one_target_gets_no_more_than_its_window_of_all_classes_together)
{
	submit_queries(1, MAD_CLASS_LID_SMP, 10);
	submit_queries(1, MAD_CLASS_PMA, 10);
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.outcomes[MAD_OK], 20);
	ck_assert_uint_eq(fake.max_pending, 2);
}
END_TEST

START_TEST(an_unresponsive_target_costs_one_window_of_timeouts_and_is_queried_in_the_next_run)
{
	fake.behaviors[1] = TIMES_OUT;
	submit_queries(1, MAD_CLASS_LID_SMP, 64);
	submit_queries(2, MAD_CLASS_LID_SMP, 64);
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.request_count[1], 2);
	ck_assert_uint_eq(fake.outcomes[MAD_TIMED_OUT], 64);
	ck_assert_uint_eq(fake.outcomes[MAD_OK], 64);

	fake.behaviors[1] = RESPONDS;
	submit_queries(1, MAD_CLASS_LID_SMP, 1);
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.outcomes[MAD_OK], 65);
}
END_TEST

static const struct {
	enum target_behavior behavior;
	enum mad_status status;
	unsigned request_count;
} behaviors[] = {
	{ BUSY_TWICE, MAD_OK, 3 },
	{ ALWAYS_BUSY, MAD_TIMED_OUT, 5 },
	{ REJECTS, MAD_REJECTED, 1 },
	{ WRONG_ATTRIBUTE_ONCE, MAD_OK, 2 },
};

START_TEST(a_busy_or_mismatched_response_is_retried_and_a_rejection_is_not)
{
	fake.behaviors[1] = behaviors[_i].behavior;
	submit_queries(1, MAD_CLASS_LID_SMP, 1);
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.outcomes[behaviors[_i].status], 1);
	ck_assert_uint_eq(fake.request_count[1], behaviors[_i].request_count);
}
END_TEST

START_TEST(a_duplicate_response_never_completes_the_query_that_reuses_its_slot)
{
	fake.behaviors[1] = RESPONDS_TWICE;
	submit_queries(1, MAD_CLASS_LID_SMP, 50);
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.outcomes[MAD_OK], 50);
	ck_assert_uint_eq(fake.request_count[1], 50);
}
END_TEST

START_TEST(a_port_without_qp0_still_serves_performance_queries)
{
	fake.lacks_qp0 = true;
	submit_queries(1, MAD_CLASS_LID_SMP, 3);
	submit_queries(1, MAD_CLASS_PMA, 4);
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.outcomes[MAD_SEND_FAILED], 3);
	ck_assert_uint_eq(fake.outcomes[MAD_OK], 4);
}
END_TEST

START_TEST(the_deadline_ends_queries_that_are_in_flight_and_those_that_wait)
{
	fake.behaviors[1] = NEVER_COMPLETES;
	submit_queries(1, MAD_CLASS_LID_SMP, 10);
	run_engine(20);
	ck_assert_uint_eq(fake.outcomes[MAD_TIMED_OUT], 10);
	ck_assert_uint_le(fake.request_count[1], 2);
}
END_TEST

START_TEST(device_removal_completes_every_query_immediately)
{
	fake.unplugged = true;
	submit_queries(1, MAD_CLASS_LID_SMP, 10);
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.outcomes[MAD_SEND_FAILED], 10);
}
END_TEST

/* Removes the device once 20 queries are overdue, which ends the run. */
static void count_overdue(const struct mad_query *)
{
	fake.unplugged = ++fake.overdue == 20;
}

START_TEST(overdue_queries_do_not_count_against_the_window)
{
	for (uint16_t lid = 0; lid < 20; lid++) {
		struct mad_query query = make_query(lid, MAD_CLASS_LID_SMP);

		fake.behaviors[lid] = NEVER_COMPLETES;
		query.on_overdue = count_overdue;
		mad_engine_submit(fake.engine, &query);
	}
	run_engine(LONG_TIMEOUT_MS);
	ck_assert_uint_eq(fake.overdue, 20);
	ck_assert_uint_eq(fake.outcomes[MAD_SEND_FAILED], 20);
}
END_TEST

START_TEST(a_permission_error_is_reported_in_errno)
{
	struct error error;

	ck_assert_ptr_null(mad_engine_open("locked", 1, &(struct mad_options){}, &error));
	ck_assert_int_eq(errno, EACCES);
	ck_assert_contains(error.message, "locked port 1: Permission denied");
}
END_TEST

Suite *create_suite(void)
{
	Suite *all = suite_create("datagram");
	TCase *tests = tcase_create("engine");

	tcase_add_checked_fixture(tests, open_engine, close_engine);
	tcase_set_timeout(tests, 30);
	tcase_add_test(tests, each_of_100000_queries_gets_its_own_response_within_the_windows);
	tcase_add_test(tests, one_target_gets_no_more_than_its_window_of_all_classes_together);
	tcase_add_test(
		tests,
		an_unresponsive_target_costs_one_window_of_timeouts_and_is_queried_in_the_next_run);
	tcase_add_loop_test(tests, a_busy_or_mismatched_response_is_retried_and_a_rejection_is_not,
			    0, ARRAY_SIZE(behaviors));
	tcase_add_test(tests, a_duplicate_response_never_completes_the_query_that_reuses_its_slot);
	tcase_add_test(tests, a_port_without_qp0_still_serves_performance_queries);
	tcase_add_test(tests, the_deadline_ends_queries_that_are_in_flight_and_those_that_wait);
	tcase_add_test(tests, device_removal_completes_every_query_immediately);
	tcase_add_test(tests, overdue_queries_do_not_count_against_the_window);
	tcase_add_test(tests, a_permission_error_is_reported_in_errno);
	suite_add_tcase(all, tests);
	return all;
}
