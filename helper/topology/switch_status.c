#include "topology/switch_status.h"

#include <glib.h>

#include "mad/registers.h"

/* Byte offsets in ARInfo, and the flags in those bytes. */
enum {
	AR_CAPABILITIES = 0,
	AR_ACTIVE_SUBGROUPS = 2,
	AR_MODE = 3,
	AR_GROUPS = 4,
	AR_SL_MASK = 8,
	AR_SUPPORTED_SUBGROUPS = 10,
	AR_STATIC_TRANSPORTS = 15,
	AR_HASH_MODE = 22,
	AR_HASH_SL_MASK = 26,
};
constexpr int CAPABILITY_SL_MASK = 1 << 4;
constexpr int CAPABILITY_TRANSPORT_MASK = 1 << 5;
constexpr int MODE_ENABLED = 1 << 0;
constexpr int HASH_MODE_ENABLED = 1 << 6 | 1 << 7;

constexpr double TEMPERATURE_UNIT_C = 0.125;
/* An ASIC shuts down below this temperature. */
constexpr int TEMPERATURE_MAX_C = 150;
/* A healthy ASIC can exceed a lower threshold, so that one is unset or misread. */
constexpr int TEMPERATURE_LIMIT_MIN_C = 80;

static unsigned get_be16(const uint8_t *bytes)
{
	return (unsigned)bytes[0] << 8 | bytes[1];
}

static bool is_plausible_ar_info(const uint8_t *data)
{
	const unsigned top_group = get_be16(&data[AR_GROUPS + 1]) >> 4;
	const unsigned group_capacity = get_be16(&data[AR_GROUPS + 2]) & 0xfff;

	return top_group <= group_capacity &&
	       (data[AR_ACTIVE_SUBGROUPS] & 0xf) <= data[AR_SUPPORTED_SUBGROUPS];
}

/* A mask that excludes nothing is omitted, so that switches without the capability compare equal.
 */
static void append_masks(GString *text, const uint8_t *data)
{
	static const char *const transports[] = { "UD", "RC", "UC", "DC" };
	const unsigned sl_mask = get_be16(&data[AR_SL_MASK]);

	if (data[AR_CAPABILITIES] & CAPABILITY_SL_MASK && sl_mask != UINT16_MAX)
		g_string_append_printf(text, ", SLs 0x%04x", sl_mask);
	for (unsigned bit = 0; bit < G_N_ELEMENTS(transports); bit++)
		if (data[AR_CAPABILITIES] & CAPABILITY_TRANSPORT_MASK &&
		    data[AR_STATIC_TRANSPORTS] & 1U << bit)
			g_string_append_printf(text, ", not %s", transports[bit]);
}

char *switch_decode_ar_info(struct switch_status *status, const uint8_t *data)
{
	if (!is_plausible_ar_info(data))
		return nullptr;

	const bool is_enabled = data[AR_MODE] & MODE_ENABLED;
	const bool is_hashed = data[AR_HASH_MODE] & HASH_MODE_ENABLED;
	GString *text = g_string_new(is_enabled ? "on" : "off");

	if (is_enabled)
		append_masks(text, data);
	if (is_hashed)
		g_string_append_printf(text, ", hashed SLs 0x%04x",
				       get_be16(&data[AR_HASH_SL_MASK]));
	status->routing_reading = SWITCH_READ;
	status->is_adaptive = is_enabled || is_hashed;
	return g_string_free(text, false);
}

void switch_decode_temperature(struct switch_status *status, const uint8_t *data)
{
	const uint32_t sensor = register_get_field(data, 0x00, 11, 0);
	const double value_c = (int16_t)register_get_field(data, 0x04, 15, 0) * TEMPERATURE_UNIT_C;
	const double limit_c = (int16_t)register_get_field(data, 0x0c, 15, 0) * TEMPERATURE_UNIT_C;

	if (sensor != 0 || value_c <= 0 || value_c > TEMPERATURE_MAX_C ||
	    limit_c < TEMPERATURE_LIMIT_MIN_C || limit_c > TEMPERATURE_MAX_C)
		return;
	status->temperature_reading = SWITCH_READ;
	status->temperature_c = value_c;
	status->temperature_limit_c = limit_c;
}

bool switch_decode_fans(struct switch_status *status, const uint8_t *data)
{
	const uint32_t slow_mask = register_get_field(data, 0x00, 31, 16);
	const uint32_t fast_mask = register_get_field(data, 0x04, 31, 16);

	if (slow_mask & fast_mask)
		return false;
	status->failed_fan_mask = (uint16_t)slow_mask;
	if (!slow_mask)
		status->fan_reading = SWITCH_READ;
	return slow_mask != 0;
}

void switch_confirm_fans(struct switch_status *status, const uint8_t *data)
{
	const uint32_t present_mask = register_get_field(data, 0x04, 31, 16);

	if (!(status->failed_fan_mask & ~present_mask))
		status->fan_reading = SWITCH_READ;
}
