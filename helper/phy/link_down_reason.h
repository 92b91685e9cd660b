/* Why a link last went down, as NVIDIA's firmware records it. */
#ifndef IBGATE_PHY_LINK_DOWN_REASON_H
#define IBGATE_PHY_LINK_DOWN_REASON_H

enum link_down_reason {
	LINK_DOWN_REASON_UNKNOWN,
	/* Also what a port sees when its peer loses power, so it proves no fault. */
	LINK_DOWN_REASON_SIGNAL,
	LINK_DOWN_REASON_LINK_LAYER,
	LINK_DOWN_REASON_MODULE,
	LINK_DOWN_REASON_PEER_FAULT,
	LINK_DOWN_REASON_COMMAND,
	LINK_DOWN_REASON_UNPLUGGED,
	LINK_DOWN_REASON_RESET,
	LINK_DOWN_REASON_PEER_RESET,
	LINK_DOWN_REASON_COUNT
};

/* For stored files and JSON: "peer_reset". */
extern const char *const link_down_reason_names[LINK_DOWN_REASON_COUNT];

/* Classifies the local and remote reason codes of PDDR page 6. */
enum link_down_reason link_down_reason_from_codes(unsigned local_code, unsigned remote_code);
/* Converts the reason at the peer to that at the local end. */
enum link_down_reason link_down_reason_reverse(enum link_down_reason reason);
/* Whether a command, an unplugged cable or a reset caused the link-down, which is then no flap. */
bool link_down_is_intentional(enum link_down_reason reason);
/* Returns a sentence fragment: "the peer was reset". */
const char *link_down_reason_describe(enum link_down_reason reason);

#endif
