/* The changes that "lab link" makes to a switch port, and those that links of any kind share. */
#include "labd.h"
#include "phy.h"

constexpr int SERVICE_LEVELS = 16;
constexpr int PKEYS_PER_BLOCK = 32;
constexpr int LOW_PRIORITY_BLOCK = 1;

const char *change_width(struct rate *rate, const char *word)
{
	return parse_width(word, &rate->lanes) ? nullptr : "the width must be 1X, 2X or 4X";
}

const char *change_speed(struct rate *rate, const char *word)
{
	if (!parse_speed(word, &rate->speed))
		return "the speed must be SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR, XDR or GDR";
	return nullptr;
}

/* NAME VALUE or NAME +GROWTH. The port is used only without an end, as for Ethernet. */
const char *change_counter(struct port *port, struct end *end, char **args)
{
	const struct counter *counter = find_counter(args[0]);
	uint64_t value, at_end[COUNTER_COUNT], *now = end ? at_end : port->counters;
	bool grows = *args[1] == '+';

	if (!counter)
		return format_text("no counter is named %s", args[0]);
	if (counter->field == IB_PC_EXT_RCV_MPKTS_F)
		return "ibsim cuts its answers off before this counter";
	if (!parse_number(args[1] + grows, UINT64_MAX, &value))
		return format_text("%s is not a count", args[1]);
	if (end)
		counters_read(end, true, at_end);
	now += counter - counters;
	*now = value + (grows ? *now : 0);
	if (end)
		counters_set(end, counter, *now);
	return nullptr;
}

bool parse_pkeys(char *list, uint16_t pkeys[PKEY_COUNT])
{
	uint16_t parsed[PKEY_COUNT] = {};
	uint64_t value;

	for (int i = 0; list; i++) {
		if (i == PKEY_COUNT || !parse_number(strsep(&list, ","), UINT16_MAX, &value))
			return false;
		parsed[i] = value;
	}
	memcpy(pkeys, parsed, sizeof(parsed));
	return true;
}

static const char *set_pkeys(struct end *end, char *list)
{
	uint16_t pkeys[PKEY_COUNT];
	uint8_t *data;

	if (!parse_pkeys(list, pkeys))
		return "expected a list like 0x7fff,0x8001";
	data = fabric_node_add_patch(end->fabric_node, IB_ATTR_PKEY_TBL, end->number << 16,
				     UINT32_MAX);
	for (int i = 0; i < PKEYS_PER_BLOCK; i++) {
		data[2 * i] = pkeys[i] >> 8;
		data[2 * i + 1] = pkeys[i];
	}
	return nullptr;
}

/* For packets that leave by this port, whichever they came in by. */
static const char *set_sl2vl(struct end *end, char *list)
{
	uint8_t table[SERVICE_LEVELS / 2] = {};
	uint64_t lane;

	for (int level = 0; list; level++) {
		if (level == SERVICE_LEVELS || !parse_number(strsep(&list, ","), 15, &lane))
			return "expected up to 16 virtual lanes, like 0,1,2,3";
		table[level / 2] |= lane << (level % 2 ? 0 : 4);
	}
	memcpy(fabric_node_add_patch(end->fabric_node, IB_ATTR_SLVL_TABLE, end->number, 0xff),
	       table, sizeof(table));
	return nullptr;
}

static const char *set_vlarb(struct end *end, char *list)
{
	uint8_t table[IB_SMP_DATA_SIZE] = {};
	uint64_t value;

	for (size_t i = 0; list; i++) {
		if (i == sizeof(table) || !parse_number(strsep(&list, ",:"), UINT8_MAX, &value))
			return "expected lanes and weights, like 0:64,1:128";
		table[i] = value;
	}
	memcpy(fabric_node_add_patch(end->fabric_node, IB_ATTR_VL_ARBITRATION,
				     LOW_PRIORITY_BLOCK << 16 | end->number, UINT32_MAX),
	       table, sizeof(table));
	return nullptr;
}

static const char *set_link(struct end *end, bool linked)
{
	end->shown_in_init = end->cabled_to->shown_in_init = false;
	if (linked != (end->peer != nullptr))
		fabric_set_link(end, linked);
	return nullptr;
}

static const char *clear_counters(struct end *end)
{
	counters_clear(end);
	return nullptr;
}

static const char *show_in_init(struct end *end)
{
	end->shown_in_init = end->cabled_to->shown_in_init = true;
	return nullptr;
}

/* SWITCH PORT */
static const char *find_end(char **arguments, struct end **end)
{
	struct fabric_node *fabric_node;
	const char *problem = fabric_find_by_name(arguments[0], true, &fabric_node);
	uint64_t number;

	if (problem)
		return problem;
	if (!parse_number(arguments[1], fabric_node->end_count, &number) || !number)
		return format_text("%s has no port %s", arguments[0], arguments[1]);
	*end = &fabric_node->ends[number];
	return nullptr;
}

/* Takes the cable out of this end, and plugs it into SWITCH PORT. */
static const char *move_cable(struct end *end, char **arguments)
{
	struct end *cabled_to = end->cabled_to, *to = nullptr;
	const char *problem = find_end(arguments, &to);

	if (!to || to->cabled_to)
		return problem ?: "that port has a cable";
	fabric_uncable(end);
	cabled_to->cabled_to = to;
	fabric_set_link(cabled_to, true);
	to->rate = cabled_to->rate;
	to->changed = true;
	return nullptr;
}

static const char *change_cable(struct end *end, char **arguments)
{
	int args = count_arguments(arguments + 1);

	if (!strcmp(arguments[0], "unplug") && args == 0)
		return set_link(end, false);
	if (!strcmp(arguments[0], "plug") && args == 0)
		return set_link(end, true);
	if (!strcmp(arguments[0], "init") && args == 0)
		return show_in_init(end);
	if (!strcmp(arguments[0], "move") && args == 2)
		return move_cable(end, arguments + 1);
	if (!strcmp(arguments[0], "peer-counter") && args == 2)
		return change_counter(nullptr, end->cabled_to, arguments + 1);
	if (!strcmp(arguments[0], "reset-counters") && args == 0)
		return clear_counters(end);
	if (!strcmp(arguments[0], "width") && args == 1)
		return change_width(&end->rate, arguments[1]);
	if (!strcmp(arguments[0], "speed") && args == 1)
		return change_speed(&end->rate, arguments[1]);
	if (!strcmp(arguments[0], "counter") && args == 2)
		return change_counter(nullptr, end, arguments + 1);
	return format_text("unknown change '%s', or wrong number of arguments", arguments[0]);
}

const char *change_end(struct end *end, char **arguments)
{
	const char *problem;

	if (!strcmp(arguments[0], "phy"))
		return phy_change(end, arguments + 1);
	if (arguments[1] && !strcmp(arguments[0], "pkeys"))
		return set_pkeys(end, arguments[1]);
	if (arguments[1] && !strcmp(arguments[0], "sl2vl"))
		return set_sl2vl(end, arguments[1]);
	if (arguments[1] && !strcmp(arguments[0], "vlarb"))
		return set_vlarb(end, arguments[1]);
	if (!end->cabled_to)
		return format_text("port %d of %s has no cable", end->number,
				   end->fabric_node->description);
	if (end->cabled_to->fabric_node->port)
		return format_text("that link goes to %s; use 'lab set'",
				   end->cabled_to->fabric_node->description);
	end->changed = end->cabled_to->changed = true;
	problem = change_cable(end, arguments);
	if (end->cabled_to)
		end->cabled_to->rate = end->rate;
	return problem;
}

/* SWITCH PORT CHANGE... */
const char *change_link(char **arguments)
{
	struct end *end = nullptr;
	const char *problem = find_end(arguments, &end);

	return end ? change_end(end, arguments + 2) : problem;
}
