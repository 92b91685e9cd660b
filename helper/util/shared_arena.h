/* Variable-size results of a child process. The parent sees them at the same addresses. */
#ifndef IBGATE_UTIL_SHARED_ARENA_H
#define IBGATE_UTIL_SHARED_ARENA_H

#include <stddef.h>

/* Address space only: untouched pages cost nothing. */
constexpr size_t SHARED_ARENA_SIZE = (size_t)256 * 1024 * 1024;

/* All zero is an arena that was never created. */
struct shared_arena {
	char *memory;
	size_t used_size;
};

/*
 * Call it before the child starts. The first `array_size` bytes of `memory`, at most
 * SHARED_ARENA_SIZE, are zeroed and reserved for the caller's array.
 */
struct shared_arena shared_arena_create(size_t array_size);
/* Replaces *text with a copy in the arena. Returns false if the arena is full. */
bool shared_arena_copy_string(struct shared_arena *arena, const char **text);
void shared_arena_free(struct shared_arena *arena);

#endif
