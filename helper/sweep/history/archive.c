#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "paths.h"
#include "sweep/history/archive_internal.h"
#include "topology/codec.h"
#include "util/file.h"

#include "util/units.h"

#define SUBNET_PREFIX "subnet-"
#define LAST_FILE "last.json"

static const struct member origin_members[] = {
	{ MEMBER("name", struct local_port, name, TEXT) },
	{ MEMBER("device", struct local_port, device, TEXT) },
	{ MEMBER("number", struct local_port, number, UNSIGNED) },
	{ MEMBER("pci", struct local_port, pci, TEXT) },
	{ MEMBER("guid", struct local_port, guid, HEX) },
	{},
};

static const struct member archive_members[] = {
	{ MEMBER("number", struct archive, number, UNSIGNED) },
	{ MEMBER("notified", struct archive, notified, HEX) },
	{ MEMBER("host", struct archive, host, TEXT) },
	{ MEMBER("origin", struct archive, origin, OBJECT), .members = origin_members },
	{},
};

char **list_directory(const char *directory, const char *prefix, struct error *error)
{
	struct dirent **entries = nullptr;
	const int count = scandir(directory, &entries, nullptr, alphasort);

	if (count < 0 && errno != ENOENT) {
		error_set_errno(error, "cannot read %s", directory);
		return nullptr;
	}

	GPtrArray *paths = g_ptr_array_new();

	for (int i = 0; i < count; i++) {
		if (text_starts_with(entries[i]->d_name, prefix))
			g_ptr_array_add(paths,
					g_build_filename(directory, entries[i]->d_name, nullptr));
		free(entries[i]);
	}
	free(entries);
	g_ptr_array_add(paths, nullptr);
	return (char **)g_ptr_array_free(paths, false);
}

static bool is_absent(const char *path)
{
	return access(path, F_OK) != 0 && errno == ENOENT;
}

static enum document_status read_last_sweep(struct archive *archive, const char *directory,
					    struct error *error)
{
	g_autofree char *path = g_build_filename(directory, LAST_FILE, nullptr);
	json_t *json = nullptr;

	*archive = (struct archive){ .directory = g_strdup(directory), .lock_fd = -1 };
	if (is_absent(path))
		return DOCUMENT_OK;

	enum document_status status = document_read(&fabric_format, path, &json, error);

	if (json && codec_decode(archive_members, json, archive, error))
		archive->last = fabric_decode(json, error);
	if (json && !archive->last) {
		error_add_prefix(error, "%s", path);
		status = DOCUMENT_CORRUPT;
	}
	json_decref(json);
	return status;
}

bool archive_read(struct archive *archive, const char *directory, struct error *error)
{
	return read_last_sweep(archive, directory, error) == DOCUMENT_OK;
}

static const char *get_store_directory(const struct sweep_settings *settings)
{
	return *settings->store ? settings->store : STATE_DIRECTORY "/sweeps";
}

char **archive_list_directories(const struct sweep_settings *settings, struct error *error)
{
	return list_directory(get_store_directory(settings), SUBNET_PREFIX, error);
}

/*
 * Most subnets use the default subnet prefix, so a directory is named by a switch GUID. If that
 * switch is gone, the subnet is matched against each directory's last sweep.
 */
static char *find_subnet_directory(char **directories, const struct fabric *fabric)
{
	for (char **directory = directories; *directory; directory++) {
		const char *guid = strrchr(*directory, '-') + 1;
		const struct fabric_node *node =
			fabric_find_node(fabric, strtoull(guid, nullptr, 16));

		if (node && is_switch(node) == is_switch(fabric->nodes[0]))
			return g_strdup(*directory);
	}
	for (char **directory = directories; *directory; directory++) {
		struct archive archive;
		struct error ignored;
		const bool found = archive_read(&archive, *directory, &ignored) && archive.last &&
				   fabric_overlaps(archive.last, fabric);

		archive_close(&archive);
		if (found)
			return g_strdup(*directory);
	}
	return nullptr;
}

static int lock_directory(const char *directory, struct error *error)
{
	/* A root-only file: any user could open and lock the directory. */
	g_autofree char *path = g_build_filename(directory, "lock", nullptr);

	if (!file_make_directories(directory, error))
		return -1;

	const int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
		return fd;
	if (errno == EWOULDBLOCK)
		error_set(error, "another sweep is using %s, so this one is not stored", directory);
	else
		error_set_errno(error, "cannot lock %s", path);
	if (fd >= 0)
		close(fd);
	return -1;
}

bool archive_open(struct archive *archive, const struct sweep_settings *settings,
		  const struct fabric *fabric, struct error *error)
{
	g_auto(GStrv) directories = archive_list_directories(settings, error);

	*archive = (struct archive){ .lock_fd = -1 };
	if (!directories)
		return false;

	g_autofree char *directory = find_subnet_directory(directories, fabric);

	if (!directory)
		directory = g_strconcat(get_store_directory(settings), "/" SUBNET_PREFIX,
					format_guid(fabric->nodes[0]->guid).text, nullptr);

	const int lock_fd = lock_directory(directory, error);
	const enum document_status status = read_last_sweep(archive, directory, error);

	if (lock_fd < 0)
		return false;
	if (status == DOCUMENT_NEWER) {
		close(lock_fd);
		return false;
	}
	archive->lock_fd = lock_fd;
	if (status == DOCUMENT_CORRUPT) {
		g_autofree char *path = g_build_filename(directory, LAST_FILE, nullptr);

		document_quarantine(path, error);
	}
	if (!archive->last)
		archive->number = periods_get_last_number(archive);
	return status == DOCUMENT_OK;
}

bool archive_open_read_only(struct archive *archive, const struct sweep_settings *settings,
			    const struct fabric *fabric, struct error *error)
{
	g_auto(GStrv) directories = archive_list_directories(settings, error);
	g_autofree char *directory =
		directories ? find_subnet_directory(directories, fabric) : nullptr;

	*archive = (struct archive){ .lock_fd = -1 };
	return directories && (!directory || archive_read(archive, directory, error));
}

bool archive_is_writable(const struct archive *archive)
{
	return archive->directory && archive->lock_fd >= 0;
}

void archive_close(struct archive *archive)
{
	if (archive_is_writable(archive))
		close(archive->lock_fd);
	fabric_free(archive->last);
	g_free(archive->directory);
	*archive = (struct archive){};
}

/* Removes the temporary files of a killed sweep. */
static void remove_temporary_files(const char *directory)
{
	struct error ignored;
	g_auto(GStrv) paths = list_directory(directory, ".", &ignored);

	for (char **path = paths; path && *path; path++)
		if (strstr(strrchr(*path, '/'), ".json"))
			unlink(*path);
}

bool archive_save(const struct archive *archive, const struct fabric *fabric,
		  const struct periods *periods, int64_t keep_s, struct error *error)
{
	g_autofree char *path = g_build_filename(archive->directory, LAST_FILE, nullptr);
	struct archive next = *archive;

	next.number++;
	remove_temporary_files(archive->directory);
	if (periods->count && !periods_save(archive, periods, error))
		return false;

	json_t *json = fabric_encode(fabric, ENCODE_SWEEP);
	json_t *own = codec_encode(archive_members, &next);

	json_object_update(json, own);
	json_decref(own);
	return document_write(json, path, WRITE_DURABLE, error) &&
	       periods_prune(archive, fabric->wall_s, keep_s, error);
}

char *archive_get_baseline_path(const struct archive *archive)
{
	return g_build_filename(archive->directory, "baseline.json", nullptr);
}

bool baseline_save(const struct fabric *fabric, const char *path, struct error *error)
{
	json_t *old = nullptr;
	const bool is_newer = !is_absent(path) &&
			      document_read(&fabric_format, path, &old, error) == DOCUMENT_NEWER;

	json_decref(old);
	return !is_newer &&
	       document_write(fabric_encode(fabric, ENCODE_BASELINE), path, WRITE_DURABLE, error);
}
