#include "drain/port_baseline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "drain/reason.h"
#include "drain/reason_parser.h"
#include "ib/switch_name.h"

constexpr int SLOT_DIGITS = 4;

struct slot_text {
	char text[SLOT_DIGITS + 1];
};

/* By PCI address, since device names can change at a boot. */
static struct slot_text format_slot(const struct port_record *record)
{
	char key[2 * NAME_SIZE];
	struct slot_text slot;

	TEXT_SET(key, "%s/%u", record->pci[0] ? record->pci : record->device, record->number);
	TEXT_SET(slot.text, "%04x", (unsigned)(text_hash(key) % 65521));
	return slot;
}

static char get_leaf_letter(const struct port_record *record)
{
	if (record->is_isolated)
		return 'i';
	return record->peer_had_uplinks ? 'u' : '-';
}

struct port_baseline port_baseline_from_history(const struct history *history)
{
	struct port_baseline baseline = { "" };
	char previous_prefix[32] = "";

	for (const struct port_record *record = history->ports;
	     record < history->ports + history->port_count; record++) {
		char prefix[sizeof(previous_prefix)];
		char entry[2 * sizeof(prefix)] = "";

		if (!record->was_active)
			continue;
		TEXT_SET(prefix, "%s:%s:%c:", width_names[record->best.width],
			 speed_names[record->best.speed], get_leaf_letter(record));
		if (strcmp(prefix, previous_prefix) != 0)
			TEXT_SET(entry, "%s%s", baseline.text[0] ? "/" : "", prefix);
		TEXT_ADD(entry, "%s", format_slot(record).text);
		if (strlen(baseline.text) + strlen(entry) >= sizeof(baseline.text))
			break;
		TEXT_ADD(baseline.text, "%s", entry);
		TEXT_SET(previous_prefix, "%s", prefix);
	}
	return baseline;
}

/* What this boot has read from the peer port or the leaf takes precedence. */
static void restore_port(struct port_record *record, struct link_rate best, char leaf_letter)
{
	record->was_active = true;
	if (!record->best_verified && link_rate_to_mbps(best) > link_rate_to_mbps(record->best))
		record->best = best;
	if (!record->peer_had_uplinks && leaf_letter != '-') {
		record->peer_had_uplinks = true;
		record->is_isolated = leaf_letter == 'i';
	}
}

static bool contains_slot(const char *slots, struct slot_text slot)
{
	for (size_t i = 0; i + SLOT_DIGITS <= strlen(slots); i += SLOT_DIGITS)
		if (memcmp(slots + i, slot.text, SLOT_DIGITS) == 0)
			return true;
	return false;
}

static void restore_group(char *group, int64_t since_time_s, struct history *history)
{
	const char *width = strsep(&group, ":");
	const char *speed = strsep(&group, ":");
	const char *leaf = strsep(&group, ":");

	if (!group || strlen(leaf) != 1 || !strchr("ui-", leaf[0]))
		return;
	const struct link_rate best = { width_parse(width), speed_parse(speed) };

	for (size_t i = 0; i < history->port_count; i++)
		if (history->ports[i].first_seen_time_s >= since_time_s &&
		    contains_slot(group, format_slot(&history->ports[i])))
			restore_port(&history->ports[i], best, leaf[0]);
}

void port_baseline_restore(const struct port_baseline *baseline, int64_t since_time_s,
			   struct history *history)
{
	struct port_baseline copy = *baseline;

	for (char *groups = copy.text; groups && !history->accept_time_s;)
		restore_group(strsep(&groups, "/"), since_time_s, history);
}

/* Raises `rate` to the right-hand sides in "2X<4X and HDR<NDR". */
static struct link_rate parse_required_rate(const char *text, struct link_rate rate)
{
	while ((text = strchr(text, '<'))) {
		char name[8];

		text++;
		TEXT_SET(name, "%.*s", (int)strcspn(text, " "), text);
		rate.width = MAX(rate.width, width_parse(name));
		rate.speed = MAX(rate.speed, speed_parse(name));
	}
	return rate;
}

static bool is_same_peer(const struct link_end *a, const struct link_end *b)
{
	/* As a reason spells them. */
	return a->port == b->port &&
	       strcmp(reason_from_text(switch_get_name(a->name).text, false).text,
		      reason_from_text(switch_get_name(b->name).text, false).text) == 0;
}

/* At a boot, the name of a missing HCA passes to the next one, so its peer port identifies it. */
static bool is_named_by_fault(const struct port_record *record, const struct reason_fault *fault)
{
	if (fault->cause == CAUSE_HCA && fault->peer.port && record->peer.end.port)
		return is_same_peer(&record->peer.end, &fault->peer);
	return strcmp(record->name, fault->port) == 0 || strcmp(record->device, fault->port) == 0 ||
	       strcmp(record->pci, fault->port) == 0;
}

/* Returns false if the history does not have the port or device. */
static bool restore_fault(const struct reason_fault *fault, struct history *history)
{
	bool is_found = false;

	for (struct port_record *record = history->ports;
	     record < history->ports + history->port_count; record++) {
		bool is_port = strcmp(record->name, fault->port) == 0;

		is_found |= is_named_by_fault(record, fault);
		/* A PCIe fault names a device, whose port may never have been cabled. */
		if (is_port && fault->cause_mask != 1U << CAUSE_PCIE)
			restore_port(record, parse_required_rate(fault->text, record->best),
				     strstr(fault->text, "isolated") ? 'i' : '-');
	}
	return is_found;
}

uint32_t port_baseline_restore_from_reason(const char *reason, struct history *history)
{
	const char *cursor = reason_get_faults(reason);
	uint32_t port_count = 0;
	uint32_t stated_count = 0;
	struct reason_fault fault;

	if (history->accept_time_s)
		return 0;
	while (reason_parse_next_fault(&cursor, &fault)) {
		/* "7 of 8 ports found" */
		const char *total = strstr(fault.text, " of ");

		if (fault.port[0])
			port_count += !restore_fault(&fault, history);
		else if (total)
			stated_count = (uint32_t)MIN(strtoul(total + strlen(" of "), nullptr, 10),
						     HISTORY_PORTS_MAX);
	}
	for (size_t i = 0; i < history->port_count; i++)
		port_count += history->ports[i].was_active;
	return MAX(MAX(port_count, stated_count), history->expected_ports);
}
