/* Register decoders, on synthetic pages. Offsets here are MAD bytes, as a bus analyser shows them.
 */
#include <endian.h>

#include "mad/port_registers.h"
#include "mad/registers.h"
#include "support/unit.h"

/* The MAD byte at which struct mad_response starts, and that of a page. */
constexpr int DATA_START = 24;
constexpr int PAGE_START = 44;

static struct port_registers registers;
static struct phy_sample sample;

static void put_bytes(enum port_page page, int offset, const void *bytes, size_t size)
{
	registers.pages[page].status = READ_OK;
	memcpy(registers.pages[page].data + PAGE_START - DATA_START + offset, bytes, size);
}

static void put_word(enum port_page page, int offset, uint32_t value)
{
	value = htobe32(value);
	put_bytes(page, offset, &value, sizeof(value));
}

/* A 4X NDR link with KP4 FEC, up for two hours, on a 30 m optical transceiver. */
static void set_up(void)
{
	registers = (struct port_registers){};
	put_word(PORT_PAGE_OPERATION, 0x00, 0x00100000);
	put_word(PORT_PAGE_OPERATION, 0x04, 0x03000000);
	put_word(PORT_PAGE_OPERATION, 0x10, 0x000000f1);
	put_word(PORT_PAGE_OPERATION, 0x14, 0x00040080);
	put_word(PORT_PAGE_OPERATION, 0x1c, 0x00070000);
	put_word(PORT_PAGE_STATISTICS, 0x04, 7'200'000);
	put_word(PORT_PAGE_STATISTICS, 0x14, 3);
	put_word(PORT_PAGE_STATISTICS, 0x24, 100);
	put_word(PORT_PAGE_STATISTICS, 0x2c, 200);
	put_word(PORT_PAGE_STATISTICS, 0x60, 0x0902);
	put_word(PORT_PAGE_STATISTICS, 0x64, 0xffff0cf5);
	put_word(PORT_PAGE_STATISTICS, 0x68, 0xff0f);
	put_word(PORT_PAGE_STATISTICS, 0x7c, 1);
	put_word(PORT_PAGE_STATISTICS, 0x80, 2);
	put_word(PORT_PAGE_MODULE, 0x04, 0x20830800);
	put_bytes(PORT_PAGE_MODULE, 0x24, "PART            ", 16);
	put_bytes(PORT_PAGE_MODULE, 0x3c, "0123456789ABCDEF", 16);
	put_word(PORT_PAGE_MODULE, 0x4c, 0x2d800000);
	put_word(PORT_PAGE_MODULE, 0x80, 0x5000f600);
	put_word(PORT_PAGE_MODULE, 0x50, 1000 << 16 | 100);
	put_word(PORT_PAGE_MODULE, 0x88, 3162 << 16 | 200);
}

START_TEST(pages_decode_to_a_sample)
{
	const struct module_sensor *power = &sample.sensors[SENSOR_RX_POWER];

	ck_assert_int_eq(port_registers_decode(&registers, &sample), READ_OK);
	ck_assert(sample.phys == PHYS_LINK_UP && sample.fec == FEC_KP4);
	ck_assert(sample.rate.width == WIDTH_4X && sample.rate.speed == SPEED_NDR);
	ck_assert(sample.cable == CABLE_OPTICAL && sample.cable_speed == SPEED_NDR);
	ck_assert_double_eq(sample.uptime_min, 120);
	ck_assert_double_eq(sample.ber[BER_RAW], 2e-9);
	ck_assert_double_eq(sample.ber[BER_POST_FEC], 5e-12);
	ck_assert_double_eq(sample.ber[BER_SYMBOL], 0);
	ck_assert_double_eq(sample.error_counts[BER_RAW], 300);
	ck_assert_double_eq(sample.error_counts[BER_POST_FEC], 0x1p32 + 2);
	ck_assert_double_eq(sample.error_counts[BER_SYMBOL], 3);
	ck_assert_double_eq(sample.length_m, 30);
	ck_assert_str_eq(sample.part_number, "PART");
	ck_assert_str_eq(sample.serial, "0123456789ABCDEF");
	ck_assert_double_eq(sample.sensors[SENSOR_TEMPERATURE].lanes[0], 45.5);
	ck_assert_double_eq(sample.sensors[SENSOR_TEMPERATURE].limits.low_fail, -10);
	ck_assert_double_eq_tol(power->lanes[1], -10, 1e-9);
	ck_assert_double_eq_tol(power->limits.high_fail, 5, 1e-3);
	ck_assert_double_nan(power->lanes[2]);
}
END_TEST

START_TEST(a_28_nm_chip_counts_effective_errors_in_the_symbol_error_field)
{
	put_bytes(PORT_PAGE_STATISTICS, 0x10, "\0\0\0\0\0\0\x12\x34", 8);
	/* An effective BER of 5e-12, and no symbol BER. */
	put_bytes(PORT_PAGE_STATISTICS, 0x64, "\0\0\x0c\x05\0\0\0\0", 8);
	put_bytes(PORT_PAGE_STATISTICS, 0x7c, "\0\0\0\0\0\0\0\0", 8);
	ck_assert_int_eq(port_registers_decode(&registers, &sample), READ_OK);
	ck_assert_double_eq(sample.error_counts[BER_POST_FEC], 0x1234);
	ck_assert_double_nan(sample.error_counts[BER_SYMBOL]);
}
END_TEST

START_TEST(symbol_errors_are_not_effective_errors_at_an_effective_ber_of_zero)
{
	put_bytes(PORT_PAGE_STATISTICS, 0x64, "\0\0\xff\x0f\0\0\x0f\x01", 8);
	put_bytes(PORT_PAGE_STATISTICS, 0x7c, "\0\0\0\0\0\0\0\0", 8);
	port_registers_decode(&registers, &sample);
	ck_assert_double_eq(sample.error_counts[BER_POST_FEC], 0);
	ck_assert_double_eq(sample.error_counts[BER_SYMBOL], 3);
}
END_TEST

/* The bytes are the cable type, the length, the identifier and the power class. */
static const struct {
	uint8_t bytes[4];
	double length_m;
} lengths[] = {
	{ { 0x30, 0x03, 0, 0 }, 3 },    { { 0x30, 0x0f, 7, 0 }, 1.5 },
	{ { 0x10, 0x4a, 8, 0 }, 10 },   { { 0x30, 0x02, 9, 0 }, 2 },
	{ { 0x10, 0xc1, 10, 0 }, 100 }, { { 0x30, 0x03, 11, 0 }, 3 },
	{ { 0x10, 0x64, 11, 0 }, 100 }, { { 0x70, 0x05, 13, 0 }, 5 },
};

START_TEST(only_a_cmis_module_has_a_length_multiplier)
{
	put_bytes(PORT_PAGE_MODULE, 0x04, lengths[_i].bytes, sizeof(lengths[_i].bytes));
	port_registers_decode(&registers, &sample);
	ck_assert_double_eq_tol(sample.length_m, lengths[_i].length_m, 1e-9);
}
END_TEST

START_TEST(power_in_whole_dbm_is_recognized)
{
	put_word(PORT_PAGE_MODULE, 0x50, 0x0002fff7);
	put_word(PORT_PAGE_MODULE, 0x88, 0x0005fff8);
	port_registers_decode(&registers, &sample);
	ck_assert_double_eq(sample.sensors[SENSOR_RX_POWER].lanes[1], -9);
	ck_assert_double_eq(sample.sensors[SENSOR_RX_POWER].limits.low_fail, -8);
}
END_TEST

START_TEST(a_shared_transceiver_without_a_lane_map_has_unknown_power)
{
	for (int offset = 0x54; offset < 0x60; offset += 4)
		put_word(PORT_PAGE_MODULE, offset, 1000 << 16 | 1000);
	port_registers_decode(&registers, &sample);
	for (int lane = 0; lane < LANES_MAX; lane++)
		ck_assert_double_nan(sample.sensors[SENSOR_RX_POWER].lanes[lane]);
}
END_TEST

START_TEST(implausible_statistics_are_unread)
{
	static const uint8_t fills[] = { 0x00, 0xff, 0x5a };

	memset(registers.pages[PORT_PAGE_STATISTICS].data, fills[_i], MAD_DATA_SIZE);
	ck_assert_int_eq(port_registers_decode(&registers, &sample), READ_FAILED);
	ck_assert_double_nan(sample.ber[BER_POST_FEC]);
}
END_TEST

START_TEST(a_request_is_a_get_without_a_clear_bit)
{
	const struct mad_query query = register_make_query(&(struct mad_query){ .vs_key = 0xabcd },
							   REGISTER_PPCNT, 0x80014016, 0x80000000);
	const uint8_t expected[PACKET_SIZE] = { 1,           0x0a,        1,           1,
						[15] = 9,    [17] = 0x51, [22] = 0x50, 0x08,
						[30] = 0xab, 0xcd,        [37] = 1,    0x40,
						0x16 };
	uint8_t packet[PACKET_SIZE];

	packet_build(packet, &query, 9, 0xfeed);
	ck_assert_mem_eq(packet, expected, PACKET_SIZE);
}
END_TEST

static const struct {
	unsigned local, remote;
	enum link_down_reason reason;
} reasons[] = {
	{ 0, 0, LINK_DOWN_REASON_UNKNOWN },     { 4, 4, LINK_DOWN_REASON_SIGNAL },
	{ 22, 33, LINK_DOWN_REASON_COMMAND },   { 33, 22, LINK_DOWN_REASON_COMMAND },
	{ 16, 0, LINK_DOWN_REASON_SIGNAL },     { 4, 23, LINK_DOWN_REASON_UNPLUGGED },
	{ 4, 38, LINK_DOWN_REASON_PEER_RESET }, { 37, 0, LINK_DOWN_REASON_PEER_RESET },
	{ 48, 4, LINK_DOWN_REASON_COMMAND },    { 60, 0, LINK_DOWN_REASON_MODULE },
};

START_TEST(the_link_down_reason_combines_both_ends)
{
	put_word(PORT_PAGE_LINK_DOWN, 0x04, reasons[_i].local);
	put_word(PORT_PAGE_LINK_DOWN, 0x08, reasons[_i].remote);
	ck_assert_int_eq(port_registers_get_link_down_reason(&registers), reasons[_i].reason);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("port_registers");
	TCase *tests = tcase_create("all");

	tcase_add_checked_fixture(tests, set_up, nullptr);
	tcase_add_test(tests, pages_decode_to_a_sample);
	tcase_add_test(tests, a_28_nm_chip_counts_effective_errors_in_the_symbol_error_field);
	tcase_add_test(tests, symbol_errors_are_not_effective_errors_at_an_effective_ber_of_zero);
	tcase_add_loop_test(tests, only_a_cmis_module_has_a_length_multiplier, 0,
			    ARRAY_SIZE(lengths));
	tcase_add_test(tests, power_in_whole_dbm_is_recognized);
	tcase_add_test(tests, a_shared_transceiver_without_a_lane_map_has_unknown_power);
	tcase_add_loop_test(tests, implausible_statistics_are_unread, 0, 3);
	tcase_add_test(tests, a_request_is_a_get_without_a_clear_bit);
	tcase_add_loop_test(tests, the_link_down_reason_combines_both_ends, 0, ARRAY_SIZE(reasons));
	suite_add_tcase(result, tests);
	return result;
}
