#include "node/probe/network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "node/probe/ethtool.h"
#include "node/queries/sysfs.h"

/* 169.254.0.0/16 */
constexpr uint32_t IPV4_LINK_LOCAL_PREFIX = 0xa9fe;

/*
 * mlx5 fills rx_crc_errors from the PHY counter that ethtool calls rx_crc_errors_phy, without a
 * firmware command. The InfiniBand counters of an Ethernet port stay at zero.
 */
static const struct {
	enum counter counter;
	const char *file;
} interface_counters[] = {
	{ COUNTER_LINK_DOWNED, "carrier_down_count" },
	{ COUNTER_RECEIVE_ERRORS, "statistics/rx_crc_errors" },
};

void roce_read_counters(int dir_fd, bool reads_phy, struct port *port)
{
	char name[NAME_SIZE];
	uint64_t symbol_error_count = 0;

	/* A switchdev representor has no GID, so sysfs does not name its interface. */
	port->counters_status = READ_UNSUPPORTED;
	if (!sysfs_read_text(dir_fd, name, sizeof(name), "ports/%u/gid_attrs/ndevs/0",
			     port->number))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(interface_counters); i++) {
		int64_t value = 0;

		if (!sysfs_read_number(AT_FDCWD, &value, "/sys/class/net/%s/%s", name,
				       interface_counters[i].file))
			continue;
		counter_set(&port->counters, interface_counters[i].counter, (uint64_t)value, true);
		port->counters_status = READ_OK;
	}
	if (reads_phy && ethtool_read_statistic(name, "rx_pcs_symbol_err_phy", &symbol_error_count))
		counter_set(&port->counters, COUNTER_SYMBOL_ERRORS, symbol_error_count, true);
}

static bool is_routable_ipv4(uint32_t network_order)
{
	return network_order && ntohl(network_order) >> 16 != IPV4_LINK_LOCAL_PREFIX;
}

static bool is_routable_ipv6(const struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		return is_routable_ipv4(address->s6_addr32[3]);
	return !IN6_IS_ADDR_UNSPECIFIED(address) && !IN6_IS_ADDR_LINKLOCAL(address);
}

static bool is_routable_v2_gid(int dir_fd, uint8_t port, unsigned index)
{
	char text[NAME_SIZE];
	struct in6_addr gid;

	return sysfs_read_text(dir_fd, text, sizeof(text), "ports/%u/gids/%u", port, index) &&
	       inet_pton(AF_INET6, text, &gid) == 1 && is_routable_ipv6(&gid) &&
	       sysfs_read_text(dir_fd, text, sizeof(text), "ports/%u/gid_attrs/types/%u", port,
			       index) &&
	       !strcmp(text, "RoCE v2");
}

void roce_read_gids(int dir_fd, uint64_t indexes, bool stops_at_first, struct port *port)
{
	port->gids_status = READ_OK;
	for (unsigned i = 0; i <= GID_INDEX_MAX && !(stops_at_first && port->roce_v2_gids); i++) {
		if ((indexes >> i & 1) && is_routable_v2_gid(dir_fd, port->number, i))
			port->roce_v2_gids |= 1ULL << i;
	}
}

static void merge_entry(struct interface *interface, const struct ifaddrs *entry)
{
	const void *address = entry->ifa_addr;
	sa_family_t family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;

	interface->exists = true;
	interface->is_enabled = entry->ifa_flags & IFF_UP;
	interface->has_carrier = entry->ifa_flags & IFF_RUNNING;
	if (family == AF_INET)
		interface->has_address |=
			is_routable_ipv4(((const struct sockaddr_in *)address)->sin_addr.s_addr);
	if (family == AF_INET6)
		interface->has_address |=
			is_routable_ipv6(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

/* An IPv4 address with a label is listed as "ib0:label". */
static bool is_entry_of(const struct ifaddrs *entry, const char *name)
{
	size_t length = strlen(name);

	return !strncmp(entry->ifa_name, name, length) && strchr(":", entry->ifa_name[length]);
}

void interfaces_read(struct interface *interfaces, size_t count)
{
	struct ifaddrs *entries = nullptr;
	enum read_status status = getifaddrs(&entries) ? READ_FAILED : READ_OK;

	for (size_t i = 0; i < count; i++) {
		interfaces[i].status = status;
		for (const struct ifaddrs *entry = entries; entry; entry = entry->ifa_next) {
			if (is_entry_of(entry, interfaces[i].name))
				merge_entry(&interfaces[i], entry);
		}
	}
	freeifaddrs(entries);
}
