/* The changes to a switch, or to an adapter as the fabric sees it. */
#include "labd.h"
#include "phy.h"
#include "switch_status.h"

constexpr int MAX_DELAY_US = 60'000'000;
constexpr int MAX_UNICAST_LID = 0xbfff;
constexpr int MAX_PRIORITY = 15;

typedef const char *change_fn(struct fabric_node *fabric_node, char **args);

/* Returns the data to fill in. */
uint8_t *fabric_node_add_patch(struct fabric_node *fabric_node, int attribute, uint32_t modifier,
			       uint32_t mask)
{
	struct patch *patch = allocate(sizeof(*patch));

	*patch = (struct patch){ .attribute = attribute,
				 .modifier = modifier,
				 .modifier_mask = mask };
	APPEND(fabric_node->faults.patches, patch);
	return patch->data;
}

/* A description that fills the attribute has no terminating zero. */
static const char *set_description(struct fabric_node *fabric_node, char **args)
{
	memcpy(fabric_node_add_patch(fabric_node, IB_ATTR_NODE_DESC, 0, 0), args[0],
	       strnlen(args[0], IB_SMP_DATA_SIZE));
	return nullptr;
}

static bool parse_reply_filter(struct faults *faults, const char *word)
{
	static const char *const classes[] = {
		[IB_SMI_CLASS] = "smp",
		[IB_SA_CLASS] = "sa",
		[IB_PERFORMANCE_CLASS] = "pma",
	};
	int class = find_choice_index(word, classes, COUNT(classes));
	uint64_t attribute;

	if (class >= 0)
		faults->reply_class = class;
	else if (strncmp(word, "0x", 2))
		return parse_number(word, UINT64_MAX, &faults->replies_left);
	else if (parse_number(word, UINT16_MAX, &attribute))
		faults->reply_attribute = (int)attribute;
	else
		return false;
	return true;
}

/* FAULT [CLASS] [ATTRIBUTE] [COUNT] */
static const char *set_replies(struct fabric_node *fabric_node, char **args)
{
	static const char *const names[REPLY_FAULT_COUNT] = {
		[REPLY_NORMAL] = "normal",
		[REPLY_NONE] = "none",
		[REPLY_BUSY] = "busy",
		[REPLY_ERROR] = "error",
		[REPLY_SHORT] = "short",
		[REPLY_LATE] = "late",
		[REPLY_DUPLICATE] = "duplicate",
		[REPLY_WRONG_TID] = "wrong-tid",
		[REPLY_WRONG_ATTRIBUTE] = "wrong-attribute",
		[REPLY_GARBAGE] = "garbage",
	};
	struct faults faults = fabric_node->faults;
	int fault = find_choice_index(args[0], names, COUNT(names));

	if (fault < 0)
		return format_text("no fault of replies is named '%s'", args[0]);
	faults.reply = fault;
	faults.reply_class = faults.reply_attribute = 0;
	faults.replies_left = UINT64_MAX;
	faults.silent = false;
	while (*++args)
		if (!parse_reply_filter(&faults, *args))
			return "expected smp, pma or sa, an attribute like 0x15, or a count";
	fabric_node->faults = faults;
	return nullptr;
}

static const char *stop_responding(struct fabric_node *fabric_node, char **args)
{
	fabric_node->faults.silent = true;
	return nullptr;
}

static const char *set_delay(struct fabric_node *fabric_node, char **args)
{
	uint64_t delay_us;

	if (!parse_number(args[0], MAX_DELAY_US, &delay_us))
		return "expected whole microseconds, up to 60000000";
	fabric_node->faults.delay_us = (long)delay_us;
	return nullptr;
}

static const char *set_mkey(struct fabric_node *fabric_node, char **args)
{
	return parse_number(args[0], UINT64_MAX, &fabric_node->faults.mkey) ? nullptr
									    : "expected a number";
}

static const char *set_vs_key(struct fabric_node *fabric_node, char **args)
{
	return parse_number(args[0], UINT64_MAX, &fabric_node->faults.vs_key) ? nullptr
									      : "expected a number";
}

static const char *set_registers(struct fabric_node *fabric_node, char **args)
{
	fabric_node->faults.lacks_registers = !strcmp(args[0], "off");
	return fabric_node->faults.lacks_registers || !strcmp(args[0], "on") ? nullptr
									     : "expected on or off";
}

static const char *set_phy(struct fabric_node *fabric_node, char **args)
{
	return fabric_node->is_switch ? "use 'lab link SWITCH PORT phy'"
				      : phy_change(&fabric_node->ends[1], args);
}

static const char *set_guid(struct fabric_node *fabric_node, char **args)
{
	return parse_number(args[0], UINT64_MAX, &fabric_node->faults.guid) ? nullptr
									    : "expected a number";
}

static const char *set_lid(struct fabric_node *fabric_node, char **args)
{
	uint64_t lid;

	if (!parse_number(args[0], MAX_UNICAST_LID, &lid))
		return "expected a unicast LID";
	fabric_node->faults.lid = (int)lid;
	return nullptr;
}

static const char *set_firmware(struct fabric_node *fabric_node, char **args)
{
	return set_name(fabric_node->faults.firmware, args[0]) ? nullptr : "bad version";
}

static const char *set_board(struct fabric_node *fabric_node, char **args)
{
	return set_name(fabric_node->faults.board, args[0]) ? nullptr : "bad board id";
}

/* STATE [PRIORITY] */
static const char *fake_subnet_manager(struct fabric_node *fabric_node, char **args)
{
	static const char *const states[] = { "none", "discovering", "standby", "master" };
	int state = find_choice_index(args[0], states, COUNT(states));
	uint64_t priority = 0;

	if (state < 0 || (args[1] && !parse_number(args[1], MAX_PRIORITY, &priority)))
		return "expected none, discovering, standby or master, and a priority up to 15";
	fabric_node->faults.sm_state = state;
	fabric_node->faults.sm_priority = (int)priority;
	return nullptr;
}

static void power_link(struct end *end, bool on)
{
	struct port *port = end->cabled_to->fabric_node->port;

	end->off = !on;
	if (!port) {
		end->changed = end->cabled_to->changed = true;
		if (on != (end->peer != nullptr))
			fabric_set_link(end, on);
		return;
	}
	device_mark_changed(port->device);
	if (on && !port->device->removed)
		port_plug(port);
	else
		port_unplug(port);
	port_refresh(port);
}

static const char *power_off(struct fabric_node *fabric_node, char **args)
{
	if (fabric_node->port)
		return "this is a lab node's adapter; unplug it";
	FOR_EACH_END (end, fabric_node)
		if (end->peer)
			power_link(end, false);
	return nullptr;
}

static const char *power_on(struct fabric_node *fabric_node, char **args)
{
	FOR_EACH_END (end, fabric_node) {
		if (!end->off || !end->cabled_to)
			continue;
		counters_clear(end);
		power_link(end, true);
		fabric_node->faults.booted_ms = get_monotonic_ms();
	}
	return nullptr;
}

static const char *reboot_switch(struct fabric_node *fabric_node, char **args)
{
	return power_off(fabric_node, args) ?: power_on(fabric_node, args);
}

static const struct {
	const char *name;
	change_fn *apply;
	int min_args, max_args;
} changes[] = {
	{ "description", set_description, 1, 1 },
	{ "replies", set_replies, 1, 4 },
	{ "silent", stop_responding, 0, 0 },
	{ "delay", set_delay, 1, 1 },
	{ "mkey", set_mkey, 1, 1 },
	{ "vskey", set_vs_key, 1, 1 },
	{ "registers", set_registers, 1, 1 },
	{ "phy", set_phy, 2, 2 },
	{ "adaptive", switch_set_adaptive, 1, 2 },
	{ "temperature", switch_set_temperature, 1, 1 },
	{ "fans", switch_set_failed_fans, 1, 1 },
	{ "guid", set_guid, 1, 1 },
	{ "lid", set_lid, 1, 1 },
	{ "firmware", set_firmware, 1, 1 },
	{ "board", set_board, 1, 1 },
	{ "sm", fake_subnet_manager, 1, 2 },
	{ "off", power_off, 0, 0 },
	{ "on", power_on, 0, 0 },
	{ "reboot", reboot_switch, 0, 0 },
};

/* CHANGE ARGUMENT... */
const char *change_fabric_node(struct fabric_node *fabric_node, char **arguments)
{
	int args = count_arguments(arguments + 1);

	for (size_t i = 0; i < COUNT(changes); i++) {
		if (strcmp(changes[i].name, arguments[0]))
			continue;
		if (args < changes[i].min_args || args > changes[i].max_args)
			return format_text("wrong number of arguments for '%s'", arguments[0]);
		return changes[i].apply(fabric_node, arguments + 1);
	}
	return format_text("unknown change '%s'", arguments[0]);
}
