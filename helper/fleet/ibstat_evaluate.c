#include "fleet/ibstat_evaluate.h"

#include <stdlib.h>
#include <string.h>

#include "fleet/groups.h"
#include "util/hostlist.h"

constexpr int MODEL_CONNECTX_7 = 4129;
constexpr int NVLINK_FUNCTIONS = 4;
constexpr int NVLINK_RATE_MBPS = 100'000;

struct ibstat_evaluator {
	struct fleet *fleet;
	const struct ibstat_requirements *requirements;
	struct snapshot snapshot;
	/* Cache of the last healthy node, since most nodes are equivalent. */
	const struct ibstat *healthy;
	const struct profile *healthy_profile;
	const char *healthy_name;
	struct port_totals healthy_totals;
};

/* The PCI device ids of virtual functions, from ConnectX-3 to the one that later cards share. */
static const uint32_t virtual_models[] = { 4100, 4114, 4116, 4118, 4120, 4122, 4124, 4126 };

/* ibstat prints no vendor id, so these are recognized by their drivers' device names. */
static const struct {
	const char *prefix;
	enum adapter_kind kind;
} named_kinds[] = {
	{ "smi", ADAPTER_SMI },        { "mezz", ADAPTER_NVLINK_MANAGEMENT },
	{ "hfi1", ADAPTER_OMNI_PATH }, { "opa", ADAPTER_OMNI_PATH },
	{ "efa", ADAPTER_EFA },        { "rdmap", ADAPTER_EFA },
};

static bool is_virtual(const struct ibstat_device *device)
{
	for (size_t i = 0; i < ARRAY_SIZE(virtual_models); i++)
		if (device->model == virtual_models[i])
			return true;
	return false;
}

/* In a virtual machine, the virtual functions are the node's ports. On their host they are not. */
static bool has_physical_function(const struct ibstat *ibstat)
{
	for (size_t i = 0; i < ibstat->port_count; i++)
		if (ibstat->ports[i].layer == LAYER_INFINIBAND &&
		    !is_virtual(&ibstat->devices[ibstat->ports[i].device]))
			return true;
	return false;
}

/*
 * The VPD that identifies NVLink management is not in ibstat output. Recognize it as one ConnectX-7
 * with four InfiniBand functions of at most 100 Gb/s.
 */
static bool is_nvlink_management(const struct ibstat *ibstat, const struct ibstat_device *device)
{
	size_t functions = 0;

	if (device->model != MODEL_CONNECTX_7 || device->system_guid == 0)
		return false;
	for (size_t i = 0; i < ibstat->port_count; i++) {
		const struct ibstat_port *port = &ibstat->ports[i];
		const struct ibstat_device *owner = &ibstat->devices[port->device];

		if (owner->system_guid != device->system_guid || owner->model != device->model)
			continue;
		if (port->layer != LAYER_INFINIBAND || port->rate_mbps > NVLINK_RATE_MBPS)
			return false;
		functions++;
	}
	return functions == NVLINK_FUNCTIONS;
}

static enum adapter_kind get_adapter_kind(const struct ibstat *ibstat,
					  const struct ibstat_device *device)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_kinds); i++)
		if (text_starts_with(device->name, named_kinds[i].prefix))
			return named_kinds[i].kind;
	return is_nvlink_management(ibstat, device) ? ADAPTER_NVLINK_MANAGEMENT : ADAPTER_FABRIC;
}

/* Every call sets the same members, so the rest stay zero from node to node. */
static void fill_snapshot(struct snapshot *snapshot, const struct ibstat *ibstat)
{
	const bool is_host = has_physical_function(ibstat);

	snapshot->adapter_count = ibstat->device_count;
	for (size_t i = 0; i < ibstat->device_count; i++) {
		const struct ibstat_device *device = &ibstat->devices[i];
		struct adapter *adapter = &snapshot->adapters[i];

		g_strlcpy(adapter->name, device->name, sizeof(adapter->name));
		g_strlcpy(adapter->firmware, device->firmware, sizeof(adapter->firmware));
		adapter->status = ADAPTER_OK;
		adapter->kind = get_adapter_kind(ibstat, device);
		adapter->is_virtual_function = is_host && is_virtual(device);
		adapter->system_guid = device->system_guid;
	}
	snapshot->port_count = 0;
	for (size_t i = 0; i < ibstat->port_count; i++) {
		const struct ibstat_port *parsed = &ibstat->ports[i];
		const struct ibstat_device *device = &ibstat->devices[parsed->device];

		if (!ibstat_port_is_complete(ibstat, parsed))
			continue;
		struct port *port = &snapshot->ports[snapshot->port_count++];

		g_strlcpy(port->name, device->name, sizeof(port->name));
		if (device->port_count > 1 || parsed->number > 1)
			TEXT_ADD(port->name, "/%u", parsed->number);
		port->adapter = parsed->device;
		port->number = parsed->number;
		port->layer = parsed->layer;
		port->link = (struct link){ .state = parsed->state, .phys = parsed->phys };
		port->rate_mbps = parsed->rate_mbps;
		port->lid = parsed->lid;
	}
}

/* No device name holds a colon. */
static bool has_pci_selector(const struct string_list *selectors)
{
	for (size_t i = 0; i < selectors->count; i++)
		if (strchr(selectors->items[i], ':'))
			return true;
	return false;
}

/* Returns the settings that ibstat output can verify. The result borrows from profile. */
static struct profile restrict_profile(const struct profile *profile, const char *node,
				       const struct ibstat_requirements *requirements)
{
	const struct link_requirement rate = profile_get_remote_rate(profile, node, "");
	struct profile restricted = {
		.name = profile->name,
		.has_ports = profile->has_ports,
		.ports = profile->ports,
		.required_rate.rate_mbps = MAX(rate.rate_mbps, link_rate_to_mbps(rate.rate)),
		.ignore = profile->ignore,
		.firmware = profile->firmware,
		.warn = profile->warn,
		.overrides = profile->overrides,
	};

	if (!has_pci_selector(&profile->devices)) {
		restricted.devices = profile->devices;
	} else if (!restricted.has_ports) {
		restricted.has_ports = true;
		for (size_t i = 0; i < profile->devices.count; i++)
			restricted.ports += selector_is_exact(profile->devices.items[i]);
	}
	if (requirements->rate_mbps)
		restricted.required_rate.rate_mbps = requirements->rate_mbps;
	if (requirements->ports) {
		restricted.has_ports = true;
		restricted.ports = requirements->ports;
	}
	return restricted;
}

static uint32_t count_active_ethernet_ports(const struct snapshot *snapshot)
{
	uint32_t count = 0;

	for (size_t i = 0; i < snapshot->port_count; i++)
		count += snapshot->ports[i].layer == LAYER_ETHERNET &&
			 snapshot->ports[i].link.state == PORT_ACTIVE;
	return count;
}

/* Whether the node has no fabric port, but enough Active Ethernet ports to be a RoCE node. */
static bool is_ethernet_only(const struct evaluation *evaluation)
{
	for (size_t i = 0; i < evaluation->snapshot->port_count; i++)
		if (!evaluation->ports[i].skip_reason)
			return false;
	return evaluation->profile->devices.count == 0 &&
	       count_active_ethernet_ports(evaluation->snapshot) >=
		       MAX(evaluation->profile->ports, 1);
}

/* Incomplete output proves a fault of a port that it lists, and nothing about the others. */
static void add_port_failures(struct fleet *fleet, struct fleet_node *node,
			      const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		if (finding->severity == SEVERITY_FAILURE && *finding->local.name &&
		    finding->code != FINDING_PORT_MISSING)
			fleet_add_finding(fleet, node, finding);
	}
}

static bool has_pci_port_group(const struct profile *profile, const char *node)
{
	for (size_t i = 0; i < profile->overrides.port_group_count; i++) {
		const struct host_profile *group = &profile->overrides.port_groups[i];

		if (has_pci_selector(&group->profile.devices) &&
		    (!group->hosts || hostset_contains(group->hosts, node)))
			return true;
	}
	return false;
}

static void add_evaluation(struct fleet *fleet, struct fleet_node *node,
			   const struct evaluation *evaluation, const struct profile *full_profile)
{
	const struct profile *profile = evaluation->profile;

	node->has_totals = true;
	node->totals = evaluation->totals;
	for (size_t i = 0; i < evaluation->findings.count; i++)
		if (finding_is_reportable(&evaluation->findings.items[i]))
			fleet_add_finding(fleet, node, &evaluation->findings.items[i]);
	if (profile->required_rate.rate_mbps == 0 && node->totals.active > 0)
		fleet_add_fault(fleet, node, FINDING_FLEET_UNCHECKED,
				"rate not checked: give --rate");
	if (((has_pci_selector(&full_profile->devices) ||
	      has_pci_selector(&full_profile->ignore)) &&
	     node->totals.total > profile->ports) ||
	    has_pci_port_group(profile, evaluation->snapshot->node))
		fleet_add_fault(fleet, node, FINDING_FLEET_UNCHECKED,
				"the profile's PCI addresses were not applied");
}

static void evaluate_snapshot(struct fleet *fleet, struct fleet_node *node,
			      const struct ibstat_requirements *requirements,
			      const struct profile *full_profile, const struct snapshot *snapshot,
			      bool is_complete)
{
	const struct config *config = requirements->config;
	const struct profile profile = restrict_profile(full_profile, snapshot->node, requirements);
	const struct evaluation_input input = {
		.snapshot = snapshot,
		.profile = &profile,
		.policy = &config->policy,
		.thresholds = &config->thresholds,
	};
	struct evaluation evaluation;

	node_evaluate(&input, &evaluation);
	if (!is_complete)
		add_port_failures(fleet, node, &evaluation.findings);
	else if (is_ethernet_only(&evaluation))
		fleet_add_fault(fleet, node, FINDING_FLEET_ETHERNET_ONLY,
				"no InfiniBand port, %u Active on Ethernet (RoCE)",
				count_active_ethernet_ports(snapshot));
	else
		add_evaluation(fleet, node, &evaluation, full_profile);
	evaluation_free(&evaluation);
}

/* Omits ssh's message, whose host name would prevent grouping. */
static const char *describe_unreachable(const struct node_response *response)
{
	if (response && strstr(response->error_message, "Permission denied"))
		return "no response: ssh login refused";
	if (response && strstr(response->error_message, "Host key"))
		return "no response: ssh host key not accepted";
	return "no response";
}

/* Adds a finding and returns true if the response cannot be evaluated. */
static bool report_response_error(struct fleet *fleet, struct fleet_node *node,
				  const struct node_response *response)
{
	const char *error_message =
		response && response->ibstat ? ibstat_get_error(response->ibstat) : nullptr;

	if (!response || response->status == RESPONSE_UNREACHABLE ||
	    (!response->ibstat && text_starts_with(response->error_message, "ssh: ")))
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREACHABLE, "%s",
				describe_unreachable(response));
	else if (response->status == RESPONSE_TIMED_OUT)
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREACHABLE, "timed out");
	else if (response->status > RESPONSE_COMPLETE ||
		 (!response->ibstat && response->status != RESPONSE_COMPLETE))
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREADABLE, "%s",
				*response->error_message ? response->error_message
							 : "ibstat failed or showed nothing");
	else if (error_message)
		fleet_add_fault(fleet, node, FINDING_FLEET_UNREADABLE, "%s", error_message);
	return node->finding_count > 0;
}

/* The configuration names nodes as Slurm does, which is seldom with a domain. */
static const char *get_slurm_name(struct fleet *fleet, const struct config *config,
				  const char *name)
{
	g_autofree char *short_name = get_short_host_name(name);

	return short_name && config_find_profile(config, name) == config_find_profile(config, "") &&
			       overrides_match_equally(&config->overrides, name, "")
		       ? g_string_chunk_insert_const(fleet->strings, short_name)
		       : name;
}

struct ibstat_evaluator *ibstat_evaluator_new(struct fleet *fleet,
					      const struct ibstat_requirements *requirements)
{
	struct ibstat_evaluator *evaluator = xcalloc(1, sizeof(*evaluator));

	evaluator->fleet = fleet;
	evaluator->requirements = requirements;
	return evaluator;
}

/* Boyer-Moore majority vote over the InfiniBand ports, so that one missing HCA changes nothing. */
static uint32_t get_main_model(const struct ibstat *ibstat)
{
	uint32_t candidate = 0;
	int votes = 0;

	for (size_t i = 0; i < ibstat->port_count; i++) {
		const uint32_t model = ibstat->devices[ibstat->ports[i].device].model;

		if (ibstat->ports[i].layer != LAYER_INFINIBAND)
			continue;
		if (votes == 0)
			candidate = model;
		votes += model == candidate ? 1 : -1;
	}
	return candidate;
}

static const char *get_hardware_class(struct fleet *fleet, const char *node,
				      const struct profile *profile, const struct ibstat *ibstat)
{
	g_autofree char *stem = get_host_name_stem(node);
	g_autofree char *key = xasprintf("%s %u %s", stem, get_main_model(ibstat),
					 profile->name ? profile->name : "");

	return g_string_chunk_insert_const(fleet->strings, key);
}

void ibstat_evaluator_add_node(struct ibstat_evaluator *evaluator, const char *name,
			       const struct node_response *response)
{
	static const struct ibstat no_devices;
	const struct ibstat_requirements *requirements = evaluator->requirements;
	struct fleet *fleet = evaluator->fleet;
	struct fleet_node *node = fleet_add_node(fleet, name);
	const struct ibstat *ibstat = response && response->ibstat ? response->ibstat : &no_devices;
	const char *slurm_name = get_slurm_name(fleet, requirements->config, node->name);
	const struct profile *profile = config_find_profile(requirements->config, slurm_name);
	const bool is_complete = !report_response_error(fleet, node, response);

	if (is_complete && profile == evaluator->healthy_profile &&
	    overrides_match_equally(&profile->overrides, slurm_name, evaluator->healthy_name) &&
	    ibstat_is_equivalent(ibstat, evaluator->healthy)) {
		node->has_totals = true;
		node->totals = evaluator->healthy_totals;
	} else {
		evaluator->snapshot.timestamp.wall_time_s = fleet->now_s;
		g_strlcpy(evaluator->snapshot.node, slurm_name, sizeof(evaluator->snapshot.node));
		fill_snapshot(&evaluator->snapshot, ibstat);
		evaluate_snapshot(fleet, node, requirements, profile, &evaluator->snapshot,
				  is_complete);
	}
	if (node->finding_count == 0) {
		evaluator->healthy = ibstat;
		evaluator->healthy_profile = profile;
		evaluator->healthy_name = slurm_name;
		evaluator->healthy_totals = node->totals;
	}
	if (node->totals.total > 0 && !requirements->ports && !profile->has_ports)
		node->hardware_class = get_hardware_class(fleet, name, profile, ibstat);
}

void ibstat_evaluator_finish(struct ibstat_evaluator *evaluator)
{
	fleet_compare_port_counts(evaluator->fleet);
	free(evaluator);
}
