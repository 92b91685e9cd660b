#include "util/clock.h"

#include <fcntl.h>
#include <limits.h>
#include <time.h>

#include "util/file.h"

static int64_t read_clock_ms(clockid_t clock)
{
	struct timespec now = {};

	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

int64_t clock_get_monotonic_ms(void)
{
	return read_clock_ms(CLOCK_MONOTONIC);
}

int clock_get_remaining_ms(int64_t deadline_ms)
{
	const int64_t remaining_ms = deadline_ms - clock_get_monotonic_ms();

	return remaining_ms < 0 ? 0 : remaining_ms > INT_MAX ? INT_MAX : (int)remaining_ms;
}

struct clock_reading clock_read(void)
{
	struct clock_reading now = {
		.wall_time_s = read_clock_ms(CLOCK_REALTIME) / 1000,
		.uptime_s = read_clock_ms(CLOCK_BOOTTIME) / 1000,
	};

	file_read_line(AT_FDCWD, "/proc/sys/kernel/random/boot_id", now.boot_id,
		       sizeof(now.boot_id));
	return now;
}
