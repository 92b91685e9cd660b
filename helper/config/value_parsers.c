#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "config/gate_section.h"
#include "config/keys.h"
#include "ib/link.h"
#include "util/string_util.h"
#include "util/units.h"

bool set_choice_error(const char *text, const char *const *names, size_t count, struct error *error)
{
	struct spelling_match nearest = { text };
	char all[256] = "";

	for (size_t i = 0; i < count; i++) {
		spelling_add_candidate(&nearest, names[i]);
		TEXT_ADD(all, "%s%s", i ? ", " : "", names[i]);
	}
	if (!*text)
		return error_set(error, "no value is given; it takes one of %s", all);
	return error_set(error, "'%.80s' is not one of %s%s", text, all, nearest.hint);
}

static bool find_name(const char *text, const char *const *names, size_t count, unsigned *index,
		      struct error *error)
{
	for (*index = 0; *index < count; (*index)++)
		if (strcasecmp(text, names[*index]) == 0)
			return true;
	return set_choice_error(text, names, count, error);
}

static struct label format_bound(double bound, bool is_duration)
{
	struct label label = { "" };

	if (is_duration && bound >= 1)
		return format_duration((int64_t)bound);
	TEXT_SET(label.text, "%.10g%s", bound, is_duration ? "s" : "");
	return label;
}

static bool check_bounds(const struct key *key, const char *text, double number, bool is_duration,
			 struct error *error)
{
	const char *reason = number > key->max ? key->max_reason : nullptr;

	return key->max == 0 || (number >= key->min && number <= key->max) ||
	       error_set(error, "%.80s is not between %s and %s%s%s", text,
			 format_bound(key->min, is_duration).text,
			 format_bound(key->max, is_duration).text, reason ? ", since " : "",
			 reason ? reason : "");
}

/* Returns the text after the number, or null if `text` does not start with one. */
static const char *parse_leading_number(const char *text, double *number)
{
	char *end;

	*number = strtod(text, &end);
	return end > text && isfinite(*number) ? end + strspn(end, " \t") : nullptr;
}

bool parse_bool_value(const struct key *, const char *text, void *value, struct error *error)
{
	static const char *const names[] = { "no", "yes", "off", "on", "false", "true", "0", "1" };
	unsigned index;

	if (!find_name(text, names, ARRAY_SIZE(names), &index, error))
		return false;
	*(bool *)value = index % 2;
	return true;
}

bool parse_choice_value(const struct key *key, const char *text, void *value, struct error *error)
{
	size_t count = 0;

	while (key->choices[count])
		count++;
	return find_name(text, key->choices, count, value, error);
}

bool parse_count_value(const struct key *key, const char *text, void *value, struct error *error)
{
	uint64_t count;

	if (!parse_unsigned(text, UINT32_MAX, &count, error))
		return false;
	*(uint32_t *)value = (uint32_t)count;
	return check_bounds(key, text, (double)count, false, error);
}

bool parse_real_value(const struct key *key, const char *text, void *value, struct error *error)
{
	const char *rest = parse_leading_number(text, value);

	if (!rest || *rest)
		return error_set(error, "'%.80s' is not a plain number, such as 70, 0.5 or 1e-14",
				 text);
	return check_bounds(key, text, *(double *)value, false, error);
}

bool parse_ms_value(const struct key *key, const char *text, void *value, struct error *error)
{
	int64_t *ms = value;

	return parse_duration_ms(text, ms, error) &&
	       check_bounds(key, text, (double)*ms / 1000, true, error);
}

bool parse_seconds_value(const struct key *key, const char *text, void *value, struct error *error)
{
	int64_t ms;

	if (!parse_ms_value(key, text, &ms, error))
		return false;
	*(int64_t *)value = ms / 1000;
	return ms % 1000 == 0 || error_set(error, "%.80s is not a whole number of seconds", text);
}

bool parse_node_limit_value(const struct key *, const char *text, void *value, struct error *error)
{
	struct node_limit *limit = value;
	const char *rest = parse_leading_number(text, &limit->value);

	limit->is_percent = rest && strcmp(rest, "%") == 0;
	if (limit->is_percent && limit->value >= 0 && limit->value <= 100)
		return true;
	if (rest && !*rest && limit->value >= 0 && limit->value <= UINT32_MAX &&
	    limit->value == floor(limit->value))
		return true;
	return error_set(error, "'%.80s' is neither a count, such as 20, nor a share, such as 10%%",
			 text);
}

bool parse_path_value(const struct key *, const char *text, void *value, struct error *error)
{
	if (strcasecmp(text, "none") == 0)
		text = "";
	if (*text && *text != '/')
		return error_set(error, "'%.80s' is neither an absolute path nor 'none'", text);
	if (strlen(text) >= SETTING_PATH_SIZE)
		return error_set(error, "the path is over %d bytes long", SETTING_PATH_SIZE - 1);
	text_format(value, SETTING_PATH_SIZE, "%s", text);
	return true;
}

static bool is_gigabit_unit(const char *text)
{
	static const char *const units[] = {
		"", "G", "Gb", "Gb/s", "Gbps", "Gb/sec", "Gbit", "Gbit/s",
	};

	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (isalpha((unsigned char)*text) ? text_names_equal(text, units[i]) : !*text)
			return true;
	return false;
}

bool parse_rate_value(const struct key *, const char *text, void *value, struct error *error)
{
	double gbps;
	const char *unit = parse_leading_number(text, &gbps);
	double nearest_gbps = 0;

	if (!unit || !is_gigabit_unit(unit))
		return error_set(error, "'%.80s' is not a rate in Gb/s, such as 400", text);
	/* A typo here would fail every node, so only rates that exist are accepted. */
	for (enum width width = WIDTH_1X; width <= WIDTH_4X; width++) {
		for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
			const double real_gbps =
				link_rate_to_mbps((struct link_rate){ width, speed }) / 1000.0;

			if (fabs(real_gbps - gbps) < fabs(nearest_gbps - gbps) || nearest_gbps == 0)
				nearest_gbps = real_gbps;
		}
	}
	*(uint32_t *)value = (uint32_t)(nearest_gbps * 1000);
	return gbps == nearest_gbps ||
	       error_set(error, "no HCA runs at %g Gb/s; did you mean '%g'?", gbps, nearest_gbps);
}
