#include "storage/json_codec.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "util/string_util.h"
#include "util/units.h"

static uint64_t load_unsigned(const void *value, size_t size)
{
	switch (size) {
	case sizeof(uint8_t):
		return *(const uint8_t *)value;
	case sizeof(uint16_t):
		return *(const uint16_t *)value;
	case sizeof(uint32_t):
		return *(const uint32_t *)value;
	default:
		return *(const uint64_t *)value;
	}
}

static void store_unsigned(void *value, size_t size, uint64_t number)
{
	switch (size) {
	case sizeof(uint8_t):
		*(uint8_t *)value = (uint8_t)number;
		break;
	case sizeof(uint16_t):
		*(uint16_t *)value = (uint16_t)number;
		break;
	case sizeof(uint32_t):
		*(uint32_t *)value = (uint32_t)number;
		break;
	default:
		*(uint64_t *)value = number;
	}
}

static uint64_t get_unsigned_max(size_t size)
{
	return UINT64_MAX >> (64 - 8 * size);
}

static int64_t load_signed(const void *value, size_t size)
{
	const uint64_t sign = get_unsigned_max(size) / 2 + 1;

	return (int64_t)((load_unsigned(value, size) ^ sign) - sign);
}

json_t *codec_encode_count(uint64_t count)
{
	return count <= INT64_MAX ? json_integer((json_int_t)count)
				  : json_sprintf("%" PRIu64, count);
}

static json_t *encode_text(const char *text, size_t size)
{
	char clean[sizeof(struct error)];

	TEXT_SET(clean, "%.*s", (int)size, text);
	return json_string_nocheck(text_sanitize(clean));
}

static json_t *encode_value(const struct member *member, const void *value)
{
	switch (member->type) {
	case MEMBER_BOOL:
		return json_boolean(*(const bool *)value);
	case MEMBER_UNSIGNED:
		return codec_encode_count(load_unsigned(value, member->size));
	case MEMBER_SIGNED:
	case MEMBER_TIME:
		return json_integer(load_signed(value, member->size));
	case MEMBER_HEX:
		return json_sprintf("0x%0*" PRIx64, (int)(2 * member->size),
				    load_unsigned(value, member->size));
	case MEMBER_REAL:
		return isfinite(*(const double *)value) ? json_real(*(const double *)value)
							: json_null();
	case MEMBER_TEXT:
		return encode_text(value, member->size);
	case MEMBER_ENUM:
		return json_string(member->names[load_unsigned(value, member->size)]);
	case MEMBER_OBJECT:
		return codec_encode(member->members, value);
	default:
		return member->codec->encode(value);
	}
}

static bool is_zero(const char *bytes, size_t size)
{
	return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* Null for a member to leave out. An enum's first value is written, in case that changes. */
static json_t *encode_member(const struct member *member, const char *object)
{
	const char *value = object + member->offset;

	if (member->capacity == 0) {
		const bool always = member->type == MEMBER_ENUM;
		const size_t size = member->type == MEMBER_TEXT ? 1 : member->size;

		return always || !is_zero(value, size) ? encode_value(member, value) : nullptr;
	}

	const size_t count = load_unsigned(object + member->count_offset, sizeof(size_t));
	json_t *array = count ? json_array() : nullptr;

	for (size_t i = 0; i < count; i++)
		json_array_append_new(array, encode_value(member, value + i * member->size));
	return array;
}

json_t *codec_encode(const struct member *members, const void *object)
{
	json_t *json = json_object();

	for (const struct member *member = members; member->name; member++) {
		json_t *value = encode_member(member, object);

		if (value)
			json_object_set_new_nocheck(json, member->name, value);
	}
	return json;
}

bool codec_decode_count(const json_t *json, uint64_t max, uint64_t *count, struct error *error)
{
	if (json_is_string(json))
		return parse_unsigned(json_string_value(json), max, count, error);
	*count = (uint64_t)json_integer_value(json);
	if (!json_is_integer(json) || json_integer_value(json) < 0 || *count > max)
		return error_set(error, "expected an integer from 0 to %" PRIu64, max);
	return true;
}

static bool decode_unsigned(const json_t *json, void *value, size_t size, struct error *error)
{
	uint64_t number;

	if (!codec_decode_count(json, get_unsigned_max(size), &number, error))
		return false;
	store_unsigned(value, size, number);
	return true;
}

static bool decode_signed(const json_t *json, void *value, size_t size, struct error *error)
{
	const int64_t max =
		size < sizeof(int64_t) ? (int64_t)(get_unsigned_max(size) / 2) : STORED_TIME_MAX_S;
	const int64_t number = json_integer_value(json);

	if (!json_is_integer(json) || number > max || number < -max - 1)
		return error_set(error, "expected an integer from %" PRId64 " to %" PRId64,
				 -max - 1, max);
	store_unsigned(value, size, (uint64_t)number);
	return true;
}

static bool decode_text(const json_t *json, char *text, size_t size, struct error *error)
{
	if (!json_is_string(json) || json_string_length(json) >= size)
		return error_set(error, "expected a string of at most %zu bytes", size - 1);
	text_sanitize(memcpy(text, json_string_value(json), json_string_length(json) + 1));
	return true;
}

static bool decode_enum(const struct member *member, const json_t *json, void *value,
			struct error *error)
{
	if (!json_is_string(json))
		return error_set(error, "expected a string");
	for (size_t i = 0; i < member->name_count; i++) {
		if (member->names[i] &&
		    strcasecmp(member->names[i], json_string_value(json)) == 0) {
			store_unsigned(value, member->size, i);
			return true;
		}
	}
	return error_set(error, "unknown value '%.80s'", json_string_value(json));
}

static bool decode_value(const struct member *member, const json_t *json, void *value,
			 struct error *error)
{
	switch (member->type) {
	case MEMBER_BOOL:
		*(bool *)value = json_is_true(json);
		return json_is_boolean(json) || error_set(error, "expected true or false");
	case MEMBER_UNSIGNED:
	case MEMBER_HEX:
		return decode_unsigned(json, value, member->size, error);
	case MEMBER_SIGNED:
	case MEMBER_TIME:
		return decode_signed(json, value, member->size, error);
	case MEMBER_REAL:
		*(double *)value = json_is_null(json) ? NAN : json_number_value(json);
		return json_is_null(json) || json_is_number(json) ||
		       error_set(error, "expected a number");
	case MEMBER_TEXT:
		return decode_text(json, value, member->size, error);
	case MEMBER_ENUM:
		return decode_enum(member, json, value, error);
	case MEMBER_OBJECT:
		return codec_decode(member->members, json, value, error);
	default:
		return member->codec->decode(json, value, error);
	}
}

static bool decode_member(const struct member *member, const json_t *json, char *object,
			  struct error *error)
{
	char *value = object + member->offset;
	const size_t count = json_array_size(json);

	if (member->capacity == 0)
		return decode_value(member, json, value, error) ||
		       error_add_prefix(error, "%s", member->name);
	if (!json_is_array(json) || count > member->capacity)
		return error_set(error, "%s: expected an array of at most %zu elements",
				 member->name, member->capacity);
	for (size_t i = 0; i < count; i++)
		if (!decode_value(member, json_array_get(json, i), value + i * member->size, error))
			return error_add_prefix(error, "%s[%zu]", member->name, i);
	store_unsigned(object + member->count_offset, sizeof(size_t), count);
	return true;
}

bool codec_decode(const struct member *members, const json_t *json, void *object,
		  struct error *error)
{
	if (!json_is_object(json))
		return error_set(error, "expected an object");
	for (const struct member *member = members; member->name; member++) {
		const json_t *value = json_object_get(json, member->name);

		if (value && !decode_member(member, value, object, error))
			return false;
	}
	return true;
}
