/* Allocators that abort when memory runs out. Release the results with free(). */
#ifndef IBGATE_UTIL_ALLOC_H
#define IBGATE_UTIL_ALLOC_H

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Appends a zeroed element to a heap array and yields its address. May move the array. */
#define ARRAY_PUSH(items, count) \
	((items) = array_extend((items), (count), sizeof(*(items))), &(items)[(count)++])

[[gnu::returns_nonnull]]
void *xcalloc(size_t count, size_t size);
[[gnu::returns_nonnull]]
void *xreallocarray(void *items, size_t count, size_t size);
[[gnu::returns_nonnull]]
char *xstrdup(const char *text);
[[gnu::format(printf, 1, 2), gnu::returns_nonnull]]
char *xasprintf(const char *format, ...);

/* For ARRAY_PUSH. The capacity is implied: the count, rounded up to a power of two. */
[[gnu::returns_nonnull]]
void *array_extend(void *items, size_t count, size_t size);

#endif
