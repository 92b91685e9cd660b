#include "slurm/node_comment.h"

#include <stdlib.h>
#include <string.h>

#include "util/string_util.h"

static const char *const prefixes[] = {
	[COMMENT_SUMMARY] = "ibgate{",
	[COMMENT_CLAIM] = "ibgate-claim{",
	[COMMENT_LOST_LINK] = "ibgate-lost{",
	[COMMENT_SUSPEND_EXCLUSION] = "ibgate-no-suspend{",
};

/* From the opening to just past the closing brace. */
struct span {
	const char *start;
	const char *end;
};

/* A part starts the comment or follows a space, and contains no brace. */
static bool find_part(const char *comment, enum comment_part part, struct span *span)
{
	for (const char *at = comment; (at = strstr(at, prefixes[part])); at++) {
		const char *brace = strpbrk(at + strlen(prefixes[part]), "{}");

		if (brace && *brace == '}' && (at == comment || at[-1] == ' ')) {
			*span = (struct span){ at, brace + 1 };
			return true;
		}
	}
	return false;
}

bool comment_has_part(const char *comment, enum comment_part part)
{
	return find_part(comment, part, &(struct span){});
}

bool comment_get_part(const char *comment, enum comment_part part, char *out, size_t size)
{
	struct span span;

	out[0] = '\0';
	if (!find_part(comment, part, &span))
		return false;
	const char *text = span.start + strlen(prefixes[part]);
	size_t length = (size_t)(span.end - 1 - text);

	if (length >= size)
		return false;
	memcpy(out, text, length);
	out[length] = '\0';
	return true;
}

static void sanitize_part(char *text)
{
	for (; *text; text++) {
		if (*text == '{' || *text == '}')
			*text = *text == '{' ? '(' : ')';
		else if (*text < ' ' || *text > '~')
			*text = '?';
	}
}

/* Also removes the separating space, unless that would join two words. */
static char *remove_span(const char *comment, struct span span)
{
	if (span.start > comment && (*span.end == ' ' || *span.end == '\0'))
		span.start--;
	else if (*span.end == ' ')
		span.end++;
	return xasprintf("%.*s%s", (int)(span.start - comment), comment, span.end);
}

char *comment_replace_part(const char *comment, enum comment_part part, const char *text)
{
	char safe[COMMENT_PART_SIZE];
	struct span span;
	bool is_present = find_part(comment, part, &span);

	if (!text)
		return is_present ? remove_span(comment, span) : xstrdup(comment);
	TEXT_SET(safe, "%s", text);
	sanitize_part(safe);
	if (!is_present)
		return xasprintf("%s%s%s%s}", comment, comment[0] ? " " : "", prefixes[part], safe);
	return xasprintf("%.*s%s%s}%s", (int)(span.start - comment), comment, prefixes[part], safe,
			 span.end);
}

void comment_set_part(char **comment, enum comment_part part, const char *text)
{
	char *previous = *comment;

	*comment = comment_replace_part(previous, part, text);
	free(previous);
}
