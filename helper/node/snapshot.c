#include "node/snapshot.h"

#include <string.h>

const char *const read_status_names[] = {
	[READ_NOT_REQUESTED] = "not-asked", [READ_OK] = "ok",
	[READ_DENIED] = "denied",           [READ_UNSUPPORTED] = "unsupported",
	[READ_TIMED_OUT] = "no-answer",     [READ_FAILED] = "failed",
};

const char *const adapter_status_names[] = {
	[ADAPTER_HUNG] = "hung",
	[ADAPTER_OK] = "ok",
	[ADAPTER_FAILING] = "failing",
	[ADAPTER_UNUSABLE] = "unusable",
};

const char *const adapter_kind_names[] = {
	[ADAPTER_FABRIC] = "fabric",
	[ADAPTER_NVLINK_MANAGEMENT] = "nvlink-management",
	[ADAPTER_SMI] = "smi",
	[ADAPTER_OMNI_PATH] = "omni-path",
	[ADAPTER_EFA] = "efa",
	[ADAPTER_IWARP] = "iwarp",
	[ADAPTER_OTHER] = "other",
	[ADAPTER_PASSED_THROUGH] = "passed-through",
	[ADAPTER_ETHERNET_ONLY] = "ethernet-only",
};

const char *const link_layer_names[] = {
	[LAYER_UNKNOWN] = "unknown",
	[LAYER_INFINIBAND] = "InfiniBand",
	[LAYER_ETHERNET] = "Ethernet",
};

static const char *const kind_skip_reasons[ADAPTER_KIND_COUNT] = {
	[ADAPTER_NVLINK_MANAGEMENT] = "NVLink management",
	[ADAPTER_SMI] = "smi sub-device",
	[ADAPTER_OMNI_PATH] = "Omni-Path",
	[ADAPTER_EFA] = "EFA",
	[ADAPTER_IWARP] = "iWARP",
	[ADAPTER_OTHER] = "not InfiniBand",
	[ADAPTER_PASSED_THROUGH] = "passed through to a guest",
	[ADAPTER_ETHERNET_ONLY] = "Ethernet",
};

struct port_identity port_get_identity(const struct snapshot *snapshot, const struct port *port)
{
	const struct adapter *adapter = &snapshot->adapters[port->adapter];

	return (struct port_identity){ adapter->name, adapter->pci, port->number };
}

size_t adapter_count_ports(const struct snapshot *snapshot, const struct adapter *adapter)
{
	size_t count = 0;

	FOR_EACH_NODE_PORT (port, snapshot)
		count += &snapshot->adapters[port->adapter] == adapter;
	return count;
}

bool port_has_pkey(const struct port *port, uint16_t pkey)
{
	for (size_t i = 0; i < port->pkey_count; i++) {
		if (port->pkeys[i] == pkey || port->pkeys[i] == (pkey | PKEY_FULL_BIT))
			return true;
	}
	return false;
}

static const char *get_skip_reason(const struct adapter *adapter, uint8_t number,
				   enum link_layer layer, const struct profile *profile)
{
	struct port_identity identity = { adapter->name, adapter->pci, number };
	bool is_named = selectors_match(&profile->devices, &identity);

	if (kind_skip_reasons[adapter->kind])
		return kind_skip_reasons[adapter->kind];
	if (selectors_match(&profile->ignore, &identity))
		return "ignored by the profile";
	if (is_named)
		return nullptr;
	if (layer == LAYER_ETHERNET)
		return "Ethernet";
	if (adapter->is_virtual_function)
		return "virtual function";
	return profile->devices.count ? "not in the profile's devices" : nullptr;
}

static bool is_named_by_number(const struct profile *profile, const struct port_identity *identity)
{
	for (size_t i = 0; i < profile->devices.count; i++) {
		if (strchr(profile->devices.items[i], '/') &&
		    selector_matches(profile->devices.items[i], identity))
			return true;
	}
	return false;
}

const char *port_get_skip_reason(const struct snapshot *snapshot, const struct port *port,
				 const struct profile *profile)
{
	struct port_identity identity = port_get_identity(snapshot, port);
	const char *reason = get_skip_reason(&snapshot->adapters[port->adapter], port->number,
					     port->layer, profile);

	return !reason && port->is_unused && !is_named_by_number(profile, &identity) ? "unused"
										     : reason;
}

const char *adapter_get_skip_reason(const struct snapshot *snapshot, const struct adapter *adapter,
				    const struct profile *profile)
{
	const char *reason = nullptr;

	FOR_EACH_NODE_PORT (port, snapshot) {
		if (&snapshot->adapters[port->adapter] != adapter)
			continue;
		reason = port_get_skip_reason(snapshot, port, profile);
		if (!reason)
			return nullptr;
	}
	return reason ? reason : get_skip_reason(adapter, 1, LAYER_UNKNOWN, profile);
}
