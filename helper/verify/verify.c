#include "verify/verify.h"

#include <stdlib.h>
#include <unistd.h>

#include "actions/instance_lock.h"
#include "config/overrides.h"
#include "node/probe/phy.h"
#include "output/terminal.h"
#include "util/clock.h"
#include "util/units.h"
#include "verify/evaluate.h"
#include "verify/load.h"

/* For each of the two PHY readings, and for perftest to start and end. */
constexpr int PHY_TIMEOUT_MS = 15'000;
constexpr int LOAD_OVERHEAD_S = 20;
constexpr int RESUME_PHY_TIMEOUT_MS = 1500;
constexpr int RESUME_LOAD_OVERHEAD_S = RESUME_TEST_OVERHEAD_S - 4;

/* The state is a private copy, so its PHY cache can be replaced by a fresh reading. */
static bool read_node(const struct verify_request *request, struct node_check *check,
		      struct error *error)
{
	node_check_probe(check, &(struct node_check_request){ .config = request->config,
							      .node = request->node,
							      .depth = request->is_resume_test
									       ? PROBE_BOTH_ENDS
									       : PROBE_EVERYTHING,
							      .access = STORE_READ });
	if (!check->probed)
		return error_set(error, "%s", check->probe_error.message);
	phy_cache_clear(&check->state->quality);
	phy_cache_refresh(&check->state->quality, request->config, check->snapshot,
			  clock_get_monotonic_ms() + (request->is_resume_test
							      ? RESUME_PHY_TIMEOUT_MS
							      : PHY_TIMEOUT_MS));
	node_check_finish(check);
	return true;
}

static bool has_match(const struct test_ports *ports, const struct snapshot *snapshot,
		      const char *selector)
{
	for (size_t i = 0; i < ports->count; i++) {
		const struct port_identity identity =
			port_get_identity(snapshot, ports->items[i].port);

		if (selector_matches(selector, &identity))
			return true;
	}
	return false;
}

static bool add_local_ports(const struct verify_request *request, const struct node_check *check,
			    struct test_ports *ports, struct error *error)
{
	const struct snapshot *snapshot = check->snapshot;
	uint32_t rail = 0;

	for (size_t i = 0; i < snapshot->port_count; i++) {
		const struct port *port = &snapshot->ports[i];
		const struct port_identity identity = port_get_identity(snapshot, port);

		if (port_get_skip_reason(snapshot, port, check->profile))
			continue;
		if (ports->count == TEST_PORTS_MAX / 2)
			return error_set(error, "more than %d Active ports", TEST_PORTS_MAX / 2);
		if (port->link.state == PORT_ACTIVE)
			ports->items[ports->count++] = (struct test_port){
				.perftest = perftest_port_read(snapshot, port, rail),
				.is_target = request->devices.count == 0 ||
					     selectors_match(&request->devices, &identity),
				.port = port,
				.adapter = &snapshot->adapters[port->adapter],
			};
		rail++;
	}
	for (size_t i = 0; i < request->devices.count; i++)
		if (!has_match(ports, snapshot, request->devices.items[i]))
			return error_set(error, "no Active fabric port matches '%s'",
					 request->devices.items[i]);
	return ports->count > 0 || error_set(error, "no fabric port is Active");
}

static bool run_load(const struct verify_request *request, struct test_ports *ports,
		     struct error *error)
{
	struct load_options options = {
		.peer = request->peer,
		.duration_s = request->duration_s,
		.overhead_s = request->is_resume_test ? RESUME_LOAD_OVERHEAD_S : LOAD_OVERHEAD_S,
	};

	if (request->peer && !load_add_peer_ports(&options, ports, error))
		return false;
	struct test_pair *pairs = xcalloc(TEST_PORTS_MAX, sizeof(*pairs));

	ports->shares_partners = request->is_resume_test;
	for (size_t count; (count = pairing_plan_round(ports, pairs)) > 0;) {
		progress_show("loading %zu pair%s of ports for %s", count,
			      text_get_plural_suffix(count),
			      format_duration(request->duration_s).text);
		load_run_round(&options, pairs, count);
		for (size_t i = 0; i < count; i++)
			pairing_record_result(&pairs[i]);
		if (request->is_resume_test)
			break;
	}
	progress_clear();
	free(pairs);
	return true;
}

/* What happened before the test may be the fault of a cable that has since been replaced. */
static void add_current_findings(const struct findings *node_findings, struct findings *findings)
{
	for (size_t i = 0; i < node_findings->count; i++) {
		const struct finding *finding = &node_findings->items[i];

		if (finding->source != FINDING_SOURCE_HISTORY && finding->severity != SEVERITY_NOTE)
			findings_append(findings, finding);
	}
}

/* A fault that the site has silenced, or set to `warn`, must not keep the node drained. */
static void apply_site_overrides(const struct node_check *check, const struct port *port,
				 struct findings *findings, size_t first)
{
	const struct snapshot *snapshot = check->snapshot;
	const struct port_identity identity = port_get_identity(snapshot, port);
	const struct override_scope scope = { check->profile, snapshot->node, &identity,
					      snapshot->timestamp.wall_time_s };

	for (size_t i = first; i < findings->count; i++)
		finding_apply_override(&findings->items[i], &scope);
}

static void evaluate_ports(const struct verify_request *request, struct verification *verification)
{
	/* cppcheck-suppress ctunullpointerOutOfMemory ; xcalloc() aborts */
	const struct load_readings readings = { request->config, verification->before.snapshot,
						verification->after.snapshot, request->duration_s };
	struct findings *findings = &verification->findings;

	if (!request->is_resume_test)
		add_current_findings(&verification->after.assessment.findings, findings);
	for (size_t i = 0; i < verification->ports.count; i++) {
		struct test_port *port = &verification->ports.items[i];
		const size_t first = findings->count;

		if (port->is_remote)
			continue;
		verify_check_errors(&readings, port, findings);
		if (request->is_resume_test)
			apply_site_overrides(&verification->before, port->port, findings, first);
		else
			verify_check_bandwidth(request->config, port, findings);
	}
	findings_sort(findings);
}

bool verify_is_running(const char *node)
{
	return instance_is_running(node, "verify");
}

struct verification *verify_run(const struct verify_request *request, struct error *error)
{
	/* Two tests would share TCP ports and bandwidth. Only root can take the lock. */
	if (geteuid() == 0 && !instance_lock_acquire(request->node, "verify", error))
		return nullptr;
	struct verification *verification = xcalloc(1, sizeof(*verification));

	if (!read_node(request, &verification->before, error) ||
	    !add_local_ports(request, &verification->before, &verification->ports, error) ||
	    !run_load(request, &verification->ports, error) ||
	    !read_node(request, &verification->after, error)) {
		verification_free(verification);
		return nullptr;
	}
	evaluate_ports(request, verification);
	return verification;
}

void verification_free(struct verification *verification)
{
	if (!verification)
		return;
	node_check_free(&verification->before);
	node_check_free(&verification->after);
	findings_free(&verification->findings);
	free(verification);
}
