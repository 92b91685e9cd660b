#include "state/node_state.h"

#include <string.h>

#include "util/line_reader.h"

const struct document_format state_format = { "ibgate-state", 1, 4 * (size_t)MEBIBYTE };

static const struct member state_members[] = {
	{ MEMBER("history", struct node_state, history, OBJECT), .members = history_members },
	{ MEMBER("ledger", struct node_state, drain, OBJECT), .members = drain_state_members },
	{ MEMBER("quality", struct node_state, quality, OBJECT), .members = phy_cache_members },
	{},
};

char *state_encode(const struct node_state *state)
{
	json_t *json = document_wrap(&state_format, codec_encode(state_members, state));
	char *text = json_dumps(json, JSON_COMPACT);

	json_decref(json);
	return text;
}

enum document_status state_decode(const char *name, const char *text, struct node_state *state,
				  struct error *error)
{
	json_t *json;
	enum document_status status = document_parse(&state_format, name, text, &json, error);

	if (status == DOCUMENT_OK && !codec_decode(state_members, json, state, error)) {
		error_add_prefix(error, "%s", name);
		memset(state, 0, sizeof(*state));
		status = DOCUMENT_CORRUPT;
	}
	json_decref(json);
	return status;
}
