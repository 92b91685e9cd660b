#include "telemetry/columns.h"

#include <stdlib.h>
#include <string.h>

#include "phy/field_parsers.h"
#include "util/string_util.h"

constexpr int ALIASES_MAX = 6;
constexpr int CACHE_SIZE = 1024;

enum column_type {
	TYPE_TEXT,
	TYPE_RATIO,
	TYPE_COUNT,
	TYPE_MINUTES,
	TYPE_CELSIUS,
	TYPE_POWER,
	/* One of PHY_DB16's numbered fields. */
	TYPE_FIELD,
	/* The rest are enums, in which 0 is unknown. */
	TYPE_PHYS,
	TYPE_PHY_MANAGER_STATE,
	TYPE_SPEED,
	TYPE_WIDTH,
	TYPE_FEC,
	TYPE_CABLE,
	/* ibdiagnet numbers these as MADs do. */
	TYPE_SPEED_CODE,
	TYPE_WIDTH_CODE,
	TYPE_FEC_CODE,
};

/* Most columns have few distinct values, and strtod() and keyword searches are slow. */
struct cached_value {
	double value;
	enum column_type type;
	uint32_t length;
	char text[48];
};

struct column {
	enum column_type type;
	size_t offset;
	bool is_indicator;
	/* The preferred first. Letter case and punctuation are ignored. */
	const char *aliases[ALIASES_MAX];
};

#define TEXT(column) TYPE_TEXT, offsetof(struct row_values, texts[column])
#define NUMBER(type, member) TYPE_##type, offsetof(struct row_values, sample.member)
#define FIELD(member) TYPE_FIELD, offsetof(struct row_values, member)
#define TEMPERATURE(member) NUMBER(CELSIUS, sensors[SENSOR_TEMPERATURE].member)
#define POWER(sensor, member) NUMBER(POWER, sensors[sensor].member)
/* ibdiagnet counts lanes from 1. */
#define LANE(lane, from_one)                                               \
	{ POWER(SENSOR_RX_POWER, lanes[lane]),                             \
	  true,                                                            \
	  { "rx_power_lane_" #lane, "RX" #from_one "Power" } },            \
	{                                                                  \
		POWER(SENSOR_TX_POWER, lanes[lane]), true,                 \
			{ "tx_power_lane_" #lane, "TX" #from_one "Power" } \
	}

/* clang-format off */
static const struct column columns[] = {
	{ TEXT(TEXT_TIME), false, { "ts", "timestamp" } },
	{ TEXT(TEXT_GUID), false, { "Node_GUID", "NodeGuid1", "GUID", "port_guid" } },
	{ TEXT(TEXT_PORT), false, { "Port_Number", "port_num", "PortNum1", "Port", "port_label" } },
	{ TEXT(TEXT_NAME), false, { "node_description", "NodeDesc", "Node Name" } },
	{ TEXT(TEXT_PORT_TYPE), false, { "port_type" } },
	{ TEXT(TEXT_PEER_GUID), false, { "link_partner_node_guid", "NodeGuid2" } },
	{ TEXT(TEXT_PEER_PORT), false, { "link_partner_port_num", "PortNum2" } },
	{ TEXT(TEXT_PEER_NAME), false, { "link_partner_description", "Attached To" } },
	{ TEXT(TEXT_VENDOR), false, { "Cable_Vendor", "vendor_name", "Vendor" } },
	{ TEXT(TEXT_PART_NUMBER), false, { "Cable_PN", "PN" } },
	{ TEXT(TEXT_SERIAL), false, { "Cable_SN", "SN" } },

	{ NUMBER(PHYS, phys), true, { "phy_state", "PortPhyState", "Physical state" } },
	{ NUMBER(PHY_MANAGER_STATE, phys), true, { "Phy_Manager_State" } },
	{ NUMBER(SPEED, rate.speed), false, { "Link_speed_active" } },
	{ NUMBER(WIDTH, rate.width), false, { "Link_width_active" } },
	{ NUMBER(FEC, fec), false, { "Active_FEC", "fec_mode_active" } },
	{ NUMBER(CABLE, cable), false, { "cable_type", "TypeDesc" } },
	{ NUMBER(SPEED_CODE, rate.speed), false, { "LinkSpeedActv" } },
	{ NUMBER(WIDTH_CODE, rate.width), false, { "LinkWidthActv" } },
	{ NUMBER(FEC_CODE, fec), false, { "FECActv" } },

	{ NUMBER(RATIO, ber[BER_RAW]), true, { "Total_Raw_BER", "Raw_BER", "Raw Physical BER" } },
	{ NUMBER(RATIO, ber[BER_POST_FEC]), true,
	  { "Effective_BER", "eff_ber", "Effective Physical BER" } },
	{ NUMBER(RATIO, ber[BER_SYMBOL]), true, { "Symbol_BER" } },
	{ NUMBER(MINUTES, uptime_min), false,
	  { "Time_since_last_clear_Min", "Time_since_last_clear" } },
	{ NUMBER(COUNT, link_downs[LINK_DOWN_PHYSICAL]), true, { "Link_Down" } },
	{ NUMBER(COUNT, link_downs[LINK_DOWN_INFINIBAND]), true,
	  { "Link_Down_IB", "LinkDownedCounterExtended", "LinkDownedCounterExt",
	    "LinkDownedCounter", "link_down_counter" } },

	{ TEMPERATURE(lanes[0]), true,
	  { "Module_Temperature", "CableInfo.Temperature", "cable_temperature", "Temperature" } },
	{ TEMPERATURE(limits.low_fail), false, { "temperature_low_th", "AlarmTemperatureLowThresh" } },
	{ TEMPERATURE(limits.low_warn), false, { "WarnTemperatureLowThresh" } },
	{ TEMPERATURE(limits.high_warn), false, { "WarnTemperatureHighThresh" } },
	{ TEMPERATURE(limits.high_fail), false,
	  { "temperature_high_th", "AlarmTemperatureHighThresh" } },

	LANE(0, 1), LANE(1, 2), LANE(2, 3), LANE(3, 4), LANE(4, 5), LANE(5, 6), LANE(6, 7), LANE(7, 8),
	{ POWER(SENSOR_RX_POWER, limits.low_fail), false, { "rx_power_low_th", "RXPowerLowThresh" } },
	{ POWER(SENSOR_RX_POWER, limits.high_fail), false, { "rx_power_high_th", "RXPowerHighThresh" } },
	{ POWER(SENSOR_TX_POWER, limits.low_fail), false, { "tx_power_low_th", "TXPowerLowThresh" } },
	{ POWER(SENSOR_TX_POWER, limits.high_fail), false, { "tx_power_high_th", "TXPowerHighThresh" } },

	{ FIELD(coefficient[BER_RAW]), true, { "field12" } },
	{ FIELD(magnitude[BER_RAW]), true, { "field13" } },
	{ FIELD(coefficient[BER_POST_FEC]), true, { "field14" } },
	{ FIELD(magnitude[BER_POST_FEC]), true, { "field15" } },
	{ FIELD(coefficient[BER_SYMBOL]), true, { "field16" } },
	{ FIELD(magnitude[BER_SYMBOL]), true, { "field17" } },
};
/* clang-format on */

const char required_columns_text[] =
	"Node_GUID or node_description, Port_Number, and at least one of Effective_BER, Symbol_BER, "
	"Total_Raw_BER, phy_state, Phy_Manager_State, Link_Down, Link_Down_IB, Module_Temperature, "
	"rx_power_lane_N and tx_power_lane_N";

static void bind_title(struct layout *layout, size_t index, const char *title, bool is_phy_db16)
{
	for (const struct column *column = columns; column < columns + ARRAY_SIZE(columns);
	     column++) {
		if (column->type == TYPE_FIELD && !is_phy_db16)
			continue;
		for (size_t alias = 0; alias < ALIASES_MAX && column->aliases[alias]; alias++) {
			if (!text_names_equal(title, column->aliases[alias]))
				continue;
			struct binding *binding = ARRAY_PUSH(layout->bindings, layout->count);

			*binding = (struct binding){ index, column, alias };
			TEXT_SET(binding->title, "%s", title);
			layout->has_indicator |= column->is_indicator;
			layout->lists_all_ports |= column->type == TYPE_SPEED_CODE;
			return;
		}
	}
}

static int compare_bindings(const void *left, const void *right)
{
	const struct binding *a = left;
	const struct binding *b = right;

	if (a->column != b->column)
		return a->column < b->column ? -1 : 1;
	if (a->alias_index != b->alias_index)
		return a->alias_index < b->alias_index ? -1 : 1;
	return a->index < b->index ? -1 : 1;
}

struct layout layout_from_header(const struct csv_reader *reader, bool is_phy_db16)
{
	struct layout layout = { reader->separator, reader->cell_count };

	for (size_t i = 0; i < reader->cell_count; i++) {
		const char *title = csv_reader_get_cell(reader, i);

		if (*title && !g_ascii_isdigit(*title))
			bind_title(&layout, i, title, is_phy_db16);
	}
	if (layout.count > 0)
		qsort(layout.bindings, layout.count, sizeof(*layout.bindings), compare_bindings);
	return layout;
}

void layout_free(struct layout *layout)
{
	free(layout->cache);
	free(layout->bindings);
	*layout = (struct layout){};
}

const struct binding *layout_find(const struct layout *layout, enum text_column column)
{
	size_t offset = offsetof(struct row_values, texts) + column * sizeof(const char *);

	for (size_t i = 0; i < layout->count; i++)
		if (layout->bindings[i].column->offset == offset)
			return &layout->bindings[i];
	return nullptr;
}

bool layout_has_number(const struct layout *layout, const struct csv_reader *reader)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct binding *binding = &layout->bindings[i];
		struct number number;

		if (binding->column->is_indicator &&
		    number_parse(csv_reader_get_cell(reader, binding->index), &number) &&
		    !*number.suffix)
			return true;
	}
	return false;
}

/* Converts power to dBm. Returns whether the suffix is a unit of the column. */
static bool apply_unit(enum column_type type, struct number *number)
{
	static const struct {
		enum column_type type;
		const char *unit;
		/* 0 needs no conversion. */
		double milliwatts;
	} units[] = {
		{ TYPE_CELSIUS, "C" },      { TYPE_CELSIUS, "\u00b0C" }, { TYPE_CELSIUS, "\260C" },
		{ TYPE_MINUTES, "min" },    { TYPE_POWER, "dBm" },       { TYPE_POWER, "mW", 1 },
		{ TYPE_POWER, "uW", 1e-3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (units[i].type != type || g_ascii_strcasecmp(number->suffix, units[i].unit) != 0)
			continue;
		if (units[i].milliwatts > 0)
			number->value = fmax(10 * log10(number->value * units[i].milliwatts),
					     POWER_MIN_DBM);
		return true;
	}
	return false;
}

/* Normalizes `number` for its column. Returns an error message, or null. */
static const char *validate_number(enum column_type type, char separator, struct number *number)
{
	/* Locales with a decimal comma separate cells with semicolons. */
	char grouping = separator == ';' ? '.' : ',';

	if (*number->suffix && !apply_unit(type, number))
		return "is not a number";
	if (type == TYPE_MINUTES && number->ambiguous_separator == grouping)
		return "may be thousands or a fraction: save the column without grouped digits";
	/* A counter that a port lacks may be -1 or -2, also as 64 unsigned bits. */
	if (type == TYPE_COUNT &&
	    (number->value == -1 || number->value == -2 || number->value == 0x1p64)) {
		number->value = NAN;
		return nullptr;
	}
	if (type == TYPE_COUNT && number->ambiguous_separator &&
	    number->value != floor(number->value))
		number->value = round(number->value * 1000);
	if (type == TYPE_COUNT &&
	    (number->value != floor(number->value) || number->value < 0 || number->value >= 0x1p63))
		return "is not a count";
	if (type == TYPE_MINUTES && number->value < 0)
		return "is not a time";
	if (type != TYPE_RATIO)
		return nullptr;
	if (number->value == 0 && number->exponent < -1 && !number->has_exponent)
		return "has been rounded to zero: format the column as scientific before saving";
	number->value = ber_from_number(number->value);
	return isnan(number->value) ? "is not a ratio between 0 and 1" : nullptr;
}

/* ibdiagnet puts PortInfo's extended speeds in the second byte, and a later one in each above. */
static enum speed speed_from_ibdiagnet(const char *text)
{
	static const struct {
		int bit;
		enum speed speed;
	} bits[] = {
		{ 24, SPEED_XDR }, { 11, SPEED_NDR }, { 10, SPEED_HDR },
		{ 9, SPEED_EDR },  { 8, SPEED_FDR },  { 16, SPEED_FDR10 },
		{ 2, SPEED_QDR },  { 1, SPEED_DDR },  { 0, SPEED_SDR },
	};
	int code = code_from_text(text);

	for (size_t i = 0; code > 0 && i < ARRAY_SIZE(bits); i++)
		if (code >> bits[i].bit & 1)
			return bits[i].speed;
	return SPEED_UNKNOWN;
}

/* MADs number RS(544,514) as 4, and its kinds with PLR from 12. */
static enum fec fec_from_ibdiagnet(const char *text)
{
	int code = code_from_text(text);

	if (code < 0 || code > 15)
		return FEC_UNKNOWN;
	if (code >= 12)
		return FEC_PLR;
	return code == 4 ? FEC_KP4 : FEC_OTHER;
}

static int parse_enum(enum column_type type, const char *text)
{
	switch (type) {
	case TYPE_PHYS:
		return phys_from_text(text);
	case TYPE_PHY_MANAGER_STATE:
		return phys_from_phy_manager_text(text);
	case TYPE_SPEED:
		return speed_from_text(text);
	case TYPE_SPEED_CODE:
		return speed_from_ibdiagnet(text);
	case TYPE_WIDTH:
		/* A bare number may be a lane count or a mask, so it stays unknown. */
		return width_parse(text);
	case TYPE_WIDTH_CODE:
		return width_from_code((uint32_t)code_from_text(text));
	case TYPE_FEC:
		return fec_from_text(text);
	case TYPE_FEC_CODE:
		return fec_from_ibdiagnet(text);
	default:
		return cable_from_text(text);
	}
}

/* Sets `value`, to NAN if it is absent. Returns an error message, or null. */
static const char *parse_cell(enum column_type type, char separator, const char *text,
			      double *value)
{
	const char *error_message = nullptr;
	struct number number;

	*value = NAN;
	if (value_is_absent(text))
		return nullptr;
	if (type >= TYPE_PHYS) {
		*value = parse_enum(type, text);
		/* An unknown state may be that of a link that is down. */
		if (type <= TYPE_PHY_MANAGER_STATE && *value == 0 && code_from_text(text) != 0)
			error_message = "is not a state of a link, such as LinkUp or Polling";
	} else if (number_parse(text, &number)) {
		error_message = validate_number(type, separator, &number);
		*value = number.value;
	} else if (type == TYPE_POWER && g_ascii_strcasecmp(text, "-inf") == 0) {
		*value = POWER_MIN_DBM;
	} else {
		error_message = "is not a number";
	}
	return error_message;
}

static const char *parse_cell_cached(struct layout *layout, enum column_type type, const char *text,
				     double *value)
{
	/* These seldom repeat. */
	if (type == TYPE_MINUTES || type == TYPE_POWER)
		return parse_cell(type, layout->separator, text, value);

	uint32_t hash = type;
	uint32_t length = 0;

	for (; text[length]; length++)
		hash = hash * 33 + (unsigned char)text[length];

	struct cached_value *entry = &layout->cache[hash % CACHE_SIZE];

	if (entry->type == type && entry->length == length &&
	    memcmp(entry->text, text, length) == 0) {
		*value = entry->value;
		return nullptr;
	}

	const char *error_message = parse_cell(type, layout->separator, text, value);

	if (!error_message && length <= sizeof(entry->text)) {
		*entry = (struct cached_value){ *value, type, length };
		memcpy(entry->text, text, length);
	}
	return error_message;
}

/* The first column with a value counts, except that neither of two ratios may hide the other. */
static bool read_cell(struct layout *layout, const struct binding *binding, const char *text,
		      struct row_values *values, struct error *error)
{
	const enum column_type type = binding->column->type;
	void *member = (char *)values + binding->column->offset;
	const char **string = member;
	unsigned *code = member;
	double *number = member;
	double value;

	if (type == TYPE_TEXT && (!*string || !**string))
		*string = value_is_absent(text) ? "" : text;
	if (type == TYPE_TEXT || (type >= TYPE_PHYS && *code))
		return true;

	const char *error_message = parse_cell_cached(layout, type, text, &value);

	/* The numbered fields are not documented, so any content is valid. */
	if (error_message)
		return type == TYPE_FIELD ||
		       error_set(error, "%s: '%.40s' %s", binding->title, text, error_message);
	if (type >= TYPE_PHYS)
		*code = isnan(value) ? 0 : (unsigned)value;
	else if (isnan(*number) || (type == TYPE_RATIO && value > *number))
		*number = value;
	return true;
}

static void complete_sample(const struct layout *layout, struct row_values *values)
{
	struct phy_sample *sample = &values->sample;
	const char *const *texts = values->texts;

	sample->vendor = texts[TEXT_VENDOR] ? texts[TEXT_VENDOR] : "";
	sample->part_number = texts[TEXT_PART_NUMBER] ? texts[TEXT_PART_NUMBER] : "";
	sample->serial = texts[TEXT_SERIAL] ? texts[TEXT_SERIAL] : "";
	/* A db_csv has the cables that it found in a later section. */
	if (!sample->cable && phys_is_down(sample->phys) &&
	    (texts[TEXT_SERIAL] ? !*sample->serial : layout->lists_all_ports))
		sample->cable = CABLE_NONE;
	for (enum ber_kind kind = 0; kind < BER_KIND_COUNT; kind++)
		if (!isnan(values->coefficient[kind]))
			sample->ber[kind] =
				ber_from_parts(values->coefficient[kind], values->magnitude[kind]);
}

bool layout_read(struct layout *layout, const struct csv_reader *reader, struct row_values *values,
		 struct error *error)
{
	if (!layout->cache)
		layout->cache = xcalloc(CACHE_SIZE, sizeof(*layout->cache));
	phy_sample_init(&values->sample);
	memset(values->texts, 0, sizeof(values->texts));
	for (enum ber_kind kind = 0; kind < BER_KIND_COUNT; kind++)
		values->coefficient[kind] = values->magnitude[kind] = NAN;
	for (size_t i = 0; i < layout->count; i++) {
		const struct binding *binding = &layout->bindings[i];

		if (!read_cell(layout, binding, csv_reader_get_cell(reader, binding->index), values,
			       error))
			return false;
	}
	complete_sample(layout, values);
	return true;
}
