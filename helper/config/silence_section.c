/* The keys of [silence]. */
#include <string.h>
#include <time.h>

#include "config/keys.h"
#include "config/overrides.h"

/* 01/02/2027 is ambiguous, and is rejected. Without a zone it is local time. */
static bool parse_time_value(const struct key *, const char *text, void *value, struct error *error)
{
	static const char *const date_formats[] = { "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d",
						    "%d %B %Y" };
	struct tm fields = { .tm_isdst = -1 };
	const char *rest = nullptr;

	for (size_t i = 0; !rest && i < ARRAY_SIZE(date_formats); i++)
		rest = strptime(text, date_formats[i], &fields);
	if (rest && *rest && strchr("Tt ", *rest))
		rest = strptime(rest + 1, "%H:%M", &fields);
	if (rest && *rest == ':')
		rest = strptime(rest, ":%S", &fields);

	const bool has_zone = rest && *rest;

	if (has_zone)
		rest = strptime(rest, " %z", &fields) ?: strptime(rest, " UTC", &fields);

	const struct tm written = fields;

	*(int64_t *)value = has_zone ? timegm(&fields) - written.tm_gmtoff : mktime(&fields);
	/* Both functions turn February 30 into a day of March. */
	return (rest && !*rest && written.tm_year >= 70 && fields.tm_mon == written.tm_mon) ||
	       error_set(error, "'%.80s' is not a date such as 2027-02-01 or 2027-02-01 18:00",
			 text);
}

#define AT(member) offsetof(struct silence, member)

const struct key silence_keys[] = {
	{ "until", parse_time_value, AT(until_time_s), .is_required = true, .example = "2027-02-01",
	  .description =
		  "Required. When the silence ends: the start of that day, or a time such as `2027-02-01 18:00`. Local time, unless `Z` or an offset such as `+01:00` follows." },
	{ "nodes", parse_nodes_value, AT(hosts), .is_list = true, .example = "gpu017",
	  .description = "A Slurm host list. If absent, every node." },
	{ "devices", parse_selectors_value, AT(devices), .is_list = true, .rejects_empty = true,
	  .example = "mlx5_3",
	  .description =
		  "The ports. If absent, every port, and also findings about a whole node." },
	{ "codes", parse_globs_value, AT(codes), .is_list = true, .rejects_empty = true,
	  .example = "link.flapping errors.*",
	  .description = "Finding codes or globs. If absent, every finding." },
	{},
};
