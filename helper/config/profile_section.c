/* The keys of [profile] and [port_group]. */
#include <ctype.h>
#include <fnmatch.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "config/config.h"
#include "config/keys.h"
#include "config/string_list.h"
#include "util/hostlist.h"
#include "util/string_util.h"
#include "util/units.h"

#define HEX "[[:xdigit:]]"
#define PCI_GLOB "?(+(" HEX "):)" HEX HEX ":" HEX HEX ".[0-7]"

constexpr int PKEY_BASE_MASK = 0x7fff;

bool parse_nodes_value(const struct key *, const char *text, void *value, struct error *error)
{
	struct hostset **hosts = value;
	char *plain = copy_without_quotes(text);
	/* As in slurm.conf. As a node name, it would silently match nothing. */
	const bool is_all = strcasecmp(text_trim(plain), "ALL") == 0;

	*hosts = is_all ? nullptr : hostset_parse(plain, error);
	free(plain);
	return is_all || *hosts != nullptr;
}

static bool parse_ports_value(const struct key *key, const char *text, void *value,
			      struct error *error)
{
	struct profile *profile = value;

	profile->has_ports = true;
	return parse_count_value(key, text, &profile->ports, error);
}

static bool parse_width_value(const struct key *, const char *text, void *value,
			      struct error *error)
{
	enum width *width = value;
	char name[16];

	/* Also a bare 4, and PCIe's x4. */
	TEXT_SET(name, "%sX", text + (tolower((unsigned char)*text) == 'x'));
	*width = width_parse(text) ? width_parse(text) : width_parse(name);
	return (*width && isalnum((unsigned char)*text)) ||
	       set_choice_error(text, width_names + 1, WIDTH_COUNT - 1, error);
}

static bool parse_speed_value(const struct key *, const char *text, void *value,
			      struct error *error)
{
	enum speed *speed = value;
	/* A product name, such as HDR100, ends in its rate. */
	const char *rate = fnmatch("[EHNX]DR[1-8]00", text, FNM_CASEFOLD) == 0 ? text + 3 : text;

	*speed = speed_parse(text);
	if (isdigit((unsigned char)*rate))
		return error_set(error,
				 "'%.80s' is not a name such as NDR; did you mean 'rate = %.80s'?",
				 text, rate);
	return *speed || set_choice_error(text, speed_names + 1, SPEED_COUNT - 1, error);
}

/* A selector that could never match would silently have no effect. */
static bool check_selector(char *selector, struct error *error)
{
	char device[2 * NAME_SIZE];
	uint64_t port;

	/* NCCL and UCX write a port as mlx5_0:1. */
	if (fnmatch("+([!:/]):+([0-9])", selector, FNM_EXTMATCH) == 0 && strchr(selector, '_'))
		*strchr(selector, ':') = '/';

	const char *slash = strchrnul(selector, '/');

	TEXT_SET(device, "%.*s", (int)(slash - selector), selector);
	if (*slash && (!parse_unsigned(slash + 1, UINT8_MAX, &port, error) || port == 0))
		return error_set(error, "'%s' has no port number after its slash, as in mlx4_0/2",
				 selector);
	if (strpbrk(device, "{}"))
		return error_set(error, "'%s' has a brace; write a set as in mlx5_[0,3]", selector);
	if (!*device || strchr(device, '='))
		return error_set(error, "'%s' is not a device name, a glob or a PCI address",
				 selector);
	if (strchr(device, ':') && selector_is_exact(device) &&
	    fnmatch(PCI_GLOB, device, FNM_EXTMATCH) != 0)
		return error_set(error, "'%s' is not a PCI address such as 0000:3a:00.1", selector);
	return true;
}

bool parse_globs_value(const struct key *key, const char *text, void *value, struct error *error)
{
	struct string_list *list = value;

	return string_list_parse_unquoted(text, list, error) &&
	       (list->count > 0 || !key->rejects_empty || error_set(error, "the list is empty"));
}

bool parse_selectors_value(const struct key *key, const char *text, void *value,
			   struct error *error)
{
	struct string_list *selectors = value;

	if (!parse_globs_value(key, text, selectors, error))
		return false;
	for (size_t i = 0; i < selectors->count; i++)
		if (!check_selector(selectors->items[i], error))
			return false;
	return true;
}

static bool parse_mode_value(const struct key *key, const char *text, void *value,
			     struct error *error)
{
	struct profile *profile = value;

	profile->has_mode = true;
	return parse_choice_value(key, text, &profile->mode, error);
}

/* For the lists that a port group can replace with an empty one. */
static bool parse_list_or_none(const char *text, struct string_list *list, struct error *error)
{
	const bool ok = string_list_parse_unquoted(text, list, error);

	if (list->count == 1 && strcasecmp(list->items[0], "none") == 0)
		string_list_free(list);
	return ok;
}

static bool parse_warn_value(const struct key *, const char *text, void *value, struct error *error)
{
	struct profile *profile = value;

	profile->has_warn = true;
	return parse_list_or_none(text, &profile->warn, error);
}

static bool add_pkey(struct profile *profile, const char *text, struct error *error)
{
	uint64_t pkey;

	/* 8001 could be read either way. */
	if (strncasecmp(text, "0x", 2) != 0)
		return error_set(error, "'%s' must be hexadecimal; did you mean '0x%s'?", text,
				 text);
	if (!parse_unsigned(text, UINT16_MAX, &pkey, error) || (pkey & PKEY_BASE_MASK) == 0)
		return error_set(error, "'%s' is not a P_Key from 0x0001 to 0xffff, such as 0x8001",
				 text);
	*ARRAY_PUSH(profile->pkeys, profile->pkey_count) = (uint16_t)pkey;
	return true;
}

static bool parse_pkeys_value(const struct key *, const char *text, void *value,
			      struct error *error)
{
	struct string_list list = {};
	bool ok = parse_list_or_none(text, &list, error);

	((struct profile *)value)->has_pkeys = true;
	for (size_t i = 0; ok && i < list.count; i++)
		ok = add_pkey(value, list.items[i], error);
	string_list_free(&list);
	return ok;
}

/* Only the first rail that selects a port applies, so a second would have no effect. */
static bool check_rail_is_new(const struct profile *profile, const struct rail *rail,
			      struct error *error)
{
	for (const struct rail *earlier = profile->rails; earlier < rail; earlier++)
		if (strcasecmp(earlier->selector, rail->selector) == 0)
			return error_set(error,
					 "%s has a rail already; list all its switches there",
					 rail->selector);
	return true;
}

static bool parse_rail_value(const struct key *, const char *text, void *value, struct error *error)
{
	struct profile *profile = value;
	struct rail *rail = ARRAY_PUSH(profile->rails, profile->rail_count);
	/* Quotes belong to a switch's name, unless they surround the whole value. */
	char *plain = strchr("\"'", *text) ? copy_without_quotes(text) : xstrdup(text);
	char *selector = text_trim(plain);
	const size_t length = strcspn(selector, " \t,=");
	bool ok = string_list_parse(selector + length + strspn(selector + length, " \t,=:"),
				    &rail->switches, error);

	rail->selector = xasprintf(
		"%.*s", (int)length - (length > 0 && selector[length - 1] == ':'), selector);
	if (ok && rail->switches.count == 0)
		ok = error_set(error, "name a port and then its switches, as in 'mlx5_0 leaf1*'");
	free(plain);
	return ok && check_selector(rail->selector, error) &&
	       check_rail_is_new(profile, rail, error);
}

static bool parse_interfaces_value(const struct key *, const char *text, void *value,
				   struct error *error)
{
	struct string_list *names = value;

	if (!string_list_parse_unquoted(text, names, error))
		return false;
	for (size_t i = 0; i < names->count; i++)
		if (strlen(names->items[i]) >= IF_NAMESIZE || strpbrk(names->items[i], "/:*?[]{} "))
			return error_set(
				error,
				"'%.80s' is not an interface name such as ib0; list each in full",
				names->items[i]);
	return names->count <= INTERFACES_MAX ||
	       error_set(error, "%zu interfaces are more than the maximum of %d", names->count,
			 INTERFACES_MAX);
}

static bool parse_mtu_value(const struct key *key, const char *text, void *value,
			    struct error *error)
{
	const uint32_t *mtu = value;

	return (parse_count_value(key, text, value, error) && *mtu >= 256 && *mtu <= 4096 &&
		!(*mtu & (*mtu - 1))) ||
	       error_set(
		       error,
		       "'%.80s' is not an RDMA MTU: 256, 512, 1024, 2048 or 4096. An Ethernet MTU of 4200 or more gives 4096",
		       text);
}

static bool parse_gid_value(const struct key *, const char *text, void *value, struct error *error)
{
	uint64_t *indexes = value;
	uint64_t index;

	if (strcasecmp(text, "any") == 0)
		*indexes = UINT64_MAX;
	else if (parse_unsigned(text, GID_INDEX_MAX, &index, error))
		*indexes = UINT64_C(1) << index;
	else
		return error_set(error, "'%.80s' is neither 'any' nor a GID index from 0 to %d",
				 text, GID_INDEX_MAX);
	return true;
}

#define AT(member) offsetof(struct host_profile, member)

const struct key profile_keys[] = {
	{ "nodes", parse_nodes_value, AT(hosts), .is_list = true, .example = "gpu[001-128],big1",
	  .description = "A Slurm host list. If absent or `ALL`, the section matches every node." },
	{ "ports", parse_ports_value, AT(profile), .max = 1024, .example = "8",
	  .description =
		  "How many healthy ports the node must have. An additional port that was never Active is only a note. `0` makes a node without InfiniBand healthy." },
	{ "width", parse_width_value, AT(profile.required_rate.rate.width), .example = "4X",
	  .description = "The minimum link width: 1X, 2X, 4X, 8X or 12X." },
	{ "speed", parse_speed_value, AT(profile.required_rate.rate.speed), .example = "NDR",
	  .description =
		  "The minimum link speed: SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR or XDR." },
	{ "rate", parse_rate_value, AT(profile.required_rate.rate_mbps), .example = "400",
	  .description =
		  "The minimum rate in Gb/s, also written `400G` or `400 Gb/s`. Alone, it accepts any width and speed that reach it." },
	{ "devices", parse_selectors_value, AT(profile.devices), .is_list = true,
	  .example = "mlx5_0 ibp*",
	  .description =
		  "Check only these ports. One that is named without a wildcard must exist. RoCE ports and virtual functions are checked only if named here." },
	{ "ignore", parse_selectors_value, AT(profile.ignore), .is_list = true,
	  .example = "mlx4_0/2 0000:3a:00.1", .description = "Never check or query these ports." },
	{ "pkeys", parse_pkeys_value, AT(profile), .is_list = true, .example = "0x8001 0x7fff",
	  .description = "P_Keys that every port must have. Bit 15 requires full membership." },
	{ "firmware", parse_globs_value, AT(profile.firmware), .is_list = true,
	  .example = "28.39.*", .description = "The firmware versions that do not warn." },
	{ "interfaces", parse_interfaces_value, AT(profile.interfaces), .is_list = true,
	  .example = "ib0 ib1",
	  .description =
		  "IPoIB or Ethernet interfaces that must exist, be up with carrier, and have an IP address that is not link-local." },
	{ "mtu", parse_mtu_value, AT(profile.mtu), .example = "4096",
	  .description =
		  "The minimum active RDMA MTU, as `ibv_devinfo` prints it. For RoCE, 4096 needs an interface MTU of about 4200." },
	{ "roce_v2_gid", parse_gid_value, AT(profile.roce_v2_gids), .example = "3",
	  .description =
		  "Each RoCE port must have a RoCE v2 GID that is not link-local at this index, as for `NCCL_IB_GID_INDEX`, or at `any` index." },
	{ "rail", parse_rail_value, AT(profile), .is_list = true, .repeats = true,
	  .example = "mlx5_0 leaf[01-04] \"rack 7*\"",
	  .description =
		  "A port, then the switches that it may be cabled to, by name (`leaf07`) or whole description (`MF0;leaf07:MQM9700/U1`). Repeat the key for each rail." },
	{ "mode", parse_mode_value, AT(profile), .choices = gate_mode_names, .example = "log",
	  .description = "Overrides `mode` of [gate] on these nodes, for a staged rollout." },
	{ "warn", parse_warn_value, AT(profile), .is_list = true,
	  .example = "pcie.degraded temperature.*",
	  .description = "Finding codes or globs that only warn on these nodes." },
	{},
};

/* A key here has no effect until profile_resolve_port() copies it. */
const struct key port_group_keys[] = {
	{ "devices", parse_selectors_value, AT(profile.devices), .is_list = true,
	  .is_required = true, .rejects_empty = true, .example = "mlx5_1 mlx5_7",
	  .description = "Required. The ports of the group. They need not exist on every node." },
	{ "nodes", parse_nodes_value, AT(hosts), .is_list = true, .example = "gpu[001-128]",
	  .description = "A Slurm host list. If absent, every node." },
	{ "rate", parse_rate_value, AT(profile.required_rate.rate_mbps), .example = "200",
	  .description =
		  "The minimum rate in Gb/s. Any one of `rate`, `width` and `speed` replaces all three of the profile." },
	{ "width", parse_width_value, AT(profile.required_rate.rate.width), .example = "4X",
	  .description = "The minimum link width." },
	{ "speed", parse_speed_value, AT(profile.required_rate.rate.speed), .example = "HDR",
	  .description = "The minimum link speed." },
	{ "pkeys", parse_pkeys_value, AT(profile), .is_list = true, .example = "0x8002",
	  .description = "P_Keys that these ports must have, or `none`." },
	{ "firmware", parse_globs_value, AT(profile.firmware), .is_list = true,
	  .rejects_empty = true, .example = "20.39.*",
	  .description = "The firmware versions that do not warn." },
	{ "mtu", parse_mtu_value, AT(profile.mtu), .example = "1024",
	  .description = "The minimum active RDMA MTU." },
	{ "warn", parse_warn_value, AT(profile), .is_list = true, .example = "*",
	  .description = "Finding codes or globs that only warn on these ports, or `none`." },
	{},
};
