/* A switch's adaptive routing mode, fans and ASIC temperature. Zero means not queried. */
#ifndef IBGATE_TOPOLOGY_SWITCH_STATUS_H
#define IBGATE_TOPOLOGY_SWITCH_STATUS_H

#include <stdint.h>

enum switch_reading {
	SWITCH_NOT_QUERIED,
	/* The query timed out or was rejected, or the value is implausible. */
	SWITCH_UNREAD,
	SWITCH_READ,
};

struct switch_status {
	enum switch_reading routing_reading;
	/* Packets may leave by another port than the LFT's. */
	bool is_adaptive;

	enum switch_reading fan_reading;
	/* Bit N: tachometer N is below its minimum speed. */
	uint16_t failed_fan_mask;

	enum switch_reading temperature_reading;
	double temperature_c;
	double temperature_limit_c;
};

/*
 * The decoders take MAD_DATA_SIZE bytes of untrusted response data. If the value is plausible they
 * store it, and set its reading to SWITCH_READ.
 */

/* Returns the ARInfo setting as text, such as "on, SLs 0xfffe", or null. Free it with g_free(). */
char *switch_decode_ar_info(struct switch_status *status, const uint8_t *data);
/* MTMP of sensor 0. */
void switch_decode_temperature(struct switch_status *status, const uint8_t *data);
/* FORE. Returns true if it flags a fan: switch_confirm_fans() then completes the reading. */
bool switch_decode_fans(struct switch_status *status, const uint8_t *data);
/* MFCR, which must list every flagged tachometer as present. */
void switch_confirm_fans(struct switch_status *status, const uint8_t *data);

#endif
