/* ibgate.conf and its drop-in files: one optional configuration for the whole cluster. */
#ifndef IBGATE_CONFIG_CONFIG_H
#define IBGATE_CONFIG_CONFIG_H

#include "config/gate_section.h"
#include "config/overrides.h"
#include "config/quality_section.h"
#include "config/sweep_section.h"
#include "ib/thresholds.h"
#include "util/error.h"

struct config {
	/* The files that were read, in order. */
	struct string_list files;
	/* Their headers and assignments, in order. */
	struct setting *settings;
	size_t setting_count;
	struct policy policy;
	struct thresholds thresholds;
	struct sweep_settings sweep;
	struct quality_settings quality;
	struct host_profile *profiles;
	size_t profile_count;
	/* For a node that matches no profile. */
	struct profile default_profile;
	struct overrides overrides;
};

void config_set_defaults(struct config *config);
/*
 * Reads `path`, then the .conf files in `path`.d. A null path is the installed file, which may be
 * absent. As root, rejects a file that another user can write. After a failure `config` holds the
 * defaults; free it in either case.
 */
bool config_load(struct config *config, const char *path, struct error *error);
/* The same without the ownership check. Only for validating or printing the settings. */
bool config_load_untrusted(struct config *config, const char *path, struct error *error);
void config_free(struct config *config);

/* The first profile that matches, or the built-in rule. Never null. */
const struct profile *config_find_profile(const struct config *config, const char *node);
/* The mode of the node's profile, or else that of [gate]. */
enum gate_mode config_get_mode(const struct config *config, const char *node);
/* The key in m_key_file, or 0 if that is unset. */
bool config_read_m_key(const struct config *config, uint64_t *m_key, struct error *error);
/* Opens a file, unless a user other than root or the caller could have written it. */
struct input *config_open_trusted_file(const char *path, uint64_t max_bytes, struct error *error);

#endif
