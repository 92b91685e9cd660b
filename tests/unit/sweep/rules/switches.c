/* Adaptive routing, fans and temperature: from synthetic response data to findings. */
#include "mad/registers.h"
#include "support/fabric_fixture.h"
#include "support/unit.h"

static const uint8_t ar_off[MAD_DATA_SIZE] = {};
static const uint8_t ar_on[MAD_DATA_SIZE] = { [3] = 1 };

static void set_ar_info(struct fabric *fabric, struct fabric_node *node, const uint8_t *data)
{
	g_autofree char *setting = switch_decode_ar_info(&node->status, data);

	node->ports[0].tables[TABLE_ADAPTIVE_ROUTING] = fabric_intern_string(fabric, setting);
}

/* Uplinks are ports 9 and 10. `exception` names a switch with adaptive routing off, or is null. */
static struct fabric *make_fabric(const uint8_t *ar_info, const char *exception)
{
	struct fabric *fabric = make_fat_tree(4, 2, 8);

	for (size_t i = 0; is_switch(fabric->nodes[i]); i++)
		set_ar_info(fabric, fabric->nodes[i], ar_info);
	if (exception)
		set_ar_info(fabric, get_node_by_name(fabric, exception), ar_off);
	return fabric;
}

static const char *evaluate_fabric(struct fabric *fabric, struct fabric *baseline)
{
	return evaluate_sweep_case((struct sweep_case){ fabric, .baseline = baseline });
}

static const struct {
	uint8_t data[MAD_DATA_SIZE];
	const char *expected;
	bool is_adaptive;
} ar_cases[] = {
	{ { [0] = 0x30, [9] = 1, [15] = 1 }, "off", false },
	{ { [3] = 1, [9] = 1, [15] = 1 }, "on", true },
	{ { [0] = 0x10, [3] = 1, [8] = 0xff, 0xff }, "on", true },
	{ { [0] = 0x30, [3] = 1, [8] = 0xff, 0xfe, [15] = 9 },
	  "on, SLs 0xfffe, not UD, not DC",
	  true },
	{ { [22] = 0x80, [27] = 3 }, "off, hashed SLs 0x0003", true },
	{ { [3] = 1, [5] = 0x01, 0x00, 0x0f }, nullptr, false },
	{ { [2] = 3, [3] = 1, [10] = 2 }, nullptr, false },
};

START_TEST(ar_info_is_decoded_unless_implausible)
{
	struct switch_status status = {};
	g_autofree char *setting = switch_decode_ar_info(&status, ar_cases[_i].data);

	ck_assert_pstr_eq(setting, ar_cases[_i].expected);
	ck_assert_int_eq(status.is_adaptive, ar_cases[_i].is_adaptive);
}
END_TEST

START_TEST(a_setting_is_compared_with_the_tier)
{
	ck_assert_str_eq(evaluate_fabric(make_fabric(ar_on, nullptr), nullptr), "");
	ck_assert_str_eq(evaluate_fabric(make_fabric(ar_on, "leaf1"), nullptr),
			 "warning route.adaptive_mismatch leaf1 differs in adaptive routing | "
			 "is off; 3 switches of its tier: on\n");
	ck_assert_contains(evaluate_fabric(make_fabric(ar_on, "spine1"), nullptr),
			   "spine1 differs");

	struct fabric *fabric = make_fabric(ar_on, "spine1");

	set_ar_info(fabric, get_node_by_name(fabric, "spine2"), ar_off);
	ck_assert_str_eq(evaluate_fabric(fabric, nullptr), "");
}
END_TEST

START_TEST(a_setting_is_compared_with_a_baseline_that_has_one)
{
	ck_assert_str_eq(
		evaluate_fabric(make_fabric(ar_on, "leaf1"), make_fabric(ar_on, nullptr)),
		"warning drift.adaptive_routing leaf1 adaptive routing changed | was on; is off\n");
	ck_assert_contains(
		evaluate_fabric(make_fabric(ar_on, "leaf1"), make_fabric(ar_on, "leaf1")),
		"note route.adaptive_mismatch leaf1");
	ck_assert_str_eq(evaluate_fabric(make_fabric(ar_on, nullptr), make_fat_tree(4, 2, 8)), "");
}
END_TEST

static const char *evaluate_rerouted_fabric(const uint8_t *ar_info)
{
	struct fabric *fabric = make_fabric(ar_info, nullptr);

	for (size_t i = 0; fabric->nodes[i]->tier == 1; i++)
		for (size_t lid = 0; lid < fabric->nodes[i]->route_count; lid++)
			if (fabric->nodes[i]->routes[lid] == 10)
				fabric->nodes[i]->routes[lid] = 9;
	for (size_t lid = 0; lid < get_node_by_name(fabric, "spine2")->route_count; lid++)
		get_node_by_name(fabric, "spine2")->routes[lid] = NO_ROUTE;
	return evaluate_sweep_case((struct sweep_case){ fabric, make_fabric(ar_info, nullptr) });
}

START_TEST(route_counts_and_changes_apply_only_to_static_switches)
{
	const char *static_findings = evaluate_rerouted_fabric(ar_off);

	ck_assert_contains(static_findings, "route.unused_link");
	ck_assert_contains(static_findings, "route.changed");
	ck_assert_str_eq(evaluate_rerouted_fabric(ar_on), "");
}
END_TEST

START_TEST(a_missing_route_fails_only_on_a_path_of_static_switches)
{
	struct fabric *fabric = make_fabric(ar_on, nullptr);

	set_route(fabric, "leaf1", "h9", NO_ROUTE);

	const char *findings = evaluate_fabric(fabric, nullptr);

	ck_assert_contains(findings, "warning route.static_path leaf1 has no route");
	ck_assert_ptr_null(strstr(findings, "black_hole"));

	fabric = make_fabric(ar_on, "leaf1");
	set_route(fabric, "leaf1", "h9", NO_ROUTE);
	findings = evaluate_fabric(fabric, nullptr);
	ck_assert_contains(findings, "failure route.black_hole leaf1 has no route");
	ck_assert_ptr_null(strstr(findings, "static_path"));
}
END_TEST

static void put_register_field(uint8_t *data, int offset, int value)
{
	data[REGISTER_DATA_OFFSET + offset] = (uint8_t)(value >> 8);
	data[REGISTER_DATA_OFFSET + offset + 1] = (uint8_t)value;
}

#define UNREAD(subject) "note fabric.unread " subject " not read | 1 switch: leaf1\n"

static const struct {
	int temperature_c, limit_c, slow_mask, fast_mask;
	const char *expected;
} sensor_cases[] = {
	{ 104, 105, 0, 0x2, "" },
	{ 105, 105, 0, 0,
	  "failure fabric.switch_temperature leaf1 is too hot | "
	  "the ASIC is at 105 C, and its threshold is 105 C\n" },
	{ 60, 105, 0x6, 0,
	  "warning fabric.switch_fan leaf1 has a failed fan | "
	  "below the minimum speed: tachometers 1, 2\n" },
	{ 60, 0, 0, 0, UNREAD("ASIC temperature") },
	{ 0, 105, 0, 0, UNREAD("ASIC temperature") },
	{ 4000, 105, 0, 0, UNREAD("ASIC temperature") },
	{ 60, 105, 0x2, 0x2, UNREAD("fan status") },
	{ 60, 105, 0x100, 0, UNREAD("fan status") },
};

START_TEST(sensors_are_evaluated_unless_implausible)
{
	struct fabric *fabric = make_fat_tree(4, 2, 8);
	struct switch_status *status = &get_node_by_name(fabric, "leaf1")->status;
	uint8_t mtmp[MAD_DATA_SIZE] = {}, fore[MAD_DATA_SIZE] = {}, mfcr[MAD_DATA_SIZE] = {};

	put_register_field(mtmp, 0x06, sensor_cases[_i].temperature_c * 8);
	put_register_field(mtmp, 0x0e, sensor_cases[_i].limit_c * 8);
	put_register_field(fore, 0x00, sensor_cases[_i].slow_mask);
	put_register_field(fore, 0x04, sensor_cases[_i].fast_mask);
	put_register_field(mfcr, 0x04, 0x7e);
	status->fan_reading = status->temperature_reading = SWITCH_UNREAD;
	switch_decode_temperature(status, mtmp);
	if (switch_decode_fans(status, fore))
		switch_confirm_fans(status, mfcr);
	ck_assert_str_eq(evaluate_fabric(fabric, nullptr), sensor_cases[_i].expected);
}
END_TEST

Suite *create_suite(void)
{
	Suite *result = suite_create("fabric_switches");
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, ar_info_is_decoded_unless_implausible, 0, ARRAY_SIZE(ar_cases));
	tcase_add_test(tests, a_setting_is_compared_with_the_tier);
	tcase_add_test(tests, a_setting_is_compared_with_a_baseline_that_has_one);
	tcase_add_test(tests, route_counts_and_changes_apply_only_to_static_switches);
	tcase_add_test(tests, a_missing_route_fails_only_on_a_path_of_static_switches);
	tcase_add_loop_test(tests, sensors_are_evaluated_unless_implausible, 0,
			    ARRAY_SIZE(sensor_cases));
	suite_add_tcase(result, tests);
	return result;
}
