#include "util/shared_arena.h"

#include <string.h>

#include "util/child_process.h"

struct shared_arena shared_arena_create(size_t array_size)
{
	return (struct shared_arena){ shared_alloc(SHARED_ARENA_SIZE), array_size };
}

bool shared_arena_copy_string(struct shared_arena *arena, const char **text)
{
	const size_t size = strlen(*text) + 1;

	if (arena->used_size + size > SHARED_ARENA_SIZE)
		return false;
	*text = memcpy(arena->memory + arena->used_size, *text, size);
	arena->used_size += size;
	return true;
}

void shared_arena_free(struct shared_arena *arena)
{
	if (arena->memory)
		shared_free(arena->memory, SHARED_ARENA_SIZE);
	*arena = (struct shared_arena){};
}
