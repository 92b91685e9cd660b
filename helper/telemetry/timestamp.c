#include "telemetry/timestamp.h"

#include <glib.h>
#include <string.h>
#include <time.h>

#include "phy/field_parsers.h"
#include "util/units.h"

/* A spreadsheet counts days from 1899-12-30. These are 1970, 2000 and 2100. */
constexpr int SERIAL_EPOCH = 25569;
constexpr int SERIAL_MIN = 36526;
constexpr int SERIAL_MAX = 73051;

/* No date after 1973 is ambiguous between these units. */
static double get_unit_us(double count)
{
	if (count >= 1e17)
		return 1e-3;
	if (count >= 1e14)
		return 1;
	return count >= 1e11 ? 1e3 : 1e6;
}

static bool parse_count(const char *text, struct timestamp *timestamp)
{
	struct number number;

	if (!number_parse(text, &number) || *number.suffix || number.value < 0 ||
	    number.value >= 9e18)
		return false;
	if (number.value >= SERIAL_MIN && number.value < SERIAL_MAX)
		number.value = round((number.value - SERIAL_EPOCH) * DAY_S);

	const double unit_us = get_unit_us(number.value);

	timestamp->wall_us = (int64_t)(number.value * unit_us);
	timestamp->is_rounded =
		number.exponent > 0 && pow(10, number.exponent) * unit_us > MINUTE_S * MICROSECONDS;
	return true;
}

/* Advances `text` past the first of the null-terminated `formats` that matches. */
static bool parse_first_format(const char **text, const char *const *formats, struct tm *time)
{
	for (; *formats; formats++) {
		struct tm parsed = *time;
		const char *end = strptime(*text, *formats, &parsed);

		/* %Y also matches the two digits of %y. */
		if (end && parsed.tm_year >= 70) {
			*text = end;
			*time = parsed;
			return true;
		}
	}
	return false;
}

/* Parses a date, an optional time of day and an optional zone. */
static bool parse_date(const char *text, struct timestamp *timestamp, struct error *error)
{
	static const char *const dates[] = { "%Y-%m-%d", "%Y/%m/%d",  "%d.%m.%Y", "%d.%m.%y",
					     "%d/%m/%Y", "%d/%m/%y",  "%d-%m-%Y", "%d-%b-%Y",
					     "%d %b %Y", "%b %d, %Y", nullptr };
	static const char *const us_dates[] = { "%m/%d/%Y", "%m/%d/%y", nullptr };
	static const char *const clocks[] = { " %r", " %I:%M %p", " %T", " %R", "T%R", nullptr };
	static const char *const zones[] = { " %z", " %Z %z", " UTC", nullptr };
	struct tm time = {};
	struct tm us_time = {};
	const char *rest = text;
	const char *us_rest = text;
	const bool is_date = parse_first_format(&rest, dates, &time);
	const bool is_us_date = parse_first_format(&us_rest, us_dates, &us_time);

	if (is_date && is_us_date && time.tm_mon != us_time.tm_mon)
		return error_set(error,
				 "'%.40s' may have the day or the month first: save the column as "
				 "YYYY-MM-DD HH:MM:SS",
				 text);
	if (is_us_date) {
		time = us_time;
		rest = us_rest;
	}
	parse_first_format(&rest, clocks, &time);
	parse_first_format(&rest, zones, &time);
	if (rest == text || *rest)
		return error_set(error,
				 "'%.40s' is neither a count since the epoch nor a date such as "
				 "2026-03-05 16:26:11",
				 text);

	const long offset_s = time.tm_gmtoff;

	timestamp->wall_us = (timegm(&time) - offset_s) * MICROSECONDS;
	return true;
}

bool timestamp_parse(const char *text, struct timestamp *timestamp, struct error *error)
{
	if (*text && *timestamp->date && strcmp(text, timestamp->date) == 0)
		return true;
	timestamp->is_rounded = false;
	*timestamp->date = '\0';
	if (parse_count(text, timestamp))
		return true;

	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autoptr(GDateTime) iso = g_date_time_new_from_iso8601(text, utc);

	if (iso)
		timestamp->wall_us =
			g_date_time_to_unix(iso) * MICROSECONDS + g_date_time_get_microsecond(iso);
	else if (!parse_date(text, timestamp, error))
		return false;
	if (g_strlcpy(timestamp->date, text, sizeof(timestamp->date)) >= sizeof(timestamp->date))
		*timestamp->date = '\0';
	return true;
}
