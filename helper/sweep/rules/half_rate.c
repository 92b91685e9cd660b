#include "sweep/rules/half_rate.h"

#include <string.h>

/* This many HCAs of one model at half rate, with none faster, rule out cable faults. */
constexpr int AGREEING_HCAS_MIN = 3;

struct model {
	uint32_t top_mbps;
	size_t at_half_rate;
};

static uint32_t get_highest_rate_mbps(const struct fabric_port *port)
{
	return MAX(MAX(link_rate_to_mbps(port->link.rate), link_rate_to_mbps(port->baseline_rate)),
		   port->previous_rate_mbps);
}

struct hca_rate_context hca_rates_init(const struct fabric_rule_input *input)
{
	GHashTable *models = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);

	FOR_EACH_PORT (port, input->fabric) {
		if (!*port->node->board_id || !port->peer)
			continue;

		struct model *model = g_hash_table_lookup(models, port->node->board_id);

		if (!model) {
			model = g_new0(struct model, 1);
			g_hash_table_insert(models, port->node->board_id, model);
		}
		model->top_mbps = MAX(model->top_mbps, get_highest_rate_mbps(port));
		model->at_half_rate += port_may_be_half_rate(port);
	}
	return (struct hca_rate_context){ .config = input->config, .models = models };
}

/* Applies the host's profile, as its gate would. A NodeDescription starts with the host name. */
static bool meets_profile(const struct hca_rate_context *hca_rates, const struct fabric_port *port,
			  struct link_rate allowed)
{
	const char *description = port->node->description;
	g_autofree char *host = g_strndup(description, strcspn(description, " ."));
	const struct link_requirement demand = link_merge_requirement(
		profile_get_remote_rate(config_find_profile(hca_rates->config, host), host,
					description_get_device(description)),
		allowed);
	struct findings faults = {};
	const bool meets = link_check(&port->link, &demand, nullptr, &faults);

	findings_free(&faults);
	return meets;
}

/* For an unknown model. Returns null if this HCA or one of its model has run faster. */
static struct port_list *select_half_rate_list(struct hca_rate_context *hca_rates,
					       const struct fabric_port *port)
{
	const struct model *model = g_hash_table_lookup(hca_rates->models, port->node->board_id);
	const uint32_t mbps = link_rate_to_mbps(port->link.rate);

	if (get_highest_rate_mbps(port) > mbps || (model && model->top_mbps > mbps))
		return nullptr;
	if (link_rate_to_mbps(port->baseline_rate) == mbps ||
	    (model && model->at_half_rate >= AGREEING_HCAS_MIN))
		return &hca_rates->likely_half;
	return &hca_rates->maybe_half;
}

struct link_rate hca_rates_limit(struct hca_rate_context *hca_rates, const struct fabric_port *port,
				 struct link_rate allowed)
{
	const uint32_t rated_mbps = board_get_rated_mbps(port->node->board_id);
	const uint32_t mbps = link_rate_to_mbps(port->link.rate);
	struct port_list *list = nullptr;

	allowed = link_limit_to_rating(allowed, port->link.rate, rated_mbps);
	if (!port_is_slow_host_end(port) || mbps >= link_rate_to_mbps(allowed))
		return allowed;
	if (meets_profile(hca_rates, port, allowed))
		list = &hca_rates->profiled;
	else if (!rated_mbps && port_may_be_half_rate(port))
		list = select_half_rate_list(hca_rates, port);
	if (!list)
		return allowed;
	port_list_add(list, port);
	return port->link.rate;
}

static void report_port_list(const struct port_list *list, enum finding_code code,
			     enum severity severity, const char *fault, struct findings *findings)
{
	if (!list->count)
		return;

	struct finding *finding = report_port(findings, code, list->first, "%s", fault);

	finding->severity = severity;
	TEXT_SET(finding->detail, "it runs at %s %s", width_names[list->first->link.rate.width],
		 speed_names[list->first->link.rate.speed]);
	if (list->count > 1)
		TEXT_ADD(finding->detail, "; %s ports are like it: %s",
			 format_count(list->count).text, format_port_list(list).text);
}

void hca_rates_finish(struct hca_rate_context *hca_rates, struct findings *findings)
{
	report_port_list(&hca_rates->maybe_half, FINDING_LINK_HALF_RATE, SEVERITY_WARNING,
			 "is a half-rate HCA or has a bad link", findings);
	report_port_list(&hca_rates->likely_half, FINDING_LINK_HALF_RATE, SEVERITY_NOTE,
			 "is assumed to be a half-rate HCA", findings);
	report_port_list(&hca_rates->profiled, FINDING_SWEEP_REMARK, SEVERITY_NOTE,
			 "is below its link's best, as its profile allows", findings);
	g_hash_table_destroy(hca_rates->models);
}
