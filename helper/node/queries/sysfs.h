/* sysfs readers. Paths are printf formats, relative to `dir_fd` or AT_FDCWD. */
#ifndef IBGATE_NODE_QUERIES_SYSFS_H
#define IBGATE_NODE_QUERIES_SYSFS_H

#include <stdint.h>

#include "util/alloc.h"

#define SYSFS_INFINIBAND "/sys/class/infiniband"
#define SYSFS_PCI "/sys/bus/pci/devices"

/* In version order: mlx5_2 before mlx5_10. */
struct sysfs_listing {
	struct dirent **entries;
	size_t count;
};

/* Each sets errno on failure. Text is stripped of control characters, and empty on failure. */
[[gnu::format(printf, 2, 3)]]
int sysfs_open(int dir_fd, const char *format, ...);
[[gnu::format(printf, 4, 5)]]
bool sysfs_read_text(int dir_fd, char *out, size_t size, const char *format, ...);
/* The number that the file starts with, as in "4: ACTIVE" or "0x15b3". Other text is EINVAL. */
[[gnu::format(printf, 3, 4)]]
bool sysfs_read_number(int dir_fd, int64_t *value, const char *format, ...);
/* The last component of a symbolic link's target. */
[[gnu::format(printf, 4, 5)]]
bool sysfs_read_link_name(int dir_fd, char *out, size_t size, const char *format, ...);
/* The last four groups of "fe80:0000:0000:0000:0002:c903:00a1:b2c3", or 0. */
[[gnu::format(printf, 2, 3)]]
uint64_t sysfs_read_guid(int dir_fd, const char *format, ...);

/* A missing directory gives an empty listing. Free it on failure too. */
[[gnu::format(printf, 3, 4)]]
bool sysfs_list(int dir_fd, struct sysfs_listing *listing, const char *format, ...);
const char *sysfs_get_entry(const struct sysfs_listing *listing, size_t index);
void sysfs_listing_free(struct sysfs_listing *listing);

bool is_pci_address(const char *text);

#endif
