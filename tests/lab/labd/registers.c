/* AccessRegister (class 0x0a, attribute 0x51), with the layouts of mstflint's register tables. */
#include <endian.h>
#include <math.h>

#include "phy.h"

constexpr int ACCESS_REGISTER = 0x51;
constexpr int BLOCK_NUMBER_OFFSET = 32;
constexpr int REGISTER_OFFSET = 36;
constexpr int BLOCK_SIZE = 220;
constexpr int PAGE_OFFSET = 8;
constexpr int STATUS_BAD_REGISTER = 0x14;
constexpr int STATUS_BAD_PARAMETER = 0x1c;

enum {
	PMLP = 0x5002,
	PPCNT = 0x5008,
	PLIB = 0x500a,
	PDDR = 0x5031,
	MTMP = 0x900a,
	MCIA = 0x9014,
	MPCNT = 0x9051,
};

struct register_access {
	const struct end *end;
	const struct node *reader;
	const uint8_t *request;
	struct phy_settings settings;
	uint8_t data[2 * BLOCK_SIZE];
};

static uint32_t get_bits(const uint8_t *data, int offset, int high, int low)
{
	uint32_t word;

	memcpy(&word, data + offset, sizeof(word));
	return be32toh(word) >> low & UINT32_MAX >> (31 - (high - low));
}

static void put_bits(uint8_t *data, int offset, int high, int low, uint32_t value)
{
	const uint32_t mask = UINT32_MAX >> (31 - (high - low)) << low;
	const uint32_t word =
		htobe32((get_bits(data, offset, 31, 0) & ~mask) | (value << low & mask));

	memcpy(data + offset, &word, sizeof(word));
}

static void put_counter(uint8_t *data, int offset, double value)
{
	const uint64_t word = htobe64((uint64_t)fmin(value, 0x1p63));

	memcpy(data + offset, &word, sizeof(word));
}

static void put_padded_text(uint8_t *data, int offset, const char *text)
{
	memset(data + offset, ' ', 16);
	memcpy(data + offset, text, strnlen(text, 16));
}

/* 15E-255 means no errors. */
static void put_ber(uint8_t *page, int offset, double ratio)
{
	const int magnitude = ratio > 0 ? (int)ceil(-log10(ratio) - 1e-9) : 255;

	put_bits(page, offset, 15, 8, magnitude);
	put_bits(page, offset, 3, 0, ratio > 0 ? lround(ratio * pow(10, magnitude)) : 15);
}

static int put_statistics(struct register_access *access)
{
	const struct phy_counters values = phy_get_counters(access->end, access->reader);
	const struct rate rate = overlay_get_rate(access->end);
	const double bits = values.uptime_ms * rate.lanes * speeds[rate.speed].lane_rate * 1e5;
	uint8_t *page = access->data + PAGE_OFFSET;

	if (get_bits(access->request, 0, 5, 0) != 0x16)
		return STATUS_BAD_PARAMETER;
	put_counter(page, 0x00, values.uptime_ms);
	put_counter(page, 0x08, bits);
	put_counter(page, 0x10, values.errors[BER_SYMBOL]);
	put_counter(page, 0x18, values.errors[BER_RAW]);
	for (int lane = 0; lane < MIN(rate.lanes, 8); lane++)
		put_counter(page, 0x20 + 8 * lane, values.errors[BER_RAW] / rate.lanes);
	/* A staged ratio shows at once, and otherwise the average since the last clear. */
	for (int kind = 0; kind < BER_KIND_COUNT; kind++)
		put_ber(page, 0x60 + 4 * kind,
			access->settings.ber[kind] ?: floor(values.errors[kind]) / bits);
	/* A 28 nm chip has no symbol BER, and uses that counter for effective errors. */
	put_counter(page, access->settings.layout_28nm ? 0x10 : 0x7c, values.errors[BER_EFFECTIVE]);
	if (access->settings.layout_28nm)
		put_bits(page, 0x68, 31, 0, 0);
	return 0;
}

static void put_operation(const struct register_access *access, uint8_t *page)
{
	const struct rate rate = overlay_get_rate(access->end);
	const int cable_speed = access->settings.cable_speed;

	put_bits(page, 0x00, 23, 20, 1);
	put_bits(page, 0x04, 31, 24, access->end->peer ? 3 : 2);
	if (access->end->cabled_to)
		put_bits(page, 0x10, 15, 0, (2U << (cable_speed < 0 ? XDR : cable_speed)) - 1);
	if (!access->end->peer)
		return;
	put_bits(page, 0x14, 31, 16, rate.lanes);
	put_bits(page, 0x14, 15, 0, 1U << rate.speed);
	put_bits(page, 0x1c, 31, 16, (uint32_t)access->settings.fec);
}

static void put_troubleshooting(const struct register_access *access, uint8_t *page)
{
	const char *message =
		access->settings.status_opcode ? "Bad signal integrity" : "No issue was observed";

	put_bits(page, 0x04, 15, 0, (uint32_t)access->settings.status_opcode);
	memcpy(page + 0x0c, message, strlen(message) + 1);
}

static void put_power(const struct register_access *access, uint8_t *page, int offset, int index,
		      double dbm)
{
	const bool is_microwatts =
		get_bits(access->request, 4, 30, 29) == 1 && !access->settings.whole_dbm;
	const int low = index % 2 ? 0 : 16;

	put_bits(page, offset + index / 2 * 4, low + 15, low,
		 (uint32_t)lround(is_microwatts ? 1000 * pow(10, dbm / 10) : dbm));
}

/* The ports 2n-1 and 2n share a twin-port transceiver. */
static int get_first_lane(const struct end *end)
{
	return phy_get_settings(end).twin_port && end->number % 2 == 0 ? 4 : 0;
}

static void put_lanes(const struct register_access *access, uint8_t *page, const struct end *end,
		      int first_lane)
{
	const struct phy_settings settings = phy_get_settings(end);

	for (int lane = first_lane; lane < first_lane + 4; lane++) {
		put_power(access, page, 0x50, lane, end->peer ? settings.rx_power_dbm : -40);
		put_power(access, page, 0x60, lane, settings.tx_power_dbm);
	}
}

static void put_module(const struct register_access *access, uint8_t *page)
{
	const struct phy_settings *settings = &access->settings;
	const struct end *end = access->end;
	const int first_lane = get_first_lane(end);

	put_bits(page, 0x04, 31, 28, end->cabled_to ? (uint32_t)settings->cable_type : 4);
	if (!end->cabled_to)
		return;
	/* An OSFP of 10 m, in CMIS's encoding. */
	put_bits(page, 0x04, 23, 16, 1 << 6 | 10);
	put_bits(page, 0x04, 15, 8, 8);
	put_padded_text(page, 0x14, "Lab");
	put_padded_text(page, 0x24, "LAB-AOC-010");
	put_padded_text(page, 0x3c, settings->serial);
	if (settings->cable_type == 3)
		return;
	put_bits(page, 0x4c, 31, 16, (uint32_t)lround(settings->temperature * 256));
	put_bits(page, 0x80, 31, 16, 80 * 256);
	put_bits(page, 0x80, 15, 0, (uint32_t)(-10 * 256));
	put_lanes(access, page, end, first_lane);
	if (settings->twin_port && end->fabric_node->is_switch &&
	    (first_lane || end->number < end->fabric_node->end_count))
		put_lanes(access, page, first_lane ? end - 1 : end + 1, 4 - first_lane);
	for (int offset = 0x88; offset <= 0x8c; offset += 4) {
		put_power(access, page, offset, 0, 5);
		put_power(access, page, offset, 1, -8);
	}
	put_bits(page, 0x9c, 15, 8, 0x0d);
}

static void put_link_down(const struct register_access *access, uint8_t *page)
{
	const struct end *peer = access->end->cabled_to;

	put_bits(page, 0x04, 7, 0, (uint32_t)access->settings.link_down_reason);
	put_bits(page, 0x08, 7, 0, peer ? (uint32_t)phy_get_settings(peer).link_down_reason : 0);
}

static int put_diagnostics(struct register_access *access)
{
	static void (*const writers[])(const struct register_access *, uint8_t *) = {
		[0] = put_operation,
		[1] = put_troubleshooting,
		[3] = put_module,
		[6] = put_link_down,
	};
	const uint32_t page = get_bits(access->request, 4, 7, 0);

	if (page >= COUNT(writers) || !writers[page])
		return STATUS_BAD_PARAMETER;
	writers[page](access, access->data + PAGE_OFFSET);
	return 0;
}

static int put_lane_map(struct register_access *access)
{
	const int lanes = MIN(overlay_get_rate(access->end).lanes, 4);

	put_bits(access->data, 0, 7, 0, lanes);
	for (int i = 0; i < lanes; i++)
		put_bits(access->data, 4 + 4 * i, 19, 16, get_first_lane(access->end) + i);
	return 0;
}

static int put_port_mapping(struct register_access *access)
{
	put_bits(access->data, 0, 9, 0, access->end->number);
	return 0;
}

/* A switch's local port differs from its InfiniBand port: here it is 2n-1 for port n. */
static const struct end *find_end(const struct fabric_node *target, const uint8_t *request, int id)
{
	const bool is_ib_port = (id == PPCNT || id == PDDR) && get_bits(request, 0, 15, 14) == 1;
	int number = (int)get_bits(request, 0, 23, 16);

	if (target->is_switch && !is_ib_port)
		number = number % 2 ? (number + 1) / 2 : 0;
	return number >= 1 && number <= target->end_count ? &target->ends[number] : nullptr;
}

int registers_respond(const struct fabric_node *target, const struct node *reader, uint8_t *mad)
{
	static const struct {
		int id;
		int (*put)(struct register_access *access);
	} port_registers[] = {
		{ PPCNT, put_statistics },
		{ PDDR, put_diagnostics },
		{ PMLP, put_lane_map },
		{ PLIB, put_port_mapping },
	};
	const int id = get_field(mad, IB_MAD_ATTRMOD_F);
	const uint32_t block = get_bits(mad, BLOCK_NUMBER_OFFSET, 31, 16);
	struct register_access access = { find_end(target, mad + REGISTER_OFFSET, id), reader,
					  mad + REGISTER_OFFSET };
	size_t i = 0;

	while (i < COUNT(port_registers) && port_registers[i].id != id)
		i++;
	if (i == COUNT(port_registers))
		return STATUS_BAD_REGISTER;
	if (!access.end || block > 1)
		return STATUS_BAD_PARAMETER;
	access.settings = phy_get_settings(access.end);
	memcpy(access.data, access.request, PAGE_OFFSET);

	const int status = port_registers[i].put(&access);

	memcpy(mad + REGISTER_OFFSET, access.data + (size_t)block * BLOCK_SIZE, BLOCK_SIZE);
	return status;
}

/* These bits clear counters, reset a maximum or lock a page, also in a Get. */
static bool has_side_effect(int id, const uint8_t *data)
{
	return ((id == PPCNT || id == MPCNT) && get_bits(data, 4, 31, 31)) ||
	       (id == MTMP && get_bits(data, 8, 30, 30)) ||
	       (id == MCIA && get_bits(data, 0, 31, 31));
}

void registers_check_request(const struct node *sender, const uint8_t *mad)
{
	const int attribute = get_field(mad, IB_MAD_ATTRID_F);
	const int id = get_field(mad, IB_MAD_ATTRMOD_F);
	const bool is_set = get_field(mad, IB_MAD_METHOD_F) == IB_MAD_METHOD_SET;
	const bool is_vendor = get_field(mad, IB_MAD_MGMTCLASS_F) == MELLANOX_CLASS;
	/* Subnet management has vendor attributes too, among them register access. */
	const bool is_vendor_smp = is_smp(mad) && attribute >= 0xff00;

	if (is_set ? !is_vendor && !is_vendor_smp
		   : !is_vendor || attribute != ACCESS_REGISTER ||
			     !has_side_effect(id, mad + REGISTER_OFFSET))
		return;

	FILE *file = fopen("violations", "ae");

	if (!file)
		err(1, "violations");
	fprintf(file, "%s sent a %s: attribute %#x, modifier %#x\n", sender->name,
		is_set ? "vendor Set" : "Get with a side effect", attribute, id);
	fclose(file);
}
