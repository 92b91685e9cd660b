/* Writes files that other processes may be reading at the same moment. */
#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "labd.h"

/* Outside every node's tree, so that no listing shows a half-made file. */
#define SCRATCH "scratch"

void tree_mkdir(const char *path)
{
	char parent[PATH_SIZE];

	if (!mkdir(path, 0755) || errno == EEXIST)
		return;
	if (errno != ENOENT || !strchr(path, '/'))
		err(1, "%s", path);
	snprintf(parent, sizeof(parent), "%.*s", (int)(strrchr(path, '/') - path), path);
	tree_mkdir(parent);
	tree_mkdir(path);
}

void tree_link(const char *target, const char *path)
{
	if (symlink(target, path) && errno != EEXIST)
		err(1, "%s", path);
}

void tree_write(const char *path, const void *data, size_t size, int mode)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);

	if (fd < 0 || write(fd, data, size) != (ssize_t)size || close(fd))
		err(1, "%s", path);
}

/* In place, for a file that is mounted somewhere; a reader never finds it empty. */
void tree_overwrite(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0444);

	if (fd < 0 || write(fd, data, size) != (ssize_t)size || ftruncate(fd, (off_t)size) ||
	    close(fd))
		err(1, "%s", path);
}

/* Unlike a plain rename, an exchange does not make ext4 flush the new file. */
static void swap_in_scratch(const char *path)
{
	if (!renameat2(AT_FDCWD, SCRATCH, AT_FDCWD, path, RENAME_EXCHANGE))
		unlink(SCRATCH);
	else if (rename(SCRATCH, path))
		err(1, "%s", path);
}

static bool has_content(int fd, const char *contents)
{
	char old[PATH_SIZE] = "";

	return read(fd, old, sizeof(old) - 1) >= 0 && !strcmp(old, contents);
}

static const char *resolve_path(char buffer[PATH_SIZE], const char *dir, const char *name)
{
	snprintf(buffer, PATH_SIZE, "%s/%s", dir, name);
	return mask_locate(buffer);
}

/* Makes the file hold this line, and hands it to a reader that was stalled. */
void tree_put(const char *dir, const char *name, const char *line)
{
	char buffer[PATH_SIZE], contents[PATH_SIZE];
	const char *path = resolve_path(buffer, dir, name);
	int size = snprintf(contents, sizeof(contents), "%s\n", line);
	struct stat st;
	int fd;

	fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0) {
		tree_write(path, contents, size, 0444);
		return;
	}
	if (!has_content(fd, contents)) {
		tree_write(SCRATCH, contents, size, 0444);
		swap_in_scratch(path);
		if (!fstat(fd, &st) && S_ISFIFO(st.st_mode))
			dprintf(fd, "%s", contents);
	}
	close(fd);
}

/* Opening a FIFO blocks, whichever way a program or shell goes about it. */
void tree_stall(const char *dir, const char *name)
{
	char buffer[PATH_SIZE];
	const char *path = resolve_path(buffer, dir, name);
	struct stat st;

	if (!stat(path, &st) && S_ISFIFO(st.st_mode))
		return;
	if (mkfifo(SCRATCH, 0444))
		err(1, "%s", SCRATCH);
	swap_in_scratch(path);
}

void tree_replace_with_link(const char *target, const char *path)
{
	tree_link(target, SCRATCH);
	swap_in_scratch(path);
}

static int remove_entry(const char *path, const struct stat *st, int kind, struct FTW *where)
{
	return remove(path);
}

static int remove_below(const char *path, const struct stat *st, int kind, struct FTW *where)
{
	return where->level ? remove(path) : 0;
}

void tree_empty(const char *dir)
{
	if (nftw(dir, remove_below, 16, FTW_DEPTH | FTW_PHYS))
		warn("%s", dir);
}

void tree_remove(const char *path)
{
	mask_delete(path);
	if (nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS) && errno != ENOENT)
		err(1, "%s", path);
}
