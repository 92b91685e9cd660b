#include "phy/field_parsers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/string_util.h"

constexpr int GROUP_DIGITS = 3;
constexpr int NUMBER_TEXT_SIZE = 400;
static const char DIGITS[] = "0123456789";
static const char UNICODE_MINUS[] = "\u2212";

/* Returns the length of the digit group separator at `text`, or 0 if no group follows one. */
static size_t get_group_separator_length(const char *text, char grouping_mark)
{
	static const char *const separators[] = { " ", "'", "\u00a0", "\u202f", "\xa0" };
	size_t length = *text && *text == grouping_mark;

	for (size_t i = 0; *text && i < ARRAY_SIZE(separators); i++)
		if (text_starts_with(text, separators[i]))
			length = strlen(separators[i]);
	return length && strspn(text + length, DIGITS) == GROUP_DIGITS ? length : 0;
}

static bool is_mark(const char *text)
{
	return (text[0] == '.' || text[0] == ',') && text[1] >= '0' && text[1] <= '9';
}

/* Returns the end of the integer part at `digits`, and sets number->ambiguous_separator. */
static const char *skip_integer_part(const char *digits, struct number *number)
{
	const size_t leading = strspn(digits, DIGITS);
	const char *end = digits + leading;
	char grouping_mark = 0;

	if (leading == 0 || leading > GROUP_DIGITS || *digits == '0')
		return end;
	/* A mark that another follows groups thousands. */
	if (is_mark(end) && strspn(end + 1, DIGITS) == GROUP_DIGITS)
		*(is_mark(end + 1 + GROUP_DIGITS) ? &grouping_mark : &number->ambiguous_separator) =
			*end;
	for (size_t length; (length = get_group_separator_length(end, grouping_mark));)
		end += length + GROUP_DIGITS;
	return end;
}

/*
 * Up to 16 digits with an optional decimal point, which nearly every row of telemetry has several
 * of. strtod() gives the same value at ten times the cost.
 */
static bool parse_short_decimal(const char *text, struct number *number)
{
	const char *at = text;
	int64_t digits = 0;
	double divisor = 1;
	int exponent = 0;

	for (; *at >= '0' && *at <= '9' && at - text < 16; at++)
		digits = digits * 10 + (*at - '0');
	if (at > text && *at == '.')
		for (at++; *at >= '0' && *at <= '9' && at - text < 16; at++, exponent--) {
			digits = digits * 10 + (*at - '0');
			divisor *= 10;
		}
	*number = (struct number){ (double)digits / divisor, at, .exponent = exponent };
	if (exponent == -GROUP_DIGITS && *text != '0' && at - text <= 2 * GROUP_DIGITS + 1)
		number->ambiguous_separator = '.';
	return at > text && !*at;
}

static bool parse_any_number(const char *text, struct number *number)
{
	const bool has_unicode_minus = text_starts_with(text, UNICODE_MINUS);
	const char *digits =
		text + (has_unicode_minus ? strlen(UNICODE_MINUS) : *text == '-' || *text == '+');
	char normalized[NUMBER_TEXT_SIZE];
	size_t length = 0;
	char *end;

	*number = (struct number){};
	const char *fraction = skip_integer_part(digits, number);
	const int decimal_count = is_mark(fraction) ? (int)strspn(fraction + 1, DIGITS) : 0;

	if ((fraction == digits && decimal_count == 0) || strlen(digits) >= sizeof(normalized))
		return false;
	for (const char *at = digits; at < fraction; at++)
		if (*at >= '0' && *at <= '9')
			normalized[length++] = *at;
	memcpy(normalized + length, fraction, strlen(fraction) + 1);
	if (decimal_count > 0)
		normalized[length] = '.';
	number->value = strtod(normalized, &end) * (has_unicode_minus || *text == '-' ? -1 : 1);

	const char *exponent = fraction + (decimal_count > 0 ? 1 + decimal_count : 0);
	const char *suffix = fraction + (end - (normalized + length));

	number->suffix = suffix + strspn(suffix, " ");
	number->has_exponent = exponent < suffix && (*exponent == 'e' || *exponent == 'E');
	number->exponent = -decimal_count;
	if (number->has_exponent) {
		number->exponent +=
			(int)fmax(fmin((double)strtol(exponent + 1, nullptr, 10), 999), -999);
		number->ambiguous_separator = 0;
	}
	return isfinite(number->value);
}

bool number_parse(const char *text, struct number *number)
{
	return parse_short_decimal(text, number) || parse_any_number(text, number);
}

bool value_is_absent(const char *text)
{
	static const char *const spellings[] = { "n/a",  "",  "na", "#n/a",   "nan", "null",
						 "none", "-", "--", "#null!", "err" };

	if (*text >= '0' && (*text | ' ') != 'n' && (*text | ' ') != 'e')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (strcasecmp(text, spellings[i]) == 0)
			return true;
	return false;
}

double ber_from_number(double value)
{
	if (!(value >= 0 && value <= 1))
		return NAN;
	/* One error in a century at 800 Gb/s is still 4e-22. */
	return value < 1e-100 ? 0 : value;
}

double ber_from_parts(double coefficient, double magnitude)
{
	/* The fields have 4 and 8 bits. Both are zero in a register that was never filled. */
	if (!(coefficient >= 0 && coefficient <= 15 && magnitude > 0 && magnitude <= 255))
		return NAN;
	/* A division by an exact power of ten rounds as strtod() does: 5E-12 equals 5e-12. */
	return ber_from_number(coefficient / pow(10, magnitude));
}

int code_from_text(const char *text)
{
	struct number number;

	if (!number_parse(text, &number) || *number.suffix || number.value < 0 ||
	    number.value > INT32_MAX || number.value != (int)number.value)
		return -1;
	return (int)number.value;
}

/* The first row whose `part` is in the text matches. The last has none, and is the default. */
struct keyword {
	const char *part;
	int value;
};

static int match_keyword(const char *text, const struct keyword *row)
{
	while (row->part && !strcasestr(text, row->part))
		row++;
	return row->value;
}

static const struct keyword phys_keywords[] = {
	{ "linkup", PHYS_LINK_UP },   { "link up", PHYS_LINK_UP },   { "link_up", PHYS_LINK_UP },
	{ "inactive", PHYS_POLLING }, { "active", PHYS_LINK_UP },    { "poll", PHYS_POLLING },
	{ "down", PHYS_POLLING },     { "disable", PHYS_DISABLED },  { "clos", PHYS_DISABLED },
	{ "sleep", PHYS_SLEEP },      { "training", PHYS_TRAINING }, { "recovery", PHYS_RECOVERY },
	{ "test", PHYS_TEST },        { nullptr, PHYS_UNKNOWN },
};

enum phys_state phys_from_text(const char *text)
{
	int code = code_from_text(text);

	if (code < 0)
		return match_keyword(text, phys_keywords);
	return code < PHYS_STATE_COUNT ? code : PHYS_UNKNOWN;
}

enum phys_state phys_from_phy_manager_code(unsigned code)
{
	static const enum phys_state states[] = {
		PHYS_DISABLED, PHYS_POLLING,  PHYS_POLLING,  PHYS_LINK_UP,  PHYS_DISABLED,
		PHYS_TRAINING, PHYS_SLEEP,    PHYS_DISABLED, PHYS_TRAINING, PHYS_TRAINING,
		PHYS_TRAINING, PHYS_TRAINING, PHYS_TRAINING, PHYS_TRAINING,
	};

	return code < ARRAY_SIZE(states) ? states[code] : PHYS_UNKNOWN;
}

enum phys_state phys_from_phy_manager_text(const char *text)
{
	/* Steps on the way to "Active", such as "Physical LinkUp" and "SubFSM active". */
	static const struct keyword steps[] = {
		{ "physical", PHYS_TRAINING }, { "phy_up", PHYS_TRAINING },
		{ "subfsm", PHYS_TRAINING },   { "sub_fsm", PHYS_TRAINING },
		{ "detect", PHYS_TRAINING },   { "sync", PHYS_TRAINING },
		{ "negotiat", PHYS_TRAINING }, { "open", PHYS_POLLING },
		{ nullptr, PHYS_UNKNOWN },
	};
	int code = code_from_text(text);

	if (code >= 0)
		return phys_from_phy_manager_code((unsigned)code);
	enum phys_state step = match_keyword(text, steps);

	return step ? step : phys_from_text(text);
}

/* Firmware's speed bits are the same as those of verbs. */
enum speed speed_from_text(const char *text)
{
	int code = code_from_text(text);

	if (code >= 0)
		return speed_from_verbs((uint32_t)code);
	return speed_parse(strncasecmp(text, "IB", 2) == 0 ? text + 2 : text);
}

enum fec fec_from_code(unsigned code)
{
	static const enum fec kinds[] = {
		FEC_OTHER, FEC_OTHER, FEC_OTHER, FEC_OTHER, FEC_KP4, FEC_PLR, FEC_KP4,
		FEC_KP4,   FEC_PLR,   FEC_OTHER, FEC_OTHER, FEC_PLR, FEC_PLR, FEC_PLR,
		FEC_PLR,   FEC_PLR,   FEC_PLR,   FEC_PLR,   FEC_PLR,
	};

	return code < ARRAY_SIZE(kinds) ? kinds[code] : FEC_UNKNOWN;
}

enum fec fec_from_text(const char *text)
{
	static const struct keyword keywords[] = {
		{ "PLR", FEC_PLR },   { "544", FEC_KP4 },  { "KP4", FEC_KP4 },
		{ "FEC", FEC_OTHER }, { "RS", FEC_OTHER }, { nullptr, FEC_UNKNOWN },
	};
	int code = code_from_text(text);

	return code < 0 ? (enum fec)match_keyword(text, keywords) : fec_from_code((unsigned)code);
}

enum cable_kind cable_from_code(unsigned code)
{
	static const enum cable_kind kinds[] = {
		CABLE_UNKNOWN, CABLE_ACTIVE,  CABLE_OPTICAL, CABLE_COPPER,  CABLE_NONE,
		CABLE_COPPER,  CABLE_OPTICAL, CABLE_OPTICAL, CABLE_OPTICAL,
	};

	return code < ARRAY_SIZE(kinds) ? kinds[code] : CABLE_UNKNOWN;
}

enum cable_kind cable_from_text(const char *text)
{
	static const struct keyword keywords[] = {
		{ "unplugged", CABLE_NONE }, { "active cable", CABLE_ACTIVE },
		{ "copper", CABLE_COPPER },  { "passive", CABLE_COPPER },
		{ "DAC", CABLE_COPPER },     { "twisted", CABLE_COPPER },
		{ "optic", CABLE_OPTICAL },  { "AOC", CABLE_OPTICAL },
		{ " nm", CABLE_OPTICAL },    { nullptr, CABLE_UNKNOWN },
	};
	int code = code_from_text(text);

	return code < 0 ? (enum cable_kind)match_keyword(text, keywords)
			: cable_from_code((unsigned)code);
}
