#include "config/string_list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/hostlist.h"

#define SEPARATORS ",; \t"
#define QUOTES "\"'"

constexpr int ITEM_COUNT_MAX = 4096;
constexpr int ITEM_MAX_BYTES = 128;

/* As a glob, [10-13] would match the one digit 0, 1 or 3. */
static bool has_long_range(const char *word)
{
	const char *open = strchr(word, '[');
	const size_t length = open ? strspn(open + 1, "0123456789,-") : 0;

	if (length == 0 || open[1 + length] != ']' || strspn(open + 1, "0123456789") == length)
		return false;
	for (size_t i = 1; i < length; i++)
		if (isdigit((unsigned char)open[i]) && isdigit((unsigned char)open[i + 1]))
			return true;
	return false;
}

static bool append_item(struct string_list *list, char *word, struct error *error)
{
	*ARRAY_PUSH(list->items, list->count) = word;
	return list->count <= ITEM_COUNT_MAX ||
	       error_set(error, "the list is over %d items", ITEM_COUNT_MAX);
}

/* Only the bracket is a host list: what surrounds it may still hold wildcards. */
static bool append_range(struct string_list *list, const char *word, struct error *error)
{
	const char *open = strchr(word, '[');
	const char *rest = strchr(open, ']') + 1;
	char *range = xasprintf("n%.*s", (int)(rest - open), open);
	struct hostset *hosts = hostset_parse(range, error);
	struct host_names names = hosts ? hostset_expand(hosts) : (struct host_names){};
	bool ok = hosts || error_set(error, "'%s' has a bad range", word);

	for (size_t i = 0; ok && i < names.count; i++)
		ok = append_item(
			list,
			xasprintf("%.*s%s%s", (int)(open - word), word, names.items[i] + 1, rest),
			error);
	host_names_free(&names);
	hostset_free(hosts);
	free(range);
	return ok;
}

static bool add_item(struct string_list *list, const char *text, size_t length, struct error *error)
{
	if (length > ITEM_MAX_BYTES)
		return error_set(error, "'%.40s...' is over %d bytes long", text, ITEM_MAX_BYTES);

	char *word = xasprintf("%.*s", (int)length, text);

	if (!has_long_range(word))
		return append_item(list, word, error);

	const bool ok = append_range(list, word, error);

	free(word);
	return ok;
}

/* Null if a quote or bracket is never closed. */
static const char *find_item_end(const char *text)
{
	if (strchr(QUOTES, *text))
		return strchr(text + 1, *text);
	while (text && *text && !strchr(SEPARATORS, *text))
		text = *text == '[' ? strchr(text, ']') : text + 1;
	return text;
}

bool string_list_parse(const char *text, struct string_list *list, struct error *error)
{
	while (*(text += strspn(text, SEPARATORS))) {
		const size_t quoted = strchr(QUOTES, *text) != nullptr;
		const char *end = find_item_end(text);

		if (!end)
			return error_set(error, "'%.80s' lacks its closing %s", text,
					 quoted ? "quote" : "bracket");
		if (!add_item(list, text + quoted, (size_t)(end - text) - quoted, error))
			return false;
		text = end + quoted;
	}
	return true;
}

char *copy_without_quotes(const char *text)
{
	char *copy = xstrdup(text);

	for (char *quote = copy; (quote = strpbrk(quote, QUOTES));)
		*quote = ' ';
	return copy;
}

bool string_list_parse_unquoted(const char *text, struct string_list *list, struct error *error)
{
	char *plain = copy_without_quotes(text);
	const bool ok = string_list_parse(plain, list, error);

	free(plain);
	return ok;
}

void string_list_free(struct string_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct string_list){};
}
