/* Validation and decoding of MAD responses. */
#include <infiniband/mad.h>
#include <stdlib.h>

#include "mad/attributes.h"
#include "mad/packet.h"
#include "support/unit.h"

constexpr int EXTENDED_2_BYTE = 56;
constexpr int ALL_CAPABILITIES = CAPABILITY_EXTENDED_SPEEDS | CAPABILITY_MASK2;

static const struct mad_query counters_query = {
	.class = MAD_CLASS_PMA, .lid = 7, .attribute = ATTRIBUTE_PORT_COUNTERS, .port = 12
};

static void build_response(uint8_t *packet, const struct mad_query *query)
{
	packet_build(packet, query, 0x1234, 0);
	mad_set_field(packet, 0, IB_MAD_RESPONSE_F, 1);
	if (query->class == MAD_CLASS_DIRECTED_SMP)
		mad_set_field(packet, 0, IB_DRSMP_DIRECTION_F, 1);
}

START_TEST(a_directed_query_reads_back_through_libibmad)
{
	struct mad_query query = { .path = { 2, { 1, 33 } },
				   .attribute = ATTRIBUTE_PORT_INFO,
				   .modifier = 12 };
	uint8_t packet[PACKET_SIZE];
	uint8_t path[IB_SUBNET_PATH_HOPS_MAX];

	packet_build(packet, &query, 99, 0xfeed);
	mad_get_array(packet, 0, IB_DRSMP_PATH_F, path);
	ck_assert_uint_eq(mad_get_field(packet, 0, IB_MAD_MGMTCLASS_F), IB_SMI_DIRECT_CLASS);
	ck_assert_uint_eq(mad_get_field(packet, 0, IB_MAD_METHOD_F), IB_MAD_METHOD_GET);
	ck_assert_uint_eq(mad_get_field(packet, 0, IB_MAD_ATTRID_F), IB_ATTR_PORT_INFO);
	ck_assert_uint_eq(mad_get_field(packet, 0, IB_MAD_ATTRMOD_F), 12);
	ck_assert_uint_eq(mad_get_field64(packet, 0, IB_MAD_MKEY_F), 0xfeed);
	ck_assert_uint_eq(mad_get_field(packet, 0, IB_DRSMP_HOPCNT_F), 2);
	ck_assert_mem_eq(path, "\0\1\41", 4);
	ck_assert_uint_eq(packet_get_transaction_id(packet, sizeof(packet)), 99);
}
END_TEST

START_TEST(the_m_key_goes_only_into_subnet_management)
{
	uint8_t packet[PACKET_SIZE];

	packet_build(packet, &counters_query, 1, 0xfeed);
	ck_assert_uint_eq(mad_get_field64(packet, 0, IB_MAD_MKEY_F), 0);
}
END_TEST

static const struct {
	int offset;
	enum MAD_FIELDS field;
	uint32_t value;
	enum response_kind kind;
} corruptions[] = {
	{ 0, IB_MAD_STATUS_F, 0, RESPONSE_VALID },
	{ 0, IB_MAD_STATUS_F, IB_MAD_STS_BUSY, RESPONSE_BUSY },
	{ 0, IB_MAD_STATUS_F, IB_MAD_STS_REDIRECT, RESPONSE_REJECTED },
	{ 0, IB_MAD_STATUS_F, 0x8000, RESPONSE_REJECTED },
	{ 0, IB_MAD_BASEVER_F, 0x80, RESPONSE_MALFORMED },
	{ 0, IB_MAD_MGMTCLASS_F, IB_SA_CLASS, RESPONSE_MALFORMED },
	{ 0, IB_MAD_RESPONSE_F, 0, RESPONSE_MALFORMED },
	{ 0, IB_MAD_ATTRID_F, ATTRIBUTE_PORT_COUNTERS_EXTENDED, RESPONSE_MALFORMED },
	{ 0, IB_MAD_ATTRMOD_F, 1, RESPONSE_MALFORMED },
	{ IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F, 13, RESPONSE_MALFORMED },
	{ IB_PC_DATA_OFFS, IB_PC_PORT_SELECT_F, 0, RESPONSE_VALID },
};

START_TEST(only_a_response_that_matches_the_query_is_valid)
{
	uint8_t packet[PACKET_SIZE];
	uint8_t data[MAD_DATA_SIZE];

	build_response(packet, &counters_query);
	mad_set_field(packet, corruptions[_i].offset, corruptions[_i].field, corruptions[_i].value);
	ck_assert_int_eq(packet_parse_response(packet, sizeof(packet), &counters_query, data),
			 corruptions[_i].kind);
	ck_assert_int_eq(packet_parse_response(packet, sizeof(packet) - 1, &counters_query, data),
			 RESPONSE_MALFORMED);
}
END_TEST

static const struct {
	uint32_t capabilities;
	uint16_t capabilities2;
	uint8_t width, base, extended, extended_2;
	struct link_rate rate;
} rates[] = {
	{ 0, 0, 1, 1, 0, 0, { WIDTH_1X, SPEED_SDR } },
	{ 0, 0, 2, 4, 2, 0, { WIDTH_4X, SPEED_QDR } },
	{ ALL_CAPABILITIES, 0, 2, 4, 2, 0, { WIDTH_4X, SPEED_EDR } },
	{ ALL_CAPABILITIES, 0, 16, 1, 4, 0, { WIDTH_2X, SPEED_HDR } },
	{ ALL_CAPABILITIES, 0, 2, 1, 8, 1, { WIDTH_4X, SPEED_NDR } },
	{ CAPABILITY_EXTENDED_SPEEDS,
	  CAPABILITY2_EXTENDED_SPEEDS_2,
	  2,
	  1,
	  8,
	  1,
	  { WIDTH_4X, SPEED_NDR } },
	{ ALL_CAPABILITIES, CAPABILITY2_EXTENDED_SPEEDS_2, 2, 1, 8, 1, { WIDTH_4X, SPEED_XDR } },
	{ ALL_CAPABILITIES,
	  CAPABILITY2_EXTENDED_SPEEDS_2,
	  2,
	  1,
	  8,
	  2,
	  { WIDTH_4X, SPEED_UNKNOWN } },
	{ ALL_CAPABILITIES, 0, 32, 1, 3, 0, { WIDTH_UNKNOWN, SPEED_UNKNOWN } },
};

START_TEST(a_speed_counts_only_where_the_capabilities_announce_its_field)
{
	uint8_t data[MAD_DATA_SIZE] = { [EXTENDED_2_BYTE] = (uint8_t)(rates[_i].extended_2 << 5) };
	struct port_info info;

	mad_set_field(data, 0, IB_PORT_CAPMASK_F, rates[_i].capabilities);
	mad_set_field(data, 0, IB_PORT_CAPMASK2_F, rates[_i].capabilities2);
	mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ACTIVE_F, rates[_i].width);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_ACTIVE_F, rates[_i].base);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_F, rates[_i].extended);
	port_info_decode(data, nullptr, &info);
	ck_assert_int_eq(info.link.rate.width, rates[_i].rate.width);
	ck_assert_int_eq(info.link.rate.speed, rates[_i].rate.speed);
}
END_TEST

static const struct {
	uint8_t enabled;
	enum speed best;
} extended_speeds[] = {
	{ 0x0f, SPEED_HDR }, { 31, SPEED_HDR }, { 0x03, SPEED_EDR }, { 30, SPEED_QDR }
};

START_TEST(a_switch_port_enables_no_more_than_it_supports)
{
	uint8_t data[MAD_DATA_SIZE] = {};
	struct port_info info;

	mad_set_field(data, 0, IB_PORT_LINK_WIDTH_SUPPORTED_F, 0x13);
	mad_set_field(data, 0, IB_PORT_LINK_WIDTH_ENABLED_F, 0xff);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_SUPPORTED_F, 7);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_ENABLED_F, 15);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_SUPPORTED_F, 7);
	mad_set_field(data, 0, IB_PORT_LINK_SPEED_EXT_ENABLED_F, extended_speeds[_i].enabled);
	port_info_decode(data, &(struct port_capabilities){ ALL_CAPABILITIES, 0 }, &info);
	ck_assert_int_eq(link_get_best_rate(info.enabled, info.enabled).width, WIDTH_4X);
	ck_assert_int_eq(link_get_best_rate(info.enabled, info.enabled).speed,
			 extended_speeds[_i].best);
}
END_TEST

START_TEST(an_extended_counter_takes_precedence_only_where_supported)
{
	uint8_t class_info[MAD_DATA_SIZE] = {};
	uint8_t narrow[MAD_DATA_SIZE] = {};
	uint8_t wide[MAD_DATA_SIZE] = {};
	struct counters old = {};
	struct counters recent = {};

	mad_set_field(narrow, 0, IB_PC_ERR_SYM_F, 0xffff);
	mad_set_field64(wide, 0, IB_PC_EXT_ERR_SYM_F, 70000);
	mad_set_field64(wide, 0, IB_PC_EXT_XMT_BYTES_F, 1ULL << 40);
	mad_set_field(class_info, 0, IB_CPI_CAPMASK_F, 0x200);
	port_counters_extended_decode(wide, counter_support_decode(class_info), &old);
	port_counters_decode(narrow, counter_support_decode(class_info), &old);
	ck_assert(counter_is_saturated(&old, COUNTER_SYMBOL_ERRORS));
	ck_assert(!counter_is_known(&old, COUNTER_TRANSMIT_WAIT));
	ck_assert_uint_eq(old.value[COUNTER_TRANSMIT_DATA], 1ULL << 40);

	mad_set_field(class_info, 0, IB_CPI_CAPMASK2_F, 2);
	port_counters_extended_decode(wide, counter_support_decode(class_info), &recent);
	port_counters_decode(narrow, counter_support_decode(class_info), &recent);
	ck_assert_uint_eq(recent.value[COUNTER_SYMBOL_ERRORS], 70000);
}
END_TEST

static bool decodes_to_valid_values(const uint8_t *data)
{
	struct node_info node;
	struct port_info port;
	struct counters counters = {};
	char name[NAME_SIZE];
	bool ok = !node_info_decode(data, &node) || node.local_port <= node.port_count;

	port_info_decode(data, nullptr, &port);
	port_counters_decode(data, counter_support_decode(data), &counters);
	port_counters_extended_decode(data, counter_support_decode(data), &counters);
	node_description_decode(data, name);
	for (const char *c = name; *c; c++)
		ok &= (unsigned char)*c >= ' ' && *c != '\177';
	return ok && node.type <= NODE_TYPE_ROUTER && port.link.state < PORT_STATE_COUNT &&
	       port.link.phys < PHYS_STATE_COUNT && port.link.rate.width < WIDTH_COUNT &&
	       port.link.rate.speed < SPEED_COUNT && port.enabled.speeds < 1U << SPEED_COUNT;
}

static unsigned get_random_below(unsigned *seed, unsigned below)
{
	return (unsigned)rand_r(seed) % below;
}

START_TEST(seeded_random_responses_are_rejected_or_decode_to_valid_values)
{
	unsigned seed = 1;
	unsigned valid_count = 0;

	for (unsigned round = 0; round < 20000; round++) {
		struct mad_query query = { .class = get_random_below(&seed, MAD_CLASS_COUNT),
					   .attribute = ATTRIBUTE_CLASS_PORT_INFO };
		size_t size = get_random_below(&seed, 4) ? PACKET_SIZE
							 : get_random_below(&seed, PACKET_SIZE) + 1;
		uint8_t whole[PACKET_SIZE];
		uint8_t data[MAD_DATA_SIZE];

		build_response(whole, &query);
		for (size_t i = 24; i < PACKET_SIZE; i++)
			whole[i] = (uint8_t)get_random_below(&seed, 256);
		whole[get_random_below(&seed, 48)] = (uint8_t)get_random_below(&seed, 256);

		/* Of exactly its size, so that AddressSanitizer sees a read past it. */
		uint8_t *packet = memcpy(xcalloc(size, 1), whole, size);

		packet_get_transaction_id(packet, size);
		if (packet_parse_response(packet, size, &query, data) == RESPONSE_VALID) {
			valid_count++;
			if (size != PACKET_SIZE || !decodes_to_valid_values(data))
				ck_abort_msg("round %u", round);
		}
		free(packet);
	}
	ck_assert_uint_gt(valid_count, 5000);
}
END_TEST

Suite *create_suite(void)
{
	Suite *all = suite_create("replies");
	TCase *tests = tcase_create("replies");

	tcase_set_timeout(tests, 30);
	tcase_add_test(tests, a_directed_query_reads_back_through_libibmad);
	tcase_add_test(tests, the_m_key_goes_only_into_subnet_management);
	tcase_add_loop_test(tests, only_a_response_that_matches_the_query_is_valid, 0,
			    ARRAY_SIZE(corruptions));
	tcase_add_loop_test(tests, a_speed_counts_only_where_the_capabilities_announce_its_field, 0,
			    ARRAY_SIZE(rates));
	tcase_add_loop_test(tests, a_switch_port_enables_no_more_than_it_supports, 0,
			    ARRAY_SIZE(extended_speeds));
	tcase_add_test(tests, an_extended_counter_takes_precedence_only_where_supported);
	tcase_add_test(tests, seeded_random_responses_are_rejected_or_decode_to_valid_values);
	suite_add_tcase(all, tests);
	return all;
}
