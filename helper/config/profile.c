#include "config/profile.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "util/string_util.h"

static bool glob_matches(const char *glob, const char *text)
{
	return text && *text && fnmatch(glob, text, FNM_CASEFOLD) == 0;
}

/* lspci omits a domain of 0000. */
static bool pci_matches(const char *glob, const char *pci)
{
	return pci && strchr(glob, ':') &&
	       (glob_matches(glob, pci) ||
		(text_starts_with(pci, "0000:") && glob_matches(glob, pci + strlen("0000:"))));
}

bool selector_matches(const char *selector, const struct port_identity *port)
{
	const char *slash = strchrnul(selector, '/');
	char device[2 * NAME_SIZE];

	/* A PCI function without a verbs device has no port numbers. */
	if (*slash && port->port != 0 && strtoul(slash + 1, nullptr, 10) != port->port)
		return false;
	TEXT_SET(device, "%.*s", (int)(slash - selector), selector);
	return glob_matches(device, port->device) || pci_matches(device, port->pci);
}

bool selectors_match(const struct string_list *selectors, const struct port_identity *port)
{
	for (size_t i = 0; i < selectors->count; i++)
		if (selector_matches(selectors->items[i], port))
			return true;
	return false;
}

bool profile_selects_port(const struct profile *profile, const struct port_identity *port)
{
	return !selectors_match(&profile->ignore, port) &&
	       (profile->devices.count == 0 || selectors_match(&profile->devices, port));
}

bool selector_is_exact(const char *selector)
{
	return !strpbrk(selector, "*?[");
}

bool globs_match(const struct string_list *globs, const char *text)
{
	for (size_t i = 0; i < globs->count; i++)
		if (glob_matches(globs->items[i], text))
			return true;
	return false;
}

static uint64_t hash_string_list(const struct string_list *list)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < list->count; i++)
		digest += text_hash(list->items[i]);
	return digest;
}

uint32_t profile_hash_port_filter(const struct profile *profile)
{
	/* Short, since it is kept in the node's Comment. */
	const uint32_t prime = 999'983;

	return (3 * hash_string_list(&profile->devices) + 2 * hash_string_list(&profile->ignore) +
		profile->has_ports) %
	       prime;
}
