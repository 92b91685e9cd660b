#include "storage/common_codecs.h"

#include "ib/counter.h"
#include "ib/link.h"
#include "util/timestamp.h"

json_t *counts_encode(json_t *object, const uint64_t *counts, size_t length)
{
	for (size_t counter = 0; counter < length; counter++)
		if (counts[counter])
			json_object_set_new(object, counter_kinds[counter].name,
					    codec_encode_count(counts[counter]));
	return object;
}

bool counts_decode(const json_t *object, uint64_t *counts, size_t length, struct error *error)
{
	for (size_t counter = 0; counter < length; counter++) {
		const json_t *number = json_object_get(object, counter_kinds[counter].name);

		if (number && !codec_decode_count(number, UINT64_MAX, &counts[counter], error))
			return error_add_prefix(error, "%s", counter_kinds[counter].name);
	}
	return true;
}

/* The names of the counters of one width, each with its value. */
static json_t *encode_width(const struct counters *counters, bool wide)
{
	json_t *json = nullptr;

	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		if (!counter_is_known(counters, counter) ||
		    counter_is_wide(counters, counter) != wide)
			continue;
		json = json ? json : json_object();
		json_object_set_new_nocheck(json, counter_kinds[counter].name,
					    codec_encode_count(counters->value[counter]));
	}
	return json;
}

static json_t *encode_counters(const void *counters)
{
	return json_pack("{s:o*, s:o*}", "narrow", encode_width(counters, false), "wide",
			 encode_width(counters, true));
}

static bool decode_width(const json_t *json, struct counters *counters, bool wide,
			 struct error *error)
{
	if (json && !json_is_object(json))
		return error_set(error, "expected an object");
	for (enum counter counter = 0; json && counter < COUNTER_COUNT; counter++) {
		const json_t *value = json_object_get(json, counter_kinds[counter].name);
		uint64_t count;

		if (!value)
			continue;
		if (!codec_decode_count(value, UINT64_MAX, &count, error))
			return error_add_prefix(error, "%s", counter_kinds[counter].name);
		counter_set(counters, counter, count, wide);
	}
	return true;
}

static bool decode_counters(const json_t *json, void *counters, struct error *error)
{
	if (!json_is_object(json))
		return error_set(error, "expected an object");
	return decode_width(json_object_get(json, "narrow"), counters, false, error) &&
	       decode_width(json_object_get(json, "wide"), counters, true, error);
}

const struct codec counters_codec = { encode_counters, decode_counters };

const struct member instant_members[] = {
	{ MEMBER("wall_s", struct clock_reading, wall_time_s, TIME) },
	{ MEMBER("uptime_s", struct clock_reading, uptime_s, TIME) },
	{ MEMBER("boot_id", struct clock_reading, boot_id, TEXT) },
	{},
};

const struct member link_end_members[] = {
	{ MEMBER("name", struct link_end, name, TEXT) },
	{ MEMBER("port", struct link_end, port, UNSIGNED) },
	{},
};

const struct member link_rate_members[] = {
	{ MEMBER("width", struct link_rate, width, ENUM), NAMES(width_names) },
	{ MEMBER("speed", struct link_rate, speed, ENUM), NAMES(speed_names) },
	{},
};

/* These masks are stored as they are, so a new width or speed goes at the end of its enum. */
const struct member link_enabled_members[] = {
	{ MEMBER("widths", struct link_enabled_mask, widths, HEX) },
	{ MEMBER("speeds", struct link_enabled_mask, speeds, HEX) },
	{},
};

const struct member link_members[] = {
	{ MEMBER("state", struct link, state, ENUM), NAMES(port_state_names) },
	{ MEMBER("phys", struct link, phys, ENUM), NAMES(phys_state_names) },
	{ MEMBER("rate", struct link, rate, OBJECT), .members = link_rate_members },
	{},
};
