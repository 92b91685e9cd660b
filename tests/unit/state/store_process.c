#include "state/store_process.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ib/counter.h"
#include "storage/common_codecs.h"
#include "support/temporary_directory.h"
#include "util/clock.h"

static struct error error;

static int64_t get_deadline(void)
{
	return clock_get_monotonic_ms() + 30000;
}

static struct store *load_store(enum store_access access, int64_t lock_deadline_ms,
				enum store_status expected)
{
	struct store *store = store_open("lib/state", "n1", access, lock_deadline_ms);

	ck_assert_int_eq(store_load(store, get_deadline(), &error), expected);
	return store;
}

static bool save_and_close(struct store *store, int64_t drained_s)
{
	store_get_state(store)->drain.current.start_time_s = drained_s;

	const bool saved = store_save(store, WRITE_DURABLE, get_deadline(), &error);

	store_close(store);
	return saved;
}

static void write_state_file(const char *text)
{
	ck_assert(file_make_directories("lib/state", &error));
	write_test_file("lib/state/n1.json", text);
}

START_TEST(what_one_run_saves_the_next_loads)
{
	ck_assert(save_and_close(load_store(STORE_UPDATE, get_deadline(), STORE_MISSING), 7));

	struct store *store = load_store(STORE_READ, 0, STORE_LOADED);

	ck_assert_int_eq(store_get_state(store)->drain.current.start_time_s, 7);
	ck_assert(!save_and_close(store, 8));
}

START_TEST(reading_creates_nothing)
{
	store_close(load_store(STORE_READ, 0, STORE_MISSING));
	ck_assert_int_ne(access("lib", F_OK), 0);
}

START_TEST(a_run_without_the_lock_still_reads_the_state)
{
	ck_assert(save_and_close(load_store(STORE_UPDATE, get_deadline(), STORE_MISSING), 7));

	struct store *holder = load_store(STORE_UPDATE, get_deadline(), STORE_LOADED);
	struct store *second =
		load_store(STORE_UPDATE, clock_get_monotonic_ms() + 20, STORE_READ_ONLY);

	ck_assert_contains(error.message, "another run holds");
	ck_assert_int_eq(store_get_state(second)->drain.current.start_time_s, 7);
	ck_assert(!save_and_close(second, 8));
	store_close(holder);
}

START_TEST(a_corrupt_file_is_quarantined_and_reported)
{
	write_state_file("{\"format\": \"ibgate-state\",\n \"vers");
	ck_assert(save_and_close(load_store(STORE_UPDATE, get_deadline(), STORE_CORRUPT), 7));
	ck_assert_contains(error.message, "n1.json:2: ");
	ck_assert_contains(read_test_file("lib/state/n1.json.corrupt"), "\"vers");
	store_close(load_store(STORE_READ, 0, STORE_LOADED));
}

START_TEST(a_newer_format_is_rejected_and_not_overwritten)
{
	const char *text = "{\"format\": \"ibgate-state\", \"version\": 2, \"history\": 5}";

	write_state_file(text);

	struct store *store = load_store(STORE_UPDATE, get_deadline(), STORE_UNAVAILABLE);

	ck_assert_contains(error.message, "format version 2 is newer");
	ck_assert(!save_and_close(store, 7));
	ck_assert_str_eq(read_test_file("lib/state/n1.json"), text);
}

START_TEST(symbolic_links_are_not_followed)
{
	ck_assert(file_make_directories("lib/state", &error));
	write_test_file("victim", "kept");
	ck_assert_int_eq(symlink("../../victim", "lib/state/n1.json"), 0);
	ck_assert_int_eq(symlink("../../created", "lib/state/n1.lock"), 0);
	ck_assert(save_and_close(load_store(STORE_UPDATE, get_deadline(), STORE_CORRUPT), 7));
	ck_assert_str_eq(read_test_file("victim"), "kept");
	ck_assert_int_ne(access("created", F_OK), 0);
}

START_TEST(a_file_that_others_can_write_is_not_trusted)
{
	write_state_file("{\"format\": \"ibgate-state\", \"version\": 1}");
	store_close(load_store(STORE_READ, 0, STORE_LOADED));
	ck_assert_int_eq(chmod("lib/state/n1.json", 0666), 0);
	store_close(load_store(STORE_READ, 0, STORE_CORRUPT));
}

struct record {
	int8_t small;
	uint64_t guid;
	double ratio;
	size_t count;
	struct counters readings[2];
};

static const struct member record_members[] = {
	{ MEMBER("small", struct record, small, SIGNED) },
	{ MEMBER("guid", struct record, guid, HEX) },
	{ MEMBER("ratio", struct record, ratio, REAL) },
	{ ARRAY("readings", struct record, readings, count, CUSTOM), .codec = &counters_codec },
	{},
};

START_TEST(values_at_the_edges_of_their_types_survive_storing)
{
	struct record before = { -128, UINT64_MAX, NAN, 2 };
	struct record after = {};

	counter_set(&before.readings[1], COUNTER_SYMBOL_ERRORS, UINT64_MAX, true);
	counter_set(&before.readings[1], COUNTER_LINK_DOWNED, 0, false);

	json_t *json = codec_encode(record_members, &before);

	ck_assert(codec_decode(record_members, json, &after, &error));
	ck_assert(after.small == -128 && after.guid == UINT64_MAX && isnan(after.ratio));
	ck_assert(after.count == 2 && after.readings[0].known == 0);
	ck_assert(counter_is_saturated(&after.readings[1], COUNTER_SYMBOL_ERRORS));
	ck_assert(counter_is_known(&after.readings[1], COUNTER_LINK_DOWNED));
	json_decref(json);
}

START_TEST(a_value_that_does_not_fit_is_named_by_its_path)
{
	static const char *const cases[][2] = {
		{ "{\"small\": 128}", "small: expected an integer from -128 to 127" },
		{ "{\"readings\": [{}, {}, {}]}", "readings: expected an array of at most 2" },
		{ "{\"readings\": [{}, {\"wide\": {\"link_downs\": -1}}]}",
		  "readings[1]: link_downs: expected an integer" },
	};
	json_t *json = json_loads(cases[_i][0], 0, nullptr);

	ck_assert(!codec_decode(record_members, json, &(struct record){}, &error));
	ck_assert_contains(error.message, cases[_i][1]);
	json_decref(json);
}

Suite *create_suite(void)
{
	Suite *all = suite_create("store");
	TCase *tests = add_temporary_directory_case(all, "store");

	tcase_add_test(tests, what_one_run_saves_the_next_loads);
	tcase_add_test(tests, reading_creates_nothing);
	tcase_add_test(tests, a_run_without_the_lock_still_reads_the_state);
	tcase_add_test(tests, a_corrupt_file_is_quarantined_and_reported);
	tcase_add_test(tests, a_newer_format_is_rejected_and_not_overwritten);
	tcase_add_test(tests, symbolic_links_are_not_followed);
	tcase_add_test(tests, a_file_that_others_can_write_is_not_trusted);
	tcase_add_test(tests, values_at_the_edges_of_their_types_survive_storing);
	tcase_add_loop_test(tests, a_value_that_does_not_fit_is_named_by_its_path, 0, 3);
	return all;
}
