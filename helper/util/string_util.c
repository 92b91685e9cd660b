#include "util/string_util.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

constexpr int EDIT_DISTANCE_LENGTH_MAX = 64;

static bool is_continuation(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

/* The length of the well-formed character that starts the text, or 0. */
static size_t decode_utf8(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char lead = (unsigned char)text[0];
	const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4)
		return 0;
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if (!is_continuation(text[i]))
			return 0;
		*code = *code << 6 | ((unsigned char)text[i] & 0x3fU);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static void drop_split_character(char *text, size_t length)
{
	uint32_t code;
	size_t start = length;

	while (start > 0 && length - start < 3 && is_continuation(text[start - 1]))
		start--;
	if (start > 0 && decode_utf8(&text[start - 1], &code) == 0)
		text[start - 1] = '\0';
}

void text_vformat(char *out, size_t size, const char *format, va_list args)
{
	const int length = vsnprintf(out, size, format, args);

	if (length < 0)
		out[0] = '\0';
	else if ((size_t)length >= size)
		drop_split_character(out, size - 1);
}

void text_format(char *out, size_t size, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vformat(out, size, format, args);
	va_end(args);
}

void text_append(char *out, size_t size, const char *format, ...)
{
	const size_t used = strlen(out);
	va_list args;

	va_start(args, format);
	text_vformat(out + used, size - used, format, args);
	va_end(args);
}

/* C0 and C1 controls, and the separators and overrides that reorder a line on a terminal. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0x9f) ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

char *text_sanitize(char *text)
{
	for (char *at = text; *at;) {
		uint32_t code;
		const size_t length = decode_utf8(at, &code);

		if (length == 0 || is_control(code))
			*at++ = '?';
		else
			at += length;
	}
	return text;
}

/* The length of the ANSI color or erase-line sequence that starts `text`, or 0. */
static size_t get_escape_length(const char *text)
{
	if (!text_starts_with(text, "\033["))
		return 0;

	const size_t length = 2 + strspn(text + 2, "0123456789;");

	return text[length] == 'm' || text[length] == 'K' ? length + 1 : 0;
}

static char read_as_ascii(const char **cursor)
{
	static const struct {
		const char *utf8;
		char ascii;
	} replacements[] = {
		{ "\t", ' ' },      { "\u00a0", ' ' },  { "\u202f", ' ' },
		{ "\ufeff", ' ' },  { "\u201c", '"' },  { "\u201d", '"' },
		{ "\u2018", '\'' }, { "\u2019", '\'' }, { "\u2013", '-' },
	};

	for (size_t i = 0; i < ARRAY_SIZE(replacements); i++) {
		if (text_starts_with(*cursor, replacements[i].utf8)) {
			*cursor += strlen(replacements[i].utf8);
			return replacements[i].ascii;
		}
	}
	return *(*cursor)++;
}

char *text_normalize_pasted(char *text)
{
	char *out = text;

	for (const char *at = text; *at;) {
		if (*at >= ' ' && *at <= '~')
			*out++ = *at++;
		else if (get_escape_length(at) > 0)
			at += get_escape_length(at);
		else
			*out++ = read_as_ascii(&at);
	}
	*out = '\0';
	return text;
}

char *text_trim(char *text)
{
	size_t length = strlen(text);

	while (length > 0 && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *skip_punctuation(const char *text)
{
	while (isspace((unsigned char)*text) || ispunct((unsigned char)*text))
		text++;
	return text;
}

static bool letters_equal(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

bool text_names_equal(const char *a, const char *b)
{
	for (;; a++, b++) {
		a = skip_punctuation(a);
		b = skip_punctuation(b);
		if (!letters_equal(*a, *b))
			return false;
		if (!*a)
			return true;
	}
}

uint64_t text_hash(const char *text)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
	return hash;
}

const char *text_get_plural_suffix(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Damerau-Levenshtein distance, ignoring case. */
static size_t compute_edit_distance(const char *a, const char *b)
{
	const size_t rows = strnlen(a, EDIT_DISTANCE_LENGTH_MAX);
	const size_t columns = strnlen(b, EDIT_DISTANCE_LENGTH_MAX);
	unsigned cost[EDIT_DISTANCE_LENGTH_MAX + 1][EDIT_DISTANCE_LENGTH_MAX + 1] = {};

	for (unsigned i = 0; i <= EDIT_DISTANCE_LENGTH_MAX; i++)
		cost[i][0] = cost[0][i] = i;
	for (size_t i = 1; i <= rows; i++) {
		for (size_t j = 1; j <= columns; j++) {
			unsigned best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;

			best = MIN(best, cost[i - 1][j - 1] + !letters_equal(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && letters_equal(a[i - 1], b[j - 2]) &&
			    letters_equal(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[rows][columns];
}

void spelling_add_candidate(struct spelling_match *match, const char *candidate)
{
	const size_t distance = compute_edit_distance(match->text, candidate);
	const size_t max_distance = MIN((strlen(match->text) + 3) / 4, 3);

	if (distance <= max_distance && (!match->best_match || distance < match->distance)) {
		match->best_match = candidate;
		match->distance = distance;
		TEXT_SET(match->hint, "; did you mean '%s'?", candidate);
	}
}
