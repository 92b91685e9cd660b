/* Staged values are patches of the switch, so "lab reset" clears them. */
#include "switch_status.h"

constexpr int AR_INFO = 0xff20;
constexpr int ACCESS_REGISTER = 0x51;
constexpr int REGISTER_OFFSET = 36;
constexpr int UNITS_PER_DEGREE = 8;

enum {
	MFCR = 0x9001,
	FORE = 0x9007,
	MTMP = 0x900a,
};

/* The SL mask applies; 2,048 groups and 2 sub-groups are supported. */
static const uint8_t default_ar_info[IB_SMP_DATA_SIZE] = { [0] = 0x10, [6] = 0x08, [10] = 2 };
/* 56 C, with a threshold of 105 C. */
static const uint8_t default_mtmp[IB_SMP_DATA_SIZE] = { [6] = 0x01, 0xc0, [14] = 0x03, 0x48 };
/* Tachometers 1 to 12 are present. */
static const uint8_t default_mfcr[IB_SMP_DATA_SIZE] = { [4] = 0x1f, 0xfe };
static const uint8_t default_fore[IB_SMP_DATA_SIZE] = {};

static void put_be16(uint8_t *bytes, uint64_t value)
{
	bytes[0] = value >> 8;
	bytes[1] = value;
}

static uint8_t *stage_data(struct fabric_node *target, int attribute, uint32_t modifier,
			   const uint8_t *defaults)
{
	return memcpy(fabric_node_add_patch(target, attribute, modifier, UINT32_MAX), defaults,
		      IB_SMP_DATA_SIZE);
}

const char *switch_set_adaptive(struct fabric_node *target, char **arguments)
{
	const bool is_enabled = !strcmp(arguments[0], "on");
	uint64_t sl_mask = UINT16_MAX;

	if ((!is_enabled && strcmp(arguments[0], "off")) ||
	    (arguments[1] && !parse_number(arguments[1], UINT16_MAX, &sl_mask)))
		return "expected on or off, and a 16-bit SL mask";

	uint8_t *data = stage_data(target, AR_INFO, 0, default_ar_info);

	data[3] = is_enabled;
	put_be16(data + 8, sl_mask);
	return nullptr;
}

const char *switch_set_temperature(struct fabric_node *target, char **arguments)
{
	uint64_t celsius;

	if (!parse_number(arguments[0], INT16_MAX / UNITS_PER_DEGREE, &celsius))
		return "expected whole degrees Celsius, up to 4095";
	put_be16(stage_data(target, ACCESS_REGISTER, MTMP, default_mtmp) + 6,
		 celsius * UNITS_PER_DEGREE);
	return nullptr;
}

const char *switch_set_failed_fans(struct fabric_node *target, char **arguments)
{
	uint64_t mask;

	if (!parse_number(arguments[0], UINT16_MAX, &mask))
		return "expected a 16-bit mask of tachometers";
	put_be16(stage_data(target, ACCESS_REGISTER, FORE, default_fore), mask);
	return nullptr;
}

static void put_data(const struct fabric_node *target, uint8_t *mad, int offset,
		     const uint8_t *data)
{
	FOR_EACH (patch, patch, target->faults.patches)
		if (patch->attribute == get_field(mad, IB_MAD_ATTRID_F) &&
		    patch->modifier == (uint32_t)get_field(mad, IB_MAD_ATTRMOD_F))
			data = patch->data;
	memcpy(mad + offset, data, IB_SMP_DATA_SIZE);
}

bool switch_put_ar_info(const struct fabric_node *target, uint8_t *mad)
{
	if (!target->is_switch || !is_smp(mad) || get_field(mad, IB_MAD_ATTRID_F) != AR_INFO)
		return false;
	put_data(target, mad, IB_SMP_DATA_OFFS, default_ar_info);
	return true;
}

bool switch_put_register(const struct fabric_node *target, uint8_t *mad)
{
	const int id = get_field(mad, IB_MAD_ATTRMOD_F);
	const uint8_t *defaults = id == MTMP   ? default_mtmp
				  : id == FORE ? default_fore
				  : id == MFCR ? default_mfcr
					       : nullptr;

	if (!target->is_switch || !defaults)
		return false;
	put_data(target, mad, REGISTER_OFFSET, defaults);
	return true;
}
