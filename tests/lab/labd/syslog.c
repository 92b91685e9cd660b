/* Each node's /dev/log, which appends to a file: "LEVEL TAG[PID]: MESSAGE". */
#include <sys/socket.h>

#include "labd.h"

#define LOG_FILE "syslog"

constexpr int MESSAGE_SIZE = 64 << 10;
constexpr int STAMP_LENGTH = sizeof("Jan  1 00:00:00 ") - 1;
constexpr int LEVEL_INFO = 6;

/* One message is one line, so control characters are spelled as rsyslog does: #012. */
static void put_message(FILE *out, char *message)
{
	static const char *const levels[] = { "emerg",   "alert",  "crit", "err",
					      "warning", "notice", "info", "debug" };
	unsigned long priority = LEVEL_INFO;

	if (*message == '<') {
		priority = strtoul(message + 1, &message, 10);
		message += strnlen(message, 1 + STAMP_LENGTH);
	}
	fprintf(out, "%s ", levels[priority % COUNT(levels)]);
	for (const unsigned char *c = (unsigned char *)message; *c; c++)
		if (*c != '\n' || c[1])
			fprintf(out, *c < ' ' ? "#%03o" : "%c", *c);
	fputc('\n', out);
}

void syslog_drain(const struct node *node)
{
	static char message[MESSAGE_SIZE];
	FILE *out = fopen(get_node_path(node, LOG_FILE), "ae");
	ssize_t size;

	if (!out)
		err(1, "%s", get_node_path(node, LOG_FILE));
	while ((size = recv(node->log_fd, message, sizeof(message) - 1, 0)) >= 0) {
		message[size] = '\0';
		put_message(out, message);
	}
	fclose(out);
}

void syslog_clear(const struct node *node)
{
	syslog_drain(node);
	tree_overwrite(get_node_path(node, LOG_FILE), "", 0);
}
