/* One seeded link history goes to the node check, the sweep and quality: all give one verdict. */
#include <stdlib.h>

#include "support/fabric_fixture.h"
#include "support/node_fixture.h"
#include "support/telemetry_fixture.h"
#include "sweep/history/merge_previous.h"

constexpr int SEED_COUNT = 150;
constexpr int STEP_COUNT = 14;

/* What happens to the link between two readings. */
struct step {
	int64_t duration_s;
	uint64_t flap_count;
	uint64_t error_count;
	/* If not 0, the switch restarts, and the host counts that many link-downs. */
	uint64_t restart_link_downs;
};

struct sweep_source {
	struct fabric *previous;
	struct periods periods;
	/* At the peer of each of the switch's other links. */
	uint64_t restart_link_downs;
};

static struct step generate_step(GRand *generator)
{
	static const int durations_s[] = { 5 * MINUTE_S, 5 * MINUTE_S, 20 * MINUTE_S, 80 * MINUTE_S,
					   7 * HOUR_S,   25 * HOUR_S,  3 * DAY_S };
	static const int error_counts[] = { 0, 0, 1, 12, 40, 900, 200'000 };
	struct step step = {
		durations_s[g_rand_int_range(generator, 0, ARRAY_SIZE(durations_s))],
		.error_count =
			error_counts[g_rand_int_range(generator, 0, ARRAY_SIZE(error_counts))],
	};
	const int event = g_rand_int_range(generator, 0, 12);

	if (event == 0)
		step.restart_link_downs = g_rand_int_range(generator, 1, 4);
	else if (event <= 3)
		step.flap_count = g_rand_int_range(generator, 1, 4);
	return step;
}

static void apply_step(const struct step *step)
{
	advance_time(step->duration_s);
	get_port(0)->peer.uptime_s += step->duration_s;
	flap_link(0, step->flap_count);
	increment_counter(0, SIDE_LOCAL, COUNTER_SYMBOL_ERRORS, step->error_count);
	if (!step->restart_link_downs)
		return;
	increment_counter(0, SIDE_LOCAL, COUNTER_LINK_DOWNED, step->restart_link_downs);
	clear_counters(0, SIDE_PEER);
	get_port(0)->peer.uptime_s = MINUTE_S;
}

static enum severity get_severity(const struct findings *findings, enum finding_code code)
{
	enum severity severity = SEVERITY_NOTE;

	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].code == code)
			severity = MAX(severity, findings->items[i].severity);
	return severity;
}

static struct findings run_sweep(struct sweep_source *source, const struct step *step)
{
	struct fabric *fabric = make_fat_tree(2, 2, 2);
	struct fabric_port *host_port = get_port_by_name(fabric, "h1", 1);
	const struct fabric_rule_input input = { fabric, .periods = &source->periods,
						 .delta_interval_s = step->duration_s,
						 .config = &fixture.config };
	struct findings findings = {};

	source->restart_link_downs += step->restart_link_downs;
	FOR_EACH_PORT (port, fabric)
		if (port->peer && port->peer->node == host_port->peer->node)
			counter_set(&port->counters, COUNTER_LINK_DOWNED,
				    source->restart_link_downs, true);
	host_port->counters = get_port(0)->counters;
	host_port->peer->counters = get_port(0)->peer.counters;
	fabric->wall_s = fixture.node.timestamp.wall_time_s;
	if (source->previous) {
		restore_counters(fabric, source->previous);
		periods_add(&source->periods, fabric, source->previous->wall_s);
		check_link_flaps(&input, &findings);
		check_counter_deltas(&input, &findings);
	}
	fabric_free(source->previous);
	source->previous = fabric;
	return findings;
}

static enum severity run_quality(GString *csv)
{
	const long long time_s = fixture.node.timestamp.wall_time_s;
	const struct port *port = get_port(0);

	g_string_append_printf(csv, "%lld,0xa,1,0xb,2,%llu,\n%lld,0xb,2,0xa,1,%llu,%u\n", time_s,
			       (unsigned long long)port->counters.value[COUNTER_LINK_DOWNED],
			       time_s,
			       (unsigned long long)port->peer.counters.value[COUNTER_LINK_DOWNED],
			       port->peer.uptime_s / MINUTE_S);

	const char *summary = evaluate_text(csv->str)->summary;

	if (strstr(summary, "failure link.flapping"))
		return SEVERITY_FAILURE;
	return strstr(summary, "warning link.flapping") ? SEVERITY_WARNING : SEVERITY_NOTE;
}

/* Adds the node's verdict at each step to the two histograms. */
static void compare_sources(int seed, size_t *flap_verdicts, size_t *error_verdicts)
{
	g_autoptr(GRand) generator = g_rand_new_with_seed(seed);
	g_autoptr(GString) csv =
		g_string_new("timestamp,Node_GUID,Port,link_partner_node_guid,"
			     "link_partner_port_num,Link_Down,Time_since_last_clear\n");
	struct sweep_source sweep = {};

	node_fixture_setup(1);
	/* The wait that quality always uses. */
	fixture.resume_wait_s = fixture.config.policy.resume_after_s = DAY_S;
	get_port(0)->peer.uptime_s = 30 * DAY_S;
	counter_set(&get_port(0)->counters, COUNTER_SYMBOL_ERRORS, 0, true);
	for (int i = 0; i <= STEP_COUNT; i++) {
		const struct step step = i ? generate_step(generator) : (struct step){};

		apply_step(&step);
		run_health_check();

		const struct findings *node = &fixture.evaluation.findings;
		const enum severity flaps = get_severity(node, FINDING_LINK_FLAPPING);
		const enum severity errors = get_severity(node, FINDING_SYMBOL_ERRORS);
		struct findings swept = run_sweep(&sweep, &step);

		ck_assert_msg(get_severity(&swept, FINDING_LINK_FLAPPING) == flaps,
			      "seed %d, step %d: the sweep's flap verdict differs", seed, i);
		ck_assert_msg(get_severity(&swept, FINDING_SYMBOL_ERRORS) == errors,
			      "seed %d, step %d: the sweep's error verdict differs", seed, i);
		ck_assert_msg(run_quality(csv) == flaps,
			      "seed %d, step %d: quality's flap verdict differs", seed, i);
		flap_verdicts[flaps]++;
		error_verdicts[errors]++;
		findings_free(&swept);
	}
	fabric_free(sweep.previous);
	periods_free(&sweep.periods);
	free_telemetry_result();
	node_fixture_teardown();
}

START_TEST(one_history_gives_one_verdict_in_every_source)
{
	static const enum severity expected[] = { SEVERITY_NOTE, SEVERITY_WARNING,
						  SEVERITY_FAILURE };
	size_t flap_verdicts[SEVERITY_FAILURE + 1] = {};
	size_t error_verdicts[SEVERITY_FAILURE + 1] = {};

	for (int seed = 0; seed < SEED_COUNT; seed++)
		compare_sources(seed, flap_verdicts, error_verdicts);
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		ck_assert_uint_gt(flap_verdicts[expected[i]], SEED_COUNT);
		ck_assert_uint_gt(error_verdicts[expected[i]], SEED_COUNT);
	}
}

Suite *create_suite(void)
{
	Suite *suite = suite_create("sources");
	TCase *tests = tcase_create("sources");

	tcase_set_timeout(tests, 120);
	tcase_add_test(tests, one_history_gives_one_verdict_in_every_source);
	suite_add_tcase(suite, tests);
	return suite;
}
