#include "phy/mlxlink.h"

#include <stdlib.h>
#include <string.h>

#include "phy/field_parsers.h"

static const char OPERATION[] = "Operational Info";
static const char COUNTERS[] = "Physical Counters and BER Info";
static const char MODULE[] = "Module Info";
static const char TROUBLESHOOTING[] = "Troubleshooting Info";
static const char OPCODE_UNPLUGGED[] = "1024";

static const json_t *get_value(const json_t *output, const char *section, const char *name)
{
	const json_t *fields = json_object_get(output, section);

	return json_object_get(fields ? fields : output, name);
}

/* Returns "" for a field that is missing or "N/A". */
static const char *get_field(const json_t *output, const char *section, const char *name)
{
	const char *text = json_string_value(get_value(output, section, name));

	return !text || value_is_absent(text) ? "" : text;
}

static bool read_counter(const json_t *output, const char *name, double *value, struct error *error)
{
	const json_t *json = get_value(output, COUNTERS, name);
	const char *text = get_field(output, COUNTERS, name);
	struct number number;

	/* mlxlink prints strings, but a script may have converted them. */
	if (json_is_number(json))
		number = (struct number){ json_number_value(json), "" };
	else if (!*text)
		return true;
	else if (!number_parse(text, &number))
		number.suffix = text;
	if (*number.suffix || number.value < 0)
		return error_set(error, "%s: '%.40s' is not a count or a ratio", name, text);
	*value = number.value;
	return true;
}

static bool read_counters(const json_t *output, struct phy_sample *sample, struct error *error)
{
	static const char *const names[BER_KIND_COUNT] = { "Raw Physical BER",
							   "Effective Physical BER", "Symbol BER" };

	for (enum ber_kind kind = 0; kind < BER_KIND_COUNT; kind++) {
		if (!read_counter(output, names[kind], &sample->ber[kind], error))
			return false;
		if (sample->ber[kind] > 1)
			return error_set(error, "%s: %g is not a ratio", names[kind],
					 sample->ber[kind]);
		sample->ber[kind] = ber_from_number(sample->ber[kind]);
	}
	return read_counter(output, "Effective Physical Errors",
			    &sample->error_counts[BER_POST_FEC], error) &&
	       read_counter(output, "Symbol Errors", &sample->error_counts[BER_SYMBOL], error) &&
	       read_counter(output, "Time Since Last Clear [Min]", &sample->uptime_min, error) &&
	       read_counter(output, "Link Down Counter", &sample->link_downs[LINK_DOWN_PHYSICAL],
			    error);
}

/* The brackets hold the alarm limits. */
static void read_limits(const char *text, struct range_limits *limits)
{
	const char *open = strchr(text, '[');
	const char *dots = open ? strstr(open, "..") : nullptr;
	struct number low;
	struct number high;

	if (dots && number_parse(open + 1, &low) && number_parse(dots + 2, &high)) {
		limits->low_fail = low.value;
		limits->high_fail = high.value;
	}
}

/* "3.583,3.253,-inf,2.658 [-9.914..6.999]" */
static bool read_sensor(const json_t *output, const char *name, struct module_sensor *sensor,
			struct error *error)
{
	const char *text = get_field(output, MODULE, name);
	const char *at = text;

	for (size_t lane = 0; lane < LANES_MAX && *at && *at != '['; lane++) {
		char *end;
		double value = strtod(at, &end);

		if (end != at)
			sensor->lanes[lane] = isinf(value) ? copysign(POWER_MIN_DBM, value) : value;
		else if (strncmp(at, "N/A", 3) == 0)
			end += 3;
		else
			return error_set(error, "%s: '%.60s' is not a list of readings", name,
					 text);
		at = end + strspn(end, ", ");
	}
	read_limits(text, &sensor->limits);
	return true;
}

static bool read_module(const json_t *output, struct phy_sample *sample, struct error *error)
{
	static const char *const names[SENSOR_KIND_COUNT] = { "Temperature [C]",
							      "Rx Power Current [dBm]",
							      "Tx Power Current [dBm]" };

	struct number length;

	if (number_parse(get_field(output, MODULE, "Transfer Distance [m]"), &length))
		sample->length_m = length.value;
	sample->vendor = get_field(output, MODULE, "Vendor Name");
	sample->part_number = get_field(output, MODULE, "Vendor Part Number");
	sample->serial = get_field(output, MODULE, "Vendor Serial Number");
	sample->cable = cable_from_text(get_field(output, MODULE, "Cable Type"));
	if (sample->cable == CABLE_ACTIVE &&
	    cable_from_text(get_field(output, MODULE, "Cable Technology")) == CABLE_COPPER)
		sample->cable = CABLE_COPPER;
	if (strcmp(get_field(output, TROUBLESHOOTING, "Status Opcode"), OPCODE_UNPLUGGED) == 0)
		sample->cable = CABLE_NONE;
	for (enum sensor_kind kind = 0; kind < SENSOR_KIND_COUNT; kind++)
		if (!read_sensor(output, names[kind], &sample->sensors[kind], error))
			return false;
	return true;
}

/* An Ethernet port names the rate of all its lanes together: "400G". */
static void read_speed(struct phy_sample *sample, const char *text)
{
	unsigned lanes = width_get_lane_count(sample->rate.width);
	struct number gbps;

	sample->rate.speed = speed_from_text(text);
	sample->is_ethernet = number_parse(text, &gbps) && *gbps.suffix == 'G';
	for (enum speed speed = SPEED_SDR; sample->is_ethernet && lanes && speed < SPEED_COUNT;
	     speed++)
		if (link_rate_to_mbps((struct link_rate){ WIDTH_1X, speed }) <=
		    gbps.value * 1000 / lanes)
			sample->rate.speed = speed;
}

static void read_link(const json_t *output, struct phy_sample *sample)
{
	const char *opcode = get_field(output, TROUBLESHOOTING, "Status Opcode");

	/*
	 * "Physical state" is a step of auto-negotiation on an Ethernet port, so "State" decides.
	 */
	sample->phys = phys_from_phy_manager_text(get_field(output, OPERATION, "State"));
	sample->rate.width = width_parse(get_field(output, OPERATION, "Width"));
	read_speed(sample, get_field(output, OPERATION, "Speed"));
	sample->fec = fec_from_text(get_field(output, OPERATION, "FEC"));
	sample->advice = *opcode && strcmp(opcode, "0") != 0
				 ? get_field(output, TROUBLESHOOTING, "Recommendation")
				 : "";
}

bool mlxlink_parse_fields(const json_t *fields, struct phy_sample *sample, struct error *error)
{
	phy_sample_init(sample);
	read_link(fields, sample);
	return read_counters(fields, sample, error) && read_module(fields, sample, error);
}

bool mlxlink_parse_json(const json_t *document, struct phy_sample *sample, struct error *error)
{
	const json_t *output = json_object_get(json_object_get(document, "result"), "output");

	if (!json_is_object(output) && !mlxlink_get_error(document))
		return error_set(error, "this JSON has no result.output, so it is not from mlxlink "
					"or mstlink; give UFM telemetry as CSV");
	return mlxlink_parse_fields(output, sample, error);
}

const char *mlxlink_get_error(const json_t *document)
{
	const json_t *status = json_object_get(document, "status");
	const char *message = json_string_value(json_object_get(status, "message"));

	if (json_integer_value(json_object_get(status, "code")) == 0)
		return nullptr;
	return message && *message ? message : "it failed without a message";
}
