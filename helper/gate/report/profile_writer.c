#include "gate/report/profile_writer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/string_util.h"
#include "util/units.h"

bool profile_includes_port(const struct evaluation *evaluation, const struct port *port)
{
	return !evaluation->ports[port - evaluation->snapshot->ports].skip_reason &&
	       port->link.state == PORT_ACTIVE;
}

/* Device names change between boots and kernels. PCI addresses do not. */
static struct finding_text format_selector(const struct snapshot *snapshot, const struct port *port)
{
	const struct adapter *adapter = &snapshot->adapters[port->adapter];
	struct finding_text selector = {};

	TEXT_SET(selector.text, "%s%s", *adapter->pci ? adapter->pci : adapter->name,
		 strchrnul(port->name, '/'));
	return selector;
}

bool profile_select_roce_ports(const struct evaluation *evaluation, struct string_list *devices)
{
	const struct snapshot *snapshot = evaluation->snapshot;
	bool has_roce = false;

	FOR_EACH_NODE_PORT (port, snapshot) {
		const struct adapter *adapter = &snapshot->adapters[port->adapter];
		bool is_roce = port->layer == LAYER_ETHERNET && port->link.state == PORT_ACTIVE &&
			       adapter->kind == ADAPTER_FABRIC && !adapter->is_virtual_function;
		struct port_identity identity = port_get_identity(snapshot, port);

		is_roce &= !selectors_match(&evaluation->profile->ignore, &identity);
		has_roce |= is_roce;
		if (is_roce || !evaluation->ports[port - snapshot->ports].skip_reason)
			*ARRAY_PUSH(devices->items, devices->count) =
				xstrdup(format_selector(snapshot, port).text);
	}
	return has_roce;
}

static void print_heading(FILE *out, const struct snapshot *snapshot)
{
	fprintf(out, "# %s as it was at %s\n", snapshot->node,
		format_time(snapshot->timestamp.wall_time_s).text);
	fprintf(out, "[profile %s]\n", snapshot->node);
	fprintf(out, "# Widen this to all nodes that are built alike.\nnodes = %s\n",
		snapshot->node);
}

static void print_devices(FILE *out, const struct evaluation *evaluation)
{
	size_t count = 0;

	FOR_EACH_NODE_PORT (port, evaluation->snapshot)
		count += profile_includes_port(evaluation, port);
	fprintf(out, "ports = %zu\n", count);
	if (!count)
		return;
	fputs("devices =", out);
	FOR_EACH_NODE_PORT (port, evaluation->snapshot) {
		if (profile_includes_port(evaluation, port))
			fprintf(out, " %s", format_selector(evaluation->snapshot, port).text);
	}
	fputc('\n', out);
}

/* Ethernet has a rate. Its width and speed names are only the kernel's translation. */
static struct label format_rate_keys(const struct port *port)
{
	const struct link_rate rate = port->link.rate;
	struct label keys = { "" };

	if (port->layer != LAYER_ETHERNET && rate.width && rate.speed)
		TEXT_SET(keys.text, "width = %s\nspeed = %s\n", width_names[rate.width],
			 speed_names[rate.speed]);
	else if (port->rate_mbps)
		TEXT_SET(keys.text, "rate = %g\n", port->rate_mbps / 1000.0);
	return keys;
}

static bool has_same_rate(const struct evaluation *evaluation, const struct port *port,
			  const struct port *other)
{
	return profile_includes_port(evaluation, other) &&
	       strcmp(format_rate_keys(port).text, format_rate_keys(other).text) == 0;
}

/* Returns the first port of the rate that carries the most bandwidth, or null if there is none. */
static const struct port *find_main_port(const struct evaluation *evaluation)
{
	const struct port *main_port = nullptr;
	uint64_t main_mbps = 0;

	FOR_EACH_NODE_PORT (port, evaluation->snapshot) {
		uint64_t total_mbps = 0;

		for (const struct port *other = evaluation->snapshot->ports;
		     other < evaluation->snapshot->ports + evaluation->snapshot->port_count;
		     other++)
			total_mbps += has_same_rate(evaluation, port, other) ? other->rate_mbps : 0;
		if (profile_includes_port(evaluation, port) &&
		    (!main_port || total_mbps > main_mbps)) {
			main_port = port;
			main_mbps = total_mbps;
		}
	}
	return main_port;
}

static void print_port_groups(FILE *out, const struct evaluation *evaluation,
			      const struct port *main_port)
{
	const struct snapshot *snapshot = evaluation->snapshot;

	FOR_EACH_NODE_PORT (port, snapshot) {
		const struct port *first = snapshot->ports;

		if (!profile_includes_port(evaluation, port) ||
		    has_same_rate(evaluation, main_port, port))
			continue;
		while (!has_same_rate(evaluation, port, first))
			first++;
		if (first != port)
			continue;
		fprintf(out,
			"\n[port_group %s-%gG]\n# Give this the same nodes as the profile.\nnodes = %s\ndevices =",
			snapshot->node, port->rate_mbps / 1000.0, snapshot->node);
		for (const struct port *other = snapshot->ports;
		     other < snapshot->ports + snapshot->port_count; other++)
			if (has_same_rate(evaluation, port, other))
				fprintf(out, " %s", format_selector(snapshot, other).text);
		fprintf(out, "\n%s# If these ports must never drain the node:\n#warn = *\n",
			format_rate_keys(port).text);
	}
}

static void print_roce_keys(FILE *out, const struct evaluation *evaluation)
{
	uint64_t common_gids = UINT64_MAX;
	uint16_t mtu = UINT16_MAX;

	FOR_EACH_NODE_PORT (port, evaluation->snapshot) {
		if (!profile_includes_port(evaluation, port))
			continue;
		mtu = MIN(mtu, port->mtu);
		if (port->layer == LAYER_ETHERNET)
			common_gids &= port->roce_v2_gids;
	}
	if (mtu)
		fprintf(out, "# To fail a port with a lower RDMA MTU:\n#mtu = %u\n", mtu);
	if (common_gids)
		fprintf(out,
			"# To fail a port without a RoCE v2 GID at this index:\n#roce_v2_gid = %d\n",
			__builtin_ctzll(common_gids));
}

static bool all_ports_have_pkey(const struct evaluation *evaluation, uint16_t pkey)
{
	FOR_EACH_NODE_PORT (port, evaluation->snapshot) {
		if (profile_includes_port(evaluation, port) && !port_has_pkey(port, pkey))
			return false;
	}
	return true;
}

/* P_Keys and firmware change routinely at many sites, so these keys are commented out. */
static void print_optional_keys(FILE *out, const struct evaluation *evaluation,
				const struct port *first)
{
	const struct snapshot *snapshot = evaluation->snapshot;
	char pkeys[PKEYS_MAX * sizeof(" 0xffff")] = "";
	char versions[512] = " ";

	for (size_t i = 0; i < first->pkey_count; i++) {
		if (first->pkeys[i] % PKEY_FULL_BIT != PKEY_DEFAULT_PARTITION &&
		    all_ports_have_pkey(evaluation, first->pkeys[i]))
			TEXT_ADD(pkeys, " 0x%04x", first->pkeys[i]);
	}
	FOR_EACH_NODE_PORT (port, evaluation->snapshot) {
		char token[NAME_SIZE + 2];

		TEXT_SET(token, " %s ", snapshot->adapters[port->adapter].firmware);
		if (profile_includes_port(evaluation, port) && token[1] != ' ' &&
		    !strstr(versions, token))
			TEXT_ADD(versions, "%s", token + 1);
	}
	if (*pkeys)
		fprintf(out, "# To fail a port that is not in these partitions:\n#pkeys =%s\n",
			pkeys);
	if (versions[1])
		fprintf(out, "# To warn of any other firmware:\n#firmware = %s\n",
			text_trim(versions));
}

static void print_excluded_ports(FILE *out, const struct evaluation *evaluation)
{
	const struct snapshot *snapshot = evaluation->snapshot;
	const char *heading = "# Left out:\n";

	FOR_EACH_NODE_PORT (port, evaluation->snapshot) {
		const char *reason = evaluation->ports[port - snapshot->ports].skip_reason;

		if (profile_includes_port(evaluation, port) || port->is_unused)
			continue;
		fprintf(out, "%s#   %s (%s): %s%s\n", heading, port->name,
			format_selector(snapshot, port).text,
			reason ? reason : "down and never seen Active, so probably uncabled",
			reason && port->layer == LAYER_ETHERNET && port->link.state == PORT_DOWN &&
					evaluation->profile->devices.count
				? ", and Down"
				: "");
		heading = "";
	}
	for (size_t i = 0; i < snapshot->adapter_count; i++) {
		const struct adapter *adapter = &snapshot->adapters[i];
		const char *reason =
			adapter_get_skip_reason(snapshot, adapter, evaluation->profile);
		size_t unused_count = 0;

		FOR_EACH_NODE_PORT (port, snapshot)
			unused_count += port->adapter == i && port->is_unused;
		if (unused_count)
			fprintf(out, "%s#   %s: %zu unused ports\n", heading, adapter->name,
				unused_count);
		else if (reason && !adapter_count_ports(snapshot, adapter))
			fprintf(out, "%s#   %s: %s\n", heading, adapter->name, reason);
		else
			continue;
		heading = "";
	}
}

char *profile_format_section(const struct evaluation *evaluation)
{
	char *text = nullptr;
	size_t size = 0;
	const struct port *main_port = find_main_port(evaluation);
	bool has_roce = false;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		abort();
	print_heading(out, evaluation->snapshot);
	print_devices(out, evaluation);
	FOR_EACH_NODE_PORT (port, evaluation->snapshot)
		has_roce |=
			profile_includes_port(evaluation, port) && port->layer == LAYER_ETHERNET;
	if (main_port)
		fputs(format_rate_keys(main_port).text, out);
	if (has_roce)
		print_roce_keys(out, evaluation);
	if (main_port)
		print_optional_keys(out, evaluation, main_port);
	print_excluded_ports(out, evaluation);
	if (main_port)
		print_port_groups(out, evaluation, main_port);
	fclose(out);
	return text;
}
