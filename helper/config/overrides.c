#include "config/overrides.h"

#include <fnmatch.h>
#include <string.h>

#include "config/config.h"
#include "util/hostlist.h"

static bool hosts_match(const struct hostset *hosts, const char *node)
{
	return !hosts || hostset_contains(hosts, node);
}

/* With `assume_match`, a selector matches if `port` lacks the member that it would test. */
static bool devices_match(const struct string_list *selectors, const struct port_identity *port,
			  bool assume_match)
{
	if (!port)
		return false;
	for (size_t i = 0; assume_match && i < selectors->count; i++)
		if (!(strchr(selectors->items[i], ':') ? port->pci : port->device))
			return true;
	return selectors_match(selectors, port);
}

static bool group_matches(const struct host_profile *group, const char *node,
			  const struct port_identity *port, bool assume_match)
{
	return hosts_match(group->hosts, node) &&
	       devices_match(&group->profile.devices, port, assume_match);
}

static uint32_t get_required_mbps(const struct link_requirement *requirement)
{
	const struct link_rate rate = { requirement->rate.width ?: WIDTH_4X,
					requirement->rate.speed };

	return requirement->rate_mbps ?: link_rate_to_mbps(rate);
}

static bool has_rate(const struct profile *group)
{
	return group->required_rate.rate_mbps || group->required_rate.rate.width ||
	       group->required_rate.rate.speed;
}

struct profile profile_resolve_port(const struct profile *profile, const char *node,
				    const struct port_identity *port)
{
	struct profile resolved = *profile;

	for (size_t i = 0; i < profile->overrides.port_group_count; i++) {
		const struct profile *group = &profile->overrides.port_groups[i].profile;

		if (!group_matches(&profile->overrides.port_groups[i], node, port, false))
			continue;
		/* As a whole: `rate = 200` could not be met under the profile's `speed = NDR`. */
		if (has_rate(group))
			resolved.required_rate = group->required_rate;
		if (group->has_pkeys) {
			resolved.pkeys = group->pkeys;
			resolved.pkey_count = group->pkey_count;
		}
		if (group->mtu)
			resolved.mtu = group->mtu;
		if (group->firmware.count > 0)
			resolved.firmware = group->firmware;
	}
	return resolved;
}

bool overrides_match_equally(const struct overrides *overrides, const char *node_a,
			     const char *node_b)
{
	for (size_t i = 0; i < overrides->port_group_count; i++)
		if (hosts_match(overrides->port_groups[i].hosts, node_a) !=
		    hosts_match(overrides->port_groups[i].hosts, node_b))
			return false;
	for (size_t i = 0; i < overrides->silence_count; i++)
		if (hosts_match(overrides->silences[i].hosts, node_a) !=
		    hosts_match(overrides->silences[i].hosts, node_b))
			return false;
	return true;
}

static const struct silence *find_silence(const char *code, const struct override_scope *scope,
					  bool assume_match)
{
	const struct overrides *overrides = &scope->profile->overrides;

	for (size_t i = 0; i < overrides->silence_count; i++) {
		const struct silence *silence = &overrides->silences[i];

		if (scope->now_s < silence->until_time_s &&
		    hosts_match(silence->hosts, scope->node) &&
		    (silence->codes.count == 0 || globs_match(&silence->codes, code)) &&
		    (silence->devices.count == 0 ||
		     devices_match(&silence->devices, scope->port, assume_match)))
			return silence;
	}
	return nullptr;
}

/* Returns the port group or profile whose `warn` is in force, if that matches `code`. */
static const struct profile *find_warn_section(const char *code, const struct override_scope *scope,
					       bool assume_match)
{
	const struct overrides *overrides = &scope->profile->overrides;

	for (size_t i = overrides->port_group_count; i-- > 0;) {
		const struct host_profile *group = &overrides->port_groups[i];

		if (!group->profile.has_warn ||
		    !group_matches(group, scope->node, scope->port, assume_match))
			continue;
		if (globs_match(&group->profile.warn, code))
			return &group->profile;
		if (group_matches(group, scope->node, scope->port, false))
			return nullptr;
	}
	return globs_match(&scope->profile->warn, code) ? scope->profile : nullptr;
}

void finding_apply_override(struct finding *finding, const struct override_scope *scope)
{
	if (finding->severity == SEVERITY_NOTE || finding->override[0])
		return;

	const char *code = finding_get_kind(finding->code)->code;
	const struct silence *silence = find_silence(code, scope, false);
	const struct profile *section = find_warn_section(code, scope, false);
	char setting[sizeof(finding->override)];

	if (silence) {
		TEXT_SET(setting, "silence %s", silence->name);
		finding_set_override(finding, SEVERITY_NOTE, setting);
	} else if (section && finding->severity > SEVERITY_WARNING) {
		TEXT_SET(setting, "warn in %s %s",
			 section == scope->profile ? "profile" : "port_group", section->name);
		finding_set_override(finding, SEVERITY_WARNING, setting);
	}
}

const char *description_get_device(const char *description)
{
	const char *space = strchr(description, ' ');

	return space && fnmatch("@(mlx|ib|roce|hfi)+([[:alnum:]_])", space + 1, FNM_EXTMATCH) == 0
		       ? space + 1
		       : nullptr;
}

static bool is_host_end(const struct link_end *end)
{
	return description_get_device(end->name) || fnmatch("* HCA-[0-9]*", end->name, 0) == 0;
}

/* `scope` points into the other members. */
struct remote_scope {
	struct override_scope scope;
	struct port_identity port;
	char node[NAME_SIZE];
};

static void init_remote_scope(struct remote_scope *remote, const struct finding *finding,
			      const struct link_end *end, const struct config *config,
			      int64_t now_s)
{
	const char *name = *finding->node ? finding->node : end->name;
	const bool is_host = *finding->node || is_host_end(end);

	TEXT_SET(remote->node, "%.*s", (int)strcspn(name, *finding->node ? "" : " ."), name);
	remote->port =
		(struct port_identity){ description_get_device(end->name), nullptr, end->port };
	remote->scope =
		(struct override_scope){ is_host ? config_find_profile(config, remote->node)
						 : &config->default_profile,
					 remote->node, is_host ? &remote->port : nullptr, now_s };
}

static const struct link_end *get_host_end(const struct finding *finding)
{
	return is_host_end(&finding->peer) && !is_host_end(&finding->local) ? &finding->peer
									    : &finding->local;
}

static void apply_remote_override(struct finding *finding, const struct config *config,
				  int64_t now_s)
{
	struct remote_scope remote;

	init_remote_scope(&remote, finding, get_host_end(finding), config, now_s);
	finding_apply_override(finding, &remote.scope);
	/* A silence may name either switch of a link. */
	if (!remote.scope.port) {
		init_remote_scope(&remote, finding, &finding->peer, config, now_s);
		finding_apply_override(finding, &remote.scope);
	}
}

void findings_apply_remote_overrides(struct findings *findings, const struct config *config,
				     int64_t now_s)
{
	for (size_t i = 0; i < findings->count; i++)
		apply_remote_override(&findings->items[i], config, now_s);
}

bool finding_may_have_override(const struct finding *finding, const struct config *config,
			       int64_t now_s)
{
	const char *code = finding_get_kind(finding->code)->code;
	struct remote_scope remote;

	init_remote_scope(&remote, finding, get_host_end(finding), config, now_s);
	return find_silence(code, &remote.scope, true) ||
	       find_warn_section(code, &remote.scope, true);
}

struct link_requirement profile_get_remote_rate(const struct profile *profile, const char *node,
						const char *device)
{
	const struct port_identity port = { device };
	struct link_requirement lowest = profile->required_rate;

	for (size_t i = 0; i < profile->overrides.port_group_count; i++) {
		const struct host_profile *group = &profile->overrides.port_groups[i];

		if (has_rate(&group->profile) && group_matches(group, node, &port, true) &&
		    (group_matches(group, node, &port, false) ||
		     get_required_mbps(&group->profile.required_rate) < get_required_mbps(&lowest)))
			lowest = group->profile.required_rate;
	}
	return lowest;
}
