/* What a site expects of one kind of node: a [profile] section. All zero is the built-in rule. */
#ifndef IBGATE_CONFIG_PROFILE_H
#define IBGATE_CONFIG_PROFILE_H

#include "config/gate_section.h"
#include "ib/link.h"

constexpr int INTERFACES_MAX = 64;
constexpr int GID_INDEX_MAX = 63;

struct string_list {
	char **items;
	size_t count;
};

/* How a port can be named in a selector: by name, glob, NAME/PORT or PCI address. */
struct port_identity {
	const char *device;
	const char *pci;
	uint8_t port;
};

/* The ports that a selector matches belong on a switch whose name matches one of the globs. */
struct rail {
	char *selector;
	struct string_list switches;
};

/* The sections that apply on top of whichever profile a node has. See overrides.h. */
struct overrides {
	/* A [port_group] has a subset of a profile's keys. */
	struct host_profile *port_groups;
	size_t port_group_count;
	struct silence *silences;
	size_t silence_count;
};

struct profile {
	/* Null for the built-in rule. */
	char *name;
	bool has_ports;
	uint32_t ports;
	struct link_requirement required_rate;
	struct string_list devices;
	struct string_list ignore;
	/* Bit 15 requires full membership. */
	bool has_pkeys;
	uint16_t *pkeys;
	size_t pkey_count;
	/* Globs of the accepted versions. */
	struct string_list firmware;
	/* Network interfaces that must be up and have an address: at most INTERFACES_MAX. */
	struct string_list interfaces;
	/* The minimum active RDMA MTU in bytes, or 0. */
	uint32_t mtu;
	/* A RoCE port needs a RoCE v2 GID at one of the indexes in this bit mask, unless it is 0.
	 */
	uint64_t roce_v2_gids;
	struct rail *rails;
	size_t rail_count;
	bool has_mode;
	enum gate_mode mode;
	/* Globs of the finding codes that only warn. */
	bool has_warn;
	struct string_list warn;
	/* Borrowed from the configuration. */
	struct overrides overrides;
};

struct host_profile {
	/* Null for every node. */
	struct hostset *hosts;
	struct profile profile;
};

bool selector_matches(const char *selector, const struct port_identity *port);
bool selectors_match(const struct string_list *selectors, const struct port_identity *port);
/* Whether neither `ignore` nor `devices` excludes `port`. */
bool profile_selects_port(const struct profile *profile, const struct port_identity *port);
/* Whether the selector names one device, whose absence is then a fault. */
bool selector_is_exact(const char *selector);
/* A hash of the keys that determine which ports are counted. 0 for the built-in rule. */
uint32_t profile_hash_port_filter(const struct profile *profile);
/* Whether any of the globs matches, in any letter case. */
bool globs_match(const struct string_list *globs, const char *text);

#endif
