/* ibstat does not list an HCA that has left the PCI bus, but similar nodes show that it is missing.
 */
#include "fleet/groups.h"
#include "util/units.h"

/* A port count is the norm for a node if this many times more nodes have it than have the node's.
 */
constexpr int MAJORITY_FACTOR = 2;

/* Returns, for a hardware class, the number of nodes by port count. It includes port_count. */
static GArray *get_histogram(GHashTable *histograms, const char *hardware_class,
			     uint32_t port_count)
{
	GArray *histogram = g_hash_table_lookup(histograms, hardware_class);

	if (!histogram) {
		histogram = g_array_new(false, true, sizeof(uint32_t));
		g_hash_table_insert(histograms, (char *)hardware_class, histogram);
	}
	return g_array_set_size(histogram, MAX(histogram->len, port_count + 1));
}

static void compare_port_count(struct fleet *fleet, struct fleet_node *node,
			       const GArray *histogram)
{
	const uint32_t *node_counts = &g_array_index(histogram, uint32_t, 0);
	const uint32_t actual = node->totals.total;

	for (uint32_t expected = actual + 1; expected < histogram->len; expected++) {
		if (node_counts[expected] >= MAJORITY_FACTOR * node_counts[actual]) {
			fleet_add_fault(fleet, node, FINDING_FLEET_FEWER_PORTS,
					"%u port%s, but %s similar nodes have %u", actual,
					text_get_plural_suffix(actual),
					format_count(node_counts[expected]).text, expected);
			return;
		}
	}
}

void fleet_compare_port_counts(struct fleet *fleet)
{
	g_autoptr(GHashTable) histograms =
		g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref);

	for (size_t i = 0; i < fleet->count; i++) {
		const struct fleet_node *node = &fleet->nodes[i];

		if (node->hardware_class)
			g_array_index(
				get_histogram(histograms, node->hardware_class, node->totals.total),
				uint32_t, node->totals.total)++;
	}
	for (size_t i = 0; i < fleet->count; i++) {
		struct fleet_node *node = &fleet->nodes[i];

		if (node->hardware_class)
			compare_port_count(fleet, node,
					   g_hash_table_lookup(histograms, node->hardware_class));
	}
}
