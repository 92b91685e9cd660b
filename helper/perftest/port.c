#include "perftest/port.h"

#include <fcntl.h>
#include <unistd.h>

#include "node/queries/sysfs.h"
#include "node/rates.h"

/* The payload of a TLP at the usual Max_Payload_Size, with 24 bytes of header and framing. */
constexpr double PCIE_EFFICIENCY = 256.0 / (256 + 24);

const struct member perftest_port_members[] = {
	{ MEMBER("host", struct perftest_port, host, TEXT) },
	{ MEMBER("device", struct perftest_port, device, TEXT) },
	{ MEMBER("port", struct perftest_port, number, UNSIGNED) },
	{ MEMBER("rail", struct perftest_port, rail, UNSIGNED) },
	{ MEMBER("guid", struct perftest_port, guid, HEX) },
	{ MEMBER("rate_mbps", struct perftest_port, rate_mbps, UNSIGNED) },
	{ MEMBER("pcie_limited", struct perftest_port, is_pcie_limited, BOOL) },
	{ ARRAY("pkeys", struct perftest_port, pkeys, pkey_count, UNSIGNED) },
	{},
};

/* Uses each hop's maximum: a link that has trained below it is a fault, and must show as slow. */
static void limit_to_pcie(struct perftest_port *port, const struct adapter *adapter)
{
	for (size_t i = 0; i < adapter->hop_count; i++) {
		const double mbps = PCIE_EFFICIENCY * pcie_link_get_mbps(adapter->hops[i].maximum);

		if (mbps > 0 && mbps < port->rate_mbps) {
			port->rate_mbps = (uint32_t)mbps;
			port->is_pcie_limited = true;
		}
	}
}

/* Keeps empty entries between keys, since perftest takes an index. */
static void read_pkeys(struct perftest_port *port)
{
	int64_t pkey;

	for (size_t i = 0;
	     i < PERFTEST_PKEYS_MAX &&
	     sysfs_read_number(AT_FDCWD, &pkey, SYSFS_INFINIBAND "/%s/ports/%u/pkeys/%zu",
			       port->device, port->number, i);
	     i++) {
		port->pkeys[i] = (uint16_t)pkey;
		if (pkey % PKEY_FULL_BIT)
			port->pkey_count = i + 1;
	}
}

struct perftest_port perftest_port_read(const struct snapshot *snapshot, const struct port *port,
					uint32_t rail)
{
	const struct adapter *adapter = &snapshot->adapters[port->adapter];
	struct perftest_port result = {
		.number = port->number,
		.rail = rail,
		.guid = port->guid,
		.rate_mbps = (uint32_t)port_get_data_mbps(port),
	};

	gethostname(result.host, sizeof(result.host) - 1);
	TEXT_SET(result.device, "%s", adapter->name);
	limit_to_pcie(&result, adapter);
	if (port->layer == LAYER_INFINIBAND)
		read_pkeys(&result);
	return result;
}

/*
 * Returns 0 unless the keys are of one partition and at least one is full. The rank is symmetric:
 * two full members first, then the lowest partition number.
 */
static uint32_t rank_pkeys(uint16_t a, uint16_t b)
{
	const uint32_t partition = a % PKEY_FULL_BIT;
	const uint32_t full_count = (a >= PKEY_FULL_BIT) + (b >= PKEY_FULL_BIT);

	if (partition == 0 || partition != b % PKEY_FULL_BIT || full_count == 0)
		return 0;
	return (full_count + 1) * PKEY_FULL_BIT - partition;
}

int perftest_select_pkey(const struct perftest_port *port, const struct perftest_port *peer)
{
	uint32_t best_rank = 0;
	int best_index = port->pkey_count == 0 || peer->pkey_count == 0 ? 0 : -1;

	for (size_t i = 0; i < port->pkey_count; i++) {
		for (size_t k = 0; k < peer->pkey_count; k++) {
			const uint32_t rank = rank_pkeys(port->pkeys[i], peer->pkeys[k]);

			if (rank > best_rank) {
				best_rank = rank;
				best_index = (int)i;
			}
		}
	}
	return best_index;
}
