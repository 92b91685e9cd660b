/* The stored form of the structs in hardware.h. */
#include "node/history/hardware.h"
#include "storage/common_codecs.h"

static const struct member event_counter_members[] = {
	{ MEMBER("value", struct event_counter, value, UNSIGNED) },
	{ MEMBER("read_time_s", struct event_counter, read_time_s, TIME) },
	{ MEMBER("count", struct event_counter, count, UNSIGNED) },
	{ MEMBER("start_time_s", struct event_counter, start_time_s, TIME) },
	{ MEMBER("exceeded_time_s", struct event_counter, exceeded_time_s, TIME) },
	{ MEMBER("exceeded_count", struct event_counter, exceeded_count, UNSIGNED) },
	{ MEMBER("starting_job", struct event_counter, starting_job, UNSIGNED) },
	{},
};

static const struct member hop_record_members[] = {
	{ MEMBER("correctable", struct hop_record, errors[AER_CORRECTABLE], OBJECT),
	  .members = event_counter_members },
	{ MEMBER("nonfatal", struct hop_record, errors[AER_NONFATAL], OBJECT),
	  .members = event_counter_members },
	{ MEMBER("fatal", struct hop_record, errors[AER_FATAL], OBJECT),
	  .members = event_counter_members },
	{},
};

static const struct member plane_record_members[] = {
	{ MEMBER("peer", struct plane_record, peer, OBJECT), .members = link_end_members },
	{ MEMBER("was_active", struct plane_record, was_active, BOOL) },
	{ MEMBER("init_start_time_s", struct plane_record, init_start_time_s, TIME) },
	{ MEMBER("peer_counters", struct plane_record, peer_counters, CUSTOM),
	  .codec = &counters_codec },
	{ MEMBER("read_time_s", struct plane_record, read_time_s, TIME) },
	{ MEMBER("error_count", struct plane_record, error_count, UNSIGNED) },
	{ MEMBER("error_time_s", struct plane_record, error_time_s, TIME) },
	{},
};

const struct member hardware_record_members[] = {
	{ MEMBER("pma_status", struct hardware_record, pma_status, ENUM),
	  NAMES(read_status_names) },
	{ MEMBER("pma_retry_time_s", struct hardware_record, pma_retry_time_s, TIME) },
	{ MEMBER("transport_errors", struct hardware_record, transport_errors, OBJECT),
	  .members = event_counter_members },
	{ ARRAY("hops", struct hardware_record, hops, hop_count, OBJECT),
	  .members = hop_record_members },
	{ MEMBER("has_bad_plane", struct hardware_record, has_bad_plane, BOOL) },
	{ ARRAY("planes", struct hardware_record, planes, plane_count, OBJECT),
	  .members = plane_record_members },
	{},
};

const struct member stall_members[] = {
	{ MEMBER("adapter", struct stall, adapter, TEXT) },
	{ MEMBER("start_time_s", struct stall, start_time_s, TIME) },
	{},
};
