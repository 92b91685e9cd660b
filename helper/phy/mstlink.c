#include "phy/mstlink.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "paths.h"
#include "phy/mlxlink.h"
#include "storage/json_parser.h"
#include "util/file.h"
#include "util/string_util.h"
#include "util/subprocess.h"

/* In spite of --json, a device that cannot be opened gives a line "-E- ..." among colour codes. */
static bool parse_error_message(const struct program_result *result, struct error *error)
{
	const char *line = strstr(result->error_output, "-E- ");

	if (!line)
		line = strstr(result->output, "-E- ");
	if (!line)
		return error_set(error, "it printed no JSON, and exited with %d", result->status);
	line += strlen("-E- ");
	return error_set(error, "%.*s", (int)strcspn(line, "\n\033"), line);
}

static bool parse_output(struct mstlink_query *query, const struct program_result *result)
{
	const char *start = strchr(result->output, '{');
	const double *ber = query->sample.ber;

	query->document =
		start ? json_parse_bounded(start, strlen(start), JSON_DISABLE_EOF_CHECK, nullptr)
		      : nullptr;
	if (!query->document)
		return parse_error_message(result, &query->error);
	if (!mlxlink_parse_json(query->document, &query->sample, &query->error))
		return false;
	if (!isnan(ber[BER_POST_FEC]) || !isnan(ber[BER_SYMBOL]))
		return true;
	const char *error_message = mlxlink_get_error(query->document);
	return error_set(&query->error, "%s",
			 error_message ? error_message : "it gave no bit error ratio");
}

static void *run_query(void *context)
{
	struct mstlink_query *query = context;
	char port[4];
	/* Each port of a ConnectX-4 or later has a PCI function of its own, and needs no number. */
	const char *argv[] = { query->program,
			       "-d",
			       query->pci,
			       "-m",
			       "-c",
			       "--json",
			       query->port > 1 ? "-p" : nullptr,
			       port,
			       nullptr };
	const char *const environment[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C",
					    nullptr };
	struct program program = { argv, environment, .deadline_ms = query->deadline_ms,
				   .survives_timeout = true };
	struct program_result result = {};

	TEXT_SET(port, "%u", query->port);
	query->succeeded =
		program_run(&program, &result, &query->error) && parse_output(query, &result);
	program_result_free(&result);
	return nullptr;
}

/* Every mstlink inherits the returned descriptor, so the lock lasts until the last has exited. */
static int acquire_lock(const char *node, struct error *error)
{
	char path[sizeof(RUN_DIRECTORY) + NAME_SIZE + sizeof("/.mstlink")];

	TEXT_SET(path, RUN_DIRECTORY "/%s.mstlink", node);
	if (!file_make_directories(RUN_DIRECTORY, error))
		return -1;

	const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);

	if (fd < 0) {
		error_set_errno(error, "cannot open %s", path);
	} else if (flock(fd, LOCK_EX | LOCK_NB) != 0) {
		error_set(error, "an earlier run has not exited, and is left running");
		close(fd);
		return -1;
	}
	return fd;
}

void mstlink_run_queries(struct mstlink_query *queries, size_t count, const char *node)
{
	struct error error = { "cannot start a thread" };
	const int lock_fd = acquire_lock(node, &error);

	/* Jansson seeds its hash function on first use, which is not thread-safe. */
	json_object_seed(0);
	for (struct mstlink_query *query = queries; query < queries + count; query++) {
		query->error = error;
		query->has_thread = lock_fd >= 0 &&
				    pthread_create(&query->thread, nullptr, run_query, query) == 0;
	}
	for (size_t i = 0; i < count; i++)
		if (queries[i].has_thread)
			pthread_join(queries[i].thread, nullptr);
	if (lock_fd >= 0)
		close(lock_fd);
}

void mstlink_free_query(struct mstlink_query *query)
{
	json_decref(query->document);
}
