/* Each plane of a multi-plane port that is Active as a whole. */
#include <inttypes.h>

#include "node/rules/rule.h"
#include "util/string_util.h"
#include "util/units.h"

static void add_plane_prefix(struct finding *finding, size_t index)
{
	const struct finding original = *finding;

	TEXT_SET(finding->fault, "plane %zu %s", index + 1, original.fault);
}

/* A fault that all planes share is the port's, so each is compared with the fastest. */
static struct link_requirement get_plane_requirement(const struct port *port)
{
	struct link_requirement requirement = {};

	for (size_t i = 0; i < port->plane_count; i++)
		if (port->planes[i].link.state == PORT_ACTIVE)
			requirement.rate.speed =
				MAX(requirement.rate.speed, port->planes[i].link.rate.speed);
	return requirement;
}

static bool is_plane_initializing(const struct rule_context *context, const struct plane *plane,
				  const struct plane_record *record)
{
	const struct evaluation_input *input = context->input;

	return plane->link.state > PORT_DOWN && record->init_start_time_s &&
	       !input->history_is_volatile &&
	       input->history->now_s - record->init_start_time_s < input->policy->init_grace_s;
}

/* The error rule gives the verdict on the sum of all planes. This says which one it was. */
static void report_plane_errors(struct rule_context *context, const struct plane_record *record,
				const struct finding *finding_template)
{
	int64_t age_s = record->error_time_s ? context->input->history->now_s - record->error_time_s
					     : INT64_MAX;

	if (age_s >= context->input->thresholds->ber_window_s)
		return;

	struct finding *finding = findings_add(context->findings, FINDING_PLANE_ERRORS,
					       finding_template, "errors at the switch");

	TEXT_SET(finding->detail, "%" PRIu64 " physical errors, %s ago", record->error_count,
		 format_duration(age_s).text);
}

static void check_plane(struct rule_context *context, const struct port_context *port_context,
			size_t index)
{
	static const struct plane_record no_record;
	const struct port *port = port_context->port;
	const struct plane *plane = &port->planes[index];
	const struct plane_record *record =
		port_context->record ? &port_context->record->hardware.planes[index] : &no_record;
	struct link_requirement requirement = get_plane_requirement(port);
	struct finding finding_template = port_context->finding_template;
	size_t first = context->findings->count;

	finding_template.peer = plane->peer.status == READ_OK ? plane->peer.end : record->peer;
	if (is_plane_initializing(context, plane, record) ||
	    (plane->link.state != PORT_ACTIVE && is_within_boot_grace(context, nullptr)))
		finding_template.source = FINDING_SOURCE_INITIALIZING;
	if (plane->status == READ_OK && !plane_is_unused(port, plane, record))
		link_check(&plane->link, &requirement, &finding_template, context->findings);
	if (port->peer.status == READ_OK &&
	    (plane->status == READ_TIMED_OUT || plane->peer.status == READ_TIMED_OUT))
		findings_add(context->findings, FINDING_UNREAD, &finding_template, "not responding")
			->severity = SEVERITY_NOTE;
	report_plane_errors(context, record, &finding_template);
	for (size_t i = first; i < context->findings->count; i++)
		add_plane_prefix(&context->findings->items[i], index);
}

void check_planes(struct rule_context *context, const struct port_context *port_context)
{
	for (size_t i = 0;
	     port_context->port->link.state == PORT_ACTIVE && i < port_context->port->plane_count;
	     i++)
		check_plane(context, port_context, i);
}
