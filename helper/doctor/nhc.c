#include "doctor/nhc.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "util/hostlist.h"
#include "util/string_util.h"

char *nhc_get_config_path(const char *program, const char *name)
{
	g_autofree char *directory = g_path_get_dirname(program);
	g_autofree char *prefix = g_path_get_dirname(directory);

	/* NHC is named by the link that it is run through. */
	if (!name)
		name = strcmp(basename(program), "nhc-wrapper") == 0 ? "nhc" : basename(program);
	g_autofree char *own = g_strdup_printf("%s/etc/nhc/%s.conf", prefix, name);

	return access(own, F_OK) == 0 ? g_steal_pointer(&own)
				      : g_strdup_printf("/etc/nhc/%s.conf", name);
}

static bool matches_target(const char *target, const char *host)
{
	const size_t length = strlen(target);
	g_autofree char *inside = length >= 2 ? g_strndup(target + 1, length - 2) : nullptr;

	if (inside && target[0] == '/' && target[length - 1] == '/')
		return g_regex_match_simple(inside, host, G_REGEX_RAW, 0);
	if (inside && target[0] == '{' && target[length - 1] == '}')
		return hostlist_contains(inside, host);
	/* A site's own kind of match, such as @group@, takes a program to decide. */
	if (inside && strchr("@%", target[0]))
		return true;
	return fnmatch(target, host, FNM_EXTMATCH) == 0;
}

char *nhc_parse_check(char *line, const char *node)
{
	char *bars = strstr(line, "||");

	if (!bars)
		return nullptr;
	*bars = '\0';
	const char *target = text_trim(line);
	const bool is_negated = *target == '!';
	const bool is_match = matches_target(target + is_negated, g_get_host_name()) ||
			      matches_target(target + is_negated, node);

	return *target != '#' && is_match != is_negated ? text_trim(bars + 2) : nullptr;
}

const char *nhc_find_problem(const char *program, const char *check, bool follows_checks)
{
	if (!strpbrk(program, "/$") && access("/usr/sbin/ibgate", X_OK) != 0)
		return "NHC's PATH lacks ibgate: give its whole path";
	if (!g_regex_match_simple("(\\|\\||;)\\s*(\\S*true|:)\\s*$", check, G_REGEX_RAW, 0))
		return "without '|| true', NHC drains for a warning, and ignores max_drained";
	return follows_checks ? "NHC stops at the first check that fails: put this line first"
			      : nullptr;
}
