#include "fleet/ibstat.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "util/string_util.h"
#include "util/units.h"

#define PREFIX(text, key) { text, sizeof(text) - 1, key }

constexpr int PREFIXES_PER_INITIAL = 4;

struct line_prefix {
	const char *text;
	size_t length;
	enum ibstat_key key;
};

#define INITIAL(character) ((character) & 0x1f)

/* How each line starts, by its initial. "CA: '" is the heading of `ibstat DEVICE PORT`. */
static const struct line_prefix line_prefixes[INITIAL(~0) + 1][PREFIXES_PER_INITIAL + 1] = {
	[INITIAL('?')] = { PREFIX("??? '", IBSTAT_DEVICE), PREFIX("??? type:", IBSTAT_UNUSED) },
	[INITIAL('B')] = { PREFIX("Base lid:", IBSTAT_LID) },
	[INITIAL('C')] = { PREFIX("CA '", IBSTAT_DEVICE), PREFIX("CA type:", IBSTAT_TYPE),
			   PREFIX("Capability mask:", IBSTAT_UNUSED),
			   PREFIX("CA: '", IBSTAT_DEVICE) },
	[INITIAL('F')] = { PREFIX("Firmware version:", IBSTAT_FIRMWARE) },
	[INITIAL('H')] = { PREFIX("Hardware version:", IBSTAT_UNUSED),
			   PREFIX("hca_id:", IBSTAT_DEVINFO) },
	[INITIAL('I')] = { PREFIX("iWARP RNIC '", IBSTAT_DEVICE),
			   PREFIX("iWARP RNIC type:", IBSTAT_UNUSED),
			   PREFIX("ibpanic:", IBSTAT_PANIC),
			   PREFIX("Infiniband device '", IBSTAT_IBSTATUS) },
	[INITIAL('L')] = { PREFIX("LMC:", IBSTAT_UNUSED), PREFIX("Link layer:", IBSTAT_LAYER) },
	[INITIAL('N')] = { PREFIX("Node GUID:", IBSTAT_UNUSED),
			   PREFIX("Number of ports:", IBSTAT_PORT_COUNT) },
	[INITIAL('P')] = { PREFIX("Physical state:", IBSTAT_PHYS_STATE),
			   PREFIX("Port GUID:", IBSTAT_UNUSED), PREFIX("Port ", IBSTAT_PORT) },
	[INITIAL('R')] = { PREFIX("Rate:", IBSTAT_RATE) },
	[INITIAL('S')] = { PREFIX("State:", IBSTAT_STATE), PREFIX("SM lid:", IBSTAT_UNUSED),
			   PREFIX("System image GUID:", IBSTAT_SYSTEM_GUID) },
};

/* ibstat's names, where they differ from phys_state_names. */
static const char *const phys_spellings[PHYS_STATE_COUNT] = {
	[PHYS_TRAINING] = "PortConfigurationTraining",
	[PHYS_RECOVERY] = "LinkErrorRecovery",
	[PHYS_TEST] = "PhyTest",
};

/* Without the link layer, an Ethernet port could not be told from a fabric port. */
constexpr unsigned REQUIRED_KEYS = 1 << IBSTAT_STATE | 1 << IBSTAT_RATE | 1 << IBSTAT_LAYER;
constexpr int RATE_MAX_GBPS = 100'000;

struct ibstat_line ibstat_classify_line(const char *text)
{
	for (const struct line_prefix *prefix = line_prefixes[INITIAL(*text)]; prefix->text;
	     prefix++) {
		/* Fast rejection: compare the second characters, ignoring letter case. */
		if (((text[1] ^ prefix->text[1]) & ~0x20) != 0 ||
		    strncasecmp(text, prefix->text, prefix->length) != 0)
			continue;
		const char *value = text + prefix->length;

		while (*value == ' ' || *value == '\t')
			value++;
		if (prefix->key != IBSTAT_PORT || g_ascii_isdigit(*value))
			return (struct ibstat_line){ prefix->key, value };
	}
	return (struct ibstat_line){ IBSTAT_OTHER, text };
}

static bool add_device(struct ibstat *ibstat, const char *value, struct error *error)
{
	char name[NAME_SIZE] = "";

	memcpy(name, value, MIN(strcspn(value, "'"), sizeof(name) - 1));
	text_sanitize(name);
	ibstat->is_skipping = true;
	for (size_t i = 0; i < ibstat->device_count; i++)
		if (strcmp(ibstat->devices[i].name, name) == 0)
			return error_set(
				error,
				"device '%s' appears twice: give one run of ibstat for each node, with a 'node: ' prefix",
				name);
	if (ibstat->device_count == ADAPTERS_MAX)
		return error_set(error, "more than %d devices", ADAPTERS_MAX);
	memcpy(ARRAY_PUSH(ibstat->devices, ibstat->device_count)->name, name, sizeof(name));
	ibstat->is_skipping = false;
	return true;
}

static bool add_port(struct ibstat *ibstat, struct ibstat_device *device, const char *value,
		     struct error *error)
{
	const unsigned long number = strtoul(value, nullptr, 10);

	if (number > UINT8_MAX || ibstat->port_count == PORTS_MAX ||
	    (device->port_count > 0 && number <= ibstat->ports[ibstat->port_count - 1].number)) {
		ibstat->is_skipping = true;
		return error_set(error, "unexpected port %lu of %s", number, device->name);
	}
	device->port_count++;
	*ARRAY_PUSH(ibstat->ports, ibstat->port_count) = (struct ibstat_port){
		.device = (uint16_t)(ibstat->device_count - 1),
		.number = (uint8_t)number,
	};
	return true;
}

static enum phys_state parse_phys(const char *value)
{
	if (strcmp(value, "LinkUp") == 0)
		return PHYS_LINK_UP;
	for (enum phys_state phys = 0; phys < PHYS_STATE_COUNT; phys++)
		if (phys_spellings[phys] && strcasecmp(value, phys_spellings[phys]) == 0)
			return phys;
	return phys_state_parse(value);
}

/* "400", "2.5" or "40 (FDR10)". */
static bool parse_rate(const char *value, uint32_t *rate_mbps)
{
	char *end;
	const double gbps = g_ascii_strtod(value, &end);

	if (end == value || (*end && *end != ' ') || !(gbps >= 0 && gbps <= RATE_MAX_GBPS))
		return false;
	*rate_mbps = (uint32_t)(gbps * 1000);
	return true;
}

/* A partial word such as "Infini" is truncated output, not another link layer. */
static bool parse_layer(const char *value, enum link_layer *layer)
{
	if (strcasecmp(value, "InfiniBand") == 0 || strcasecmp(value, "IB") == 0)
		*layer = LAYER_INFINIBAND;
	else if (strcasecmp(value, "Ethernet") == 0)
		*layer = LAYER_ETHERNET;
	else
		return strcasecmp(value, "Unknown") == 0 || strcasecmp(value, "Unspecified") == 0;
	return true;
}

static bool read_port_line(struct ibstat_port *port, struct ibstat_line line)
{
	switch (line.key) {
	case IBSTAT_STATE:
		port->state = strcasecmp(line.value, "Initializing") == 0
				      ? PORT_INIT
				      : port_state_parse(line.value);
		return port->state != PORT_STATE_UNKNOWN;
	case IBSTAT_PHYS_STATE:
		port->phys = parse_phys(line.value);
		return true;
	case IBSTAT_LID:
		port->lid = (uint16_t)strtoul(line.value, nullptr, 0);
		return true;
	case IBSTAT_RATE:
		return parse_rate(line.value, &port->rate_mbps);
	default:
		return parse_layer(line.value, &port->layer);
	}
}

/* The ports of an smi device may have no rate, and a Down port needs none. */
static unsigned get_required_keys(const struct ibstat *ibstat, const struct ibstat_port *port)
{
	if (text_starts_with(ibstat->devices[port->device].name, "smi"))
		return 0;
	return port->state == PORT_DOWN ? REQUIRED_KEYS & ~(1U << IBSTAT_RATE) : REQUIRED_KEYS;
}

static bool add_port_line(struct ibstat *ibstat, const struct ibstat_device *device,
			  struct ibstat_line line, struct error *error)
{
	struct ibstat_port *port =
		device->port_count ? &ibstat->ports[ibstat->port_count - 1] : nullptr;
	const unsigned key_bit = 1U << line.key;

	if (!port || (port->parsed_keys & key_bit)) {
		ibstat->is_skipping = true;
		return error_set(error, "a \"CA\" or \"Port\" line is missing after %s",
				 device->name);
	}
	if (read_port_line(port, line))
		port->parsed_keys |= key_bit;
	else if (get_required_keys(ibstat, port) & key_bit)
		return error_set(error, "invalid value '%.40s' for %s port %u", line.value,
				 device->name, port->number);
	return true;
}

static void set_system_guid(const struct ibstat *ibstat, struct ibstat_device *device,
			    uint64_t guid)
{
	const struct ibstat_device *first = ibstat->devices;

	device->system_guid = guid;
	while (first->system_guid != guid)
		first++;
	device->hca_index = guid ? (uint32_t)(first - ibstat->devices) + 1 : 0;
}

static bool add_device_line(struct ibstat *ibstat, struct ibstat_device *device,
			    struct ibstat_line line, struct error *error)
{
	switch (line.key) {
	case IBSTAT_TYPE:
		if (strncasecmp(line.value, "MT", 2) == 0)
			device->model = (uint32_t)strtoul(line.value + 2, nullptr, 10);
		break;
	case IBSTAT_PORT_COUNT:
		device->declared_port_count = (uint32_t)strtoul(line.value, nullptr, 10);
		break;
	case IBSTAT_FIRMWARE:
		g_strlcpy(device->firmware, line.value, sizeof(device->firmware));
		text_sanitize(device->firmware);
		break;
	case IBSTAT_SYSTEM_GUID:
		set_system_guid(ibstat, device, strtoull(line.value, nullptr, 16));
		break;
	case IBSTAT_PORT:
		return add_port(ibstat, device, line.value, error);
	default:
		return add_port_line(ibstat, device, line, error);
	}
	return true;
}

static bool parse_line(struct ibstat *ibstat, struct ibstat_line line, struct error *error)
{
	if (line.key == IBSTAT_DEVICE)
		return add_device(ibstat, line.value, error);
	if (line.key == IBSTAT_IBSTATUS || line.key == IBSTAT_DEVINFO) {
		ibstat->other_tool_message = line.key == IBSTAT_IBSTATUS
						     ? "this is ibstatus output: run ibstat"
						     : "this is ibv_devinfo output: run ibstat";
		ibstat->is_skipping = true;
	}
	if (ibstat->is_skipping || line.key == IBSTAT_UNUSED)
		return true;
	if (ibstat->device_count == 0)
		return error_set(error, "ibstat output must start with a \"CA\" line");
	return add_device_line(ibstat, &ibstat->devices[ibstat->device_count - 1], line, error);
}

bool ibstat_add_line(struct ibstat *ibstat, struct ibstat_line line, struct error *error)
{
	if (parse_line(ibstat, line, error) || ibstat->error_message)
		return true;
	ibstat->error_message =
		ibstat->device_count ? "ibstat output is garbled" : "ibstat output lacks its start";
	return false;
}

bool ibstat_port_is_complete(const struct ibstat *ibstat, const struct ibstat_port *port)
{
	return (get_required_keys(ibstat, port) & ~port->parsed_keys) == 0;
}

const char *ibstat_get_error(const struct ibstat *ibstat)
{
	bool is_complete = true;

	if (ibstat->error_message)
		return ibstat->error_message;
	if (ibstat->device_count == 0)
		return ibstat->other_tool_message ? ibstat->other_tool_message
						  : "ibstat output lacks its start";
	for (size_t i = 0; i < ibstat->device_count; i++)
		is_complete &= ibstat->devices[i].port_count >=
			       MAX(ibstat->devices[i].declared_port_count, 1);
	for (size_t i = 0; i < ibstat->port_count; i++)
		is_complete &= ibstat_port_is_complete(ibstat, &ibstat->ports[i]);
	return is_complete ? nullptr : "ibstat output is cut short";
}

static bool is_same_device(const struct ibstat_device *a, const struct ibstat_device *b)
{
	return a->model == b->model && a->hca_index == b->hca_index &&
	       strcmp(a->name, b->name) == 0 && strcmp(a->firmware, b->firmware) == 0;
}

static bool is_same_port(const struct ibstat_port *a, const struct ibstat_port *b)
{
	return a->device == b->device && a->number == b->number && a->layer == b->layer &&
	       a->state == b->state && a->phys == b->phys && a->rate_mbps == b->rate_mbps &&
	       (a->state != PORT_DOWN || a->lid == b->lid);
}

bool ibstat_is_equivalent(const struct ibstat *a, const struct ibstat *b)
{
	bool equal = a->device_count == b->device_count && a->port_count == b->port_count;

	for (size_t i = 0; equal && i < a->device_count; i++)
		equal = is_same_device(&a->devices[i], &b->devices[i]);
	for (size_t i = 0; equal && i < a->port_count; i++)
		equal = is_same_port(&a->ports[i], &b->ports[i]);
	return equal;
}

void ibstat_free(struct ibstat *ibstat)
{
	free(ibstat->devices);
	free(ibstat->ports);
}
