/*
 * Sysfs files that are absent or unreadable.  The real file moves aside and is
 * kept up to date there, so that it is right when it comes back.
 */
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "labd.h"

#define ASIDE_DIR "masked"

/*
 * Anyone can open a namespace file, and the kernel fails every read of it with
 * EINVAL.  Unlike the preload library, that reaches stdio and static programs.
 */
#define UNREADABLE_FILE "/proc/self/ns/uts"

struct mask {
	struct mask *next;
	char path[PATH_SIZE], aside[NAME_SIZE];
};

static struct mask *masks;

static struct mask *find_mask(const char *path)
{
	FOR_EACH (mask, mask, masks)
		if (!strcmp(mask->path, path))
			return mask;
	return nullptr;
}

/* Where the contents of this file are now. */
const char *mask_locate(const char *path)
{
	const struct mask *mask = find_mask(path);

	return mask ? mask->aside : path;
}

/* The first mask of this file, or of a file below this directory. */
static struct mask **find_first_mask_below(const char *path)
{
	size_t length = strlen(path) - (path[strlen(path) - 1] == '/');
	struct mask **link = &masks;

	while (*link &&
	       (strncmp((*link)->path, path, length) || !strchr("/", (*link)->path[length])))
		link = &(*link)->next;
	return link;
}

static void remove_mask(struct mask **link)
{
	struct mask *mask = *link;

	*link = mask->next;
	unlink(mask->aside);
	free(mask);
}

/* For files that are being removed. */
void mask_delete(const char *path)
{
	for (struct mask **link = find_first_mask_below(path); *link;
	     link = find_first_mask_below(path))
		remove_mask(link);
}

void mask_restore(const char *path)
{
	for (struct mask **link = find_first_mask_below(path); *link;
	     link = find_first_mask_below(path)) {
		if (rename((*link)->aside, (*link)->path))
			err(1, "%s", (*link)->path);
		remove_mask(link);
	}
}

/* The path without links, as labd writes to it, if it is a file in the node's /sys. */
static const char *resolve_path(const struct node *node, const char *path)
{
	const char *name = strrchr(path, '/'), *root;
	char lab_dir[PATH_MAX], dir[PATH_MAX];
	struct stat st;

	if (!getcwd(lab_dir, sizeof(lab_dir)) ||
	    !realpath(format_text("%.*s", (int)(name - path), path), dir))
		return nullptr;
	root = format_text("%s/nodes/%s/sys/", lab_dir, node->name);
	if (strncmp(dir, root, strlen(root)))
		return nullptr;
	path = format_text("%s%s", dir + strlen(lab_dir) + 1, name);
	if (lstat(mask_locate(path), &st) || !(S_ISREG(st.st_mode) || S_ISFIFO(st.st_mode)))
		return nullptr;
	return path;
}

static void add_mask(const char *path)
{
	static unsigned count;
	struct mask *mask = allocate(sizeof(*mask));

	snprintf(mask->path, sizeof(mask->path), "%s", path);
	snprintf(mask->aside, sizeof(mask->aside), ASIDE_DIR "/%u", ++count);
	tree_mkdir(ASIDE_DIR);
	if (link(path, mask->aside))
		err(1, "%s", path);
	APPEND(masks, mask);
}

/* Returns false if the node has no such file. */
bool mask_set(const struct node *node, const char *path, enum file_state state)
{
	path = resolve_path(node, path);
	if (!path)
		return false;
	if (!find_mask(path))
		add_mask(path);
	if (state == ABSENT)
		unlink(path);
	else if (state == UNREADABLE)
		tree_replace_with_link(UNREADABLE_FILE, path);
	else
		mask_restore(path);
	return true;
}
