/* Bounded strings. Truncation never splits a UTF-8 character. */
#ifndef IBGATE_UTIL_STRING_UTIL_H
#define IBGATE_UTIL_STRING_UTIL_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "util/alloc.h"

/* A node description is 64 bytes on the wire. Slurm's node names fit too. */
constexpr int NAME_SIZE = 65;

/* For arrays, whose size the compiler knows. */
#define TEXT_SET(array, ...) text_format(array, sizeof(array), __VA_ARGS__)
#define TEXT_ADD(array, ...) text_append(array, sizeof(array), __VA_ARGS__)

[[gnu::format(printf, 3, 4)]]
void text_format(char *out, size_t size, const char *format, ...);
[[gnu::format(printf, 3, 0)]]
void text_vformat(char *out, size_t size, const char *format, va_list args);
[[gnu::format(printf, 3, 4)]]
void text_append(char *out, size_t size, const char *format, ...);

/* Replaces control characters and bytes that are not UTF-8 with '?'. In place. */
char *text_sanitize(char *text);
/*
 * Undoes, in place, what copying from a terminal, a web page or a word processor does: removes ANSI
 * colors, and converts tabs, no-break spaces, curly quotes and en dashes to ASCII.
 */
char *text_normalize_pasted(char *text);
/* Removes trailing white space in place, and returns the first character that is not white space.
 */
char *text_trim(char *text);
bool text_starts_with(const char *text, const char *prefix);
/* Whether two names differ only in letter case, spaces and punctuation. */
bool text_names_equal(const char *a, const char *b);
/* 64-bit FNV-1a. Stored values depend on it. */
uint64_t text_hash(const char *text);
/* "s" unless the count is one. */
const char *text_get_plural_suffix(size_t count);

/* Finds a likely typo: at most one edit per four characters. Initialize only `text`. */
struct spelling_match {
	const char *text;
	/* Null if no candidate is close. */
	const char *best_match;
	size_t distance;
	/* "; did you mean 'BEST_MATCH'?", or "". */
	char hint[NAME_SIZE + 20];
};

void spelling_add_candidate(struct spelling_match *match, const char *candidate);

#endif
