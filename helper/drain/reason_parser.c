#include "drain/reason_parser.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "drain/reason.h"

const char *const drain_cause_names[CAUSE_COUNT] = {
	[CAUSE_OTHER] = "other",         [CAUSE_LINK_DOWN] = "link_down",
	[CAUSE_SWITCH] = "switch",       [CAUSE_HCA] = "hca",
	[CAUSE_LINK_RATE] = "link_rate", [CAUSE_ERRORS] = "errors",
	[CAUSE_FLAPPING] = "flapping",   [CAUSE_TRANSCEIVER] = "transceiver",
	[CAUSE_PCIE] = "pcie",           [CAUSE_CONFIGURATION] = "configuration",
};

/* It is followed by the interface's name, which may contain any other keyword. */
static const char INTERFACE_PREFIX[] = "interface ";

/*
 * The first row whose keyword occurs in a fault's text gives its cause. "module", "not answering"
 * and "dropped" are the fault texts of 0.1.0.
 */
static const struct {
	const char *keyword;
	enum drain_cause cause;
} keywords[] = {
	{ INTERFACE_PREFIX, CAUSE_CONFIGURATION },
	{ "PCIe", CAUSE_PCIE },
	{ "MTU", CAUSE_CONFIGURATION },
	{ "GID", CAUSE_CONFIGURATION },
	{ "no longer InfiniBand", CAUSE_CONFIGURATION },
	{ "P_Key", CAUSE_CONFIGURATION },
	{ "wrong rail", CAUSE_CONFIGURATION },
	{ "isolated", CAUSE_SWITCH },
	{ "no subnet manager", CAUSE_SWITCH },
	{ "transceiver", CAUSE_TRANSCEIVER },
	{ "module", CAUSE_TRANSCEIVER },
	{ "power", CAUSE_TRANSCEIVER },
	{ "down", CAUSE_LINK_DOWN },
	{ "stuck in", CAUSE_LINK_DOWN },
	{ "<", CAUSE_LINK_RATE },
	{ "flapping", CAUSE_FLAPPING },
	{ "flapped", CAUSE_FLAPPING },
	{ "dropped", CAUSE_FLAPPING },
	{ "BER", CAUSE_ERRORS },
	{ "errors", CAUSE_ERRORS },
	{ "found", CAUSE_HCA },
	{ "missing", CAUSE_HCA },
	{ "not responding", CAUSE_HCA },
	{ "not answering", CAUSE_HCA },
	{ "failing", CAUSE_HCA },
	{ "unusable", CAUSE_HCA },
	{ "unreadable", CAUSE_HCA },
	{ "hot", CAUSE_HCA },
};

static enum drain_cause classify_fault(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		if (strstr(text, keywords[i].keyword))
			return keywords[i].cause;
	return CAUSE_OTHER;
}

/* "2X<4X and PCIe x8<x16" */
static void classify_joined_faults(struct reason_fault *fault)
{
	for (const char *rest = fault->text; rest;) {
		const char *separator = strstr(rest, FAULT_SEPARATOR);
		char text[sizeof(fault->text)];

		TEXT_SET(text, "%.*s", (int)(separator ? separator - rest : INT_MAX), rest);
		const enum drain_cause cause = classify_fault(text);

		if (rest == fault->text)
			fault->cause = cause;
		fault->cause_mask |= 1U << cause;
		rest = separator ? separator + strlen(FAULT_SEPARATOR) : nullptr;
	}
}

/* "leaf07 port 12", or a name alone. Modifies `text`. */
static struct link_end parse_peer(char *text)
{
	struct link_end peer = {};
	char *number = strrchr(text, ' ');

	if (number && number - text > 5 && text_starts_with(number - 5, " port ")) {
		peer.port = (uint8_t)strtoul(number, nullptr, 10);
		number[-5] = '\0';
	}
	TEXT_SET(peer.name, "%s", text);
	return peer;
}

/* "7 of 8 ports found", "no ports found" and "interface ib0 down" name no port. */
static bool starts_with_port(const char *text)
{
	return text[strspn(text, "0123456789")] != ' ' && !text_starts_with(text, "no ") &&
	       !text_starts_with(text, INTERFACE_PREFIX);
}

bool reason_parse_next_fault(const char **cursor, struct reason_fault *fault)
{
	const char *separator = strstr(*cursor, "; ");
	const size_t length = separator ? (size_t)(separator - *cursor) : strlen(*cursor);
	char text[REASON_SIZE];

	/* The last entry may be "+3 more". */
	if (length == 0 || **cursor == '+')
		return false;
	TEXT_SET(text, "%.*s", (int)length, *cursor);
	*cursor += length + (separator ? 2 : 0);
	text_sanitize(text);
	*fault = (struct reason_fault){};

	char *peer = strstr(text, ", ");

	if (peer) {
		*peer = '\0';
		fault->peer = parse_peer(peer + 2);
	}

	const size_t port_length = starts_with_port(text) ? strcspn(text, " ") : 0;

	TEXT_SET(fault->port, "%.*s", (int)port_length, text);
	TEXT_SET(fault->text, "%s", text_trim(text + port_length));
	classify_joined_faults(fault);
	return true;
}

enum drain_cause reason_get_cause(const char *reason)
{
	const char *cursor = reason_get_faults(reason);
	struct reason_fault fault;

	return reason_parse_next_fault(&cursor, &fault) ? fault.cause : CAUSE_OTHER;
}
