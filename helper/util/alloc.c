#include "util/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *check_allocation(void *memory)
{
	if (!memory) {
		fputs("ibgate: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return check_allocation(calloc(count ? count : 1, size));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
	return check_allocation(reallocarray(items, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return check_allocation(strdup(text));
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = nullptr;
	va_end(args);
	return check_allocation(text);
}

void *array_extend(void *items, size_t count, size_t size)
{
	if ((count & (count - 1)) == 0)
		items = xreallocarray(items, count ? 2 * count : 1, size);
	memset((char *)items + count * size, 0, size);
	return items;
}
