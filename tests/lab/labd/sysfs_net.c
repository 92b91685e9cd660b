/* The network interface of an Ethernet port, and the RoCE GIDs that come from its addresses. */
#include <inttypes.h>

#include "../wire.h"
#include "labd.h"

static const char *get_interface_name(const struct port *port)
{
	return format_text("eth%d", port->index);
}

/* Each address has a RoCE v1 and a RoCE v2 entry. The link-local address is first. */
static void write_gids(const struct port *port, const char *dir)
{
	for (int i = 0; i < 4; i++) {
		const char *name = format_text("gid_attrs/types/%d", i);

		if (i >= 2)
			tree_put(dir, format_text("gids/%d", i),
				 port->lacks_address
					 ? "0000:0000:0000:0000:0000:0000:0000:0000"
					 : format_text("0000:0000:0000:0000:0000:ffff:c000:02%02x",
						       port->index + 1));
		else if (i == 1)
			tree_put(dir, "gids/1",
				 format_text("fe80:0000:0000:0000:%s",
					     sysfs_format_guid(port->guid)));
		tree_put(dir, name, i % 2 ? "RoCE v2" : "IB/RoCE v1");
		tree_put(dir, format_text("gid_attrs/ndevs/%d", i), get_interface_name(port));
	}
}

void sysfs_write_interface(const struct port *port, const char *port_dir)
{
	char dir[PATH_SIZE];

	if (port->layer != LAYER_ETHERNET || port->device->has_representors)
		return;
	tree_mkdir(format_text("%s/gid_attrs/types", port_dir));
	tree_mkdir(format_text("%s/gid_attrs/ndevs", port_dir));
	write_gids(port, port_dir);
	copy_text(dir, sizeof(dir),
		  get_node_path(port->device->node,
				format_text("sys/class/net/%s", get_interface_name(port))));
	tree_mkdir(format_text("%s/statistics", dir));
	tree_put(dir, "carrier_down_count", format_text("%" PRIu64, port->carrier_down_count));
	tree_put(dir, "statistics/rx_crc_errors", format_text("%" PRIu64, port->crc_errors));
	/* A few of mlx5's, in its order. FEC corrects many bits on a healthy link. */
	tree_put(dir, ETHTOOL_FILE,
		 format_text("rx_crc_errors_phy %" PRIu64 "\nlink_down_events_phy %" PRIu64
			     "\nrx_pcs_symbol_err_phy %" PRIu64 "\nrx_corrected_bits_phy 90000000",
			     port->crc_errors, port->carrier_down_count, port->pcs_symbol_errors));
}
