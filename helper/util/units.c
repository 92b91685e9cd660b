#include "util/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "util/string_util.h"

constexpr double DURATION_MAX_MS = 100.0 * 365 * DAY_S * 1000;

static const struct time_unit {
	const char *spellings[5];
	int64_t ms;
} time_units[] = {
	{ { "w", "week", "weeks" }, WEEK_S * INT64_C(1000) },
	{ { "d", "day", "days" }, DAY_S * INT64_C(1000) },
	{ { "h", "hr", "hrs", "hour", "hours" }, HOUR_S * INT64_C(1000) },
	{ { "m", "min", "mins", "minute", "minutes" }, MINUTE_S * INT64_C(1000) },
	{ { "s", "sec", "secs", "second", "seconds" }, 1000 },
	{ { "ms", "msec", "millisecond", "milliseconds" }, 1 },
};

bool parse_unsigned(const char *text, uint64_t max, uint64_t *value, struct error *error)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	if (!isdigit((unsigned char)*text) || *end)
		return error_set(error, "'%.80s' is not a whole number", text);
	if (errno || *value > max)
		return error_set(error, "%.80s is more than %" PRIu64, text, max);
	return true;
}

/* Advances past a unit name, and returns its duration, or 0 if it is unknown. */
static int64_t parse_unit_ms(const char **text)
{
	const char *word = *text;
	size_t length = 0;

	while (isalpha((unsigned char)word[length]))
		length++;
	*text += length;
	for (size_t i = 0; i < ARRAY_SIZE(time_units); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(time_units[i].spellings); j++) {
			const char *spelling = time_units[i].spellings[j];

			if (spelling && strlen(spelling) == length &&
			    strncasecmp(word, spelling, length) == 0)
				return time_units[i].ms;
		}
	}
	return 0;
}

bool parse_duration_ms(const char *text, int64_t *ms, struct error *error)
{
	const char *at = text;
	double total_ms = 0;

	if (strcmp(text, "0") == 0) {
		*ms = 0;
		return true;
	}
	do {
		char *end;
		const double count = strtod(at, &end);
		const bool is_number = isdigit((unsigned char)*at);

		at = end + strspn(end, " \t");
		const int64_t unit_ms = parse_unit_ms(&at);
		if (!is_number || unit_ms == 0)
			return error_set(
				error,
				"'%.80s' is not a duration with a unit, such as 30s, 10m or 1h30m",
				text);
		total_ms += count * (double)unit_ms;
		at += strspn(at, " \t");
	} while (*at);
	if (total_ms > DURATION_MAX_MS)
		return error_set(error, "'%.80s' is over a century", text);
	*ms = (int64_t)(total_ms + 0.25);
	return true;
}

struct label format_duration(int64_t seconds)
{
	struct label label = { "" };
	const struct time_unit *unit = &time_units[1];
	const int64_t ms = seconds < 0 || seconds > INT64_MAX / 1000 ? 0 : seconds * 1000;

	while (unit->ms > 1000 && ms < unit->ms)
		unit++;
	TEXT_SET(label.text, "%" PRId64 "%s", ms / unit->ms, unit->spellings[0]);
	if (ms % unit->ms >= unit[1].ms)
		TEXT_ADD(label.text, " %" PRId64 "%s", ms % unit->ms / unit[1].ms,
			 unit[1].spellings[0]);
	return label;
}

struct label format_time(int64_t wall_time_s)
{
	struct label label = { "unknown" };
	const time_t time = wall_time_s;
	struct tm fields;

	if (gmtime_r(&time, &fields))
		strftime(label.text, sizeof(label.text), "%Y-%m-%dT%H:%M:%SZ", &fields);
	return label;
}

struct label format_count(uint64_t count)
{
	struct label label = { "" };
	uint64_t scale = 1;

	while (count / scale >= 1000)
		scale *= 1000;
	TEXT_SET(label.text, "%" PRIu64, count / scale);
	while ((scale /= 1000) > 0)
		TEXT_ADD(label.text, ",%03" PRIu64, count / scale % 1000);
	return label;
}

struct label format_guid(uint64_t guid)
{
	struct label label = { "" };

	TEXT_SET(label.text, "0x%016" PRIx64, guid);
	return label;
}
