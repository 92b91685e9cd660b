/* ctl LAB_DIR WORD...: sends one command to labd and prints its answer. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "wire.h"

static int connect_to_labd(const char *lab_dir)
{
	struct sockaddr_un address = { AF_UNIX, CONTROL_SOCKET };
	int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	/* A relative name, because socket paths are limited to 107 bytes. */
	if (chdir(lab_dir) || connect(fd, (struct sockaddr *)&address, sizeof(address)))
		err(1, "no lab is running in %s", lab_dir);
	return fd;
}

static void send_arguments(int fd, char **arguments)
{
	struct {
		struct call call;
		char text[1024];
	} message = { .call.kind = CALL_COMMAND };
	size_t used = 0;

	for (; *arguments; arguments++) {
		size_t size = strlen(*arguments) + 1;

		if (used + size > sizeof(message.text))
			errx(1, "command too long");
		memcpy(message.text + used, *arguments, size);
		used += size;
	}
	if (send(fd, &message, sizeof(message.call) + used, 0) < 0)
		err(1, "cannot send the command");
}

int main(int argc, char **argv)
{
	struct {
		struct reply reply;
		char text[REPLY_DATA_MAX + 1];
	} response = {};
	static char name[] = "lab";
	int fd;

	program_invocation_short_name = name;
	if (argc < 3)
		errx(2, "usage: ctl LAB_DIR WORD...");
	fd = connect_to_labd(argv[1]);
	send_arguments(fd, argv + 2);
	if (recv(fd, &response, sizeof(response) - 1, 0) < (ssize_t)sizeof(response.reply))
		errx(1, "labd gave no answer; see %s/labd.log", argv[1]);
	if (response.reply.error)
		errx(1, "%s", response.text);
	fputs(response.text, stdout);
	return 0;
}
