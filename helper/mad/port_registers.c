/* Field offsets are those of mstflint's register_access_table.adb. */
#include "mad/port_registers.h"

#include <string.h>
#include <sys/param.h>

#include "mad/registers.h"
#include "phy/field_parsers.h"
#include "util/string_util.h"

/* A page starts after the two index words. */
constexpr int PAGE_OFFSET = 8;
/* pnat = 1: the port field holds an InfiniBand port number, not a local port. */
constexpr uint32_t PNAT_IB_PORT = 1U << 14;
constexpr uint32_t POWER_IN_MICROWATTS = 1U << 29;
/* Quantum-3 has the most. */
constexpr int LOCAL_PORT_MAX = 148;
/* No alarm limit is this high in dBm, or this low in microwatts. */
constexpr int POWER_UNIT_BOUNDARY = 30;
constexpr int STATUS_NO_INFORMATION = 1023;
constexpr int STATUS_EXAMINING = 128;
/* 100 years. */
constexpr double UPTIME_MAX_MS = 3.2e12;

static const struct {
	enum register_id id;
	/* The group of PPCNT or the page of PDDR. */
	uint8_t number;
} page_addresses[PORT_PAGE_COUNT] = {
	[PORT_PAGE_STATISTICS] = { REGISTER_PPCNT, 0x16 },
	[PORT_PAGE_OPERATION] = { REGISTER_PDDR, 0 },
	[PORT_PAGE_TROUBLESHOOTING] = { REGISTER_PDDR, 1 },
	[PORT_PAGE_MODULE] = { REGISTER_PDDR, 3 },
	[PORT_PAGE_LINK_DOWN] = { REGISTER_PDDR, 6 },
};

static uint32_t get_field(const uint8_t *data, unsigned offset, unsigned high, unsigned low)
{
	return register_get_field(data, PAGE_OFFSET + offset, high, low);
}

static double get_counter(const uint8_t *data, unsigned offset)
{
	return (double)((uint64_t)get_field(data, offset, 31, 0) << 32 |
			get_field(data, offset + 4, 31, 0));
}

/* Element `index` of an array of 16-bit values. */
static uint16_t get_half_word(const uint8_t *data, unsigned offset, unsigned index)
{
	const unsigned low = index % 2 ? 0 : 16;

	return (uint16_t)get_field(data, offset + index / 2 * 4, low + 15, low);
}

/* Copies a padded string to `text`, which stays empty unless the string is printable ASCII. */
static const char *get_text(const uint8_t *data, unsigned offset, char *text, size_t size)
{
	memcpy(text, data + REGISTER_DATA_OFFSET + PAGE_OFFSET + offset, size - 1);
	text[size - 1] = '\0';
	for (const unsigned char *at = (unsigned char *)text; *at; at++)
		if (*at < ' ' || *at > '~')
			*text = '\0';
	return text_trim(text);
}

static const uint8_t *get_page(const struct port_registers *registers, enum port_page page)
{
	return registers->pages[page].status == READ_OK ? registers->pages[page].data : nullptr;
}

static enum speed get_highest_speed(uint32_t mask)
{
	/* Bit 0 is SDR, and the order is that of enum speed. */
	enum speed speed = SPEED_UNKNOWN;

	for (; mask; mask >>= 1)
		speed++;
	return speed < SPEED_COUNT ? speed : SPEED_UNKNOWN;
}

static void decode_operation(const uint8_t *data, struct phy_sample *sample)
{
	static const enum width widths[] = { [1] = WIDTH_1X, [2] = WIDTH_2X, [4] = WIDTH_4X };
	const uint32_t lane_count = get_field(data, 0x14, 31, 16);

	/* Protocol 1 is InfiniBand. An empty page must not read as a disabled port. */
	if (get_field(data, 0x00, 23, 20) != 1)
		return;
	sample->phys = phys_from_phy_manager_code(get_field(data, 0x04, 31, 24));
	sample->rate.width = lane_count < ARRAY_SIZE(widths) ? widths[lane_count] : WIDTH_UNKNOWN;
	sample->rate.speed = get_highest_speed(get_field(data, 0x14, 15, 0));
	sample->fec = fec_from_code(get_field(data, 0x1c, 31, 16));
	sample->cable_speed = get_highest_speed(get_field(data, 0x10, 15, 0));
	if (sample->phys == PHYS_LINK_UP && sample->cable_speed < sample->rate.speed)
		sample->cable_speed = SPEED_UNKNOWN;
}

static double get_ber(const uint8_t *data, unsigned offset)
{
	return ber_from_parts(get_field(data, offset, 3, 0), get_field(data, offset, 15, 8));
}

/* Returns false if the page is implausible. */
static bool decode_statistics(const uint8_t *data, struct phy_sample *sample)
{
	const double uptime_ms = get_counter(data, 0x00);
	/* No lane carries 1 Tb/s, and no link has more errors than bits. */
	const double count_max = uptime_ms * 1e9 * LANES_MAX;
	double counts[BER_KIND_COUNT] = { 0, get_counter(data, 0x7c), get_counter(data, 0x10) };

	for (unsigned lane = 0; lane < LANES_MAX; lane++)
		counts[BER_RAW] += get_counter(data, 0x20 + 8 * lane);
	if (uptime_ms == 0 || uptime_ms > UPTIME_MAX_MS)
		return false;
	sample->uptime_min = uptime_ms / 60'000;
	/* 28 nm chips (EDR) count effective errors in the field for symbol errors. */
	if (counts[BER_POST_FEC] == 0 && get_ber(data, 0x64) > 0)
		counts[BER_POST_FEC] = counts[BER_SYMBOL];
	/* A counter is valid only if its ratio is reported. */
	for (enum ber_kind kind = 0; kind < BER_KIND_COUNT; kind++) {
		if (counts[kind] > count_max)
			continue;
		sample->ber[kind] = get_ber(data, 0x60 + 4 * kind);
		if (!isnan(sample->ber[kind]))
			sample->error_counts[kind] = counts[kind];
	}
	return !isnan(sample->ber[BER_POST_FEC]) || !isnan(sample->ber[BER_SYMBOL]);
}

static double get_dbm(uint16_t value, bool is_microwatts)
{
	if (!is_microwatts)
		return MAX((int16_t)value, POWER_MIN_DBM);
	return value == 0 ? POWER_MIN_DBM : 10 * log10(value / 1000.0);
}

/* Reads all lanes of the transceiver. A lane without light is unknown: see select_lanes(). */
static void decode_power(const uint8_t *data, enum sensor_kind kind, struct module_sensor *sensor)
{
	const unsigned lanes_offset = kind == SENSOR_RX_POWER ? 0x50 : 0x60;
	const unsigned limits_offset = kind == SENSOR_RX_POWER ? 0x88 : 0x8c;
	/* Firmware may ignore the request for microwatts. */
	const bool is_microwatts = (int16_t)get_half_word(data, 0x88, 0) > POWER_UNIT_BOUNDARY;
	const double high = get_dbm(get_half_word(data, limits_offset, 0), is_microwatts);
	const double low = get_dbm(get_half_word(data, limits_offset, 1), is_microwatts);

	if (low >= high || high > POWER_UNIT_BOUNDARY)
		return;
	sensor->limits.low_fail = low;
	sensor->limits.high_fail = high;
	for (unsigned lane = 0; lane < LANES_MAX; lane++) {
		const uint16_t value = get_half_word(data, lanes_offset, lane);
		const double dbm = get_dbm(value, is_microwatts);

		if (value != 0 && dbm > POWER_MIN_DBM && dbm < POWER_UNIT_BOUNDARY)
			sensor->lanes[lane] = dbm;
	}
}

/*
 * Returns whether the port's lanes matter and are not known. A link that is up has light on all of
 * its lanes, so they are in doubt only if more lanes than that have light.
 */
static bool needs_lane_map(const struct module_sensor *sensor, enum width width)
{
	unsigned lit_count = 0;
	bool is_out_of_range = false;

	for (unsigned lane = 0; lane < LANES_MAX; lane++) {
		if (isnan(sensor->lanes[lane]))
			continue;
		lit_count++;
		is_out_of_range |=
			get_range_severity(sensor->lanes[lane], &sensor->limits) != SEVERITY_NOTE;
	}
	return is_out_of_range && lit_count > width_get_lane_count(width);
}

/* Keeps the lanes that PMLP lists, and none if that was not read. */
static void select_lanes(struct module_sensor *sensor, enum sensor_kind kind,
			 const struct mad_response *map)
{
	const struct module_sensor module = *sensor;
	const unsigned count = map->status == READ_OK ? register_get_field(map->data, 0, 7, 0) : 0;
	/* Without the rxtx bit, the transmit lane field applies to both directions. */
	const unsigned low =
		kind == SENSOR_RX_POWER && register_get_field(map->data, 0, 31, 31) ? 24 : 16;

	for (unsigned i = 0; i < LANES_MAX; i++) {
		const unsigned lane = register_get_field(map->data, 4 + 4 * i, low + 3, low);

		sensor->lanes[i] = i < count && lane < LANES_MAX ? module.lanes[lane] : NAN;
	}
}

static void decode_temperature(const uint8_t *data, struct module_sensor *sensor)
{
	const double celsius = (int16_t)get_half_word(data, 0x4c, 0) / 256.0;

	/* 0 means that there is no sensor. */
	if (celsius == 0 || celsius < -40 || celsius > 125)
		return;
	sensor->lanes[0] = celsius;
	sensor->limits.high_fail = (int16_t)get_half_word(data, 0x80, 0) / 256.0;
	sensor->limits.low_fail = (int16_t)get_half_word(data, 0x80, 1) / 256.0;
}

static double get_length_m(const uint8_t *data)
{
	static const double multipliers[] = { 0.1, 1, 10, 100 };
	const uint32_t length = get_field(data, 0x04, 23, 16);
	const uint32_t identifier = get_field(data, 0x04, 15, 8);
	/* 9 (chip to chip), 11 (QSFP split cable) and 13 (optical engine) report whole metres. */
	const bool is_cmis =
		identifier >= 5 && identifier != 9 && identifier != 11 && identifier != 13;

	return is_cmis ? (length & 0x3f) * multipliers[length >> 6] : length;
}

static void decode_module(struct port_registers *registers, const uint8_t *data,
			  struct phy_sample *sample)
{
	sample->cable = cable_from_code(get_field(data, 0x04, 31, 28));
	if (sample->cable == CABLE_NONE)
		return;
	sample->length_m = get_length_m(data);
	sample->vendor = get_text(data, 0x14, registers->vendor, MODULE_TEXT_SIZE);
	sample->part_number = get_text(data, 0x24, registers->part_number, MODULE_TEXT_SIZE);
	sample->serial = get_text(data, 0x3c, registers->serial, MODULE_TEXT_SIZE);
	decode_temperature(data, &sample->sensors[SENSOR_TEMPERATURE]);
	for (enum sensor_kind kind = SENSOR_RX_POWER; kind <= SENSOR_TX_POWER; kind++)
		decode_power(data, kind, &sample->sensors[kind]);
}

/* Decodes every page but the statistics, with the power of all lanes of the transceiver. */
static void decode_properties(struct port_registers *registers, struct phy_sample *sample)
{
	const uint8_t *operation = get_page(registers, PORT_PAGE_OPERATION);
	const uint8_t *module = get_page(registers, PORT_PAGE_MODULE);
	const uint8_t *advice = get_page(registers, PORT_PAGE_TROUBLESHOOTING);
	const uint32_t code = advice ? get_field(advice, 0x04, 15, 0) : 0;

	phy_sample_init(sample);
	if (!(registers->page_mask & 1U << PORT_PAGE_OPERATION))
		sample->rate = registers->known_rate;
	if (operation)
		decode_operation(operation, sample);
	if (module)
		decode_module(registers, module, sample);
	if (advice)
		sample->advice =
			code == 0 || code == STATUS_EXAMINING || code == STATUS_NO_INFORMATION
				? ""
				: get_text(advice, 0x0c, registers->advice,
					   sizeof(registers->advice));
}

enum read_status port_registers_decode(struct port_registers *registers, struct phy_sample *sample)
{
	const struct mad_response *statistics = &registers->pages[PORT_PAGE_STATISTICS];

	decode_properties(registers, sample);
	for (enum sensor_kind kind = SENSOR_RX_POWER; kind <= SENSOR_TX_POWER; kind++)
		if (needs_lane_map(&sample->sensors[kind], sample->rate.width))
			select_lanes(&sample->sensors[kind], kind, &registers->lane_map);
	if (statistics->status != READ_OK)
		return statistics->status;
	/* The limits depend on the rate and the FEC mode. */
	if (!sample->rate.speed || !decode_statistics(statistics->data, sample))
		return READ_FAILED;
	return READ_OK;
}

enum link_down_reason port_registers_get_link_down_reason(const struct port_registers *registers)
{
	const uint8_t *data = get_page(registers, PORT_PAGE_LINK_DOWN);

	return data ? link_down_reason_from_codes(get_field(data, 0x04, 7, 0),
						  get_field(data, 0x08, 7, 0))
		    : LINK_DOWN_REASON_UNKNOWN;
}

static void request_local_port(const struct mad_query *address, enum register_id id,
			       uint32_t local_port, mad_handler *handler)
{
	const struct port_registers *registers = address->context;
	struct mad_query query = register_make_query(address, id, local_port << 16, 0);

	query.handler = handler;
	query.tag = local_port;
	mad_engine_submit(registers->engine, &query);
}

static void on_lane_map(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct port_registers *registers = query->context;

	mad_response_set(&registers->lane_map, status, data);
}

/* PMLP takes only a local port, and PLIB maps only from a local port to an InfiniBand port. */
static void on_port_mapping(const struct mad_query *query, enum mad_status status,
			    const uint8_t *data)
{
	const struct port_registers *registers = query->context;
	const uint32_t local_port = (uint32_t)query->tag;

	if (status == MAD_OK && register_get_field(data, 0, 9, 0) == registers->switch_port)
		request_local_port(query, REGISTER_PMLP, local_port, on_lane_map);
	else if ((status == MAD_OK || status == MAD_REJECTED) && local_port < LOCAL_PORT_MAX)
		request_local_port(query, REGISTER_PLIB, local_port + 1, on_port_mapping);
}

static void request_lane_map(struct port_registers *registers, const struct mad_query *address)
{
	struct phy_sample sample;

	decode_properties(registers, &sample);
	if (!needs_lane_map(&sample.sensors[SENSOR_RX_POWER], sample.rate.width) &&
	    !needs_lane_map(&sample.sensors[SENSOR_TX_POWER], sample.rate.width))
		return;
	if (registers->switch_port)
		request_local_port(address, REGISTER_PLIB, 1, on_port_mapping);
	else
		request_local_port(address, REGISTER_PMLP, 1, on_lane_map);
}

static void on_page(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct port_registers *registers = query->context;
	const unsigned number_offset = query->modifier == REGISTER_PPCNT ? 0 : 4;

	if (status == MAD_OK &&
	    register_get_field(data, number_offset, 5, 0) != page_addresses[query->tag].number)
		status = MAD_REJECTED;
	mad_response_set(&registers->pages[query->tag], status, data);
	if (--registers->pending_count == 0)
		request_lane_map(registers, query);
}

void port_registers_request(struct port_registers *registers, struct mad_engine *engine,
			    const struct mad_query *address)
{
	const uint32_t port_word = registers->switch_port
					   ? (uint32_t)registers->switch_port << 16 | PNAT_IB_PORT
					   : 1U << 16;

	registers->engine = engine;
	for (enum port_page page = 0; page < PORT_PAGE_COUNT; page++) {
		const uint32_t number = page_addresses[page].number;
		struct mad_query query;

		if (!(registers->page_mask & 1U << page))
			continue;
		if (page_addresses[page].id == REGISTER_PPCNT)
			query = register_make_query(address, REGISTER_PPCNT, port_word | number, 0);
		else
			query = register_make_query(
				address, REGISTER_PDDR, port_word,
				number | (page == PORT_PAGE_MODULE ? POWER_IN_MICROWATTS : 0));
		query.handler = on_page;
		query.context = registers;
		query.tag = page;
		registers->pending_count++;
		mad_engine_submit(engine, &query);
	}
}
