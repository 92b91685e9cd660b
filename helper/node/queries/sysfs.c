#include "node/queries/sysfs.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/file.h"
#include "util/string_util.h"

constexpr int PATH_SIZE = 512;

/* Declares `path`, from the calling function's format and arguments. */
#define FORMAT_PATH(path, format)                       \
	char path[PATH_SIZE];                           \
	va_list args;                                   \
	va_start(args, format);                         \
	text_vformat(path, sizeof(path), format, args); \
	va_end(args)

int sysfs_open(int dir_fd, const char *format, ...)
{
	FORMAT_PATH(path, format);
	return openat(dir_fd, path, O_RDONLY | O_CLOEXEC);
}

bool sysfs_read_text(int dir_fd, char *out, size_t size, const char *format, ...)
{
	FORMAT_PATH(path, format);
	if (!file_read_line(dir_fd, path, out, size)) {
		out[0] = '\0';
		return false;
	}
	text_sanitize(out);
	return true;
}

bool sysfs_read_number(int dir_fd, int64_t *value, const char *format, ...)
{
	char text[64];

	FORMAT_PATH(path, format);
	if (!file_read_line(dir_fd, path, text, sizeof(text)))
		return false;
	if (!isdigit((unsigned char)text[text[0] == '-'])) {
		errno = EINVAL;
		return false;
	}
	/* Unsigned, since a 64-bit counter may fill every bit. A minus sign still applies. */
	*value = (int64_t)strtoull(text, nullptr, text_starts_with(text, "0x") ? 16 : 10);
	return true;
}

bool sysfs_read_link_name(int dir_fd, char *out, size_t size, const char *format, ...)
{
	char target[PATH_MAX];

	FORMAT_PATH(path, format);
	ssize_t length = readlinkat(dir_fd, path, target, sizeof(target) - 1);

	out[0] = '\0';
	if (length < 0)
		return false;
	/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): length < sizeof(target) */
	target[length] = '\0';
	text_format(out, size, "%s", text_sanitize(basename(target)));
	return true;
}

uint64_t sysfs_read_guid(int dir_fd, const char *format, ...)
{
	char text[64];
	uint64_t guid = 0;

	FORMAT_PATH(path, format);
	if (!file_read_line(dir_fd, path, text, sizeof(text)))
		return 0;
	for (char *rest = text; rest;)
		guid = (guid << 16) | (uint16_t)strtoul(strsep(&rest, ":"), nullptr, 16);
	return guid;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

bool sysfs_list(int dir_fd, struct sysfs_listing *listing, const char *format, ...)
{
	FORMAT_PATH(path, format);
	*listing = (struct sysfs_listing){};

	int count = scandirat(dir_fd, path, &listing->entries, is_visible, versionsort);

	if (count < 0)
		return errno == ENOENT;
	listing->count = (size_t)count;
	return true;
}

const char *sysfs_get_entry(const struct sysfs_listing *listing, size_t index)
{
	return listing->entries[index]->d_name;
}

void sysfs_listing_free(struct sysfs_listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
}

bool is_pci_address(const char *text)
{
	return !fnmatch("[0-9a-f]???*:[0-9a-f][0-9a-f]:[01][0-9a-f].[0-7]", text, 0);
}
