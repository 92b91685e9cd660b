/* How the history is stored. */
#include <string.h>

#include "node/history/history.h"
#include "storage/common_codecs.h"

static json_t *encode_counter(const void *value)
{
	return json_string(counter_kinds[*(const enum counter *)value].name);
}

static bool decode_counter(const json_t *json, void *value, struct error *error)
{
	for (enum counter counter = 0; json_is_string(json) && counter < COUNTER_COUNT; counter++) {
		if (strcmp(json_string_value(json), counter_kinds[counter].name) == 0) {
			*(enum counter *)value = counter;
			return true;
		}
	}
	return error_set(error, "expected the name of a counter, such as \"symbol_errors\"");
}

static const char *const side_names[SIDE_COUNT] = { "near", "far" };
static const struct codec counter_codec = { encode_counter, decode_counter };

static const struct member delta_record_members[] = {
	{ MEMBER("at_s", struct delta_record, end_time_s, TIME) },
	{ MEMBER("span_s", struct delta_record, duration_s, TIME) },
	{ MEMBER("count", struct delta_record, count, UNSIGNED) },
	{ MEMBER("starting_job", struct delta_record, starting_job, UNSIGNED) },
	{ MEMBER("job_end_s", struct delta_record, job_end_time_s, TIME) },
	{ MEMBER("counter", struct delta_record, counter, CUSTOM), .codec = &counter_codec },
	{ MEMBER("side", struct delta_record, side, ENUM), NAMES(side_names) },
	{},
};

static const struct member baseline_members[] = {
	{ MEMBER("counters", struct counter_baseline, counters, CUSTOM), .codec = &counters_codec },
	{ MEMBER("read_s", struct counter_baseline, read_time_s, TIME) },
	{ MEMBER("cleared_s", struct counter_baseline, clear_time_s, TIME) },
	{ MEMBER("downs_owed", struct counter_baseline, pending_link_downs, UNSIGNED) },
	{ MEMBER("trained", struct counter_baseline, trained, BOOL) },
	{},
};

static const struct member occurrence_members[] = {
	{ MEMBER("at_s", struct occurrence, time_s, TIME) },
	{ MEMBER("starting_job", struct occurrence, starting_job, UNSIGNED) },
	{},
};

static const struct member switch_port_members[] = {
	{ MEMBER("end", struct switch_port, end, OBJECT), .members = link_end_members },
	{ MEMBER("guid", struct switch_port, guid, HEX) },
	{ MEMBER("description", struct switch_port, description, TEXT) },
	{},
};

static const struct member outage_members[] = {
	{ MEMBER("last_s", struct outage, last_time_s, TIME) },
	{ MEMBER("is_ongoing", struct outage, is_ongoing, BOOL) },
	{ MEMBER("is_shared", struct outage, is_shared, BOOL) },
	{ MEMBER("previous_own_s", struct outage, previous_own_time_s, TIME) },
	{},
};

static const struct member record_members[] = {
	{ MEMBER("name", struct port_record, name, TEXT) },
	{ MEMBER("device", struct port_record, device, TEXT) },
	{ MEMBER("pci", struct port_record, pci, TEXT) },
	{ MEMBER("number", struct port_record, number, UNSIGNED) },
	{ MEMBER("guid", struct port_record, guid, HEX) },
	{ MEMBER("rated_mbps", struct port_record, rated_mbps, UNSIGNED) },
	{ MEMBER("vpd_unread", struct port_record, vpd_unread, BOOL) },
	{ MEMBER("instance", struct port_record, instance, HEX) },
	{ MEMBER("needs_naming", struct port_record, requires_selector, BOOL) },
	{ MEMBER("first_seen_s", struct port_record, first_seen_time_s, TIME) },
	{ MEMBER("absent", struct port_record, absent, BOOL) },
	{ MEMBER("state", struct port_record, state, ENUM), NAMES(port_state_names) },
	{ MEMBER("rate", struct port_record, rate, OBJECT), .members = link_rate_members },
	{ MEMBER("enabled", struct port_record, enabled, OBJECT), .members = link_enabled_members },
	{ MEMBER("was_active", struct port_record, was_active, BOOL) },
	{ MEMBER("was_active_this_boot", struct port_record, was_active_this_boot, BOOL) },
	{ MEMBER("accepted_down", struct port_record, accepted_down, BOOL) },
	{ MEMBER("waiting_since_s", struct port_record, init_start_time_s, TIME) },
	{ MEMBER("best", struct port_record, best, OBJECT), .members = link_rate_members },
	{ MEMBER("best_verified", struct port_record, best_verified, BOOL) },
	{ MEMBER("home", struct port_record, expected_peer, OBJECT),
	  .members = switch_port_members },
	{ MEMBER("far", struct port_record, peer, OBJECT), .members = switch_port_members },
	{ MEMBER("far_reading", struct port_record, peer_reading, ENUM), NAMES(read_status_names) },
	{ MEMBER("manager", struct port_record, sm_reading, ENUM), NAMES(read_status_names) },
	{ MEMBER("far_counters_reading", struct port_record, peer_counters_reading, ENUM),
	  NAMES(read_status_names) },
	{ MEMBER("far_silent_until_s", struct port_record, peer_retry_time_s, TIME) },
	{ MEMBER("far_counters_silent_until_s", struct port_record, peer_counters_retry_time_s,
		 TIME) },
	{ MEMBER("rate_accepted", struct port_record, rate_accepted, BOOL) },
	{ MEMBER("cable_speed", struct port_record, cable_speed, ENUM), NAMES(speed_names) },
	{ MEMBER("accepted_cable_speed", struct port_record, accepted_cable_speed, ENUM),
	  NAMES(speed_names) },
	{ MEMBER("link_down_reason", struct port_record, last_link_down_reason, ENUM),
	  NAMES(link_down_reason_names) },
	{ MEMBER("peer_had_uplinks", struct port_record, peer_had_uplinks, BOOL) },
	{ MEMBER("is_isolated", struct port_record, is_isolated, BOOL) },
	{ MEMBER("uplink_port", struct port_record, uplink_port, UNSIGNED) },
	{ MEMBER("uplink_query_s", struct port_record, uplink_query_time_s, TIME) },
	{ MEMBER("outage", struct port_record, outage, OBJECT), .members = outage_members },
	{ MEMBER("near_counters", struct port_record, local_counters, OBJECT),
	  .members = baseline_members },
	{ MEMBER("far_counters", struct port_record, peer_counters, OBJECT),
	  .members = baseline_members },
	{ MEMBER("restarts", struct port_record, restarts.counts[SIDE_PEER], UNSIGNED) },
	{ MEMBER("card_restarts", struct port_record, restarts.counts[SIDE_LOCAL], UNSIGNED) },
	{ MEMBER("first_restart_s", struct port_record, restarts.start_time_s, TIME) },
	{ MEMBER("dropped", struct port_record, last_link_down, OBJECT),
	  .members = occurrence_members },
	{ MEMBER("took_errors", struct port_record, last_error, OBJECT),
	  .members = occurrence_members },
	{ MEMBER("hardware", struct port_record, hardware, OBJECT),
	  .members = hardware_record_members },
	{ ARRAY("tallies", struct port_record, deltas, delta_count, OBJECT),
	  .members = delta_record_members },
	{},
};

static const struct member event_members[] = {
	{ MEMBER("at_s", struct event, time_s, TIME) },
	{ MEMBER("kind", struct event, kind, ENUM), NAMES(event_kind_names) },
	{ MEMBER("port", struct event, port, TEXT) },
	{ MEMBER("text", struct event, text, TEXT) },
	{ MEMBER("count", struct event, count, UNSIGNED) },
	{},
};

const struct member history_members[] = {
	{ MEMBER("now_s", struct history, now_s, TIME) },
	{ MEMBER("last_seen", struct history, last_seen, OBJECT), .members = instant_members },
	{ MEMBER("observed_s", struct history, update_time_s, TIME) },
	{ MEMBER("manager_asked_s", struct history, sm_query_time_s, TIME) },
	{ MEMBER("accepted_s", struct history, accept_time_s, TIME) },
	{ MEMBER("expected_ports", struct history, expected_ports, UNSIGNED) },
	{ MEMBER("slow_counters_time_s", struct history, slow_counters_time_s, TIME) },
	{ ARRAY("stalls", struct history, stalls, stall_count, OBJECT), .members = stall_members },
	{ ARRAY("ports", struct history, ports, port_count, OBJECT), .members = record_members },
	{ ARRAY("events", struct history, events, event_count, OBJECT), .members = event_members },
	{},
};
