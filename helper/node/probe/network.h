/* Reads the kernel's network state: interfaces, and what RoCE ports derive from them. */
#ifndef IBGATE_NODE_PROBE_NETWORK_H
#define IBGATE_NODE_PROBE_NETWORK_H

#include "node/snapshot.h"

/* `dir_fd` is the directory of the port's adapter in /sys/class/infiniband. */

/*
 * Fills `counters` with the carrier losses and CRC errors of an Ethernet port's interface. With
 * `reads_phy`, adds the symbol errors after FEC, which cost firmware commands.
 */
void roce_read_counters(int dir_fd, bool reads_phy, struct port *port);
/* Fills `roce_v2_gids` from the indexes in the bit mask `indexes`: all, or up to the first match.
 */
void roce_read_gids(int dir_fd, uint64_t indexes, bool stops_at_first, struct port *port);
/* Fills in each entry, whose `name` is set. Blocks while a driver holds the kernel's RTNL lock. */
void interfaces_read(struct interface *interfaces, size_t count);

#endif
