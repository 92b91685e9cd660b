/* The only module that reads a clock. */
#ifndef IBGATE_UTIL_CLOCK_H
#define IBGATE_UTIL_CLOCK_H

#include <stdint.h>

#include "util/timestamp.h"

/* Deadlines are absolute values of this clock. */
int64_t clock_get_monotonic_ms(void);
/* The time until `deadline_ms`, clamped to 0..INT_MAX for poll(). */
int clock_get_remaining_ms(int64_t deadline_ms);
struct clock_reading clock_read(void);

#endif
