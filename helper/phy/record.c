#include "phy/record.h"

#include <string.h>
#include <sys/param.h>

#include "util/string_util.h"
#include "util/units.h"

constexpr int DEFAULT_LANE_COUNT = 4;

void phy_sample_init(struct phy_sample *sample)
{
	/* clang-format off */
#define UNKNOWN_SENSOR { { NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN }, { NAN, NAN, NAN, NAN } }
	/* clang-format on */
	static const struct phy_sample unknown = {
		.uptime_min = NAN,
		.ber = { NAN, NAN, NAN },
		.error_counts = { NAN, NAN, NAN },
		.link_downs = { NAN, NAN },
		.sensors = { UNKNOWN_SENSOR, UNKNOWN_SENSOR, UNKNOWN_SENSOR },
		.length_m = NAN,
		.vendor = "",
		.part_number = "",
		.serial = "",
	};
#undef UNKNOWN_SENSOR

	*sample = unknown;
}

struct ber_limits phy_record_get_limits(const struct phy_record *record,
					const struct config *config)
{
	const struct quality_settings *settings = &config->quality;
	const enum speed speed = record->rate.speed ? record->rate.speed : SPEED_NDR;
	const double symbol = get_symbol_ber_limit(&config->thresholds, speed);
	struct ber_limits limits = { { INFINITY, symbol, symbol }, "links before EDR", true };

	if (speed >= SPEED_NDR) {
		const bool kp4 = record->fec == FEC_KP4;

		limits.ratios[BER_POST_FEC] =
			kp4 ? settings->post_fec_ber_kp4 : settings->post_fec_ber_plr;
		limits.basis = kp4 ? "NDR with KP4 FEC" : "NDR with low-latency FEC and PLR";
		limits.assumed =
			record->rate.speed != SPEED_NDR || (!kp4 && record->fec != FEC_PLR);
	} else if (speed >= SPEED_EDR) {
		limits.ratios[BER_POST_FEC] = settings->post_fec_ber_edr;
		limits.basis = "EDR and HDR";
		limits.assumed = false;
	}
	limits.assumed |= record->is_ethernet;
	return limits;
}

uint32_t phy_record_get_rate_mbps(const struct phy_record *record)
{
	return link_rate_to_mbps(
		(struct link_rate){ record->rate.width ? record->rate.width : WIDTH_4X,
				    record->rate.speed ? record->rate.speed : SPEED_NDR });
}

bool ber_is_current(const struct ber_record *ber)
{
	return ber->latest_reliable.known && ber->latest_reliable.order == ber->latest.order;
}

/* Of two readings with the same order the worse is kept, so that row order cannot hide it. */
static void update_latest(struct ber_reading *kept, const struct ber_reading *reading)
{
	if (!kept->known || reading->order > kept->order ||
	    (reading->order == kept->order && reading->ratio > kept->ratio))
		*kept = *reading;
}

static void add_ber(struct ber_record *record, const struct ber_reading *reading, bool is_reliable)
{
	update_latest(&record->latest, reading);
	if (!is_reliable)
		return;
	update_latest(&record->latest_reliable, reading);
	if (reading->ratio == 0)
		record->was_error_free = true;
	else if (record->lowest_ratio == 0 || reading->ratio < record->lowest_ratio)
		record->lowest_ratio = reading->ratio;
}

/* A reading with an unknown uptime counts as reliable. */
static bool is_reliable(const struct phy_record *record, enum ber_kind kind,
			const struct ber_reading *reading, const struct config *config)
{
	const double duration_s = reading->uptime_min * MINUTE_S;
	const double window_s = (double)config->thresholds.ber_window_s;

	return !(duration_s < window_s) ||
	       reading->ratio * duration_s >=
		       phy_record_get_limits(record, config).ratios[kind] * window_s;
}

static void add_average(struct phy_record *record, enum ber_kind kind,
			const struct phy_sample *sample, const struct config *config)
{
	const struct ber_reading reading = { true, sample->order, sample->ber[kind],
					     sample->uptime_min };

	if (!isnan(reading.ratio))
		add_ber(&record->ber[kind], &reading, is_reliable(record, kind, &reading, config));
}

static void add_growth(struct phy_record *record, enum ber_kind kind,
		       const struct phy_sample *sample, const struct config *config)
{
	struct ber_record *ber = &record->ber[kind];
	struct error_growth *growth = &ber->growth;
	const double count = sample->error_counts[kind];
	const bool was_cleared =
		count < growth->previous_count || sample->uptime_min < growth->previous_uptime_min;

	growth->error_count += count - (was_cleared ? 0 : growth->previous_count);
	growth->duration_min +=
		sample->uptime_min - (was_cleared ? 0 : growth->previous_uptime_min);

	const double bits =
		fmax(growth->duration_min * MINUTE_S, 1) * phy_record_get_rate_mbps(record) * 1e6;
	const struct ber_reading reading = { true, sample->order, growth->error_count / bits,
					     growth->duration_min };

	if (is_reliable(record, kind, &reading, config)) {
		const bool is_over_limit =
			reading.ratio >= phy_record_get_limits(record, config).ratios[kind];

		add_ber(ber, &reading, true);
		*growth = (struct error_growth){
			.over_limit_count = is_over_limit ? growth->over_limit_count + 1 : 0
		};
	} else if (was_cleared || !ber_is_current(ber)) {
		add_ber(ber, &reading, false);
	}
}

/* A module without a sensor reports [0..0]. */
static struct range_limits get_valid_limits(struct range_limits limits)
{
	if (limits.low_fail >= limits.high_fail)
		limits.low_fail = limits.high_fail = NAN;
	if (limits.low_warn >= limits.high_warn)
		limits.low_warn = limits.high_warn = NAN;
	return limits;
}

static void add_lane(struct sensor_record *record, double value, uint8_t lane)
{
	if (!record->known || value < record->lowest) {
		record->lowest = value;
		record->lowest_lane = lane;
	}
	if (!record->known || value > record->highest) {
		record->highest = value;
		record->highest_lane = lane;
	}
	record->known = true;
}

static void add_sensor(struct sensor_record *record, const struct phy_sample *sample,
		       enum sensor_kind kind)
{
	const struct module_sensor *sensor = &sample->sensors[kind];
	unsigned used =
		sample->rate.width ? width_get_lane_count(sample->rate.width) : DEFAULT_LANE_COUNT;

	if (record->known && sample->order < record->order)
		return;
	for (unsigned lane = 0; lane < (kind == SENSOR_TEMPERATURE ? 1 : LANES_MAX); lane++) {
		double value = sensor->lanes[lane];

		/* A lane that the link does not use may be dark. */
		if (isnan(value) || (lane >= used && (value == 0 || value <= POWER_MIN_DBM)))
			continue;
		if (!record->known || sample->order > record->order)
			*record = (struct sensor_record){
				.order = sample->order, .limits = get_valid_limits(sensor->limits)
			};
		add_lane(record, value, (uint8_t)lane);
	}
}

/* A module without a temperature sensor reports 0. */
static bool has_temperature(const struct phy_sample *sample)
{
	const struct module_sensor *sensor = &sample->sensors[SENSOR_TEMPERATURE];

	return sensor->lanes[0] != 0 || sensor->limits.low_fail < sensor->limits.high_fail ||
	       sample->cable == CABLE_OPTICAL;
}

/* Power has no limits but the module's own. */
static bool is_sensor_checkable(const struct phy_sample *sample, enum sensor_kind kind)
{
	const struct range_limits *limits = &sample->sensors[kind].limits;

	if (kind == SENSOR_TEMPERATURE)
		return has_temperature(sample);
	return !isnan(limits->low_fail) || !isnan(limits->high_fail);
}

static void discard_readings_before(struct phy_record *record, int64_t order)
{
	for (struct ber_record *ber = record->ber; ber < record->ber + BER_KIND_COUNT; ber++) {
		struct ber_record kept = {};

		if (ber->latest.order >= order)
			kept.latest = ber->latest;
		if (ber->latest_reliable.known && ber->latest_reliable.order >= order)
			add_ber(&kept, &ber->latest_reliable, true);
		*ber = kept;
	}
	for (enum sensor_kind kind = 0; kind < SENSOR_KIND_COUNT; kind++)
		if (record->sensors[kind].order < order)
			record->sensors[kind] = (struct sensor_record){};
}

static void set_cable_text(char text[CABLE_TEXT_SIZE], const char *value)
{
	if (*value && strncmp(text, value, CABLE_TEXT_SIZE - 1) != 0) {
		memset(text, 0, CABLE_TEXT_SIZE);
		memcpy(text, value, strnlen(value, CABLE_TEXT_SIZE - 1));
	}
}

/* Returns false if the sample is of a cable that has since been replaced. */
static bool update_identity(struct phy_record *record, const struct phy_sample *sample)
{
	struct cable_identity *identity = &record->identity;

	if (*sample->serial && *identity->serial &&
	    strncmp(sample->serial, identity->serial, CABLE_TEXT_SIZE - 1) != 0) {
		if (sample->order < record->serial_order)
			return false;
		discard_readings_before(record, sample->order);
		*identity = (struct cable_identity){};
		record->cable_speed = SPEED_UNKNOWN;
	}
	if (*sample->serial)
		record->serial_order = MAX(record->serial_order, sample->order);
	set_cable_text(identity->vendor, sample->vendor);
	set_cable_text(identity->part_number, sample->part_number);
	set_cable_text(identity->serial, sample->serial);
	if (sample->length_m > 0)
		identity->length_m = sample->length_m;
	if (sample->cable_speed)
		record->cable_speed = sample->cable_speed;
	return true;
}

static void add_state(struct phy_record *record, const struct phy_sample *sample)
{
	record->was_up |= sample->phys == PHYS_LINK_UP;
	if (sample->phys && (!record->phys || sample->order > record->phys_order ||
			     (sample->order == record->phys_order && phys_is_down(sample->phys)))) {
		record->phys = sample->phys;
		record->phys_order = sample->order;
	}
}

static void add_settings(struct phy_record *record, const struct phy_sample *sample, bool is_latest)
{
	if (sample->rate.speed && (is_latest || !record->rate.speed)) {
		record->rate = sample->rate;
		record->is_ethernet = sample->is_ethernet;
	}
	if (sample->fec && (is_latest || !record->fec))
		record->fec = sample->fec;
	if (sample->advice && is_latest) {
		TEXT_SET(record->advice, "%s", sample->advice);
		text_sanitize(record->advice);
	}
}

/* Adds all but the ratios. Returns whether those are valid: the same cable, and a link. */
static bool add_properties(struct phy_record *record, const struct phy_sample *sample)
{
	const bool is_latest = !record->has_samples || sample->order >= record->order;

	record->has_samples = true;
	if (is_latest)
		record->order = sample->order;
	add_state(record, sample);
	if (!update_identity(record, sample))
		return false;
	if (sample->cable && (is_latest || !record->cable))
		record->cable = sample->cable;
	for (enum sensor_kind kind = 0; kind < SENSOR_KIND_COUNT; kind++)
		if (is_sensor_checkable(sample, kind))
			add_sensor(&record->sensors[kind], sample, kind);
	if (phys_is_down(sample->phys))
		return false;
	add_settings(record, sample, is_latest);
	return true;
}

void phy_record_add(struct phy_record *record, const struct phy_sample *sample,
		    const struct config *config)
{
	if (!add_properties(record, sample))
		return;
	for (enum ber_kind kind = 0; kind < BER_KIND_COUNT; kind++)
		add_average(record, kind, sample, config);
}

void phy_record_add_next(struct phy_record *record, const struct phy_sample *sample,
			 const struct config *config)
{
	struct phy_sample next = *sample;

	/* A sequence number, because the wall clock can be stepped. */
	next.order = record->order + 1;
	if (!add_properties(record, &next))
		return;
	for (enum ber_kind kind = 0; kind < BER_KIND_COUNT; kind++) {
		struct error_growth *growth = &record->ber[kind].growth;
		const bool has_count = !isnan(next.error_counts[kind]) && !isnan(next.uptime_min);

		if (has_count && growth->known)
			add_growth(record, kind, &next, config);
		else
			add_average(record, kind, &next, config);
		if (has_count) {
			growth->known = true;
			growth->previous_count = next.error_counts[kind];
			growth->previous_uptime_min = next.uptime_min;
		}
	}
}

void phy_record_drop_readings(struct phy_record *record)
{
	for (struct ber_record *ber = record->ber; ber < record->ber + BER_KIND_COUNT; ber++) {
		if (ber_is_current(ber))
			ber->latest = (struct ber_reading){};
		ber->latest_reliable = (struct ber_reading){};
	}
	memset(record->sensors, 0, sizeof(record->sensors));
}
