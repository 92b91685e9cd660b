/* Reads the driver statistics of a network interface, which `ethtool -S` prints. */
#ifndef IBGATE_NODE_PROBE_ETHTOOL_H
#define IBGATE_NODE_PROBE_ETHTOOL_H

#include <stdint.h>

/*
 * Reads the statistic `name` of `interface` into `value`. Returns false if the driver lacks it or a
 * call fails. Needs no privilege. It takes the kernel's RTNL lock, and mlx5 refreshes all its
 * statistics with firmware commands.
 */
bool ethtool_read_statistic(const char *interface, const char *name, uint64_t *value);

#endif
