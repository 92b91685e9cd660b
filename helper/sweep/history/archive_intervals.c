/* The file of each sweep. It lists only links with errors, so a year of them reads quickly. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "storage/common_codecs.h"
#include "sweep/history/archive_internal.h"
#include "util/line_reader.h"

#define SWEEP_PREFIX "sweep-"

constexpr int SWEEPS_KEPT_MIN = 10;

static const struct document_format format = { "ibgate-sweep", 1, 64 * (size_t)MEBIBYTE };

static const struct member period_members[] = {
	{ MEMBER("since_s", struct period, start_time_s, TIME) },
	{ MEMBER("until_s", struct period, end_time_s, TIME) },
	{ MEMBER("by_interval", struct period, by_interval, BOOL) },
	{ MEMBER("has_phy", struct period, has_phy, BOOL) },
	{},
};

static const struct member ber_members[] = {
	{ MEMBER("ratio", struct ber_delta, ratio, REAL) },
	{ MEMBER("floor", struct ber_delta, floor, REAL) },
	{},
};

static const struct member link_delta_members[] = {
	{ MEMBER("guid", struct link_delta, guid, HEX) },
	{ MEMBER("port", struct link_delta, port, UNSIGNED) },
	{ MEMBER("where", struct link_delta, where, OBJECT), .members = link_end_members },
	{ MEMBER("far_end", struct link_delta, far_end, OBJECT), .members = link_end_members },
	{ MEMBER("errors", struct link_delta, errors, UNSIGNED) },
	{ MEMBER("flaps", struct link_delta, flaps, UNSIGNED) },
	{ MEMBER("since_s", struct link_delta, start_time_s, TIME) },
	{ MEMBER("retrained", struct link_delta, retrained, BOOL) },
	{ MEMBER("replaced", struct link_delta, is_replaced, BOOL) },
	{ MEMBER("post_fec_ber", struct link_delta, ber[BER_POST_FEC], OBJECT),
	  .members = ber_members },
	{ MEMBER("symbol_ber", struct link_delta, ber[BER_SYMBOL], OBJECT),
	  .members = ber_members },
	{},
};

static const char *const growth_names[] = { "growth", "far_growth" };

struct file_name {
	uint64_t number;
	int64_t start_time_s;
};

static struct file_name parse_file_name(const char *path)
{
	char *rest;
	const uint64_t number = strtoull(strrchr(path, '/') + sizeof(SWEEP_PREFIX), &rest, 10);

	return (struct file_name){ number,
				   *rest == '-' ? strtoll(rest + 1, nullptr, 10) : INT64_MAX };
}

uint64_t periods_get_last_number(const struct archive *archive)
{
	struct error ignored;
	g_auto(GStrv) paths = list_directory(archive->directory, SWEEP_PREFIX, &ignored);
	uint64_t last = 0;

	for (char **path = paths; path && *path; path++)
		last = MAX(last, parse_file_name(*path).number);
	return last;
}

static json_t *encode_link_delta(const struct link_delta *link)
{
	json_t *json = codec_encode(link_delta_members, link);

	for (size_t end = 0; link->errors && end < ARRAY_SIZE(growth_names); end++)
		json_object_set_new(
			json, growth_names[end],
			counts_encode(json_object(), link->counts[end], PHYSICAL_COUNTERS));
	return json;
}

static json_t *encode_period(const struct period *period)
{
	json_t *json = codec_encode(period_members, period);
	json_t *links = json_array();

	for (size_t i = 0; i < period->link_count; i++)
		json_array_append_new(links, encode_link_delta(&period->links[i]));
	json_object_set_new(json, "links", links);
	return json;
}

bool periods_save(const struct archive *archive, const struct periods *periods, struct error *error)
{
	g_autofree char *path = g_strdup_printf("%s/" SWEEP_PREFIX "%08" PRIu64 "-%" PRId64 ".json",
						archive->directory, archive->number + 1,
						periods->items[0].start_time_s);
	json_t *list = json_array();

	for (size_t i = 0; i < periods->count; i++)
		json_array_append_new(list, encode_period(&periods->items[i]));
	return document_write(document_wrap(&format, json_pack("{s:o}", "periods", list)), path,
			      WRITE_DURABLE, error);
}

static bool decode_link_delta(const json_t *json, struct link_delta *link, struct error *error)
{
	bool ok = codec_decode(link_delta_members, json, link, error);

	for (size_t end = 0; ok && end < ARRAY_SIZE(growth_names); end++)
		ok = counts_decode(json_object_get(json, growth_names[end]), link->counts[end],
				   PHYSICAL_COUNTERS, error);
	return ok;
}

static bool decode_period(const json_t *json, struct period *period, struct error *error)
{
	const json_t *links = json_object_get(json, "links");
	bool ok = codec_decode(period_members, json, period, error);

	for (size_t i = 0; ok && i < json_array_size(links); i++)
		ok = decode_link_delta(json_array_get(links, i),
				       ARRAY_PUSH(period->links, period->link_count), error);
	return ok;
}

static bool read_file(const char *path, struct periods *periods, struct error *error)
{
	json_t *json = document_load(&format, path, error);
	const json_t *list = json_object_get(json, "periods");
	bool ok = json != nullptr;

	for (size_t i = 0; ok && i < json_array_size(list); i++) {
		struct period period = {};

		ok = decode_period(json_array_get(list, i), &period, error) ||
		     error_add_prefix(error, "%s", path);
		if (ok)
			*ARRAY_PUSH(periods->items, periods->count) = period;
		else
			free(period.links);
	}
	json_decref(json);
	return ok;
}

bool archive_read_periods(const struct archive *archive, int64_t start_time_s,
			  struct periods *periods, struct error *error)
{
	g_auto(GStrv) paths = list_directory(archive->directory, SWEEP_PREFIX, error);
	bool ok = paths != nullptr;

	for (char **path = paths; path && *path; path++) {
		/* A sweep's periods end where the next one's begin. */
		const bool is_old =
			path[1] && parse_file_name(path[1]).start_time_s <= start_time_s;
		const bool was_killed =
			archive->last && parse_file_name(*path).number > archive->number;

		if (!is_old && !was_killed && !read_file(*path, periods, error))
			ok = false;
	}
	return ok;
}

/* A long gap between sweeps may be a clock step, so its contribution to the age is capped. */
bool periods_prune(const struct archive *archive, int64_t now_s, int64_t keep_s,
		   struct error *error)
{
	g_auto(GStrv) paths = list_directory(archive->directory, SWEEP_PREFIX, error);
	const int64_t longest_gap_s = MAX(keep_s / SWEEPS_KEPT_MIN, 1);
	int64_t age_s = 0, end_time_s = now_s;

	for (size_t i = paths ? g_strv_length(paths) : 0; i-- > 0;) {
		const int64_t start_time_s =
			CLAMP(parse_file_name(paths[i]).start_time_s, 0, STORED_TIME_MAX_S);

		if (age_s > keep_s && unlink(paths[i]) != 0)
			return error_set_errno(error, "cannot delete %s", paths[i]);
		age_s += CLAMP(end_time_s - start_time_s, 0, longest_gap_s);
		end_time_s = start_time_s;
	}
	return paths != nullptr;
}
