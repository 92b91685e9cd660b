#include "util/line_reader.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/string_util.h"
#include "util/units.h"

constexpr int BLOCK_BYTES = 64 * 1024;
/* Enough for a byte order mark, or for any UTF-16 character. */
constexpr size_t RAW_MIN_BYTES = 4;

/* `stream` yields UTF-8 with LF line endings, which read_decoded() makes from `fd`. */
struct input {
	FILE *stream;
	int fd;
	char *name;
	uint64_t max_bytes;
	uint64_t bytes_read;
	bool at_end;
	/* Null unless the file is UTF-16. */
	iconv_t converter;
	bool after_cr;
	/* Decoded bytes since the last LF. getline() has no limit of its own. */
	size_t unterminated_bytes;
	bool limits_line_length;
	/* The cause of ferror(stream). */
	struct error error;
	char *line;
	size_t line_capacity;
	size_t line_length;
	size_t line_number;
	size_t raw_size;
	char raw[BLOCK_BYTES];
	char stream_buffer[BLOCK_BYTES];
	char block[BLOCK_BYTES + 1];
};

static bool check_size(struct input *input, uint64_t bytes)
{
	return bytes <= input->max_bytes ||
	       error_set(&input->error, "%s: the file is over the limit of %s MiB", input->name,
			 format_count(input->max_bytes / MEBIBYTE).text);
}

static bool fill_raw(struct input *input)
{
	while (input->raw_size < RAW_MIN_BYTES && !input->at_end) {
		const ssize_t length = TEMP_FAILURE_RETRY(read(
			input->fd, input->raw + input->raw_size, BLOCK_BYTES - input->raw_size));

		if (length < 0)
			return error_set_errno(&input->error, "%s", input->name);
		input->at_end = length == 0;
		input->raw_size += (size_t)length;
		input->bytes_read += (size_t)length;
	}
	return check_size(input, input->bytes_read);
}

/* `*size` is the capacity of `out` on entry, and the decoded length on return. */
static bool decode_raw(struct input *input, char *out, size_t *size)
{
	char *from = input->raw;
	size_t remaining = *size;

	if (input->converter) {
		/* EINVAL is an incomplete character, which the next read may complete. */
		if (iconv(input->converter, &from, &input->raw_size, &out, &remaining) ==
			    (size_t)-1 &&
		    (errno == EILSEQ || (errno == EINVAL && input->at_end)))
			return error_set(&input->error, "%s: invalid or truncated UTF-16",
					 input->name);
		*size -= remaining;
	} else {
		*size = MIN(*size, input->raw_size);
		memcpy(out, from, *size);
		from += *size;
		input->raw_size -= *size;
	}
	memmove(input->raw, from, input->raw_size);
	return true;
}

/* Converts CR and CRLF to LF in place, and returns the new size. */
static size_t convert_line_endings(struct input *input, char *text, size_t size)
{
	size_t length = 0;

	for (size_t start = 0, end; start < size; start = end + 1) {
		start += input->after_cr && text[start] == '\n';

		const char *cr = memchr(text + start, '\r', size - start);

		end = cr ? (size_t)(cr - text) : size;
		memmove(text + length, text + start, end - start);
		length += end - start;
		input->after_cr = cr != nullptr;
		if (cr)
			text[length++] = '\n';
	}
	return length;
}

static ssize_t read_decoded(void *cookie, char *out, size_t capacity)
{
	struct input *input = cookie;
	size_t size = 0;

	/* The caller reports the length of the partial line that getline() then returns. */
	if (input->limits_line_length && input->unterminated_bytes > INPUT_LINE_MAX)
		return 0;
	while (size == 0 && (input->raw_size > 0 || !input->at_end)) {
		size = capacity;
		if (!fill_raw(input) || !decode_raw(input, out, &size))
			return -1;
		size = convert_line_endings(input, out, size);
	}

	const char *newline = memrchr(out, '\n', size);

	input->unterminated_bytes =
		newline ? (size_t)(out + size - newline - 1) : input->unterminated_bytes + size;
	return (ssize_t)size;
}

static bool read_byte_order_mark(struct input *input)
{
	if (!fill_raw(input))
		return false;
	if (text_starts_with(input->raw, "\xef\xbb\xbf")) {
		input->raw_size -= 3;
		memmove(input->raw, input->raw + 3, input->raw_size);
	} else if (text_starts_with(input->raw, "\xff\xfe") ||
		   text_starts_with(input->raw, "\xfe\xff")) {
		iconv_t converter = iconv_open("UTF-8", "UTF-16");

		if ((intptr_t)converter == -1)
			return error_set_errno(&input->error, "%s: iconv_open", input->name);
		input->converter = converter;
	}
	return true;
}

struct input *input_open_fd(int fd, const char *name, uint64_t max_bytes, struct error *error)
{
	struct input *input = xcalloc(1, sizeof(*input));
	struct stat status = {};

	input->fd = fd;
	input->name = text_sanitize(xstrdup(name));
	input->max_bytes = max_bytes;
	input->stream = fopencookie(input, "r", (cookie_io_functions_t){ .read = read_decoded });
	if (!input->stream)
		abort();
	setvbuf(input->stream, input->stream_buffer, _IOFBF, BLOCK_BYTES);
	fstat(fd, &status);
	if (check_size(input, (uint64_t)status.st_size) && read_byte_order_mark(input))
		return input;
	*error = input->error;
	input_close(input);
	return nullptr;
}

struct input *input_open(const char *path, uint64_t max_bytes, struct error *error)
{
	const bool is_stdin = strcmp(path, "-") == 0;
	const char *name = is_stdin ? "standard input" : path;
	const int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				: open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return input_open_fd(fd, name, max_bytes, error);
	error_set_errno(error, "%s", name);
	return nullptr;
}

void input_close(struct input *input)
{
	if (!input)
		return;
	if (input->converter)
		iconv_close(input->converter);
	fclose(input->stream);
	close(input->fd);
	free(input->line);
	free(input->name);
	free(input);
}

static bool check_stream(const struct input *input, struct error *error)
{
	if (ferror(input->stream))
		*error = input->error;
	return !ferror(input->stream);
}

static bool set_nul_error(const struct input *input, struct error *error)
{
	return input_set_error(input, error,
			       "a NUL byte: this is not a text file. Save it as UTF-8");
}

bool input_read_line(struct input *input, char **line, struct error *error)
{
	*line = nullptr;
	input->limits_line_length = true;

	const ssize_t length = getline(&input->line, &input->line_capacity, input->stream);

	if (length < 0 || ferror(input->stream))
		return check_stream(input, error);
	input->line_number++;
	input->line_length = (size_t)length - (input->line[length - 1] == '\n');
	input->line[input->line_length] = '\0';
	if (strlen(input->line) < input->line_length)
		return set_nul_error(input, error);
	if (input->line_length > INPUT_LINE_MAX)
		return input_set_error(input, error, "the line is over the limit of %d MiB",
				       INPUT_LINE_MAX / MEBIBYTE);
	*line = input->line;
	return true;
}

bool input_read_block(struct input *input, const char **data, size_t *size, struct error *error)
{
	*size = fread(input->block, 1, BLOCK_BYTES, input->stream);
	input->block[*size] = '\0';
	*data = input->block;
	return check_stream(input, error);
}

bool input_peek(struct input *input, const char **data, size_t *size, struct error *error)
{
	if (!input_read_block(input, data, size, error))
		return false;
	/* glibc's pushback has no size limit. */
	for (size_t i = *size; i-- > 0;)
		ungetc((unsigned char)input->block[i], input->stream);
	return true;
}

char *input_read_all(struct input *input, struct error *error)
{
	char *text = nullptr;
	const ssize_t length = getdelim(&text, &(size_t){ 0 }, '\0', input->stream);
	bool ok = check_stream(input, error);

	if (ok && length > 0 && text[length - 1] == '\0') {
		input->line_number++;
		for (const char *at = text; *at; at++)
			input->line_number += *at == '\n';
		ok = set_nul_error(input, error);
	}
	if (ok && length > 0)
		return text;
	free(text);
	return ok ? xstrdup("") : nullptr;
}

const char *input_get_name(const struct input *input)
{
	return input->name;
}

size_t input_get_line_number(const struct input *input)
{
	return input->line_number;
}

size_t input_get_line_length(const struct input *input)
{
	return input->line_length;
}

bool input_line_is_unterminated(const struct input *input)
{
	return feof(input->stream) && input->unterminated_bytes > 0;
}

bool input_set_error(const struct input *input, struct error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	error_vset(error, format, args);
	va_end(args);
	return error_add_prefix(error, "%s:%zu", input->name, input->line_number);
}
