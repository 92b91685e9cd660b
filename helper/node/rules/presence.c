/* Determines which ports the node must have, which are missing, and which are exempt. */
#include <string.h>

#include "node/rules/rule.h"
#include "util/string_util.h"

/* mlx5 waits this long for a firmware command, which queues behind those of the jobs. */
constexpr int FIRMWARE_COMMAND_TIMEOUT_S = 60;

struct port_counts {
	/* Ports that must be Active: present ones, and missing ones that have a finding. */
	uint32_t required;
	uint32_t lost;
	/* Down and never Active, without an exemption. */
	uint32_t idle;
};

static const struct {
	enum finding_code code;
	const char *fault;
} adapter_faults[] = {
	[ADAPTER_HUNG] = { FINDING_ADAPTER_HUNG, "not responding" },
	[ADAPTER_FAILING] = { FINDING_ADAPTER_FAILING, "failing" },
	[ADAPTER_UNUSABLE] = { FINDING_ADAPTER_UNUSABLE, "missing (no usable device)" },
};

static bool is_named(const struct profile *profile, const struct port_identity *identity)
{
	for (size_t i = 0; i < profile->devices.count; i++)
		if (selector_is_exact(profile->devices.items[i]) &&
		    selector_matches(profile->devices.items[i], identity))
			return true;
	return false;
}

/* Each port of a ConnectX-4 or later is a PCI function of its own. */
bool is_same_hca(const struct adapter *a, const struct adapter *b)
{
	const char *function = strrchr(a->pci, '.');

	if (a == b)
		return true;
	if (a->is_virtual_function || b->is_virtual_function || b->kind != ADAPTER_FABRIC)
		return false;
	if (function)
		return strncmp(a->pci, b->pci, (size_t)(function - a->pci) + 1) == 0;
	return a->system_guid != 0 && a->system_guid == b->system_guid;
}

/* A port keeps its LID when it goes Down. One that never had a link shows 0 or 0xffff. */
static bool has_had_link(const struct port *port, const struct port_record *record)
{
	return port->link.state > PORT_DOWN || (record && record->was_active) ||
	       (lid_is_unicast(port->lid) && !(record && record->accepted_down));
}

/* A sibling that has gone Down fails by itself, and must not also fail the uncabled port. */
static bool has_cabled_sibling(const struct rule_context *context,
			       const struct port_context *port_context)
{
	const struct snapshot *snapshot = context->input->snapshot;

	for (const struct port *port = snapshot->ports;
	     port < snapshot->ports + snapshot->port_count; port++) {
		if (!is_same_hca(port_context->adapter, &snapshot->adapters[port->adapter]))
			continue;

		const struct port_record *record =
			history_find_port(context->input->history, snapshot, port);

		if (has_had_link(port, record))
			return true;
	}
	return false;
}

static bool is_required(const struct rule_context *context, const struct port_context *port_context)
{
	struct port_identity identity =
		port_get_identity(context->input->snapshot, port_context->port);

	return port_context->port->link.state != PORT_DOWN ||
	       has_had_link(port_context->port, port_context->record) ||
	       is_named(context->input->profile, &identity);
}

static void count_present_ports(struct rule_context *context, struct port_counts *counts)
{
	for (size_t i = 0; i < context->port_count; i++) {
		struct port_context *port_context = &context->ports[i];

		if (is_required(context, port_context)) {
			counts->required++;
			continue;
		}
		/* Accepting a node must not hide a cable that has fallen out of another HCA. */
		if (has_cabled_sibling(context, port_context))
			port_context->exemption =
				port_context->record && port_context->record->accepted_down
					? EXEMPTION_ACCEPTED
					: EXEMPTION_UNCABLED;
		counts->idle += port_context->exemption == EXEMPTION_NONE;
	}
}

/* Whether a port that was Active before the state was lost has not been seen since. */
static bool has_unseen_ports(const struct rule_context *context)
{
	return context->input->history && context->input->history->expected_ports > 0;
}

static struct finding make_missing_template(const struct rule_context *context, const char *name,
					    const struct port_record *record)
{
	struct finding finding_template = {};

	TEXT_SET(finding_template.local.name, "%s", name);
	if (is_within_boot_grace(context, record))
		finding_template.source = FINDING_SOURCE_INITIALIZING;
	else
		finding_template.is_lost_link = record || has_unseen_ports(context);
	return finding_template;
}

static size_t get_record_count(const struct rule_context *context)
{
	return context->input->history ? context->input->history->port_count : 0;
}

static bool is_lost(const struct port_record *record)
{
	return record->absent && record->was_active;
}

/*
 * Whether the adapter may still be within one firmware command. Then it is waited for, like a port
 * in Init.
 */
static bool is_stalled(const struct rule_context *context, const struct adapter *adapter)
{
	const struct history *history = context->input->history;
	const struct stall *stall = history_find_stall(history, adapter);

	return stall && history->now_s - stall->start_time_s < FIRMWARE_COMMAND_TIMEOUT_S &&
	       !context->input->history_is_volatile;
}

static bool is_broken(const struct rule_context *context, const struct adapter *adapter)
{
	return adapter->status != ADAPTER_OK &&
	       !adapter_get_skip_reason(context->input->snapshot, adapter, context->input->profile);
}

static void report_missing_record(struct rule_context *context, const struct port_record *record,
				  struct port_counts *counts)
{
	const struct snapshot *snapshot = context->input->snapshot;
	struct finding finding_template = make_missing_template(context, record->name, record);
	const char *fault = "missing";

	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		if (!record_is_on_adapter(record, &snapshot->adapters[i]))
			continue;
		if (is_broken(context, &snapshot->adapters[i]))
			return;
		fault = snapshot->adapters[i].kind == ADAPTER_PASSED_THROUGH
				? "missing (passed through)"
				: "no longer InfiniBand";
	}
	finding_template.peer = record->peer.end;
	TEXT_SET(findings_add(context->findings, FINDING_PORT_GONE, &finding_template, "%s", fault)
			 ->detail,
		 "it was Active at %s %s%s%s", width_names[record->rate.width],
		 speed_names[record->rate.speed], record->pci[0] ? ", in slot " : "", record->pci);
	counts->required++;
	counts->lost++;
}

static bool is_selector_matched(const struct rule_context *context, const char *selector)
{
	const struct snapshot *snapshot = context->input->snapshot;

	for (size_t i = 0; i < snapshot->port_count; i++) {
		struct port_identity identity = port_get_identity(snapshot, &snapshot->ports[i]);

		if (selector_matches(selector, &identity))
			return true;
	}
	/* These two have a finding of their own. */
	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		const struct adapter *adapter = &snapshot->adapters[i];

		if (selector_matches(selector,
				     &(struct port_identity){ adapter->name, adapter->pci, 0 }) &&
		    is_broken(context, adapter))
			return true;
	}
	for (size_t i = 0; i < get_record_count(context); i++) {
		const struct port_record *record = &context->input->history->ports[i];
		struct port_identity identity = record_get_identity(record);

		if (is_lost(record) && selector_matches(selector, &identity))
			return true;
	}
	return false;
}

static void check_selector(struct rule_context *context, const char *selector,
			   struct port_counts *counts)
{
	struct finding finding_template = make_missing_template(context, selector, nullptr);

	if (!selector_is_exact(selector) || is_selector_matched(context, selector))
		return;
	TEXT_SET(findings_add(context->findings, FINDING_PORT_MISSING, &finding_template, "missing")
			 ->detail,
		 "the profile names it in 'devices'");
	counts->required++;
	counts->lost++;
}

static void set_adapter_verdict(struct rule_context *context, const struct adapter *adapter,
				enum verdict verdict)
{
	const struct snapshot *snapshot = context->input->snapshot;

	for (size_t i = 0; i < snapshot->port_count; i++)
		if (&snapshot->adapters[snapshot->ports[i].adapter] == adapter)
			context->evaluation->ports[i].verdict = verdict;
}

/* Whether the node was accepted with this HCA out of use. */
static bool is_retired(const struct rule_context *context, const struct adapter *adapter)
{
	bool retired = false;

	for (size_t i = 0; i < get_record_count(context); i++) {
		const struct port_record *record = &context->input->history->ports[i];

		if (!record_is_on_adapter(record, adapter))
			continue;
		if (!record->accepted_down)
			return false;
		retired = true;
	}
	return retired && adapter->status == ADAPTER_UNUSABLE;
}

/* Unless `needed`, the node has its ports, so only an adapter that was in use fails. */
static void report_broken_adapter(struct rule_context *context, const struct adapter *adapter,
				  bool needed, struct port_counts *counts)
{
	const struct port_record *known = nullptr;
	uint32_t ports = 0;

	for (size_t i = 0; i < get_record_count(context); i++) {
		const struct port_record *record = &context->input->history->ports[i];

		if (is_lost(record) && record_is_on_adapter(record, adapter)) {
			known = record;
			ports++;
		}
	}
	needed |= known || is_named(context->input->profile,
				    &(struct port_identity){ adapter->name, adapter->pci, 0 });

	struct finding finding_template =
		make_missing_template(context, known ? known->device : adapter->name, known);

	if (is_stalled(context, adapter))
		finding_template.source = FINDING_SOURCE_INITIALIZING;

	struct finding *finding =
		findings_add(context->findings, adapter_faults[adapter->status].code,
			     &finding_template, "%s", adapter_faults[adapter->status].fault);

	TEXT_SET(finding->detail, "%s%s%s", adapter->pci,
		 adapter->pci[0] && adapter->error_message[0] ? ": " : "", adapter->error_message);
	finding->severity = needed ? SEVERITY_FAILURE : SEVERITY_WARNING;
	if (!needed && is_retired(context, adapter))
		finding->severity = SEVERITY_NOTE;
	set_adapter_verdict(context, adapter, needed ? VERDICT_FAILED : VERDICT_WARNING);
	ports = needed ? MAX(ports, 1) : 0;
	counts->required += ports;
	counts->lost += adapter->status == ADAPTER_UNUSABLE ? ports : 0;
}

/* Sets the exemption of each Down port, and returns how many of them are required. */
static uint32_t resolve_exemptions(struct rule_context *context, const struct port_counts *counts,
				   uint32_t expected)
{
	bool counted = context->input->profile->has_ports;
	bool idle_needed = !counted || counts->required < expected;
	/* A node without any other port gets no exemption. */
	bool all_needed = counts->required + counts->idle < (counted ? expected : MAX(expected, 1));
	uint32_t needed = 0;

	for (size_t i = 0; i < context->port_count; i++) {
		struct port_context *port_context = &context->ports[i];

		if (is_required(context, port_context))
			continue;
		if (port_context->exemption ? all_needed : idle_needed)
			port_context->exemption = EXEMPTION_NONE;
		else if (counted)
			port_context->exemption = EXEMPTION_SPARE;
		needed += port_context->exemption == EXEMPTION_NONE;
	}
	return needed;
}

static uint32_t get_expected_port_count(const struct rule_context *context)
{
	const struct profile *profile = context->input->profile;

	if (profile->has_ports)
		return profile->ports;
	return context->input->history ? context->input->history->expected_ports : 0;
}

static void check_port_count(struct rule_context *context, uint32_t found, uint32_t expected,
			     uint32_t total)
{
	const struct profile *profile = context->input->profile;
	struct finding finding_template = make_missing_template(context, "", nullptr);

	if (found < expected)
		TEXT_SET(findings_add(context->findings, FINDING_PORTS_MISSING, &finding_template,
				      "%u of %u ports found", found, expected)
				 ->detail,
			 "%s %u",
			 profile->has_ports ? "the profile requires" : "this node last reported",
			 expected);
	else if (total == 0 && !profile->has_ports && profile->devices.count > 0)
		findings_add(context->findings, FINDING_PORTS_MISSING, &finding_template,
			     "no ports found");
	else if (total == 0 && !profile->has_ports)
		findings_add(context->findings, FINDING_NO_PORTS, nullptr, "no InfiniBand port");
}

void check_presence(struct rule_context *context)
{
	const struct snapshot *snapshot = context->input->snapshot;
	const struct profile *profile = context->input->profile;
	uint32_t expected = get_expected_port_count(context);
	struct port_counts counts = {};

	count_present_ports(context, &counts);

	bool has_enough = profile->has_ports && counts.required >= expected;
	/* With no port left the driver is missing, which cannot be accepted. */
	bool may_retire = !profile->has_ports && counts.required > 0;

	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		const struct adapter *adapter = &snapshot->adapters[i];

		if (is_broken(context, adapter))
			report_broken_adapter(context, adapter,
					      !has_enough &&
						      !(may_retire && is_retired(context, adapter)),
					      &counts);
	}
	for (size_t i = 0; i < get_record_count(context); i++)
		if (is_lost(&context->input->history->ports[i]))
			report_missing_record(context, &context->input->history->ports[i], &counts);
	for (size_t i = 0; i < profile->devices.count; i++)
		check_selector(context, profile->devices.items[i], &counts);

	uint32_t total = counts.required + resolve_exemptions(context, &counts, expected);

	context->missing_ports_are_identified = total >= expected;
	check_port_count(context, total - counts.lost, expected, total);
	context->evaluation->totals.total = MAX(total, expected);
}
