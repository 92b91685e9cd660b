/*
 * Site policy on top of the rules: [port_group], [silence] and `warn`. The node check, the sweep
 * and `quality` all lower a finding's severity here and nowhere else.
 */
#ifndef IBGATE_CONFIG_OVERRIDES_H
#define IBGATE_CONFIG_OVERRIDES_H

#include "config/profile.h"
#include "findings/finding.h"

struct silence {
	char *name;
	/* Null or empty: no restriction. */
	struct hostset *hosts;
	struct string_list devices;
	struct string_list codes;
	/* The first Unix time at which it no longer applies. */
	int64_t until_time_s;
};

/* What a finding is about. */
struct override_scope {
	const struct profile *profile;
	const char *node;
	/* Null for the whole node. */
	const struct port_identity *port;
	int64_t now_s;
};

/*
 * Returns `profile` with the values of each port group that matches `node` and `port`, later groups
 * last. The result borrows from the configuration.
 */
struct profile profile_resolve_port(const struct profile *profile, const char *node,
				    const struct port_identity *port);
/* Whether the same port groups and silences match both nodes. */
bool overrides_match_equally(const struct overrides *overrides, const char *node_a,
			     const char *node_b);

/*
 * Lowers `finding` to a note if a silence matches it, or else to a warning if `warn` does, and
 * names that setting in it. Does nothing to a finding that has an override already.
 */
void finding_apply_override(struct finding *finding, const struct override_scope *scope);

/*
 * The sweep and telemetry know a port only by its NodeDescription, such as "gpu001 mlx5_0". That
 * has no PCI address and may have no device name, so some selectors can be neither confirmed nor
 * excluded.
 */
struct config;

/* finding_apply_override() for such findings. Only silences apply to a link without a host end. */
void findings_apply_remote_overrides(struct findings *findings, const struct config *config,
				     int64_t now_s);
/* Whether a setting with an undecidable selector would lower `finding` if it matched. */
bool finding_may_have_override(const struct finding *finding, const struct config *config,
			       int64_t now_s);
/* The lowest rate that `node` may require of `device`, which is null if it is unknown. */
struct link_requirement profile_get_remote_rate(const struct profile *profile, const char *node,
						const char *device);
/* Returns the device name within a NodeDescription, or null if it has none. */
const char *description_get_device(const char *description);

#endif
