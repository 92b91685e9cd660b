/*
 * Splits parallel-shell output by node: interleaved "node: " prefixes, the blocks of `clush -b` and
 * dshbak, and the status messages of clush and pdsh.
 */
#ifndef IBGATE_FLEET_CLUSH_OUTPUT_H
#define IBGATE_FLEET_CLUSH_OUTPUT_H

#include <glib.h>

#include "fleet/ibstat.h"

/* In rising precedence. */
enum response_status {
	RESPONSE_NO_STATUS,
	/* Exit status 0, so empty output means no HCA. */
	RESPONSE_COMPLETE,
	RESPONSE_FAILED,
	RESPONSE_UNREACHABLE,
	RESPONSE_TIMED_OUT,
	/* ibstat exits with 255 after a panic, as ssh does when it cannot connect. */
	RESPONSE_PANICKED,
};

struct node_response {
	char *node;
	/* Null without ibstat output. The nodes of one block share it. */
	struct ibstat *ibstat;
	/* The last line that was not ibstat output, or "". */
	char error_message[120];
	enum response_status status;
	/* Named in a host list or a status message of the parallel shell. */
	bool is_listed;
	/* See clush_parser_identify_nodes(). */
	bool is_node;
};

struct clush_parser {
	/* Of struct node_response, in the order of their first lines. */
	GPtrArray *responses;

	const char *default_node;
	GHashTable *by_node;
	GHashTable *by_short_name;
	GPtrArray *outputs;
	/* Cache: the node that the previous line's prefix named. */
	struct node_response *current;
	size_t current_name_length;
	/* The current block, and whether the previous line was a separator of dashes. */
	struct ibstat *block;
	GPtrArray *block_responses;
	bool is_block_invalid;
	bool after_separator;
	char *heading;
};

/* Lines without a node prefix belong to default_node, which must outlive the parser. */
void clush_parser_init(struct clush_parser *parser, const char *default_node);
void clush_parser_free(struct clush_parser *parser);
/*
 * Modifies line. Fails for a malformed line or one without a node; later lines may still be added.
 */
bool clush_parser_add_line(struct clush_parser *parser, char *line, struct error *error);
/* Sets the node's status, unless it has one of higher precedence. */
void clush_parser_set_status(struct clush_parser *parser, const char *node,
			     enum response_status status);
/* Looks up the full or the short host name. Returns null if there is none. */
const struct node_response *clush_parser_find(const struct clush_parser *parser, const char *node);

/*
 * Sets is_node, since a line such as "link_layer: InfiniBand" resembles a prefix. A node has ibstat
 * output, a status or an error message, or else the name stem of a node that has.
 */
void clush_parser_identify_nodes(struct clush_parser *parser);

/* Returns the length of the host name at the start of text, or 0. It cannot start with '-'. */
size_t get_host_name_length(const char *text);
/* Returns name without its domain, for the caller to free, or null if it has no domain. */
char *get_short_host_name(const char *name);
/* Returns name without its domain and digits, for the caller to free: "gpu" for "gpu017.lab". */
char *get_host_name_stem(const char *name);

#endif
