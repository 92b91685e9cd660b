/* Formatting, allocation, time, parsing, and reading the fields of MADs. */
#include <ctype.h>
#include <stdarg.h>
#include <time.h>

#include "labd.h"

/*
 * Formats into a ring of buffers, so that paths can be built inside argument
 * lists.  Copy the result if it has to last through a loop.
 */
const char *format_text(const char *format, ...)
{
	static char ring[4096][PATH_SIZE];
	static unsigned next;
	char *buffer = ring[next++ % COUNT(ring)];
	va_list ap;

	va_start(ap, format);
	if (vsnprintf(buffer, PATH_SIZE, format, ap) >= PATH_SIZE)
		buffer[PATH_SIZE - 1] = '\0';
	va_end(ap);
	return buffer;
}

void copy_text(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);

	memcpy(to, from, length);
	to[length] = '\0';
}

/* Where a node's file is, relative to the lab's directory. */
const char *get_node_path(const struct node *node, const char *path)
{
	return format_text("nodes/%s/%s", node->name, path);
}

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(1, "calloc");
	return memory;
}

void *duplicate(const void *data, size_t size)
{
	return memcpy(allocate(size), data, size);
}

long get_monotonic_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1'000'000 + now.tv_nsec / 1000;
}

long get_monotonic_ms(void)
{
	return get_monotonic_us() / 1000;
}

int count_arguments(char **arguments)
{
	int count = 0;

	while (arguments[count])
		count++;
	return count;
}

/* -1 if the word is none of the choices, which may have gaps. */
int find_choice_index(const char *word, const char *const *choices, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (choices[i] && !strcmp(word, choices[i]))
			return (int)i;
	return -1;
}

void parse_version(const char *version, unsigned parts[3])
{
	for (int i = 0; i < 3; i++) {
		char *end;

		parts[i] = strtoul(version, &end, 10);
		version = end + (*end == '.');
	}
}

bool parse_number(const char *digits, uint64_t max, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(digits, &end, 0);
	return isdigit((unsigned char)*digits) && !*end && !errno && *value <= max;
}

/* Names end up in paths and in ibsim's net file, hence the narrow alphabet. */
bool set_name(char name[NAME_SIZE], const char *value)
{
	if (!isalnum((unsigned char)*value) || strlen(value) >= NAME_SIZE)
		return false;
	for (const char *c = value; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("._-", *c))
			return false;
	copy_text(name, NAME_SIZE, value);
	return true;
}

int get_field(const uint8_t *data, enum MAD_FIELDS name)
{
	return (int)mad_get_field((void *)data, 0, name);
}

uint64_t get_field64(const uint8_t *data, enum MAD_FIELDS name)
{
	return mad_get_field64((void *)data, 0, name);
}

bool is_smp(const uint8_t *mad)
{
	int class = get_field(mad, IB_MAD_MGMTCLASS_F);

	return class == IB_SMI_CLASS || class == IB_SMI_DIRECT_CLASS;
}
