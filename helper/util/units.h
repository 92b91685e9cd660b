/* Parsing and formatting of human-readable numbers, durations and times. */
#ifndef IBGATE_UTIL_UNITS_H
#define IBGATE_UTIL_UNITS_H

#include <stdint.h>

#include "util/error.h"

constexpr int MINUTE_S = 60;
constexpr int HOUR_S = 60 * MINUTE_S;
constexpr int DAY_S = 24 * HOUR_S;
constexpr int WEEK_S = 7 * DAY_S;

/* A short string returned by value: use `.text` within the same expression. */
struct label {
	char text[48];
};

/* Decimal, or hexadecimal after 0x. The whole text must be the number. */
bool parse_unsigned(const char *text, uint64_t max, uint64_t *value, struct error *error);
/* "90s", "10 min", "1h30m", "1.5h". A number other than 0 needs a unit. */
bool parse_duration_ms(const char *text, int64_t *ms, struct error *error);

/* The two largest units: "45s", "1h 30m", "3d 4h". */
struct label format_duration(int64_t seconds);
/* "2027-01-04T19:25:03Z" */
struct label format_time(int64_t wall_time_s);
/* "12,345" */
struct label format_count(uint64_t count);
/* "0x0002c90300a1b2c3" */
struct label format_guid(uint64_t guid);

#endif
