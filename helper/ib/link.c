#include "ib/link.h"

#include <string.h>

#include "util/string_util.h"

constexpr int LID_MULTICAST_MIN = 0xc000;

const char *const port_state_names[] = { "unknown", "Down", "Init", "Armed", "Active" };
const char *const phys_state_names[] = {
	"unknown", "Sleep", "Polling", "Disabled", "Training", "LinkUp", "Recovery", "PhyTest",
};
const char *const width_names[] = { "unknown", "1X", "2X", "4X", "8X", "12X" };
const char *const speed_names[] = {
	"unknown", "SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR",
};

static const struct {
	uint8_t code;
	uint8_t lanes;
} widths[WIDTH_COUNT] = {
	[WIDTH_1X] = { 1, 1 }, [WIDTH_2X] = { 16, 2 },  [WIDTH_4X] = { 2, 4 },
	[WIDTH_8X] = { 4, 8 }, [WIDTH_12X] = { 8, 12 },
};

static const struct {
	uint16_t verbs_code;
	uint32_t lane_mbps;
} speeds[SPEED_COUNT] = {
	[SPEED_SDR] = { 1, 2500 },      [SPEED_DDR] = { 2, 5000 },
	[SPEED_QDR] = { 4, 10000 },     [SPEED_FDR10] = { 8, 10000 },
	[SPEED_FDR] = { 16, 14000 },    [SPEED_EDR] = { 32, 25000 },
	[SPEED_HDR] = { 64, 50000 },    [SPEED_NDR] = { 128, 100'000 },
	[SPEED_XDR] = { 256, 200'000 },
};

/* By PSID. Each chip is sold at its full rate and at half of it, under one device id. */
static const struct {
	const char *id;
	uint32_t gbps;
} boards[] = {
	/* ConnectX-6 */
	{ "MT_0000000222", 100 },
	{ "MT_0000000237", 100 },
	{ "DEL0000000013", 100 },
	{ "MT_0000000223", 200 },
	{ "DEL0000000010", 200 },
	/* ConnectX-7 */
	{ "MT_0000000834", 200 },
	{ "MT_0000000844", 200 },
	{ "MT_0000001045", 200 },
	{ "DEL0000000035", 200 },
	{ "MT_0000000838", 400 },
	{ "MT_0000000970", 400 },
	{ "DEL0000000036", 400 },
	/* BlueField-3 */
	{ "MT_0000000966", 100 },
	{ "MT_0000000967", 100 },
	{ "MT_0000000884", 200 },
	{ "MT_0000000965", 200 },
	{ "MT_0000000883", 400 },
	{ "MT_0000000964", 400 },
	{ "MT_0000001010", 400 },
	{ "MT_0000001011", 400 },
};

static unsigned find_name_index(const char *const *names, unsigned count, const char *text)
{
	for (unsigned i = 1; i < count; i++)
		if (text_names_equal(names[i], text))
			return i;
	return 0;
}

enum port_state port_state_parse(const char *text)
{
	/* The spellings of ibstat and of smpquery. */
	if (text_names_equal(text, "Initializing") || text_names_equal(text, "Initialize"))
		return PORT_INIT;
	return find_name_index(port_state_names, PORT_STATE_COUNT, text);
}

enum phys_state phys_state_parse(const char *text)
{
	/* The spellings of ibstat and sysfs. */
	if (text_names_equal(text, "PortConfigurationTraining"))
		return PHYS_TRAINING;
	if (text_names_equal(text, "LinkErrorRecovery"))
		return PHYS_RECOVERY;
	return find_name_index(phys_state_names, PHYS_STATE_COUNT, text);
}

enum width width_parse(const char *text)
{
	return find_name_index(width_names, WIDTH_COUNT, text);
}

enum speed speed_parse(const char *text)
{
	return find_name_index(speed_names, SPEED_COUNT, text);
}

enum width width_from_code(uint32_t code)
{
	for (enum width width = WIDTH_1X; width < WIDTH_COUNT; width++)
		if (widths[width].code == code)
			return width;
	return WIDTH_UNKNOWN;
}

uint16_t widths_from_codes(uint32_t codes)
{
	uint16_t mask = 0;

	for (enum width width = WIDTH_1X; width < WIDTH_COUNT; width++)
		if (codes & widths[width].code)
			mask |= 1U << width;
	return mask;
}

enum speed speed_from_verbs(uint32_t code)
{
	for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
		if (speeds[speed].verbs_code == code)
			return speed;
	return SPEED_UNKNOWN;
}

bool lid_is_unicast(uint16_t lid)
{
	return lid && lid < LID_MULTICAST_MIN;
}

unsigned width_get_lane_count(enum width width)
{
	return widths[width].lanes;
}

uint32_t link_rate_to_mbps(struct link_rate rate)
{
	return widths[rate.width].lanes * speeds[rate.speed].lane_mbps;
}

static unsigned get_highest_bit(unsigned mask, unsigned count)
{
	unsigned bit = count - 1;

	while (bit > 0 && !(mask & 1U << bit))
		bit--;
	return bit;
}

struct link_rate link_get_best_rate(struct link_enabled_mask a, struct link_enabled_mask b)
{
	return (struct link_rate){
		.width = get_highest_bit(a.widths & b.widths, WIDTH_COUNT),
		.speed = get_highest_bit(a.speeds & b.speeds, SPEED_COUNT),
	};
}

struct link_requirement link_merge_requirement(struct link_requirement stated,
					       struct link_rate built_in)
{
	if (stated.rate_mbps == 0 && stated.rate.width == WIDTH_UNKNOWN)
		stated.rate.width = built_in.width;
	if (stated.rate_mbps == 0 && stated.rate.speed == SPEED_UNKNOWN)
		stated.rate.speed = built_in.speed;
	return stated;
}

uint32_t board_get_rated_mbps(const char *board_id)
{
	for (size_t i = 0; i < ARRAY_SIZE(boards); i++)
		if (!strcmp(boards[i].id, board_id))
			return boards[i].gbps * 1000;
	return 0;
}

struct link_rate link_limit_to_rating(struct link_rate allowed, struct link_rate actual,
				      uint32_t rated_mbps)
{
	while (rated_mbps && link_rate_to_mbps(allowed) > rated_mbps) {
		if (actual.width >= allowed.width || allowed.width <= WIDTH_2X)
			allowed.speed--;
		else
			allowed.width--;
	}
	return allowed;
}

static void report_state(const struct link *link, const struct finding *finding_template,
			 struct findings *findings)
{
	if (link->state == PORT_INIT)
		findings_add(findings, FINDING_LINK_INIT, finding_template, "stuck in Init");
	else if (link->state == PORT_ARMED)
		findings_add(findings, FINDING_LINK_ARMED, finding_template, "stuck in Armed");
	else if (link->state == PORT_STATE_UNKNOWN)
		findings_add(findings, FINDING_LINK_DOWN, finding_template, "state unreadable");
	else if (link->phys == PHYS_UNKNOWN)
		findings_add(findings, FINDING_LINK_DOWN, finding_template, "down");
	else
		findings_add(findings, FINDING_LINK_DOWN, finding_template, "down (%s)",
			     phys_state_names[link->phys]);
}

bool link_check_rate(uint32_t rate_mbps, uint32_t required_mbps,
		     const struct finding *finding_template, struct findings *findings)
{
	if (rate_mbps == 0 || rate_mbps >= required_mbps)
		return true;
	findings_add(findings, FINDING_LINK_SLOW, finding_template, "%gG<%gG", rate_mbps / 1000.0,
		     required_mbps / 1000.0);
	return false;
}

bool link_check(const struct link *link, const struct link_requirement *requirement,
		const struct finding *finding_template, struct findings *findings)
{
	const struct link_rate actual = link->rate;
	const struct link_rate required = requirement->rate;
	const bool narrow = actual.width != WIDTH_UNKNOWN && actual.width < required.width;
	const bool slow = actual.speed != SPEED_UNKNOWN && actual.speed < required.speed;

	if (link->state != PORT_ACTIVE) {
		report_state(link, finding_template, findings);
		return false;
	}
	if (narrow)
		findings_add(findings, FINDING_LINK_NARROW, finding_template, "%s<%s",
			     width_names[actual.width], width_names[required.width]);
	if (slow)
		findings_add(findings, FINDING_LINK_SLOW, finding_template, "%s<%s",
			     speed_names[actual.speed], speed_names[required.speed]);
	if (narrow || slow)
		return false;
	if (link_rate_to_mbps(actual) == 0)
		findings_add(findings, FINDING_LINK_RATE_UNKNOWN, finding_template, "rate unknown");
	return link_check_rate(link_rate_to_mbps(actual), requirement->rate_mbps, finding_template,
			       findings);
}
