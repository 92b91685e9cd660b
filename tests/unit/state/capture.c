/* Captures: nothing is lost in one, and no file that claims to be one can harm its reader. */
#include <stdlib.h>

#include "config/config.h"
#include "gate/check_node.h"
#include "gate/report/report_text.h"
#include "state/capture.h"
#include "support/unit.h"

static struct snapshot snapshot;
static struct node_state state;
static struct config config;

/* A synthetic node, with no member left at zero. */
static json_t *encode_full_node(void)
{
	struct port *port = &snapshot.ports[0];
	char line[] = "[gate]";

	strcpy(snapshot.node, "n1");
	snapshot.timestamp = (struct clock_reading){ 1'800'000'000, 86400, "boot" };
	snapshot.adapter_count = 2;
	snapshot.adapters[0] = (struct adapter){ "smi0",    "0000:18:00.0", ADAPTER_FAILING,
						 "trouble", ADAPTER_SMI,    true,
						 true };
	snapshot.adapters[1] = (struct adapter){
		.name = "mlx5_0",
		.pci = "0000:18:00.0",
		.status = ADAPTER_OK,
		.guid = UINT64_MAX,
		.system_guid = 2,
		.firmware = "28.39.1002",
		.board_id = "MT_1",
		.pcie_status = READ_OK,
		.sensors_status = READ_FAILED,
		.hop_count = 1,
		.hops = { { "0000:18:00.0", { 8000, 4 }, { 32000, 16 } } },
		.sensor_count = 1,
		.sensors = { { "Module0", true, -12000, 70000, 80000 } },
	};
	snapshot.port_count = 1;
	*port = (struct port){
		.adapter = 1,
		.number = 1,
		.name = "mlx5_0",
		.smi_device = "smi0",
		.smi_port = 1,
		.layer = LAYER_INFINIBAND,
		.link = { PORT_ACTIVE, PHYS_LINK_UP, { WIDTH_2X, SPEED_NDR } },
		.rate_mbps = 200'000,
		.guid = 3,
		.lid = 4,
		.sm_lid = 1,
		.enabled = { 0xe, 0x1fe },
		.counters_status = READ_OK,
		.peer = { READ_OK, { "leaf07", 12 }, 5, { 0xe, 0x1fe }, READ_OK },
		.sm_status = READ_TIMED_OUT,
		.pkeys_status = READ_OK,
		.pkey_count = 2,
		.pkeys = { 0x7fff, 0x8001 },
	};
	counter_set(&port->counters, COUNTER_SYMBOL_ERRORS, UINT64_MAX - 1, true);
	counter_set(&port->peer.counters, COUNTER_LINK_DOWNED, 255, false);
	config_set_defaults(&config);
	history_observe(&state.history,
			&(struct observation){ &snapshot, config_find_profile(&config, "n1"),
					       &config.thresholds });
	return capture_encode(
		&(struct capture){ &snapshot, &state, { (char *[]){ line }, 1 }, line });
}

START_TEST(a_capture_round_trips_every_byte_of_the_snapshot)
{
	json_t *json = encode_full_node();
	struct capture capture;
	struct error error;

	ck_assert(capture_decode(json, &capture, &error));
	ck_assert_mem_eq(capture.snapshot->adapters, snapshot.adapters, 2 * sizeof(struct adapter));
	ck_assert_mem_eq(capture.snapshot->ports, snapshot.ports, sizeof(struct port));
	ck_assert_str_eq(capture.snapshot->timestamp.boot_id, "boot");
	ck_assert_str_eq(capture.state->history.ports[0].peer.end.name, "leaf07");
	ck_assert_str_eq(capture.configuration.items[0], "[gate]");
	capture_free(&capture);
	json_decref(json);
}
END_TEST

static const struct {
	const char *text;
	const char *expected_error;
} bad_captures[] = {
	{ "{}", "holds no \"snapshot\"" },
	{ "{\"snapshot\": {\"ports\": [{\"adapter\": 3}]}}", "there is no adapter 3" },
	{ "{\"snapshot\": {\"adapters\": [{\"status\": \"fine\"}]}}", "status" },
	{ "{\"snapshot\": {}, \"configuration\": [\"[gate]\", 1]}", "configuration[1]" },
	{ "{\"snapshot\": {}, \"state\": {\"format\": \"ibgate-state\", \"version\": 999}}",
	  "newer" },
};

START_TEST(an_invalid_capture_is_rejected_with_its_cause)
{
	json_t *json = json_loads(bad_captures[_i].text, 0, nullptr);
	struct capture capture;
	struct error error;

	ck_assert(!capture_decode(json, &capture, &error));
	ck_assert_contains(error.message, bad_captures[_i].expected_error);
	capture_free(&capture);
	json_decref(json);
}
END_TEST

static size_t random_below(unsigned *seed, size_t below)
{
	return (size_t)rand_r(seed) % below;
}

static json_t *random_value(unsigned *seed)
{
	static const char *const values[] = {
		"0",
		"1",
		"-1",
		"255",
		"65535",
		"4294967295",
		"9223372036854775807",
		"-9223372036854775808",
		"0.5",
		"true",
		"null",
		"[]",
		"{}",
		"[{}, {}]",
		"\"\"",
		"\"Down\"",
		"\"Init\"",
		"\"hung\"",
		"\"0xffff\"",
		"\"\\u001b[2J%n\"",
	};

	return json_loads(values[random_below(seed, ARRAY_SIZE(values))], JSON_DECODE_ANY, nullptr);
}

/* Walks down at random, and replaces the value where the walk ends. */
static void mutate_json(json_t *json, unsigned *seed)
{
	while (json_object_size(json) || json_array_size(json)) {
		size_t index = random_below(seed, json_object_size(json) + json_array_size(json));
		void *member = json_object_iter(json);

		for (size_t i = 0; member && i < index; i++)
			member = json_object_iter_next(json, member);

		json_t *child =
			member ? json_object_iter_value(member) : json_array_get(json, index);

		if ((json_object_size(child) || json_array_size(child)) && random_below(seed, 20))
			json = child;
		else if (member ? !json_object_iter_set_new(json, member, random_value(seed))
				: !json_array_set_new(json, index, random_value(seed)))
			return;
	}
}

/* Returns whether the report is free of what would steer a terminal. */
static bool evaluate_and_print(const struct capture *capture)
{
	struct node_check inspection = { .request.config = &config,
					 .profile = config_find_profile(&config, "n1"),
					 .state = capture->state,
					 .snapshot = capture->snapshot,
					 .probed = true };
	char *text = nullptr;
	size_t size = 0;
	FILE *out = open_memstream(&text, &size);

	node_check_finish(&inspection);
	node_report_print(out, &inspection.assessment);
	json_decref(node_report_to_json("check", &inspection.assessment));
	node_check_free(&inspection);
	fclose(out);

	bool is_clean = !strchr(text, '\033');

	free(text);
	return is_clean;
}

START_TEST(mutated_captures_are_rejected_or_evaluated)
{
	json_t *original = encode_full_node();
	unsigned seed = 1;
	unsigned evaluated_count = 0;

	for (unsigned round = 0; round < 1500; round++) {
		json_t *json = json_deep_copy(original);
		struct capture capture;
		struct error error;

		mutate_json(json_object_get(json, "snapshot"), &seed);
		mutate_json(json, &seed);
		if (capture_decode(json, &capture, &error)) {
			evaluated_count++;
			ck_assert_msg(evaluate_and_print(&capture), "round %u", round);
		}
		capture_free(&capture);
		json_decref(json);
	}
	ck_assert_uint_gt(evaluated_count, 100);
	json_decref(original);
}
END_TEST

Suite *create_suite(void)
{
	Suite *all = suite_create("capture");
	TCase *tests = tcase_create("capture");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, a_capture_round_trips_every_byte_of_the_snapshot);
	tcase_add_loop_test(tests, an_invalid_capture_is_rejected_with_its_cause, 0,
			    ARRAY_SIZE(bad_captures));
	tcase_add_test(tests, mutated_captures_are_rejected_or_evaluated);
	suite_add_tcase(all, tests);
	return all;
}
