/*
 * Each member of each version-1 format survives being loaded and saved. An absent key reads as
 * zero, so no other test would notice a key that was renamed or dropped.
 */
#include <fnmatch.h>
#include <glib.h>

#include "bandwidth/baseline.h"
#include "state/capture.h"
#include "support/temporary_directory.h"
#include "support/unit.h"
#include "sweep/history/archive.h"
#include "topology/codec.h"

#define FIXTURES SOURCE_DIRECTORY "/tests/stored/version-1-members/"
#define SUBNET FIXTURES "subnet-0x0002c90200000001"

/*
 * Paths of members that are not written back as they were read, as fnmatch() patterns. Each needs a
 * reason, and a member that is migrated needs a test of its own.
 */
static const char *const retired_members[] = {
	/* The release that wrote the file. */
	"/release",
	/* It qualified a cached result of max_drained, which no longer has a second limit. */
	"*/cap_was_half",
	/* Bursts are found from the times of the delta records. */
	"*/tallies/*/first_s",
	"*/tallies/*/samples",
	/* A sweep's failure for errors is derived from the stored periods. */
	"*/kept/failed_s",
	"*/kept/failed_within_s",
	"*/kept/was_held",
};

static bool is_retired(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(retired_members); i++)
		if (fnmatch(retired_members[i], path, 0) == 0)
			return true;
	return false;
}

/* `actual` may have more members than `expected`: adding one needs no new format version. */
static void assert_members_kept(json_t *expected, const json_t *actual, const char *path)
{
	const char *key;
	json_t *value;
	size_t index;

	if (is_retired(path))
		return;
	ck_assert_msg(actual, "member %s is lost", path);
	if (json_is_object(expected)) {
		json_object_foreach (expected, key, value) {
			g_autofree char *child = g_strdup_printf("%s/%s", path, key);

			assert_members_kept(value, json_object_get(actual, key), child);
		}
	} else if (json_is_array(expected)) {
		json_array_foreach (expected, index, value) {
			g_autofree char *child = g_strdup_printf("%s/%zu", path, index);

			assert_members_kept(value, json_array_get(actual, index), child);
		}
	} else {
		ck_assert_msg(json_equal(expected, actual), "member %s has changed", path);
	}
}

static json_t *load_json(const char *path)
{
	json_t *json = json_load_file(path, 0, nullptr);

	ck_assert_msg(json, "cannot load %s", path);
	return json;
}

/* Takes ownership of `saved`. */
static void assert_round_trip(const char *fixture_path, json_t *saved)
{
	json_auto_t *fixture = load_json(fixture_path);

	assert_members_kept(fixture, saved, "");
	json_decref(saved);
}

START_TEST(a_state_file_keeps_every_member)
{
	static struct node_state state;
	struct error error;

	ck_assert_int_eq(
		state_decode("state", read_test_file(FIXTURES "state.json"), &state, &error),
		DOCUMENT_OK);
	g_autofree char *text = state_encode(&state);

	assert_round_trip(FIXTURES "state.json", json_loads(text, 0, nullptr));
}
END_TEST

START_TEST(a_fallback_drain_state_keeps_every_member)
{
	json_auto_t *fixture = load_json(FIXTURES "ledger.json");
	const struct document_format format = { "ibgate-ledger", 1 };
	struct drain_state state = {};
	struct error error;

	ck_assert(codec_decode(drain_state_members, fixture, &state, &error));
	assert_round_trip(FIXTURES "ledger.json",
			  document_wrap(&format, codec_encode(drain_state_members, &state)));
}
END_TEST

START_TEST(a_capture_keeps_every_member)
{
	struct capture capture;
	struct error error;

	ck_assert_msg(capture_load(FIXTURES "capture.json", &capture, &error), "%s", error.message);
	assert_round_trip(FIXTURES "capture.json", capture_encode(&capture));
	capture_free(&capture);
}
END_TEST

START_TEST(a_fabric_baseline_keeps_every_member)
{
	json_auto_t *fixture = load_json(SUBNET "/baseline.json");
	struct error error;
	struct fabric *fabric = fabric_decode(fixture, &error);

	ck_assert_msg(fabric, "%s", error.message);
	assert_round_trip(SUBNET "/baseline.json", fabric_encode(fabric, ENCODE_BASELINE));
	fabric_free(fabric);
}
END_TEST

START_TEST(stored_sweeps_keep_every_member)
{
	struct archive archive;
	struct periods periods = {};
	struct error error;

	ck_assert_msg(archive_read(&archive, SUBNET, &error), "%s", error.message);
	ck_assert_msg(archive_read_periods(&archive, 0, &periods, &error), "%s", error.message);

	/* Saves the same sweep again, in the working directory. */
	g_free(archive.directory);
	archive.directory = g_strdup(".");
	archive.number--;
	ck_assert_msg(archive_save(&archive, archive.last, &periods, INT32_MAX, &error), "%s",
		      error.message);
	assert_round_trip(SUBNET "/last.json", load_json("last.json"));
	assert_round_trip(SUBNET "/sweep-00000007-1789999000.json",
			  load_json("sweep-00000007-1789999000.json"));
	periods_free(&periods);
	archive_close(&archive);
}
END_TEST

START_TEST(a_bandwidth_baseline_keeps_every_measurement)
{
	struct endpoint endpoint = { .node = "n1", .port = { .device = "mlx5_0", .number = 1 } };
	struct benchmark benchmark = { .endpoints = &endpoint, .endpoint_count = 1 };
	struct error error;
	json_auto_t *baseline = bandwidth_baseline_load(FIXTURES "bandwidth.json", false, &error);
	double expected = 300.5;

	ck_assert_msg(baseline, "%s", error.message);
	bandwidth_baseline_apply(baseline, &benchmark);
	for (size_t scope = 0; scope < SCOPE_COUNT; scope++)
		for (size_t test = 0; test < TEST_COUNT; test++)
			ck_assert_double_eq(endpoint.baseline[scope][test], expected++);
}
END_TEST

Suite *create_suite(void)
{
	Suite *suite = suite_create("version 1");
	TCase *tests = add_temporary_directory_case(suite, "round trip");

	tcase_add_test(tests, a_state_file_keeps_every_member);
	tcase_add_test(tests, a_fallback_drain_state_keeps_every_member);
	tcase_add_test(tests, a_capture_keeps_every_member);
	tcase_add_test(tests, a_fabric_baseline_keeps_every_member);
	tcase_add_test(tests, stored_sweeps_keep_every_member);
	tcase_add_test(tests, a_bandwidth_baseline_keeps_every_measurement);
	return suite;
}
