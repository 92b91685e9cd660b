/* A sweep for Prometheus. Only links with findings get series, so their number stays small. */
#include "output/metrics.h"
#include "sweep/report.h"

static size_t count_switches(const struct subnet *subnet)
{
	return fabric_get_counts(subnet->fabric).switches;
}

static size_t count_hcas(const struct subnet *subnet)
{
	return fabric_get_counts(subnet->fabric).adapters;
}

static size_t count_links(const struct subnet *subnet)
{
	return fabric_get_counts(subnet->fabric).links;
}

static size_t count_mads(const struct subnet *subnet)
{
	return subnet->mad_count;
}

static const struct {
	const char *name;
	const char *help;
	size_t (*count)(const struct subnet *subnet);
} families[] = {
	{ "switches", "Switches found.", count_switches },
	{ "adapters", "HCAs found.", count_hcas },
	{ "links", "Links found.", count_links },
	{ "datagrams", "MADs that the sweep sent.", count_mads },
};

static void sample_sms(struct metrics *metrics, const struct fabric *fabric)
{
	for (enum sm_state state = 0; state < SM_STATE_COUNT; state++) {
		unsigned count = 0;

		for (size_t i = 0; i < fabric->sm_count; i++)
			count += fabric->sms[i].state == state;
		metrics_add_sample(metrics,
				   LABELS("subnet", fabric->origin, "state", sm_state_names[state]),
				   count);
	}
}

bool sweep_write_metrics(const struct sweep *sweep, const char *path, struct error *error)
{
	struct metrics metrics;

	metrics_begin(&metrics, "ibgate_sweep");
	metrics_add_findings(&metrics, &sweep->findings, sweep->wall_s);
	metrics_add_family(&metrics, "duration_seconds", "How long the fabric took to read.");
	metrics_add_sample(&metrics, nullptr, (double)sweep->duration_ms / 1000);
	for (size_t family = 0; family < ARRAY_SIZE(families); family++) {
		metrics_add_family(&metrics, families[family].name, families[family].help);
		for (size_t i = 0; i < sweep->subnet_count; i++)
			metrics_add_sample(&metrics,
					   LABELS("subnet", sweep->subnets[i].fabric->origin),
					   (double)families[family].count(&sweep->subnets[i]));
	}
	metrics_add_family(&metrics, "managers", "Subnet managers, by state.");
	for (size_t i = 0; i < sweep->subnet_count; i++)
		sample_sms(&metrics, sweep->subnets[i].fabric);
	return metrics_write(&metrics, path, error);
}
