/*
 * libslurm only formats lists here. Its parser prints errors, returns no cause, exits on some
 * invalid lists and expands all but the last range of a name.
 */
#include "util/hostlist.h"

#include <ctype.h>
#include <slurm/slurm.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "util/lazy_library.h"
#include "util/string_util.h"

#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(26, 11, 0)
/* Earlier releases export it without declaring it. */
void slurm_xfree_ptr(void *pointer);
#endif

#define SEPARATORS ", \t\r\n"
#define DIGITS "0123456789"

constexpr int NUMBER_DIGITS_MAX = 18;

/* Numbers are padded with zeros to the width of the first. */
struct range {
	unsigned long long first;
	unsigned long long last;
	int width;
};

/* Literal text, then a bracket. The last segment of a name has no bracket and no next. */
struct pattern_segment {
	char *text;
	struct range *ranges;
	size_t range_count;
	struct pattern_segment *next;
};

struct hostset {
	/* Names without a bracket, sorted: a long list is mostly these. */
	struct host_names plain;
	struct pattern_segment *patterns;
	size_t pattern_count;
};

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_names(struct host_names *names)
{
	if (names->count > 1)
		qsort(names->items, names->count, sizeof(*names->items), compare_names);
}

static bool parse_number(const char **cursor, unsigned long long *value, struct error *error)
{
	*cursor += strspn(*cursor, " \t");
	size_t digits = strspn(*cursor, DIGITS);

	if (digits == 0)
		return error_set(error, "brackets hold numbers and ranges, as in [1-4,7]");
	if (digits > NUMBER_DIGITS_MAX)
		return error_set(error, "a number has more than %d digits", NUMBER_DIGITS_MAX);
	*value = strtoull(*cursor, nullptr, 10);
	*cursor += digits;
	*cursor += strspn(*cursor, " \t");
	return true;
}

static bool parse_range(const char **cursor, struct range *range, struct error *error)
{
	range->width = (int)strspn(*cursor + strspn(*cursor, " \t"), DIGITS);
	if (!parse_number(cursor, &range->first, error))
		return false;
	range->last = range->first;
	if (**cursor != '-')
		return true;
	++*cursor;
	if (!parse_number(cursor, &range->last, error))
		return false;
	return range->first <= range->last ||
	       error_set(error, "the range %llu-%llu runs backwards", range->first, range->last);
}

static bool parse_bracket(const char **cursor, struct pattern_segment *segment, struct error *error)
{
	do {
		++*cursor;
		if (!parse_range(cursor, ARRAY_PUSH(segment->ranges, segment->range_count), error))
			return false;
	} while (**cursor == ',');
	if (**cursor != ']')
		return error_set(error, "expected ',' or ']' after a number");
	++*cursor;
	return true;
}

static bool parse_pattern(const char **cursor, struct pattern_segment *segment, struct error *error)
{
	for (size_t shortest = 0;; segment = segment->next) {
		const char *start = *cursor;

		while (isalnum((unsigned char)**cursor) || (**cursor && strchr("-_.", **cursor)))
			++*cursor;
		segment->text = xasprintf("%.*s", (int)(*cursor - start), start);
		shortest += strlen(segment->text) + (**cursor == '[');
		if (shortest >= NAME_SIZE)
			return error_set(error, "a name has more than %d characters",
					 NAME_SIZE - 1);
		if (**cursor != '[')
			break;
		if (!parse_bracket(cursor, segment, error))
			return false;
		segment->next = xcalloc(1, sizeof(*segment));
	}
	if (strchr(SEPARATORS, **cursor))
		return true;
	return error_set(error, "'%c' cannot be in a node name; write ranges as in gpu[001-128]",
			 isprint((unsigned char)**cursor) ? **cursor : '?');
}

/* A double, since the product of several ranges overflows any integer. */
static double count_pattern_names(const struct pattern_segment *segment)
{
	double size = 1;

	for (; segment->next; segment = segment->next) {
		double numbers = 0;

		for (size_t i = 0; i < segment->range_count; i++)
			numbers += (double)(segment->ranges[i].last - segment->ranges[i].first + 1);
		size *= numbers;
	}
	return size;
}

static bool parse_list(const char *cursor, struct hostset *hosts, struct error *error)
{
	double size = 0;

	while (*(cursor += strspn(cursor, SEPARATORS))) {
		struct pattern_segment *pattern = ARRAY_PUSH(hosts->patterns, hosts->pattern_count);
		char start[40];

		TEXT_SET(start, "%.*s", (int)sizeof(start), cursor);
		if (!parse_pattern(&cursor, pattern, error))
			return error_add_prefix(error, "bad host list at '%s'",
						text_sanitize(start));
		size += count_pattern_names(pattern);
		if (size > HOSTS_MAX)
			return error_set(error, "the host list names more than %d nodes",
					 HOSTS_MAX);
		if (!pattern->next) {
			*ARRAY_PUSH(hosts->plain.items, hosts->plain.count) = pattern->text;
			hosts->pattern_count--;
		}
	}
	return size > 0 || error_set(error, "the host list is empty");
}

struct hostset *hostset_parse(const char *text, struct error *error)
{
	struct hostset *hosts = xcalloc(1, sizeof(*hosts));

	if (!parse_list(text, hosts, error)) {
		hostset_free(hosts);
		return nullptr;
	}
	sort_names(&hosts->plain);
	return hosts;
}

void hostset_free(struct hostset *hosts)
{
	if (!hosts)
		return;
	for (size_t i = 0; i < hosts->pattern_count; i++) {
		for (struct pattern_segment *segment = &hosts->patterns[i], *next; segment;
		     segment = next) {
			next = segment->next;
			free(segment->text);
			free(segment->ranges);
			if (segment != &hosts->patterns[i])
				free(segment);
		}
	}
	host_names_free(&hosts->plain);
	free(hosts->patterns);
	free(hosts);
}

static bool bracket_contains(const struct pattern_segment *segment, unsigned long long number,
			     int digits, bool is_padded)
{
	for (size_t i = 0; i < segment->range_count; i++) {
		const struct range *range = &segment->ranges[i];

		if (number >= range->first && number <= range->last &&
		    (is_padded ? digits == range->width : digits >= range->width))
			return true;
	}
	return false;
}

/*
 * Digits may follow a bracket, as in n[1-20]0, so each length of the number is tried. Recurses as
 * deep as a name has brackets.
 */
static bool pattern_matches(const struct pattern_segment *segment, const char *name)
{
	unsigned long long number = 0;

	for (const char *text = segment->text; *text; text++)
		if (*text != *name++)
			return false;
	if (!segment->next)
		return *name == '\0';
	for (int digits = 1;
	     digits <= NUMBER_DIGITS_MAX && isdigit((unsigned char)name[digits - 1]); digits++) {
		number = number * 10 + (unsigned)(name[digits - 1] - '0');
		if (bracket_contains(segment, number, digits, name[0] == '0' && digits > 1) &&
		    pattern_matches(segment->next, name + digits))
			return true;
	}
	return false;
}

bool hostset_contains(const struct hostset *hosts, const char *name)
{
	for (size_t i = 0; i < hosts->pattern_count; i++)
		if (pattern_matches(&hosts->patterns[i], name))
			return true;
	return hosts->plain.count > 0 &&
	       bsearch(&name, hosts->plain.items, hosts->plain.count, sizeof(name), compare_names);
}

static bool test_membership(const char *list, const char *name, bool expected)
{
	struct error ignored;
	struct hostset *hosts = hostset_parse(list, &ignored);
	bool result = hosts && hostset_contains(hosts, name) == expected;

	hostset_free(hosts);
	return result;
}

bool hostlist_contains(const char *list, const char *name)
{
	return test_membership(list, name, true);
}

bool hostlist_excludes(const char *list, const char *name)
{
	return test_membership(list, name, false);
}

/* Recurses as deep as a name has brackets. */
static void expand_pattern(const struct pattern_segment *segment, const char *start,
			   struct host_names *names)
{
	if (!segment->next)
		*ARRAY_PUSH(names->items, names->count) = xasprintf("%s%s", start, segment->text);
	for (size_t i = 0; segment->next && i < segment->range_count; i++) {
		const struct range *range = &segment->ranges[i];

		for (unsigned long long number = range->first; number <= range->last; number++) {
			char *name =
				xasprintf("%s%s%0*llu", start, segment->text, range->width, number);

			expand_pattern(segment->next, name, names);
			free(name);
		}
	}
}

struct host_names hostset_expand(const struct hostset *hosts)
{
	struct host_names names = {};
	size_t kept = 0;

	for (size_t i = 0; i < hosts->plain.count; i++)
		*ARRAY_PUSH(names.items, names.count) = xstrdup(hosts->plain.items[i]);
	for (size_t i = 0; i < hosts->pattern_count; i++)
		expand_pattern(&hosts->patterns[i], "", &names);
	sort_names(&names);
	for (size_t i = 0; i < names.count; i++) {
		if (kept > 0 && strcmp(names.items[kept - 1], names.items[i]) == 0)
			free(names.items[i]);
		else
			names.items[kept++] = names.items[i];
	}
	names.count = kept;
	return names;
}

void host_names_free(struct host_names *names)
{
	for (size_t i = 0; i < names->count; i++)
		free(names->items[i]);
	free(names->items);
	*names = (struct host_names){};
}

char *hostlist_from_names(const char *const *names, size_t count)
{
	struct hostlist *list = LIBSLURM(slurm_hostlist_create)(nullptr);
	const char **sorted = xcalloc(count + 1, sizeof(*sorted));

	/* Sorted names merge into ranges as they are pushed; slurm_hostlist_uniq() is quadratic. */
	for (size_t i = 0; i < count; i++)
		sorted[i] = names[i];
	qsort(sorted, count, sizeof(*sorted), compare_names);
	for (size_t i = 0; i < count; i++)
		if (i == 0 || strcmp(sorted[i - 1], sorted[i]) != 0)
			LIBSLURM(slurm_hostlist_push_host)(list, sorted[i]);

	char *folded = LIBSLURM(slurm_hostlist_ranged_string_xmalloc)(list);
	char *text = xstrdup(folded ? folded : "");

	LIBSLURM(slurm_xfree_ptr)(folded);
	LIBSLURM(slurm_hostlist_destroy)(list);
	free(sorted);
	return text;
}
