#include "ib/counter.h"

#include <stdckdint.h>

const struct counter_kind counter_kinds[] = {
	[COUNTER_SYMBOL_ERRORS] = { "symbol_errors", "symbol errors", GROUP_PHYSICAL, 16 },
	[COUNTER_RECEIVE_ERRORS] = { "receive_errors", "receive errors", GROUP_PHYSICAL, 16 },
	[COUNTER_LINK_RECOVERIES] = { "link_recoveries", "link recoveries", GROUP_PHYSICAL, 8 },
	[COUNTER_LINK_INTEGRITY] = { "integrity_errors", "integrity errors", GROUP_PHYSICAL, 4 },
	[COUNTER_BUFFER_OVERRUNS] = { "buffer_overruns", "buffer overruns", GROUP_PHYSICAL, 4 },
	[COUNTER_LINK_DOWNED] = { "link_downs", "link-downs", GROUP_FLAP, 8 },
	[COUNTER_TRANSMIT_DISCARDS] = { "transmit_discards", "transmit discards", GROUP_CONGESTION,
					16 },
	[COUNTER_TRANSMIT_WAIT] = { "transmit_wait", "transmit wait", GROUP_CONGESTION, 32 },
	[COUNTER_VL15_DROPS] = { "vl15_drops", "VL15 drops", GROUP_CONTROL, 16 },
	[COUNTER_TRANSMIT_DATA] = { "transmit_words", "words sent", GROUP_TRAFFIC, 32 },
	[COUNTER_RECEIVE_DATA] = { "receive_words", "words received", GROUP_TRAFFIC, 32 },
};

void counter_set(struct counters *counters, enum counter counter, uint64_t value, bool wide)
{
	const uint16_t bit = 1U << counter;

	counters->known |= bit;
	counters->wide = wide ? counters->wide | bit : counters->wide & ~bit;
	counters->value[counter] = value;
}

bool counter_is_known(const struct counters *counters, enum counter counter)
{
	return counters->known & 1U << counter;
}

bool counter_is_wide(const struct counters *counters, enum counter counter)
{
	return counters->wide & 1U << counter;
}

bool counter_is_saturated(const struct counters *counters, enum counter counter)
{
	const unsigned bits = counter_is_wide(counters, counter) ? 64 : counter_kinds[counter].bits;

	return counter_is_known(counters, counter) &&
	       counters->value[counter] == UINT64_MAX >> (64 - bits);
}

uint64_t get_value_delta(uint64_t previous, uint64_t current)
{
	return current >= previous ? current - previous : current;
}

static bool is_comparable(const struct counters *before, const struct counters *after,
			  enum counter counter)
{
	return counter_is_known(before, counter) && counter_is_known(after, counter) &&
	       counter_is_wide(before, counter) == counter_is_wide(after, counter);
}

/* Tools may clear traffic and congestion counters alone, but clear the physical ones together. */
static bool errors_were_reset(const struct counters *before, const struct counters *after)
{
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if (counter_kinds[counter].group == GROUP_PHYSICAL &&
		    is_comparable(before, after, counter) &&
		    after->value[counter] < before->value[counter])
			return true;
	return false;
}

uint64_t counter_get_delta(const struct counters *before, const struct counters *after,
			   enum counter counter)
{
	if (!is_comparable(before, after, counter))
		return 0;
	if (counter_kinds[counter].group == GROUP_PHYSICAL &&
	    after->value[counter] > before->value[counter] && errors_were_reset(before, after))
		return after->value[counter];
	return get_value_delta(before->value[counter], after->value[counter]);
}

bool counters_were_reset(const struct counters *before, const struct counters *after)
{
	const unsigned comparable = before->known & after->known;

	/* One reading is from sysfs, where mlx5 counts only the traffic of this PCI function. */
	if ((before->wide ^ after->wide) & comparable)
		return false;
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
		if ((comparable >> counter & 1) && after->value[counter] < before->value[counter])
			return true;
	return false;
}

uint64_t add_saturating(uint64_t a, uint64_t b)
{
	uint64_t sum;

	return ckd_add(&sum, a, b) ? UINT64_MAX : sum;
}

uint64_t subtract_saturating(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}
