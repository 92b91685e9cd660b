/* A node's snapshot, its state before that snapshot, and its configuration, in one file. */
#ifndef IBGATE_STATE_CAPTURE_H
#define IBGATE_STATE_CAPTURE_H

#include "state/node_state.h"

struct capture {
	struct snapshot *snapshot;
	struct node_state *state;
	/* The lines of the configuration file, free of control characters. */
	struct string_list configuration;
	/* Why the state could not be read, or null. */
	char *state_error;
};

extern const struct document_format capture_format;

json_t *capture_encode(const struct capture *capture);
/* Allocates every member. Free the capture whatever the result. */
bool capture_decode(const json_t *json, struct capture *capture, struct error *error);
/* capture_decode() of the file at `path`, or of standard input for "-". */
bool capture_load(const char *path, struct capture *capture, struct error *error);
void capture_free(struct capture *capture);

#endif
