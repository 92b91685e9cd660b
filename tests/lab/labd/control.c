/* The commands that arrive on the control socket. */
#include "labd.h"

struct request {
	struct node *node; /* for the commands that name one */
	char **args;       /* after the node */
	struct call_response *response;
};

static void append_output(struct call_response *response, const char *arguments)
{
	char *end = (char *)response->data + response->size;

	copy_text(end, sizeof(response->data) - response->size, arguments);
	response->size += strlen(end);
}

static const char *report_stats(const struct request *request)
{
	static const char *const names[STAT_COUNT] = {
		[STAT_UVERBS] = "uverbs",
		[STAT_GET_CONTEXT] = "get_context",
		[STAT_QUERY_DEVICE] = "query_device",
		[STAT_QUERY_PORT] = "query_port",
		[STAT_MADS] = "mads",
		[STAT_SMP] = "smp",
		[STAT_PMA] = "pma",
		[STAT_SA] = "sa",
		[STAT_REMOTE] = "remote",
		[STAT_SET] = "set",
		[STAT_TIMEOUTS] = "timeouts",
		[STAT_MKEY_VIOLATIONS] = "mkey_violations",
		[STAT_KERNEL_WARNINGS] = "kernel_warnings",
		[STAT_IN_FLIGHT] = "in_flight",
		[STAT_IN_FLIGHT_PER_TARGET] = "in_flight_per_target",
		[STAT_ROUND_TRIPS] = "round_trips",
	};

	for (int i = 0; i < STAT_COUNT; i++)
		append_output(request->response,
			      format_text("%s %lu\n", names[i], request->node->stats[i]));
	memset(request->node->stats, 0, sizeof(request->node->stats));
	return nullptr;
}

static const char *set_delay(const struct request *request)
{
	uint64_t delay_us;

	if (!parse_number(request->args[0], 60'000'000, &delay_us))
		return "expected whole microseconds, up to 60000000";
	reply_delay_us = (long)delay_us;
	return nullptr;
}

static const char *wait_for_fabric(const struct request *request)
{
	request->response->after_settling = true;
	return nullptr;
}

static const char *reset_all(const struct request *request)
{
	bool relinked = reset_lab();

	/* What the subnet manager has to do now. */
	if (route_forget_changes())
		append_output(request->response, "restart-sm\n");
	else if (relinked)
		append_output(request->response, "reroute\n");
	return nullptr;
}

/* After a reset, for the traps that were discarded while links came up. */
static const char *clear_counters(const struct request *request)
{
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		FOR_EACH_END (end, fabric_node)
			if (end->cabled_to && fabric_node->is_switch)
				counters_clear(end);
	return nullptr;
}

static const char *set_link(const struct request *request)
{
	return change_link(request->args);
}

static const char *set_fabric_node(char **args, bool is_switch)
{
	struct fabric_node *fabric_node;
	const char *problem = fabric_find_by_name(args[0], is_switch, &fabric_node)
				      ?: change_fabric_node(fabric_node, args + 1);

	if (!problem && fabric_node->port) {
		device_mark_changed(fabric_node->port->device);
		port_refresh(fabric_node->port);
	}
	return problem;
}

static const char *set_switch(const struct request *request)
{
	return set_fabric_node(request->args, true);
}

static const char *set_host(const struct request *request)
{
	return set_fabric_node(request->args, false);
}

static const char *set_mkey(const struct request *request)
{
	uint64_t key;

	if (!parse_number(request->args[0], UINT64_MAX, &key))
		return "expected a number";
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		fabric_node->faults.mkey = key;
	return nullptr;
}

static const char *print_peer_port(const struct request *request)
{
	struct port *port = nullptr;
	const char *problem = port_find_by_name(request->node, request->args[0], &port);
	const struct end *cabled_to;
	uint64_t plane = 0;

	if (problem || !port->fabric_node)
		return problem ?: "that is not an InfiniBand port";
	if (request->args[1] &&
	    !(port->planes[0] && parse_number(request->args[1], PLANE_COUNT, &plane)))
		return "the port has no such plane";
	cabled_to = plane_get_fabric_node(port, (int)plane)->ends[1].cabled_to;
	append_output(request->response, format_text("%s %d\n", cabled_to->fabric_node->description,
						     cabled_to->number));
	return nullptr;
}

static const char *set_route(const struct request *request)
{
	return route_set(request->args);
}

static const char *set_device(const struct request *request)
{
	if (request->node->manager)
		return "a subnet manager's node takes no faults";
	return change_device(request->node, request->args);
}

static const char *reboot_node(const struct request *request)
{
	if (request->node->manager)
		return "a subnet manager's node takes no faults";
	boot_restart_node(request->node);
	return nullptr;
}

static const char *use_clock(const struct request *request)
{
	if (request->args[0])
		return clock_change(request->node, request->args);
	append_output(request->response, clock_report(request->node));
	return nullptr;
}

static const char *flush_syslog(const struct request *request)
{
	syslog_drain(request->node);
	return nullptr;
}

static const struct command {
	const char *name;
	const char *(*run)(const struct request *request);
	bool names_node;
	int min_args, max_args;
} commands[] = {
	{ "clear-switch-counters", clear_counters, false, 0, 0 },
	{ "clock", use_clock, true, 0, 2 },
	{ "delay", set_delay, false, 1, 1 },
	{ "host", set_host, false, 2, MAX_ARGUMENTS },
	{ "link", set_link, false, 3, MAX_ARGUMENTS },
	{ "mkey", set_mkey, false, 1, 1 },
	{ "reboot", reboot_node, true, 0, 0 },
	{ "reset", reset_all, false, 0, 0 },
	{ "route", set_route, false, 3, 3 },
	{ "set", set_device, true, 2, MAX_ARGUMENTS },
	{ "settle", wait_for_fabric, false, 0, 0 },
	{ "stats", report_stats, true, 0, 0 },
	{ "switch", set_switch, false, 2, MAX_ARGUMENTS },
	{ "syslog", flush_syslog, true, 0, 0 },
	{ "where", print_peer_port, true, 1, 2 },
};

static const char *dispatch_command(char **arguments, struct call_response *response)
{
	struct request request = { .args = arguments + 1, .response = response };
	const struct command *command = commands;
	int count;

	while (strcmp(command->name, arguments[0]) != 0)
		if (++command == commands + COUNT(commands))
			return format_text("unknown command '%s'", arguments[0]);
	if (command->names_node) {
		if (!arguments[1])
			return format_text("'%s' needs a node", arguments[0]);
		request.node = node_find_by_name(*request.args++);
		if (!request.node)
			return format_text("no node is named %s", arguments[1]);
	}
	count = count_arguments(request.args);
	if (count < command->min_args || count > command->max_args)
		return format_text("wrong number of arguments for '%s'", command->name);
	return command->run(&request);
}

void control_command(char **arguments, struct call_response *response)
{
	const char *problem = arguments[0] ? dispatch_command(arguments, response) : "no command";

	if (problem) {
		response->reply.error = EINVAL;
		append_output(response, problem);
	}
}
