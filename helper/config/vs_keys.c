#include "config/vs_keys.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "util/line_reader.h"
#include "util/string_util.h"

/* A subnet's 49,151 LIDs take 2 MiB. */
constexpr int FILE_BYTES_MAX = 16 * MEBIBYTE;

/* Parses "0x" and 1 to 16 hexadecimal digits, and advances `text` to the next field. */
static bool parse_field(char **text, uint64_t *value)
{
	if (strncasecmp(*text, "0x", 2) != 0)
		return false;

	const size_t digit_count = strspn(*text + 2, "0123456789abcdefABCDEF");

	*value = strtoull(*text, text, 16);
	*text += strspn(*text, " \t");
	return digit_count >= 1 && digit_count <= 16;
}

static bool parse_line(struct vs_keys *keys, char *line)
{
	struct vs_key entry;

	line[strcspn(line, "#")] = '\0';
	line = text_trim(line);
	if (!*line)
		return true;
	if (!parse_field(&line, &entry.guid))
		return false;
	if (!*line) {
		keys->default_key = entry.guid;
		return true;
	}
	if (!parse_field(&line, &entry.key) || *line)
		return false;
	*ARRAY_PUSH(keys->items, keys->count) = entry;
	return true;
}

static int compare_guids(const void *left, const void *right)
{
	const struct vs_key *a = left;
	const struct vs_key *b = right;

	return (a->guid > b->guid) - (a->guid < b->guid);
}

static bool read_lines(struct vs_keys *keys, struct input *input, struct error *error)
{
	for (char *line; input_read_line(input, &line, error);) {
		if (!line)
			return true;
		if (!parse_line(keys, line))
			return input_set_error(input, error,
					       "expected '0xGUID 0xKEY', or '0xKEY' for all ports");
	}
	return false;
}

bool vs_keys_load(struct vs_keys *keys, const struct config *config, struct error *error)
{
	*keys = (struct vs_keys){};
	if (!*config->policy.vs_key_file)
		return true;

	struct input *input =
		config_open_trusted_file(config->policy.vs_key_file, FILE_BYTES_MAX, error);
	const bool ok = input && read_lines(keys, input, error);

	input_close(input);
	if (!ok)
		vs_keys_free(keys);
	if (keys->count > 0)
		qsort(keys->items, keys->count, sizeof(*keys->items), compare_guids);
	return ok;
}

uint64_t vs_keys_find(const struct vs_keys *keys, uint64_t guid)
{
	const struct vs_key *entry = keys->count
					     ? bsearch(&(struct vs_key){ guid }, keys->items,
						       keys->count, sizeof(*entry), compare_guids)
					     : nullptr;

	return entry ? entry->key : keys->default_key;
}

void vs_keys_free(struct vs_keys *keys)
{
	free(keys->items);
	*keys = (struct vs_keys){};
}
