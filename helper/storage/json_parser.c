#include "storage/json_parser.h"

#include <malloc.h>
#include <string.h>
#include <sys/param.h>

#include "util/line_reader.h"
#include "util/string_util.h"

struct source {
	const char *text;
	size_t size;
	size_t offset;
	int64_t max_heap_bytes;
	bool is_over_limit;
};

/* jansson's live allocations since this thread last started to parse. */
static thread_local int64_t heap_bytes;
static thread_local bool out_of_memory;

static int64_t get_chunk_size(void *memory)
{
	return memory ? (int64_t)(malloc_usable_size(memory) + sizeof(size_t)) : 0;
}

static void *allocate_counted(size_t size)
{
	void *memory = malloc(size);

	heap_bytes += get_chunk_size(memory);
	out_of_memory |= !memory;
	return memory;
}

static void free_counted(void *memory)
{
	heap_bytes -= get_chunk_size(memory);
	free(memory);
}

/* jansson requires this before any other call. free() still releases what it returns. */
[[gnu::constructor]]
static void install_allocator(void)
{
	json_set_alloc_funcs(allocate_counted, free_counted);
}

/* Ends the input at the limit, since jansson does not check every allocation for failure. */
static size_t read_block(void *buffer, size_t capacity, void *context)
{
	struct source *source = context;
	const size_t size = MIN(capacity, source->size - source->offset);

	source->is_over_limit |= heap_bytes > source->max_heap_bytes;
	if (source->is_over_limit)
		return 0;
	memcpy(buffer, source->text + source->offset, size);
	source->offset += size;
	return size;
}

json_t *json_parse_within(size_t max_mib, const char *text, size_t size, size_t flags,
			  json_error_t *cause)
{
	struct source source = { text, size, .max_heap_bytes = (int64_t)max_mib * MEBIBYTE };

	heap_bytes = 0;
	out_of_memory = false;
	json_t *json = json_load_callback(read_block, &source, flags, cause);

	if (json || !cause)
		return json;
	if (out_of_memory)
		TEXT_SET(cause->text, "out of memory");
	else if (source.is_over_limit)
		TEXT_SET(cause->text,
			 "too many JSON values: one document may take %zu MiB of memory", max_mib);
	cause->line = MAX(cause->line, 1);
	return nullptr;
}

json_t *json_parse_bounded(const char *text, size_t size, size_t flags, json_error_t *cause)
{
	return json_parse_within(JSON_TREE_MIB_MAX, text, size, flags, cause);
}
