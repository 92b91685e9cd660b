#include "gate/runtime_files.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "paths.h"
#include "state/node_state.h"
#include "storage/document.h"
#include "util/file.h"
#include "util/string_util.h"

static const struct document_format fallback_format = { "ibgate-ledger", 1, 65536 };

struct path {
	char text[PATH_MAX];
};

static struct path get_fallback_path(const char *node)
{
	struct path path = { "" };

	TEXT_SET(path.text, RUN_DIRECTORY "/%s.ledger", node);
	return path;
}

static ino_t get_fallback_inode(const char *node)
{
	struct stat status;

	return lstat(get_fallback_path(node).text, &status) == 0 && S_ISREG(status.st_mode)
		       ? status.st_ino
		       : 0;
}

ino_t fallback_state_load(const char *node, struct drain_state *state)
{
	ino_t inode = get_fallback_inode(node);
	struct drain_state fallback = {};
	struct error error;
	json_t *json = inode ? document_load(&fallback_format, get_fallback_path(node).text, &error)
			     : nullptr;
	bool loaded = json && codec_decode(drain_state_members, json, &fallback, &error);

	json_decref(json);
	if (loaded)
		*state = fallback;
	return loaded ? inode : 0;
}

ino_t fallback_state_save(const char *node, const struct drain_state *state, struct error *error)
{
	bool saved = file_make_directories(RUN_DIRECTORY, error) &&
		     document_write(document_wrap(&fallback_format,
						  codec_encode(drain_state_members, state)),
				    get_fallback_path(node).text, WRITE_ATOMIC, error);

	return saved ? get_fallback_inode(node) : 0;
}

void fallback_state_remove(const char *node, ino_t inode)
{
	if (inode && get_fallback_inode(node) == inode)
		unlink(get_fallback_path(node).text);
}
