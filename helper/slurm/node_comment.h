/*
 * The gate's parts of a node's Comment, which it shares with the site:
 *
 *	rack 12, RMA 4711 ibgate{SUMMARY} ibgate-claim{CLAIM} ibgate-lost{}
 *
 * Text outside the parts is preserved.
 */
#ifndef IBGATE_SLURM_NODE_COMMENT_H
#define IBGATE_SLURM_NODE_COMMENT_H

#include <stddef.h>

constexpr int COMMENT_PART_SIZE = 1024;

enum comment_part {
	COMMENT_SUMMARY,
	COMMENT_CLAIM,
	/* Empty. It marks a drain that does not count towards max_drained. */
	COMMENT_LOST_LINK,
	/* Empty. The gate has added the node to SuspendExcNodes. */
	COMMENT_SUSPEND_EXCLUSION,
};

/* Copies the text between the braces. Returns false, and "", if it is absent or exceeds `size`. */
bool comment_get_part(const char *comment, enum comment_part part, char *out, size_t size);
/*
 * Returns `comment` with the part set to `text`, or removed if that is null. Free it. Braces in
 * `text` become parentheses, and bytes outside printable ASCII become '?'.
 */
char *comment_replace_part(const char *comment, enum comment_part part, const char *text);
/* The same in place: frees and replaces *comment. */
void comment_set_part(char **comment, enum comment_part part, const char *text);
bool comment_has_part(const char *comment, enum comment_part part);

#endif
