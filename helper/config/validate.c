#include "config/validate.h"

#include <fnmatch.h>
#include <strings.h>

#include "util/string_util.h"

static const struct contradiction none;

/* Returns the required rate if the stated width and speed allow it, and else their best rate. */
static uint32_t find_possible_rate_mbps(const struct link_requirement *requirement)
{
	const struct link_rate stated = requirement->rate;
	uint32_t best_mbps = 0;

	for (enum width width = WIDTH_1X; width <= WIDTH_4X; width++) {
		for (enum speed speed = SPEED_SDR; speed < SPEED_COUNT; speed++) {
			const uint32_t rate_mbps = link_rate_to_mbps((struct link_rate){
				stated.width ? stated.width : width,
				stated.speed ? stated.speed : speed,
			});

			if (rate_mbps == requirement->rate_mbps)
				return rate_mbps;
			best_mbps = rate_mbps > best_mbps ? rate_mbps : best_mbps;
		}
	}
	return best_mbps;
}

static struct contradiction find_rate_contradiction(const struct link_requirement *requirement,
						    struct error *error)
{
	const struct link_rate stated = requirement->rate;
	char others[64] = "";

	if (requirement->rate_mbps == 0 ||
	    find_possible_rate_mbps(requirement) == requirement->rate_mbps)
		return none;
	if (stated.width)
		TEXT_ADD(others, "width = %s%s", width_names[stated.width],
			 stated.speed ? " and " : "");
	if (stated.speed)
		TEXT_ADD(others, "speed = %s", speed_names[stated.speed]);
	error_set(error, "rate = %g contradicts %s; did you mean 'rate = %g'?",
		  requirement->rate_mbps / 1000.0, others,
		  find_possible_rate_mbps(requirement) / 1000.0);
	return (struct contradiction){ { "rate", stated.speed ? "speed" : "width" } };
}

/* Whether the selector `ignored` matches every port that `required` does. */
static bool is_covered(const char *required, const char *ignored)
{
	return strcasecmp(required, ignored) == 0 ||
	       (selector_is_exact(required) && fnmatch(ignored, required, FNM_CASEFOLD) == 0);
}

struct contradiction profile_find_contradiction(const struct profile *profile, struct error *error)
{
	if (profile->has_ports && profile->ports == 0 && profile->devices.count > 0) {
		error_set(error, "ports = 0 contradicts devices, which requires %s",
			  profile->devices.items[0]);
		return (struct contradiction){ { "ports", "devices" } };
	}
	for (size_t i = 0; i < profile->devices.count; i++) {
		for (size_t j = 0; j < profile->ignore.count; j++) {
			if (!is_covered(profile->devices.items[i], profile->ignore.items[j]))
				continue;
			error_set(error, "%s is in both devices and ignore",
				  profile->devices.items[i]);
			return (struct contradiction){ { "devices", "ignore" } };
		}
	}
	return find_rate_contradiction(&profile->required_rate, error);
}

struct contradiction thresholds_find_contradiction(const struct thresholds *limits,
						   struct error *error)
{
	const struct {
		struct contradiction keys;
		double lower;
		double higher;
	} pairs[] = {
		{ { { "flaps_warn_day", "flaps_fail_day" } },
		  limits->flaps_warn_day,
		  limits->flaps_fail_day },
		{ { { "module_low_fail", "module_low_warn" } },
		  limits->module_low_fail_c,
		  limits->module_low_warn_c },
		{ { { "module_low_warn", "module_high_warn" } },
		  limits->module_low_warn_c,
		  limits->module_high_warn_c },
		{ { { "module_high_warn", "module_high_fail" } },
		  limits->module_high_warn_c,
		  limits->module_high_fail_c },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
		if (pairs[i].lower <= pairs[i].higher)
			continue;
		error_set(error, "%s (%g) must not be above %s (%g)", pairs[i].keys.keys[0],
			  pairs[i].lower, pairs[i].keys.keys[1], pairs[i].higher);
		return pairs[i].keys;
	}
	return none;
}
