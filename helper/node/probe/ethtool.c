#include "node/probe/ethtool.h"

#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/string_util.h"

/*
 * The kernel writes as many statistics as the driver has at that moment, whatever the buffer's
 * size, and `ethtool -L` can raise their count between two calls. mlx5 has under 100 for each of at
 * most 256 channels. Pages of the margin that stay unwritten cost nothing.
 */
constexpr size_t STATISTICS_MARGIN = 32'768;

static bool run_command(int fd, const char *interface, void *command)
{
	struct ifreq request = { .ifr_data = command };

	TEXT_SET(request.ifr_name, "%s", interface);
	return ioctl(fd, SIOCETHTOOL, &request) == 0;
}

/* Returns 0 on failure. */
static size_t get_statistic_count(int fd, const char *interface)
{
	struct ethtool_drvinfo info = { .cmd = ETHTOOL_GDRVINFO };

	return run_command(fd, interface, &info) ? info.n_stats : 0;
}

/* Returns the index of `name`, or `names->len` if there is none. */
static size_t find_name(const struct ethtool_gstrings *names, const char *name)
{
	size_t i = 0;

	/* cppcheck-suppress ctunullpointerOutOfMemory ; xcalloc() aborts */
	while (i < names->len &&
	       strncmp((const char *)&names->data[i * ETH_GSTRING_LEN], name, ETH_GSTRING_LEN) != 0)
		i++;
	return i;
}

static bool read_statistic(int fd, const char *interface, size_t capacity, const char *name,
			   uint64_t *value)
{
	struct ethtool_gstrings *names = xcalloc(1, sizeof(*names) + capacity * ETH_GSTRING_LEN);
	struct ethtool_stats *values = xcalloc(1, sizeof(*values) + capacity * sizeof(*value));

	names->cmd = ETHTOOL_GSTRINGS;
	names->string_set = ETH_SS_STATS;
	values->cmd = ETHTOOL_GSTATS;

	const size_t index = run_command(fd, interface, names) ? find_name(names, name) : SIZE_MAX;
	/* With another count, the index may be that of another statistic. */
	const bool ok = index < names->len && run_command(fd, interface, values) &&
			values->n_stats == names->len;

	if (ok)
		*value = values->data[index];
	free(values);
	free(names);
	return ok;
}

bool ethtool_read_statistic(const char *interface, const char *name, uint64_t *value)
{
	const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return false;

	const size_t count = get_statistic_count(fd, interface);
	const bool ok =
		count > 0 && read_statistic(fd, interface, count + STATISTICS_MARGIN, name, value);

	close(fd);
	return ok;
}
