/* The stored form of PHY records and of the node's cache. */
#include "phy/cache.h"
#include "storage/common_codecs.h"

static const char *const fec_names[FEC_COUNT] = { "unknown", "plr", "kp4", "other" };
static const char *const cable_names[CABLE_KIND_COUNT] = { "unknown", "none", "copper", "active",
							   "optical" };

/* One element of an array that an enum indexes, under a name of its own. */
#define ELEMENT(title, get_field, table)                                                          \
	.name = (title), .type = MEMBER_OBJECT, .offset = offsetof(struct phy_record, get_field), \
	.size = sizeof(((struct phy_record *)0)->get_field), .members = (table)

static const struct member reading_members[] = {
	{ MEMBER("known", struct ber_reading, known, BOOL) },
	{ MEMBER("order", struct ber_reading, order, SIGNED) },
	{ MEMBER("ratio", struct ber_reading, ratio, REAL) },
	{ MEMBER("uptime_min", struct ber_reading, uptime_min, REAL) },
	{},
};

static const struct member growth_members[] = {
	{ MEMBER("known", struct error_growth, known, BOOL) },
	{ MEMBER("previous_count", struct error_growth, previous_count, REAL) },
	{ MEMBER("previous_uptime_min", struct error_growth, previous_uptime_min, REAL) },
	{ MEMBER("error_count", struct error_growth, error_count, REAL) },
	{ MEMBER("duration_min", struct error_growth, duration_min, REAL) },
	{ MEMBER("over_limit_count", struct error_growth, over_limit_count, UNSIGNED) },
	{},
};

static const struct member ber_members[] = {
	{ MEMBER("latest", struct ber_record, latest, OBJECT), .members = reading_members },
	{ MEMBER("settled", struct ber_record, latest_reliable, OBJECT),
	  .members = reading_members },
	{ MEMBER("best", struct ber_record, lowest_ratio, REAL) },
	{ MEMBER("was_clean", struct ber_record, was_error_free, BOOL) },
	{ MEMBER("growth", struct ber_record, growth, OBJECT), .members = growth_members },
	{},
};

static const struct member limits_members[] = {
	{ MEMBER("low_fail", struct range_limits, low_fail, REAL) },
	{ MEMBER("low_warn", struct range_limits, low_warn, REAL) },
	{ MEMBER("high_warn", struct range_limits, high_warn, REAL) },
	{ MEMBER("high_fail", struct range_limits, high_fail, REAL) },
	{},
};

static const struct member sensor_members[] = {
	{ MEMBER("known", struct sensor_record, known, BOOL) },
	{ MEMBER("order", struct sensor_record, order, SIGNED) },
	{ MEMBER("lowest", struct sensor_record, lowest, REAL) },
	{ MEMBER("highest", struct sensor_record, highest, REAL) },
	{ MEMBER("lowest_lane", struct sensor_record, lowest_lane, UNSIGNED) },
	{ MEMBER("highest_lane", struct sensor_record, highest_lane, UNSIGNED) },
	{ MEMBER("limits", struct sensor_record, limits, OBJECT), .members = limits_members },
	{},
};

const struct member phy_record_members[] = {
	{ MEMBER("seen", struct phy_record, has_samples, BOOL) },
	{ MEMBER("order", struct phy_record, order, SIGNED) },
	{ MEMBER("rate", struct phy_record, rate, OBJECT), .members = link_rate_members },
	{ MEMBER("is_ethernet", struct phy_record, is_ethernet, BOOL) },
	{ MEMBER("fec", struct phy_record, fec, ENUM), NAMES(fec_names) },
	{ MEMBER("cable", struct phy_record, cable, ENUM), NAMES(cable_names) },
	{ MEMBER("cable_speed", struct phy_record, cable_speed, ENUM), NAMES(speed_names) },
	{ MEMBER("vendor", struct phy_record, identity.vendor, TEXT) },
	{ MEMBER("part_number", struct phy_record, identity.part_number, TEXT) },
	{ MEMBER("serial", struct phy_record, identity.serial, TEXT) },
	{ MEMBER("length_m", struct phy_record, identity.length_m, REAL) },
	{ MEMBER("advice", struct phy_record, advice, TEXT) },
	{ ELEMENT("raw_ber", ber[BER_RAW], ber_members) },
	{ ELEMENT("post_fec_ber", ber[BER_POST_FEC], ber_members) },
	{ ELEMENT("symbol_ber", ber[BER_SYMBOL], ber_members) },
	{ ELEMENT("temperature", sensors[SENSOR_TEMPERATURE], sensor_members) },
	{ ELEMENT("rx_power", sensors[SENSOR_RX_POWER], sensor_members) },
	{ ELEMENT("tx_power", sensors[SENSOR_TX_POWER], sensor_members) },
	{},
};

static const struct member read_state_members[] = {
	{ MEMBER("misses", struct phy_read_state, failure_count, UNSIGNED) },
	{ MEMBER("register_misses", struct phy_read_state, register_failure_count, UNSIGNED) },
	{ MEMBER("register_retry_time_s", struct phy_read_state, register_retry_time_s, SIGNED) },
	{},
};

static const struct member port_members[] = {
	{ MEMBER("guid", struct phy_cache_entry, guid, HEX) },
	{ MEMBER("tried", struct phy_cache_entry, last_attempt, OBJECT),
	  .members = instant_members },
	{ MEMBER("misses", struct phy_cache_entry, local_state.failure_count, UNSIGNED) },
	{ MEMBER("register_misses", struct phy_cache_entry, local_state.register_failure_count,
		 UNSIGNED) },
	{ MEMBER("register_retry_time_s", struct phy_cache_entry, local_state.register_retry_time_s,
		 SIGNED) },
	{ MEMBER("link_downs", struct phy_cache_entry, link_down_count, UNSIGNED) },
	{ MEMBER("link_down_reason", struct phy_cache_entry, link_down_reason, ENUM),
	  NAMES(link_down_reason_names) },
	{ MEMBER("speed", struct phy_cache_entry, speed, ENUM), NAMES(speed_names) },
	{ MEMBER("peer_guid", struct phy_cache_entry, peer_guid, HEX) },
	{ MEMBER("peer_port", struct phy_cache_entry, peer_port, UNSIGNED) },
	{ MEMBER("peer_state", struct phy_cache_entry, peer_state, OBJECT),
	  .members = read_state_members },
	{ MEMBER("peer_record", struct phy_cache_entry, peer_record, OBJECT),
	  .members = phy_record_members },
	{ MEMBER("trouble", struct phy_cache_entry, error_message, TEXT) },
	{ MEMBER("record", struct phy_cache_entry, record, OBJECT), .members = phy_record_members },
	{},
};

const struct member phy_cache_members[] = {
	{ ARRAY("ports", struct phy_cache, ports, port_count, OBJECT), .members = port_members },
	{},
};
