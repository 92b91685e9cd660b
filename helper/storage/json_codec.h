/*
 * Plain structs to JSON and back, from one table of their members. A member that is all zero is
 * left out, and one that is absent reads as zero, so adding a member needs no new format version.
 */
#ifndef IBGATE_STORAGE_JSON_CODEC_H
#define IBGATE_STORAGE_JSON_CODEC_H

#include <jansson.h>
#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

/* Sums of such times cannot overflow, and their years have four digits. */
constexpr int64_t STORED_TIME_MAX_S = INT64_C(1) << 36;

enum member_type {
	MEMBER_BOOL,
	/* Integers of 1, 2, 4 or 8 bytes. An unsigned one beyond JSON's range becomes a string. */
	MEMBER_UNSIGNED,
	MEMBER_SIGNED,
	/* An int64_t timestamp or duration in seconds, within STORED_TIME_MAX_S of 0. */
	MEMBER_TIME,
	/* An unsigned integer as "0x...": GUIDs and masks. */
	MEMBER_HEX,
	/* A double. NAN is null. */
	MEMBER_REAL,
	/* A char array. It is cleaned of control characters when read. */
	MEMBER_TEXT,
	/* By name, so that its numbers may change. */
	MEMBER_ENUM,
	MEMBER_OBJECT,
	/* By the two functions of its codec. */
	MEMBER_CUSTOM,
};

struct codec {
	json_t *(*encode)(const void *value);
	bool (*decode)(const json_t *json, void *value, struct error *error);
};

struct member {
	const char *name;
	enum member_type type;
	size_t offset;
	/* Of the member, or of one element of an array. */
	size_t size;
	/* For an array: its capacity, and where its size_t count is. */
	size_t capacity;
	size_t count_offset;
	const char *const *names;
	size_t name_count;
	const struct member *members;
	const struct codec *codec;
};

/*
 * Rows of a table, which ends with a zeroed one. `key` is the stored JSON key: it is part of the
 * file format, and stays when `field` is renamed.
 *	{ MEMBER("lid", struct port, lid, UNSIGNED) },
 *	{ MEMBER("layer", struct port, layer, ENUM), NAMES(layer_names) },
 *	{ ARRAY("hops", struct adapter, hops, hop_count, OBJECT), .members = hop_members },
 */
#define MEMBER(key, owner, field, kind)                                         \
	.name = (key), .type = MEMBER_##kind, .offset = offsetof(owner, field), \
	.size = sizeof(((owner *)0)->field)
#define ARRAY(key, owner, field, count, kind)                                                \
	.name = (key), .type = MEMBER_##kind, .offset = offsetof(owner, field),              \
	.size = sizeof(((owner *)0)->field[0]), .capacity = ARRAY_SIZE(((owner *)0)->field), \
	.count_offset = offsetof(owner, count)
#define NAMES(table) .names = (table), .name_count = ARRAY_SIZE(table)

json_t *codec_encode(const struct member *members, const void *object);
/* Fills a zeroed object. An error names the path to the bad value. */
bool codec_decode(const struct member *members, const json_t *json, void *object,
		  struct error *error);

/* MEMBER_UNSIGNED, for codecs. */
json_t *codec_encode_count(uint64_t count);
bool codec_decode_count(const json_t *json, uint64_t max, uint64_t *count, struct error *error);

#endif
