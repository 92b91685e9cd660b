/* A port's counters, and the delta between two readings. */
#ifndef IBGATE_IB_COUNTER_H
#define IBGATE_IB_COUNTER_H

#include <stdint.h>

enum counter {
	COUNTER_SYMBOL_ERRORS,
	COUNTER_RECEIVE_ERRORS,
	COUNTER_LINK_RECOVERIES,
	COUNTER_LINK_INTEGRITY,
	COUNTER_BUFFER_OVERRUNS,
	COUNTER_LINK_DOWNED,
	COUNTER_TRANSMIT_DISCARDS,
	COUNTER_TRANSMIT_WAIT,
	COUNTER_VL15_DROPS,
	COUNTER_TRANSMIT_DATA,
	COUNTER_RECEIVE_DATA,
	COUNTER_COUNT
};

enum counter_group {
	GROUP_PHYSICAL,
	GROUP_FLAP,
	GROUP_CONGESTION,
	GROUP_CONTROL,
	GROUP_TRAFFIC,
};

struct counter_kind {
	/* In JSON, metrics and stored files: "symbol_errors". */
	const char *name;
	/* In sentences: "symbol errors". */
	const char *title;
	enum counter_group group;
	/* Its width in PortCounters, where it saturates. */
	uint8_t bits;
};

/* One reading. Each mask has a bit, 1 << counter. */
struct counters {
	uint16_t known;
	/* Read from the 64-bit counter of PortCountersExtended. */
	uint16_t wide;
	uint64_t value[COUNTER_COUNT];
};

extern const struct counter_kind counter_kinds[COUNTER_COUNT];

/* Stores a value; `wide` if it is from a 64-bit field. */
void counter_set(struct counters *counters, enum counter counter, uint64_t value, bool wide);
bool counter_is_known(const struct counters *counters, enum counter counter);
bool counter_is_wide(const struct counters *counters, enum counter counter);
/* Whether it is at its maximum, where it hides new errors. */
bool counter_is_saturated(const struct counters *counters, enum counter counter);
/* Returns the increase, or `current` if that is lower: the counter was reset. */
uint64_t get_value_delta(uint64_t previous, uint64_t current);
/*
 * The same, or 0 unless both readings hold the counter at the same width. A physical error counter
 * that rose while another one fell was reset too, and has overtaken its old value.
 */
uint64_t counter_get_delta(const struct counters *before, const struct counters *after,
			   enum counter counter);
/* Whether any counter is lower in `after`. */
bool counters_were_reset(const struct counters *before, const struct counters *after);

/* Counter values come from the fabric, so arithmetic on them must not wrap. */
uint64_t add_saturating(uint64_t a, uint64_t b);
uint64_t subtract_saturating(uint64_t a, uint64_t b);

#endif
