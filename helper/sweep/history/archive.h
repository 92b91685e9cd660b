/*
 * The store of sweeps. It has a directory for each subnet, which holds
 *
 *	baseline.json		the known-good fabric, if one was saved
 *	last.json		the last sweep, whole
 *	phy.json		each port's PHY record: see phy_table.h
 *	sweep-NUMBER-TIME.json	for each sweep, the links that had errors since the one before
 *
 * A sweep's own file is named after its predecessor and written first. If the sweep is killed
 * before it replaces last.json, the next one covers the same interval and reuses the name.
 */
#ifndef IBGATE_SWEEP_HISTORY_ARCHIVE_H
#define IBGATE_SWEEP_HISTORY_ARCHIVE_H

#include "config/sweep_section.h"
#include "sweep/history/interval.h"
#include "topology/discovery/collect.h"
#include "util/error.h"

struct archive {
	char *directory;
	/* Null if there is none. */
	struct fabric *last;
	/* Its sequence number, and the hash of the findings last passed to `notify`. */
	uint64_t number;
	uint64_t notified;
	/* The host and port that it was swept from. Several hosts may share a store. */
	char host[NAME_SIZE];
	struct local_port origin;
	/* The write lock, or -1. */
	int lock_fd;
};

/* Returns the directory of each stored subnet, or null on error. Free with g_strfreev(). */
char **archive_list_directories(const struct sweep_settings *settings, struct error *error);
/* Reads the last sweep without locking. Always call archive_close(). */
bool archive_read(struct archive *archive, const char *directory, struct error *error);
/*
 * Finds or creates the subnet's directory, locks it and reads the last sweep. After a failure the
 * archive may be partly filled and still writable. Always call archive_close().
 */
bool archive_open(struct archive *archive, const struct sweep_settings *settings,
		  const struct fabric *fabric, struct error *error);
/* Finds the subnet's directory, if any, and calls archive_read(). Always call archive_close(). */
bool archive_open_read_only(struct archive *archive, const struct sweep_settings *settings,
			    const struct fabric *fabric, struct error *error);
bool archive_is_writable(const struct archive *archive);
void archive_close(struct archive *archive);

/* Appends the periods that end after `start_time_s`. On failure, appends the readable ones. */
bool archive_read_periods(const struct archive *archive, int64_t start_time_s,
			  struct periods *periods, struct error *error);
/* Stores a sweep with its periods, then deletes the sweeps that are older than `keep_s`. */
bool archive_save(const struct archive *archive, const struct fabric *fabric,
		  const struct periods *periods, int64_t keep_s, struct error *error);

/* Free the result with g_free(). */
char *archive_get_baseline_path(const struct archive *archive);
/* Writes `fabric` as a baseline. Fails if `path` holds a newer format version. */
bool baseline_save(const struct fabric *fabric, const char *path, struct error *error);

#endif
