#include "sweep/phy.h"

#include <sys/stat.h>

#include "phy/cache.h"
#include "phy/rules.h"
#include "sweep/dead_cables.h"
#include "topology/discovery/phy.h"
#include "util/units.h"

constexpr unsigned ALL_PAGES = (1U << PORT_PAGE_COUNT) - 1;
/* Each MAD with a wrong VS_Key raises a trap. One failure may be a busy switch. */
constexpr int FAILURES_BEFORE_BACKOFF = 2;
/* The back-off doubles from an hour, this many times. */
constexpr int BACKOFF_DOUBLINGS_MAX = 6;
constexpr int BACKOFF_MAX_S = HOUR_S << BACKOFF_DOUBLINGS_MAX;
/* A BER this far below its limit is not stored for trends. */
constexpr int BER_FLOOR_DIVISOR = 1000;

static bool has_findings(const struct phy_record *record, const struct config *config)
{
	struct findings findings = {};

	phy_check_port(record, PHY_SOURCE_LIVE, config, nullptr, &findings);

	const size_t count = findings.count;

	findings_free(&findings);
	return count > 0;
}

static uint64_t get_link_down_count(const struct fabric_port *port)
{
	return add_saturating(port->counters.value[COUNTER_LINK_DOWNED],
			      port->peer->counters.value[COUNTER_LINK_DOWNED]);
}

static bool may_have_retrained(const struct fabric_port *port)
{
	const struct port_phy *phy = port->phy;

	return !counter_is_known(&port->counters, COUNTER_LINK_DOWNED) || phy->failure_count ||
	       phy->link_down_count != get_link_down_count(port) ||
	       link_rate_to_mbps(phy->record.rate) != link_rate_to_mbps(port->link.rate);
}

/* The FEC mode and the cable change only with a link-down, and passive copper has no sensors. */
static unsigned select_pages(const struct fabric_port *port, const struct config *config)
{
	const struct phy_record *record = &port->phy->record;

	if (!record->has_samples)
		return link_has_retrained(port) ? ALL_PAGES : PORT_PAGES_SAMPLE;
	if (may_have_retrained(port) || has_findings(record, config))
		return ALL_PAGES;
	return 1U << PORT_PAGE_STATISTICS |
	       (record->cable == CABLE_COPPER ? 0 : 1U << PORT_PAGE_MODULE);
}

/* A PMA that responds shows that GMPs reach the device. A keyed fabric may protect its PMAs too. */
static bool should_read(const struct fabric_port *port, int64_t now_s, const struct config *config)
{
	const int64_t wait_s = port->phy->retry_time_s - now_s;

	return port_is_cable_end(port) && port->link.state == PORT_ACTIVE &&
	       port_get_aggregate(port) == port && (wait_s <= 0 || wait_s > BACKOFF_MAX_S) &&
	       (port->counters.known || *config->policy.vs_key_file);
}

static enum phy_status decode_query(struct phy_query *query, struct phy_sample *sample)
{
	if (query->status == READ_UNSUPPORTED)
		return PHY_UNSUPPORTED;

	const enum read_status status = query->status == READ_OK
						? port_registers_decode(&query->registers, sample)
						: query->status;

	if (status == READ_OK)
		return PHY_READ;
	return status == READ_TIMED_OUT ? PHY_TIMED_OUT : PHY_REJECTED;
}

static bool has_restarted(const struct error_growth *growth, const struct phy_sample *sample)
{
	return growth->known && sample->uptime_min < growth->previous_uptime_min;
}

/* A cleared or saturated LinkDownedCounter can hide a link-down, which the PHY still shows. */
static bool needs_all_pages(struct phy_query *query)
{
	const struct phy_record *record = &query->port->phy->record;
	struct phy_sample sample;

	return !(query->registers.page_mask & 1U << PORT_PAGE_OPERATION) &&
	       decode_query(query, &sample) == PHY_READ &&
	       (is_new_serial(record->identity.serial, sample.serial) ||
		has_restarted(&record->ber[BER_POST_FEC].growth, &sample) ||
		has_restarted(&record->ber[BER_SYMBOL].growth, &sample));
}

static void run_queries(struct collector *collector, const GPtrArray *queries)
{
	g_autoptr(GPtrArray) repeated = g_ptr_array_new();

	collect_phy(collector, (struct phy_query **)queries->pdata, queries->len);
	for (size_t i = 0; i < queries->len; i++) {
		struct phy_query *query = queries->pdata[i];

		if (!needs_all_pages(query))
			continue;
		query->registers = (struct port_registers){ .page_mask = ALL_PAGES };
		g_ptr_array_add(repeated, query);
	}
	collect_phy(collector, (struct phy_query **)repeated->pdata, repeated->len);
}

/* A new transceiver at either end is a repair of the whole link. */
static void detect_replacement(struct phy_query *query)
{
	struct fabric_port *port = query->port;
	struct phy_sample sample;

	if (decode_query(query, &sample) != PHY_READ ||
	    !is_new_serial(port->phy->record.identity.serial, sample.serial))
		return;

	struct port_phy *const ends[] = { port->phy, port->peer->phy };

	for (size_t i = 0; i < ARRAY_SIZE(ends) && ends[i]; i++) {
		ends[i]->record = (struct phy_record){};
		ends[i]->is_replaced = true;
	}
}

/* `previous` is the counter's state before `sample` was added to `record`. */
static struct ber_delta get_ber_delta(const struct phy_record *record, enum ber_kind kind,
				      const struct error_growth *previous,
				      const struct phy_sample *sample, const struct config *config)
{
	const struct error_growth start =
		has_restarted(previous, sample) ? (struct error_growth){} : *previous;
	const double bit_count =
		fmax((sample->uptime_min - start.previous_uptime_min) * MINUTE_S, 1) *
		phy_record_get_rate_mbps(record) * 1e6;
	const struct ber_delta delta = {
		(sample->error_counts[kind] - start.previous_count) / bit_count,
		fmax(phy_record_get_limits(record, config).ratios[kind] / BER_FLOOR_DIVISOR,
		     1 / bit_count),
	};

	return previous->known && delta.ratio >= delta.floor ? delta : (struct ber_delta){};
}

static void add_sample(struct port_phy *phy, const struct phy_sample *sample,
		       const struct config *config)
{
	const struct phy_record previous = phy->record;

	phy_record_add_next(&phy->record, sample, config);
	for (enum ber_kind kind = BER_POST_FEC; kind < BER_KIND_COUNT; kind++)
		phy->ber_deltas[kind] = get_ber_delta(&phy->record, kind,
						      &previous.ber[kind].growth, sample, config);
	phy->is_current = true;
	phy->failure_count = 0;
	phy->retry_time_s = 0;
}

static void update_link_downs(const struct phy_query *query, int64_t now_s)
{
	struct port_phy *phy = query->port->phy;
	const uint64_t previous_count = phy->link_down_count;

	phy->link_down_count = get_link_down_count(query->port);
	if (!(query->registers.page_mask & 1U << PORT_PAGE_LINK_DOWN))
		return;
	phy->link_down_reason = port_registers_get_link_down_reason(&query->registers);
	phy->is_over_allowance =
		phy->link_down_count != previous_count &&
		link_down_is_intentional(phy->link_down_reason) &&
		!restart_allowance_consume(&phy->intentional_link_downs, SIDE_LOCAL, now_s);
}

static void apply_query(struct phy_query *query, int64_t now_s, const struct config *config)
{
	struct port_phy *phy = query->port->phy;
	struct phy_sample sample;

	phy->status = decode_query(query, &sample);
	if (phy->status == PHY_READ) {
		add_sample(phy, &sample, config);
		update_link_downs(query, now_s);
	} else if (++phy->failure_count >= FAILURES_BEFORE_BACKOFF) {
		phy->retry_time_s =
			now_s + (HOUR_S << MIN(phy->failure_count - FAILURES_BEFORE_BACKOFF,
					       (unsigned)BACKOFF_DOUBLINGS_MAX));
	}
}

/* Returns whether vs_key_file was set, unset or modified since the last call. */
static bool update_key_file_time(struct phy_table *table, const struct config *config)
{
	const int64_t previous_ns = table->key_file_time_ns;
	struct stat status;

	table->key_file_time_ns =
		stat(config->policy.vs_key_file, &status) == 0
			? status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec
			: 0;
	return table->key_file_time_ns != previous_ns;
}

void subnet_read_phy(struct subnet *subnet, const struct config *config)
{
	if (!subnet->phy.ports)
		return;

	g_autoptr(GPtrArray) queries = g_ptr_array_new_with_free_func(g_free);
	const bool has_new_keys = update_key_file_time(&subnet->phy, config);
	const int64_t now_s = subnet->fabric->wall_s;
	const bool is_first_reading = g_hash_table_size(subnet->phy.ports) == 0;

	phy_table_attach(&subnet->phy, subnet->fabric);
	FOR_EACH_PORT (port, subnet->fabric) {
		if (!port->phy)
			continue;
		port->phy->is_current = port->phy->is_replaced = port->phy->is_over_allowance =
			false;
		if (has_new_keys)
			port->phy->retry_time_s = 0;
		if (!should_read(port, now_s, config))
			continue;

		struct phy_query *query = g_new0(struct phy_query, 1);

		query->port = port;
		query->is_announced = port->phy->status == PHY_READ;
		query->registers.page_mask = select_pages(port, config);
		g_ptr_array_add(queries, query);
	}
	run_queries(subnet->collector, queries);
	for (size_t i = 0; i < queries->len; i++)
		detect_replacement(queries->pdata[i]);
	for (size_t i = 0; i < queries->len; i++)
		apply_query(queries->pdata[i], now_s, config);
	/* Later sweeps remember these links, and a baseline has accepted their loss. */
	if (is_first_reading && !subnet->baseline)
		subnet_find_dead_cables(subnet);
}

void subnet_compact_phy(struct subnet *subnet, const struct config *config)
{
	FOR_EACH_PORT (port, subnet->fabric) {
		if (!port->phy || has_findings(&port->phy->record, config))
			continue;
		phy_record_drop_readings(&port->phy->record);
		/* Only the health check needs a reading that is too short, to schedule a recheck.
		 */
		for (enum ber_kind kind = 0; kind < BER_KIND_COUNT; kind++)
			port->phy->record.ber[kind].latest = (struct ber_reading){};
	}
}
