#include "phy/link_down_reason.h"

const char *const link_down_reason_names[LINK_DOWN_REASON_COUNT] = {
	"unknown", "signal",    "link_layer", "module",     "peer_fault",
	"command", "unplugged", "reset",      "peer_reset",
};

static enum link_down_reason classify_code(unsigned code)
{
	/* clang-format off */
	switch (code) {
	/* 16 and 18 are commands on a link with a high BER. */
	case 2: case 3: case 4: case 5: case 6: case 7: case 8: case 9: case 10: case 16: case 18:
	case 28: case 29: case 30: case 39: case 43: case 45: case 47: case 58: case 66:
		return LINK_DOWN_REASON_SIGNAL;
	case 11: case 12: case 13: case 14: case 31:
		return LINK_DOWN_REASON_LINK_LAYER;
	case 24: case 25: case 26: case 27: case 35: case 41: case 46: case 60:
		return LINK_DOWN_REASON_MODULE;
	case 20: case 21:
		return LINK_DOWN_REASON_PEER_FAULT;
	case 15: case 17: case 22: case 32: case 33: case 34: case 36: case 48:
		return LINK_DOWN_REASON_COMMAND;
	case 23:
		return LINK_DOWN_REASON_UNPLUGGED;
	case 37:
		return LINK_DOWN_REASON_PEER_RESET;
	case 38:
		return LINK_DOWN_REASON_RESET;
	default:
		return LINK_DOWN_REASON_UNKNOWN;
	}
	/* clang-format on */
}

enum link_down_reason link_down_reason_reverse(enum link_down_reason reason)
{
	if (reason == LINK_DOWN_REASON_RESET)
		return LINK_DOWN_REASON_PEER_RESET;
	return reason == LINK_DOWN_REASON_PEER_RESET ? LINK_DOWN_REASON_RESET : reason;
}

enum link_down_reason link_down_reason_from_codes(unsigned local_code, unsigned remote_code)
{
	const enum link_down_reason local = classify_code(local_code);
	const enum link_down_reason remote = link_down_reason_reverse(classify_code(remote_code));

	/* An action at the peer can look like a lost signal here. */
	return !local || (link_down_is_intentional(remote) && !link_down_is_intentional(local))
		       ? remote
		       : local;
}

bool link_down_is_intentional(enum link_down_reason reason)
{
	return reason >= LINK_DOWN_REASON_COMMAND;
}

const char *link_down_reason_describe(enum link_down_reason reason)
{
	static const char *const descriptions[LINK_DOWN_REASON_COUNT] = {
		[LINK_DOWN_REASON_UNKNOWN] = "unknown reason",
		[LINK_DOWN_REASON_SIGNAL] = "bad or lost signal",
		[LINK_DOWN_REASON_LINK_LAYER] = "link layer error",
		[LINK_DOWN_REASON_MODULE] = "transceiver fault",
		[LINK_DOWN_REASON_PEER_FAULT] = "the peer signalled a fault",
		[LINK_DOWN_REASON_COMMAND] = "an administrator's command",
		[LINK_DOWN_REASON_UNPLUGGED] = "the cable was unplugged",
		[LINK_DOWN_REASON_RESET] = "the device was reset",
		[LINK_DOWN_REASON_PEER_RESET] = "the peer was reset",
	};

	return descriptions[reason];
}
