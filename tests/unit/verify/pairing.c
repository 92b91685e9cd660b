/* Which ports of a load test exchange traffic. */
#include "verify/pairing.h"

#include "support/unit.h"

constexpr int PORTS = 8;

static struct adapter adapters[PORTS];
static struct port snapshot_ports[PORTS];
static struct test_ports ports;

/* Ports with the same `hca` are functions of one HCA. */
static struct test_port *add_port(uint64_t hca, uint32_t gbps)
{
	const size_t index = ports.count++;

	adapters[index].system_guid = hca;
	TEXT_SET(snapshot_ports[index].name, "p%zu", index);
	ports.items[index] = (struct test_port){
		.perftest = { .rate_mbps = gbps * 1000, .rail = (uint32_t)index },
		.is_target = true,
		.port = &snapshot_ports[index],
		.adapter = &adapters[index],
	};
	return &ports.items[index];
}

static void setup(void)
{
	memset(&ports, 0, sizeof(ports));
	memset(snapshot_ports, 0, sizeof(snapshot_ports));
}

/* Returns "p0-p1 p2-p3 | p4-p0", a round at a time. Pairs across `subnets`, a bit mask, fail. */
static const char *run_rounds(unsigned subnets)
{
	static struct test_pair pairs[TEST_PORTS_MAX];
	static char text[256];

	*text = '\0';
	for (size_t count; (count = pairing_plan_round(&ports, pairs)) > 0;) {
		TEXT_ADD(text, "%s", *text ? " | " : "");
		for (size_t i = 0; i < count; i++) {
			const ptrdiff_t client = pairs[i].ends[ROLE_CLIENT] - ports.items;
			const ptrdiff_t server = pairs[i].ends[ROLE_SERVER] - ports.items;

			TEXT_ADD(text, "%sp%td-p%td", i ? " " : "", client, server);
			if ((subnets >> client ^ subnets >> server) & 1)
				error_set(&pairs[i].error, "retry count exceeded");
			pairing_record_result(&pairs[i]);
		}
	}
	return text;
}

START_TEST(an_odd_port_gets_a_second_round_unless_partners_are_shared)
{
	for (uint64_t hca = 1; hca <= 5; hca++)
		add_port(hca, 400);
	ports.shares_partners = _i;
	ck_assert_str_eq(run_rounds(0), _i ? "p0-p1 p2-p3 p4-p0" : "p0-p1 p2-p3 | p4-p0");
}
END_TEST

START_TEST(two_ports_of_one_hca_are_never_paired)
{
	add_port(1, 200);
	add_port(1, 200);
	ck_assert_str_eq(run_rounds(0), "");
	add_port(2, 200);
	add_port(2, 200);
	ck_assert_str_eq(run_rounds(0), "p0-p2 p1-p3");
}
END_TEST

START_TEST(a_port_is_not_tested_by_a_slower_one_if_it_has_an_equal)
{
	add_port(1, 100);
	add_port(2, 400);
	add_port(3, 400);
	ck_assert_str_eq(run_rounds(0), "p0-p1 | p1-p2");
}
END_TEST

START_TEST(a_pair_without_a_path_is_followed_by_other_partners)
{
	for (uint64_t hca = 1; hca <= 4; hca++)
		add_port(hca, 400);
	ck_assert_str_eq(run_rounds(0b1010), "p0-p1 p2-p3 | p0-p2 p1-p3");
}
END_TEST

START_TEST(ports_without_a_common_sm_or_a_full_pkey_are_not_paired)
{
	struct test_port *first = add_port(1, 400);
	struct test_port *second = add_port(2, 400);

	snapshot_ports[1].sm_lid = 7;
	ck_assert_str_eq(run_rounds(0), "");
	snapshot_ports[1].sm_lid = 0;
	first->perftest.pkey_count = second->perftest.pkey_count = 1;
	first->perftest.pkeys[0] = second->perftest.pkeys[0] = 0x7fff;
	ck_assert_str_eq(run_rounds(0), "");
	second->perftest.pkeys[0] = 0xffff;
	ck_assert_str_eq(run_rounds(0), "p0-p1");
}
END_TEST

START_TEST(with_a_peer_each_target_gets_the_same_rail)
{
	add_port(1, 400)->is_target = false;
	add_port(2, 400);
	for (uint32_t rail = 0; rail < 2; rail++)
		*add_port(0, 400) = (struct test_port){ { .rail = rail, .rate_mbps = 400'000 },
							.is_remote = true };
	ports.uses_peer = true;
	ck_assert_str_eq(run_rounds(0), "p1-p3");
}
END_TEST

Suite *create_suite(void)
{
	Suite *suite = suite_create("verify_pairing");
	TCase *tests = tcase_create("verify_pairing");

	tcase_add_checked_fixture(tests, setup, nullptr);
	tcase_add_loop_test(tests, an_odd_port_gets_a_second_round_unless_partners_are_shared, 0,
			    2);
	tcase_add_test(tests, two_ports_of_one_hca_are_never_paired);
	tcase_add_test(tests, a_port_is_not_tested_by_a_slower_one_if_it_has_an_equal);
	tcase_add_test(tests, a_pair_without_a_path_is_followed_by_other_partners);
	tcase_add_test(tests, ports_without_a_common_sm_or_a_full_pkey_are_not_paired);
	tcase_add_test(tests, with_a_peer_each_target_gets_the_same_rail);
	suite_add_tcase(suite, tests);
	return suite;
}
