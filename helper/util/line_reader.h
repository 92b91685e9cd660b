/*
 * Reads users' text files as UTF-8 with LF line endings: drops a byte order mark, converts UTF-16
 * that has one, and converts CR and CRLF.
 */
#ifndef IBGATE_UTIL_LINE_READER_H
#define IBGATE_UTIL_LINE_READER_H

#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

constexpr int MEBIBYTE = 1024 * 1024;
constexpr int INPUT_LINE_MAX = 4 * MEBIBYTE;

struct input;

/* `path` "-" is standard input. Returns null for a directory or a file over `max_bytes`. */
struct input *input_open(const char *path, uint64_t max_bytes, struct error *error);
/* The same for an open file. Owns `fd`, also on failure. `name` is for error messages. */
struct input *input_open_fd(int fd, const char *name, uint64_t max_bytes, struct error *error);
/* Accepts null. */
void input_close(struct input *input);

/*
 * Sets `*line` to the next line without its LF, or to null at end of file. The line is writable and
 * valid until the next call. Fails on a NUL byte or a line over INPUT_LINE_MAX.
 */
bool input_read_line(struct input *input, char **line, struct error *error);
/* Reads up to 64 KiB, valid until the next call. `*size` is 0 at end of file. */
bool input_read_block(struct input *input, const char **data, size_t *size, struct error *error);
/* The same, but leaves the data unread. For format detection. */
bool input_peek(struct input *input, const char **data, size_t *size, struct error *error);
/* Returns the rest of the file, which the caller frees, or null on failure or a NUL byte. */
char *input_read_all(struct input *input, struct error *error);

const char *input_get_name(const struct input *input);
/* These four refer to the line that input_read_line() returned last. */
size_t input_get_line_number(const struct input *input);
size_t input_get_line_length(const struct input *input);
/* Whether the file ends in this line, without a line ending. */
bool input_line_is_unterminated(const struct input *input);
/* Sets "NAME:LINE: message" and returns false. */
[[gnu::format(printf, 3, 4)]]
bool input_set_error(const struct input *input, struct error *error, const char *format, ...);

#endif
