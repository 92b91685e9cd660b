#include "support/node_fixture.h"

#include <sys/param.h>

struct node_fixture fixture;

static struct snapshot probed_snapshot;

struct port *get_port(size_t index)
{
	return &fixture.node.ports[index];
}

struct adapter *get_hca(size_t index)
{
	return &fixture.node.adapters[get_port(index)->adapter];
}

static struct counters *get_counters(size_t index, enum side side)
{
	return side == SIDE_LOCAL ? &get_port(index)->counters : &get_port(index)->peer.counters;
}

void clear_counters(size_t index, enum side side)
{
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		counter_set(get_counters(index, side), counter, 0,
			    counter_kinds[counter].group == GROUP_TRAFFIC);
}

struct port *add_port(const char *name, const char *pci)
{
	const struct link_enabled_mask enabled = { 1 << WIDTH_1X | 1 << WIDTH_2X | 1 << WIDTH_4X,
						   1 << SPEED_EDR | 1 << SPEED_HDR |
							   1 << SPEED_NDR };
	size_t index = fixture.node.port_count++;

	*get_port(index) = (struct port){
		.adapter = fixture.node.adapter_count++,
		.number = 1,
		.layer = LAYER_INFINIBAND,
		.link = { PORT_ACTIVE, PHYS_LINK_UP, { WIDTH_4X, SPEED_NDR } },
		.guid = 0x100 + index,
		.enabled = enabled,
		.counters_status = READ_OK,
		.peer = { READ_OK, { .port = 1 }, 0x200 + index, enabled, READ_OK },
		.pkeys_status = READ_OK,
	};
	*get_hca(index) = (struct adapter){
		.status = ADAPTER_OK, .instance = 1, .firmware = "28.39.1002", .board_id = "MT_1"
	};
	TEXT_SET(get_hca(index)->name, "%s", name);
	TEXT_SET(get_hca(index)->pci, "%s", pci);
	TEXT_SET(get_port(index)->name, "%s", name);
	TEXT_SET(get_port(index)->peer.end.name, "leaf%zu", index);
	clear_counters(index, SIDE_LOCAL);
	clear_counters(index, SIDE_PEER);
	return get_port(index);
}

void remove_hca(void)
{
	fixture.node.port_count--;
	fixture.node.adapter_count--;
}

void node_fixture_setup(size_t ports)
{
	memset(&fixture, 0, sizeof(fixture));
	config_set_defaults(&fixture.config);
	fixture.resume_wait_s = fixture.config.policy.resume_after_s;
	fixture.node.timestamp = (struct clock_reading){ 1'800'000'000, DAY_S, "first" };
	for (size_t i = 0; i < ports; i++) {
		struct label name;
		struct label pci;

		TEXT_SET(name.text, "mlx5_%zu", i);
		TEXT_SET(pci.text, "0000:%02zx:00.0", 0x10 + i);
		add_port(name.text, pci.text);
	}
}

void node_fixture_teardown(void)
{
	evaluation_free(&fixture.evaluation);
	config_free(&fixture.config);
}

static void setup_four_ports(void)
{
	node_fixture_setup(4);
}

Suite *node_fixture_create_suite(const char *name, const TTest *const *tests, size_t count)
{
	Suite *all = suite_create(name);
	TCase *cases = tcase_create(name);

	tcase_add_checked_fixture(cases, setup_four_ports, node_fixture_teardown);
	tcase_set_timeout(cases, 60);
	for (size_t i = 0; i < count; i++)
		tcase_add_test(cases, tests[i]);
	suite_add_tcase(all, cases);
	return all;
}

void increment_counter(size_t index, enum side side, enum counter counter, uint64_t count)
{
	struct counters *counters = get_counters(index, side);

	counters->value[counter] += count;
	if (!counter_is_wide(counters, counter))
		counters->value[counter] =
			MIN(counters->value[counter], (1ULL << counter_kinds[counter].bits) - 1);
}

void advance_time(int64_t seconds)
{
	fixture.node.timestamp.wall_time_s += seconds;
	fixture.node.timestamp.uptime_s += seconds;
	for (size_t i = 0; i < fixture.node.port_count; i++)
		for (enum side side = 0; side < SIDE_COUNT; side++)
			increment_counter(i, side, COUNTER_RECEIVE_DATA, seconds);
}

void reboot_node(void)
{
	advance_time(5 * MINUTE_S);
	fixture.node.timestamp.uptime_s = 0;
	TEXT_SET(fixture.node.timestamp.boot_id, "boot-%lld",
		 (long long)fixture.node.timestamp.wall_time_s);
	for (size_t i = 0; i < fixture.node.port_count; i++) {
		clear_counters(i, SIDE_LOCAL);
		increment_counter(i, SIDE_PEER, COUNTER_LINK_DOWNED, 1);
	}
}

void flap_link(size_t index, uint64_t times)
{
	increment_counter(index, SIDE_LOCAL, COUNTER_LINK_DOWNED, times);
	increment_counter(index, SIDE_PEER, COUNTER_LINK_DOWNED, times);
}

void restart_switch(size_t index)
{
	increment_counter(index, SIDE_LOCAL, COUNTER_LINK_DOWNED, 1);
	clear_counters(index, SIDE_PEER);
	get_port(index)->peer.uptime_s = 1;
}

void reset_firmware(size_t index)
{
	increment_counter(index, SIDE_PEER, COUNTER_LINK_DOWNED, 1);
	clear_counters(index, SIDE_LOCAL);
	get_hca(index)->instance++;
	/* The probe reads it only if the local link-down counter has increased. */
	get_port(index)->peer.uptime_s = 0;
}

void unplug_cable(size_t index)
{
	flap_link(index, 1);
	get_port(index)->link = (struct link){ PORT_DOWN, PHYS_POLLING, { WIDTH_4X, SPEED_SDR } };
}

void plug_cable(size_t index)
{
	get_port(index)->link = (struct link){ PORT_ACTIVE, PHYS_LINK_UP, { WIDTH_4X, SPEED_NDR } };
}

/* Clears what a probe would not read. */
static void clear_unread_values(struct port *port, bool query_peer)
{
	if (link_rate_to_mbps(port->link.rate))
		port->rate_mbps = link_rate_to_mbps(port->link.rate);
	if (!query_peer || port->link.state <= PORT_DOWN)
		port->peer.status = port->sm_status = READ_NOT_REQUESTED;
	if (port->peer.status != READ_OK)
		port->peer = (struct peer_port){ port->peer.status };
	if (port->link.state != PORT_ACTIVE)
		port->counters_status = port->peer.counters_status = READ_NOT_REQUESTED;
	if (port->counters_status != READ_OK)
		port->counters = (struct counters){};
	if (port->peer.counters_status != READ_OK)
		port->peer.counters = (struct counters){};
}

static struct observation probe_fixture(bool query_peer, uint32_t job)
{
	const struct snapshot *node = &fixture.node;

	probed_snapshot.timestamp = node->timestamp;
	probed_snapshot.adapter_count = node->adapter_count;
	probed_snapshot.port_count = node->port_count;
	memcpy(probed_snapshot.adapters, node->adapters,
	       node->adapter_count * sizeof(struct adapter));
	memcpy(probed_snapshot.ports, node->ports, node->port_count * sizeof(struct port));
	for (size_t i = 0; i < probed_snapshot.port_count; i++)
		clear_unread_values(&probed_snapshot.ports[i], query_peer);
	return (struct observation){ &probed_snapshot, &fixture.profile, &fixture.config.thresholds,
				     job };
}

const char *format_findings(const struct findings *findings)
{
	static char text[2048];

	text[0] = '\0';
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		TEXT_ADD(text, "%s%s: %s%s%s", i ? "; " : "",
			 finding->source == FINDING_SOURCE_INITIALIZING
				 ? "waiting"
				 : severity_names[finding->severity],
			 finding->local.name, finding->local.name[0] ? " " : "", finding->fault);
	}
	return text;
}

static const char *evaluate_snapshot(const struct history *history)
{
	evaluation_free(&fixture.evaluation);
	node_evaluate(&(struct evaluation_input){ &probed_snapshot, &fixture.profile,
						  &fixture.config.policy,
						  &fixture.config.thresholds, history,
						  fixture.resume_wait_s,
						  fixture.history_is_volatile },
		      &fixture.evaluation);
	return format_findings(&fixture.evaluation.findings);
}

static const char *update_and_evaluate(struct observation observation)
{
	fixture.needs_save = history_observe(&fixture.history, &observation);
	return evaluate_snapshot(&fixture.history);
}

const char *run_health_check(void)
{
	return update_and_evaluate(probe_fixture(true, 0));
}

const char *run_prolog(uint32_t job)
{
	return update_and_evaluate(probe_fixture(false, job));
}

const char *run_epilog(uint32_t job, int64_t start_time_s)
{
	struct observation observation = probe_fixture(false, 0);

	observation.ending_job = job;
	observation.job_start_time_s = start_time_s;
	return update_and_evaluate(observation);
}

const char *evaluate_without_history(void)
{
	probe_fixture(true, 0);
	return evaluate_snapshot(nullptr);
}

const char *run_health_checks_for(int64_t seconds)
{
	const char *found = "";

	for (; seconds > 0; seconds -= 5 * MINUTE_S) {
		advance_time(MIN(seconds, 5 * MINUTE_S));
		found = run_health_check();
	}
	return found;
}

const char *accept_node(void)
{
	struct observation observation = probe_fixture(true, 0);

	history_observe(&fixture.history, &observation);
	history_accept(&fixture.history, &observation);
	return evaluate_snapshot(&fixture.history);
}
