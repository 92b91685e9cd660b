/* Synthetic BER, optics and cable identity. An end has state only once it has been changed. */
#include <inttypes.h>
#include <math.h>
#include <stddef.h>

#include "phy.h"

constexpr double INITIAL_UPTIME_MS = 30.0 * 24 * 60 * 60 * 1000;

struct phy_state {
	struct phy_settings settings;
	/* By node index, since each node has its own clock. */
	struct reader_view {
		struct phy_counters counters;
		double time_ms;
	} views[];
};

static const struct phy_settings default_settings = {
	.ber[BER_RAW] = 1e-9,
	.rx_power_dbm = 1,
	.tx_power_dbm = 2,
	.temperature = 45,
	/* Alignment loss: what a real link reports after a fault. */
	.link_down_reason = 4,
	/* Low-latency FEC with PLR, on an active cable. */
	.fec = 14,
	.cable_type = 1,
	.cable_speed = -1,
};

static double get_time_ms(const struct node *reader)
{
	static long start_ms;

	start_ms = start_ms ?: get_monotonic_ms();
	return (double)(get_monotonic_ms() - start_ms + reader->advanced_s * 1000);
}

struct phy_settings phy_get_settings(const struct end *end)
{
	struct phy_settings settings = end->phy ? end->phy->settings : default_settings;
	const struct end *peer = end->cabled_to ?: end;
	/* An HCA's end names its cable, which so keeps its serial number in another switch port. */
	const bool is_named_by_peer =
		peer->fabric_node->is_switch == end->fabric_node->is_switch
			? strcmp(peer->fabric_node->id, end->fabric_node->id) < 0
			: end->fabric_node->is_switch;
	const struct end *owner = is_named_by_peer ? peer : end;
	uint32_t hash = 2166136261U;

	for (const char *at = owner->fabric_node->id; *at; at++)
		hash = (hash ^ (uint8_t)*at) * 16777619;
	if (!*settings.serial)
		snprintf(settings.serial, sizeof(settings.serial), "SYN%08" PRIX32 "%03d", hash,
			 owner->number);
	return settings;
}

struct phy_counters phy_get_counters(const struct end *end, const struct node *reader)
{
	const struct phy_settings *settings = end->phy ? &end->phy->settings : &default_settings;
	struct reader_view view = end->phy ? end->phy->views[reader->index]
					   : (struct reader_view){ .time_ms = -INITIAL_UPTIME_MS };
	const struct rate rate = overlay_get_rate(end);
	const double elapsed_ms = get_time_ms(reader) - view.time_ms;

	view.counters.uptime_ms += elapsed_ms;
	for (int kind = 0; kind < BER_KIND_COUNT; kind++)
		view.counters.errors[kind] += settings->ber[kind] * elapsed_ms * rate.lanes *
					      speeds[rate.speed].lane_rate * 1e5;
	return view.counters;
}

/* Brings the counters up to date, so that the settings can change. */
static struct phy_state *update_state(struct end *end)
{
	struct phy_state *state = end->phy;
	size_t view_count = 0;

	FOR_EACH (node, node, nodes)
		view_count = MAX(view_count, (size_t)node->index + 1);
	if (!state) {
		state = allocate(sizeof(*state) + view_count * sizeof(state->views[0]));
		state->settings = default_settings;
	}
	FOR_EACH (node, node, nodes)
		state->views[node->index] =
			(struct reader_view){ phy_get_counters(end, node), get_time_ms(node) };
	return end->phy = state;
}

void phy_note_link_up(struct end *end)
{
	struct phy_state *state = update_state(end);

	FOR_EACH (node, node, nodes)
		state->views[node->index].counters = (struct phy_counters){ .uptime_ms = 1 };
}

static const char *set_serial(struct phy_state *state, const char *value)
{
	/* A new cable has had no errors. */
	FOR_EACH (node, node, nodes)
		memset(state->views[node->index].counters.errors, 0,
		       sizeof(double[BER_KIND_COUNT]));
	copy_text(state->settings.serial, sizeof(state->settings.serial), value);
	return strlen(value) <= 16 ? nullptr : "a serial number has at most 16 characters";
}

static const char *set_cable_speed(struct phy_settings *settings, const char *value)
{
	struct rate rate = {};
	const char *problem = change_speed(&rate, value);

	settings->cable_speed = (int)rate.speed;
	return problem;
}

static const char *set_number(struct phy_settings *settings, const char *name, const char *value)
{
#define SETTING(name, member)                               \
	{                                                   \
		name, offsetof(struct phy_settings, member) \
	}
	static const struct {
		const char *name;
		size_t offset;
	} rows[] = {
		SETTING("raw_ber", ber[BER_RAW]),
		SETTING("effective_ber", ber[BER_EFFECTIVE]),
		SETTING("symbol_ber", ber[BER_SYMBOL]),
		SETTING("rx_power_dbm", rx_power_dbm),
		SETTING("tx_power_dbm", tx_power_dbm),
		SETTING("temperature", temperature),
		SETTING("link_down_reason", link_down_reason),
		SETTING("status_opcode", status_opcode),
		SETTING("fec", fec),
		SETTING("cable_type", cable_type),
		SETTING("whole_dbm", whole_dbm),
		SETTING("twin_port", twin_port),
		SETTING("layout_28nm", layout_28nm),
	};
#undef SETTING
	char *end;
	const double number = strtod(value, &end);

	for (size_t i = 0; i < COUNT(rows); i++) {
		if (strcmp(rows[i].name, name))
			continue;
		if (end == value || *end || !isfinite(number))
			return format_text("%s is not a number", value);
		memcpy((char *)settings + rows[i].offset, &number, sizeof(number));
		return nullptr;
	}
	return format_text("no PHY value is named %s", name);
}

const char *phy_change(struct end *end, char **arguments)
{
	if (count_arguments(arguments) != 2 || !end->cabled_to)
		return "expected 'phy NAME VALUE', on a port with a cable";

	struct phy_settings *settings = &update_state(end)->settings;
	struct phy_settings *peer_settings = &update_state(end->cabled_to)->settings;
	const char *name = arguments[0], *value = arguments[1];

	if (!strcmp(name, "serial"))
		return set_serial(end->phy, value) ?: set_serial(end->cabled_to->phy, value);
	if (!strcmp(name, "cable_speed"))
		return set_cable_speed(settings, value) ?: set_cable_speed(peer_settings, value);
	if (strcmp(name, "errors"))
		return set_number(settings, name, value);

	uint64_t count;

	if (!parse_number(value, UINT32_MAX, &count))
		return format_text("%s is not a count", value);
	FOR_EACH (node, node, nodes)
		for (int kind = 0; kind < BER_KIND_COUNT; kind++)
			end->phy->views[node->index].counters.errors[kind] += (double)count;
	return nullptr;
}

void phy_reset(void)
{
	FOR_EACH (node, node, nodes)
		node->advanced_s = 0;
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		FOR_EACH_END (end, fabric_node) {
			free(end->phy);
			end->phy = nullptr;
		}
}
