/*
 * Miswiring that needs no baseline. On a rail-optimized fabric, hosts that share leaves connect the
 * same HCA to the same leaf. A host's pattern is its mapping from HCAs to leaves.
 */
#include <stdlib.h>
#include <string.h>

#include "mad/attributes.h"
#include "sweep/rules/rules.h"

/* A pattern is the reference for another if it has this many times as many hosts. */
constexpr int MAJORITY_FACTOR = 3;
/* The fabric has rails if this share of its multi-leaf hosts is in such a majority. */
constexpr int CONFORMING_PERCENT_MIN = 75;

struct host_port {
	char hca[NAME_SIZE];
	const struct fabric_port *port;
};

struct host {
	char *name;
	/* Of struct host_port, sorted by HCA. */
	GArray *ports;
	/* The HCA names, interned: only hosts with the same HCAs are compared. */
	const char *hca_key;
	/* The first host with this pattern, which holds the two members below. */
	struct host *pattern;
	size_t host_count;
	/* The majority pattern on its leaves, which may be its own, or null. */
	const struct host *reference;
};

static const struct host_port *get_host_port(const struct host *host, size_t index)
{
	return &g_array_index(host->ports, struct host_port, index);
}

static const struct fabric_node *get_leaf(const struct host *host, size_t index)
{
	return get_host_port(host, index)->port->peer->node;
}

static void free_host(void *data)
{
	struct host *host = data;

	g_free(host->name);
	g_array_unref(host->ports);
	g_free(host);
}

/* MLNX_OFED describes mlx5_0 as "HCA-1", and one fabric can have both forms. */
static struct host_port make_host_port(const struct fabric_port *port, const char *device)
{
	const unsigned number = port->node->is_planarized ? 1 : port->number;
	struct host_port entry = { .port = port };

	if (text_starts_with(device, "HCA-"))
		TEXT_SET(entry.hca, "mlx5_%lu/%u", strtoul(device + 4, nullptr, 10) - 1, number);
	else
		TEXT_SET(entry.hca, "%s/%u", device, number);
	return entry;
}

static GPtrArray *list_hosts(const struct fabric *fabric)
{
	GPtrArray *hosts = g_ptr_array_new_with_free_func(free_host);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH_PORT (port, fabric) {
		const char *description = port->node->description;
		const char *device = strchr(description, ' ');

		if (!is_host(port->node) || !port_get_peer_switch(port) || !device ||
		    (port->node->is_planarized && port->number > 1) ||
		    node_description_is_generic(description))
			continue;

		g_autofree char *name = g_strndup(description, (size_t)(device - description));
		const struct host_port entry = make_host_port(port, device + 1);
		struct host *host = g_hash_table_lookup(by_name, name);

		if (!host) {
			host = g_new0(struct host, 1);
			host->name = g_steal_pointer(&name);
			host->ports = g_array_new(false, false, sizeof(entry));
			g_ptr_array_add(hosts, host);
			g_hash_table_insert(by_name, host->name, host);
		}
		g_array_append_val(host->ports, entry);
	}
	return hosts;
}

static int compare_host_ports(const void *a, const void *b)
{
	return strverscmp(((const struct host_port *)a)->hca, ((const struct host_port *)b)->hca);
}

static void assign_patterns(const GPtrArray *hosts, GStringChunk *strings)
{
	g_autoptr(GHashTable) by_key = g_hash_table_new(nullptr, nullptr);

	for (size_t i = 0; i < hosts->len; i++) {
		struct host *host = hosts->pdata[i];
		g_autoptr(GString) key = g_string_new(nullptr);

		g_array_sort(host->ports, compare_host_ports);
		for (size_t index = 0; index < host->ports->len; index++)
			g_string_append_printf(key, "%s\n", get_host_port(host, index)->hca);
		host->hca_key = g_string_chunk_insert_const(strings, key->str);
		for (size_t index = 0; index < host->ports->len; index++)
			g_string_append_printf(key, " %u", get_leaf(host, index)->index);

		char *pattern_key = g_string_chunk_insert_const(strings, key->str);

		if (!g_hash_table_contains(by_key, pattern_key))
			g_hash_table_insert(by_key, pattern_key, host);
		host->pattern = g_hash_table_lookup(by_key, pattern_key);
		host->pattern->host_count++;
	}
}

/* Returns how many ports of `host` are on a leaf that `other` uses. */
static size_t count_shared_ports(const struct host *host, const struct host *other)
{
	size_t count = 0;

	for (size_t i = 0; i < host->ports->len; i++) {
		bool is_shared = false;

		for (size_t k = 0; k < other->ports->len && !is_shared; k++)
			is_shared = get_leaf(host, i) == get_leaf(other, k);
		count += is_shared;
	}
	return count;
}

static bool has_several_leaves(const struct host *host)
{
	for (size_t i = 1; i < host->ports->len; i++)
		if (get_leaf(host, i) != get_leaf(host, 0))
			return true;
	return false;
}

/* Returns the most common of `patterns` with the host's HCAs and most of its leaves, or null. */
static const struct host *find_reference(const GPtrArray *patterns, const struct host *host)
{
	const struct host *best = nullptr;

	for (size_t i = 0; i < patterns->len; i++) {
		const struct host *pattern = patterns->pdata[i];

		if (pattern->hca_key == host->hca_key &&
		    (!best || pattern->host_count > best->host_count) &&
		    2 * count_shared_ports(host, pattern) > host->ports->len &&
		    2 * count_shared_ports(pattern, host) >= host->ports->len)
			best = pattern;
	}
	return best;
}

/* Returns the host's port that is on `leaf` and belongs elsewhere, or null. */
static const struct fabric_port *find_swapped_port(const struct host *host,
						   const struct host *reference,
						   const struct fabric_node *leaf)
{
	for (size_t i = 0; i < host->ports->len; i++)
		if (get_leaf(host, i) == leaf && get_leaf(reference, i) != leaf)
			return get_host_port(host, i)->port;
	return nullptr;
}

/* check_cabling_drift() reports such a cable, with the exact port that it belongs in. */
static bool differs_from_baseline(const struct baseline_map *baseline,
				  const struct fabric_port *port)
{
	const struct fabric_port *saved =
		baseline ? baseline_map_get_baseline(baseline, port) : nullptr;

	return saved && saved->peer &&
	       baseline_map_get_current(baseline, saved->peer) != port->peer;
}

static void report_host(const struct fabric_rule_input *input, const struct host *host,
			struct findings *findings)
{
	const struct host *reference = host->pattern->reference;
	g_autofree char *short_name = g_strndup(host->name, strcspn(host->name, "."));

	/* The site has stated this host's wiring, and its gate enforces that. */
	if (config_find_profile(input->config, short_name)->rail_count)
		return;
	for (size_t i = 0; i < host->ports->len; i++) {
		const struct fabric_port *port = get_host_port(host, i)->port;
		const struct fabric_node *leaf = get_leaf(reference, i);

		if (get_leaf(host, i) == leaf || differs_from_baseline(input->baseline, port))
			continue;

		const struct fabric_port *swapped = find_swapped_port(host, reference, leaf);
		struct finding *finding =
			report_port(findings, FINDING_MISWIRED, port, "is on the wrong leaf");

		TEXT_SET(finding->detail, "it belongs on %s, as on %zu nodes that share its leaves",
			 leaf->name, reference->host_count);
		if (swapped)
			TEXT_ADD(finding->detail, ": move it to port %u there, in place of %s",
				 swapped->peer->number, swapped->node->name);
	}
}

static bool is_outlier(const struct host *host)
{
	const struct host *reference = host->pattern->reference;

	return reference && reference->host_count >= MAJORITY_FACTOR * host->pattern->host_count;
}

void check_rail_pattern(const struct fabric_rule_input *input, struct findings *findings)
{
	g_autoptr(GPtrArray) hosts = list_hosts(input->fabric);
	g_autoptr(GStringChunk) strings = g_string_chunk_new(4096);
	g_autoptr(GPtrArray) patterns = g_ptr_array_new();
	size_t compared_count = 0, conforming_count = 0;

	assign_patterns(hosts, strings);
	for (size_t i = 0; i < hosts->len; i++) {
		struct host *host = hosts->pdata[i];

		if (host->host_count >= MAJORITY_FACTOR && has_several_leaves(host))
			g_ptr_array_add(patterns, host);
	}
	for (size_t i = 0; i < hosts->len; i++) {
		struct host *host = hosts->pdata[i];

		if (host == host->pattern)
			host->reference = find_reference(patterns, host);
		compared_count += has_several_leaves(host);
		conforming_count += host->pattern->reference == host->pattern;
	}
	if (100 * conforming_count < CONFORMING_PERCENT_MIN * compared_count)
		return;
	for (size_t i = 0; i < hosts->len; i++)
		if (is_outlier(hosts->pdata[i]))
			report_host(input, hosts->pdata[i], findings);
}
