/*
 * libinih parses the file through read_chunk(). Its limits are fixed at compile time outside
 * Debian, so the reader passes a long line as several continuation lines, decides which lines
 * continue a value, and removes comments, which libinih would also find inside quotes.
 */
#include "config/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>

#include "util/string_util.h"

/* Characters that libinih must not interpret are passed as the byte at the same index. */
static const char special_characters[] = " ;#]";
static const char escape_bytes[] = "\1\2\3\4";
constexpr size_t KEY_LENGTH_MAX = 128;

/* What the next call of on_entry() means. */
enum chunk_kind {
	CHUNK_HEADER,
	CHUNK_ASSIGNMENT,
	CHUNK_NEXT_LINE,
	CHUNK_SAME_LINE,
};

struct reader {
	struct input *input;
	struct ini_entries *entries;
	struct error *error;
	bool failed;
	/* The part of the current line that libinih has not received. */
	char *rest;
	enum chunk_kind kind;
	/* The open assignment, or null. */
	struct ini_entry *entry;
	size_t entry_indent;
	size_t value_length;
};

static void translate(char *text, size_t length, const char *from, const char *to)
{
	for (size_t i = 0; i < length; i++)
		if (strchr(from, text[i]))
			text[i] = to[strchr(from, text[i]) - from];
}

/* A ; that follows no space separates list items. */
static char *remove_comment(char *line)
{
	for (char *at = line; *at; at++) {
		char *closing = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : nullptr;

		if (closing) {
			at = closing;
		} else if (*at == '#' || (*at == ';' && (at == line || at[-1] == ' '))) {
			*at = '\0';
			break;
		}
	}
	return line;
}

/* A PCI address has colons too, so a key before a colon may contain no digit. */
static bool is_assignment(const char *line)
{
	const size_t length = strcspn(line, "=:");

	return length < KEY_LENGTH_MAX &&
	       (line[length] == '=' || (line[length] == ':' && isalpha((unsigned char)*line) &&
					strcspn(line, "0123456789") > length));
}

static bool is_continuation(const struct reader *reader, size_t indent)
{
	const size_t length = reader->value_length;

	return reader->entry && (indent > reader->entry_indent ||
				 (length > 0 && strchr(",\\", reader->entry->value[length - 1])));
}

static char *copy_unescaped(const char *text)
{
	char *copy = xstrdup(text);

	translate(copy, strlen(copy), escape_bytes, special_characters);
	return copy;
}

static void add_entry(struct reader *reader, enum ini_kind kind, const char *name)
{
	struct ini_entry *entry = ARRAY_PUSH(reader->entries->items, reader->entries->count);

	*entry = (struct ini_entry){ kind, input_get_line_number(reader->input),
				     copy_unescaped(name) };
	reader->entry = kind == INI_ASSIGNMENT ? entry : nullptr;
	reader->value_length = 0;
}

/* Sets `rest` and `kind` from the next line that is for libinih. False at the end of the file. */
static bool read_next_line(struct reader *reader)
{
	char *line;

	while (!(reader->failed = !input_read_line(reader->input, &line, reader->error)) && line) {
		char *text = reader->rest = text_trim(remove_comment(text_normalize_pasted(line)));

		if (*text == '[') {
			reader->kind = CHUNK_HEADER;
			reader->failed = text[strlen(text) - 1] != ']';
			return !reader->failed ||
			       input_set_error(reader->input, reader->error,
					       "a section header must end with ']'");
		}
		if (is_assignment(text)) {
			reader->entry_indent = (size_t)(text - line);
			reader->kind = CHUNK_ASSIGNMENT;
			return true;
		}
		if (*text && is_continuation(reader, (size_t)(text - line))) {
			reader->kind = CHUNK_NEXT_LINE;
			return true;
		}
		if (*text)
			add_entry(reader, INI_TEXT, text);
	}
	return false;
}

static char *read_chunk(char *buffer, int size, void *stream)
{
	struct reader *reader = stream;

	if (reader->rest && reader->kind == CHUNK_HEADER) {
		/* libinih reports a section only with an assignment, so supply an empty one. */
		reader->rest = nullptr;
		return memcpy(buffer, "=\n", sizeof("=\n"));
	}
	if (reader->rest && *reader->rest)
		reader->kind = CHUNK_SAME_LINE;
	else if (!read_next_line(reader))
		return nullptr;

	char *chunk = reader->rest;
	const size_t length = strnlen(chunk, (size_t)size - 4);

	reader->rest += length;
	if (reader->kind == CHUNK_HEADER) {
		translate(chunk, length - 1, special_characters + 1, escape_bytes + 1);
		chunk[length - 1] = ']';
	} else {
		translate(chunk, length, special_characters + 1, escape_bytes + 1);
		translate(chunk, 1, special_characters, escape_bytes);
		translate(chunk + length - 1, 1, special_characters, escape_bytes);
	}
	snprintf(buffer, (size_t)size, "%s%.*s\n", reader->kind >= CHUNK_NEXT_LINE ? " " : "",
		 (int)length, chunk);
	return buffer;
}

static int on_entry(void *user, const char *section, const char *name, const char *value)
{
	struct reader *reader = user;

	if (reader->kind == CHUNK_HEADER) {
		add_entry(reader, INI_SECTION, section);
		return 1;
	}
	if (reader->kind == CHUNK_ASSIGNMENT)
		add_entry(reader, INI_ASSIGNMENT, name);

	struct ini_entry *entry = reader->entry;
	const bool is_next_line = reader->kind == CHUNK_NEXT_LINE;
	size_t start = reader->value_length;

	start -= is_next_line && start > 0 && entry->value[start - 1] == '\\';
	reader->value_length = start + is_next_line + strlen(value);
	entry->value = xreallocarray(entry->value, reader->value_length + 1, 1);
	text_format(entry->value + start, reader->value_length + 1 - start, "%s%s",
		    is_next_line ? " " : "", value);
	translate(entry->value + start, reader->value_length - start, escape_bytes,
		  special_characters);
	entry->continued |= is_next_line;
	return 1;
}

bool ini_entries_read(struct input *input, struct ini_entries *entries, struct error *error)
{
	struct reader reader = { input, entries, error };

	ini_parse_stream(read_chunk, &reader, on_entry, &reader);
	return !reader.failed;
}

void ini_entries_free(struct ini_entries *entries)
{
	for (size_t i = 0; i < entries->count; i++) {
		free(entries->items[i].name);
		free(entries->items[i].value);
	}
	free(entries->items);
	*entries = (struct ini_entries){};
}
