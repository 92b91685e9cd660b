/* A node's clocks: offsets from the real ones, which the preload library applies. */
#include <inttypes.h>
#include <time.h>

#include "labd.h"

constexpr int MINUTE_S = 60;
constexpr int HOUR_S = 60 * MINUTE_S;
constexpr int DAY_S = 24 * HOUR_S;
constexpr int WEEK_S = 7 * DAY_S;

static struct timespec get_real_time(clockid_t id)
{
	struct timespec now;

	clock_gettime(id, &now);
	return now;
}

void clock_write_uptime(const struct node *node)
{
	struct timespec real = get_real_time(CLOCK_BOOTTIME);
	const char *line = format_text("%" PRId64 ".%02ld 0.00\n", real.tv_sec + node->clock.boot_s,
				       real.tv_nsec / 10'000'000);

	tree_overwrite(get_node_path(node, "uptime"), line, strlen(line));
}

static void publish_offsets(const struct node *node)
{
	tree_overwrite(get_node_path(node, CLOCK_FILE), &node->clock, sizeof(node->clock));
	clock_write_uptime(node);
}

void clock_set_uptime(struct node *node, int64_t uptime_s)
{
	node->clock.boot_s = uptime_s - get_real_time(CLOCK_BOOTTIME).tv_sec;
	publish_offsets(node);
}

/* A day of uptime, so that no test depends on when the host was started. */
void clock_reset(struct node *node)
{
	node->clock.wall_s = 0;
	clock_set_uptime(node, DAY_S);
}

static int64_t get_unit_s(char letter)
{
	static const char letters[] = "smhdw";
	static const int64_t lengths_s[] = { 1, MINUTE_S, HOUR_S, DAY_S, WEEK_S };
	const char *found = letter ? strchr(letters, letter) : nullptr;

	return found ? lengths_s[found - letters] : 0;
}

/* As in 90s, -2h or 1h30m. */
static bool parse_duration(const char *word, int64_t *duration_s)
{
	int sign = *word == '-' ? -1 : 1;

	word += *word == '-' || *word == '+';
	*duration_s = 0;
	do {
		char *unit;
		long count = strtol(word, &unit, 10);

		if (unit == word || count < 0 || count > INT32_MAX || !get_unit_s(*unit))
			return false;
		*duration_s += sign * count * get_unit_s(*unit);
		word = unit + 1;
	} while (*word);
	return true;
}

/* advance DURATION, or step DURATION */
const char *clock_change(struct node *node, char **arguments)
{
	bool advances = !strcmp(arguments[0], "advance");
	int64_t duration_s;

	if ((!advances && strcmp(arguments[0], "step") != 0) || !arguments[1])
		return "expected 'advance DURATION' or 'step DURATION'";
	if (!parse_duration(arguments[1], &duration_s))
		return "expected a duration like 90s, 10m, 1h30m or 2d";
	if (advances && duration_s < 0)
		return "time only advances; 'step' sets the wall clock back";
	node->clock.wall_s += duration_s;
	node->advanced_s += advances ? duration_s : 0;
	node->clock.boot_s += advances ? duration_s : 0;
	FOR_EACH (fabric_node, fabric_node, fabric_nodes)
		if (advances && fabric_node->faults.booted_ms)
			fabric_node->faults.booted_ms -= duration_s * 1000;
	publish_offsets(node);
	return nullptr;
}

const char *clock_report(const struct node *node)
{
	return format_text("%" PRId64 "\n",
			   get_real_time(CLOCK_REALTIME).tv_sec + node->clock.wall_s);
}
