/*
 * Prevents probes from accumulating behind a thread in uninterruptible sleep. A marker is a
 * listening abstract socket. It stays open until the last thread of its process exits, so it lasts
 * as long as the blocked call, and needs no file system.
 */
#ifndef IBGATE_NODE_PROBE_HANG_MARKER_H
#define IBGATE_NODE_PROBE_HANG_MARKER_H

/* Records that a thread of this process is blocked on `resource`, such as a PCI address. */
void hang_marker_set(const char *boot_id, const char *resource);
/* Whether a process of root or of the effective user holds the marker. Others are ignored. */
bool hang_marker_exists(const char *boot_id, const char *resource);
/* The same, after waiting up to 100 ms for the holder to exit. */
bool hang_marker_persists(const char *boot_id, const char *resource);

#endif
