#include "ethtool.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/ethtool.h>

#include "../wire.h"

/* Like Linux 6.12, it ignores the caller's count and writes every statistic. */
static bool copy_statistics(FILE *file, void *command)
{
	struct ethtool_drvinfo *info = command;
	struct ethtool_gstrings *names = command;
	struct ethtool_stats *values = command;
	char line[2 * ETH_GSTRING_LEN];
	size_t count = 0;

	for (; fgets(line, sizeof(line), file); count++) {
		char *value = line;
		const char *name = strsep(&value, " ");

		if (names->cmd == ETHTOOL_GSTRINGS)
			snprintf((char *)&names->data[count * ETH_GSTRING_LEN], ETH_GSTRING_LEN,
				 "%.*s", ETH_GSTRING_LEN - 1, name);
		else if (values->cmd == ETHTOOL_GSTATS && value)
			values->data[count] = strtoull(value, nullptr, 10);
	}
	if (info->cmd == ETHTOOL_GDRVINFO)
		info->n_stats = count;
	else if (names->cmd == ETHTOOL_GSTRINGS)
		names->len = count;
	else if (values->cmd == ETHTOOL_GSTATS)
		values->n_stats = count;
	else
		return false;
	return true;
}

bool answer_ethtool_request(const struct ifreq *request)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/class/net/%.*s/" ETHTOOL_FILE, IFNAMSIZ,
		 request->ifr_name);

	FILE *file = fopen(path, "re");

	if (!file)
		return false;

	const bool is_answered = copy_statistics(file, request->ifr_data);

	fclose(file);
	return is_answered;
}
