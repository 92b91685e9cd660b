#include "fleet/clush_output.h"

#include <stdlib.h>
#include <string.h>

#include "util/hostlist.h"
#include "util/line_reader.h"
#include "util/string_util.h"

/* Programs whose "name: " message prefix resembles a node prefix. */
static const char *const program_names[] = {
	"ibstat", "ibwarn", "libibverbs", "ssh",     "bash",  "sh",   "zsh",
	"sudo",   "srun",   "clush",      "warning", "error", "note",
};

/* The text after the host list in a clush or pdsh message. The first match applies. */
static const struct {
	const char *pattern;
	enum response_status status;
} status_patterns[] = {
	{ "command timeout", RESPONSE_TIMED_OUT },
	/* ssh reserves this status for its own errors. */
	{ "exit code 255", RESPONSE_UNREACHABLE },
	{ "connect", RESPONSE_UNREACHABLE },
	{ "", RESPONSE_FAILED },
};

static void free_response(void *response)
{
	free(((struct node_response *)response)->node);
	free(response);
}

static void free_output(void *ibstat)
{
	ibstat_free(ibstat);
	free(ibstat);
}

void clush_parser_init(struct clush_parser *parser, const char *default_node)
{
	*parser = (struct clush_parser){
		.responses = g_ptr_array_new_with_free_func(free_response),
		.default_node = default_node,
		.by_node = g_hash_table_new(g_str_hash, g_str_equal),
		.by_short_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
		.outputs = g_ptr_array_new_with_free_func(free_output),
		.block_responses = g_ptr_array_new(),
	};
}

void clush_parser_free(struct clush_parser *parser)
{
	g_hash_table_unref(parser->by_node);
	g_hash_table_unref(parser->by_short_name);
	g_ptr_array_unref(parser->responses);
	g_ptr_array_unref(parser->outputs);
	g_ptr_array_unref(parser->block_responses);
	free(parser->heading);
}

const struct node_response *clush_parser_find(const struct clush_parser *parser, const char *node)
{
	const struct node_response *response = g_hash_table_lookup(parser->by_node, node);

	return response ? response : g_hash_table_lookup(parser->by_short_name, node);
}

char *get_short_host_name(const char *name)
{
	const char *dot = strchr(name, '.');

	return dot && !g_hostname_is_ip_address(name) ? g_strndup(name, (size_t)(dot - name))
						      : nullptr;
}

char *get_host_name_stem(const char *name)
{
	char *stem = xcalloc(strlen(name) + 1, 1);

	for (char *end = stem; *name && *name != '.'; name++)
		if (!g_ascii_isdigit(*name))
			*end++ = *name;
	return stem;
}

size_t get_host_name_length(const char *text)
{
	size_t length = 0;

	while (g_ascii_isalnum(text[length]) ||
	       (length > 0 && (text[length] == '-' || text[length] == '_' || text[length] == '.')))
		length++;
	return length < NAME_SIZE ? length : 0;
}

static struct node_response *get_response(struct clush_parser *parser, const char *node)
{
	struct node_response *response = g_hash_table_lookup(parser->by_node, node);

	if (!response) {
		response = xcalloc(1, sizeof(*response));
		response->node = xstrdup(node);
		g_ptr_array_add(parser->responses, response);
		g_hash_table_insert(parser->by_node, response->node, response);
		char *name = get_short_host_name(node);

		/* An ambiguous short name maps to null. */
		if (name)
			g_hash_table_insert(parser->by_short_name, name,
					    g_hash_table_contains(parser->by_short_name, name)
						    ? nullptr
						    : response);
	}
	return response;
}

void clush_parser_set_status(struct clush_parser *parser, const char *node,
			     enum response_status status)
{
	struct node_response *response = get_response(parser, node);

	response->status = MAX(response->status, status);
}

/* Rewrites a ClusterShell range with a step, such as "02-08/3", as "02,05,08". */
static gboolean expand_step(const GMatchInfo *match, GString *result, void *)
{
	g_autofree char *range = g_match_info_fetch(match, 0);
	char *end;
	const unsigned long first = strtoul(range, &end, 10);
	const int width = (int)(end - range);
	const unsigned long last = strtoul(end + 1, &end, 10);
	const unsigned long step = strtoul(end + 1, nullptr, 10);

	for (unsigned long number = first; number <= last; number += step) {
		if (result->len > INPUT_LINE_MAX) {
			/* Leaves a syntax error, so that the list is refused. */
			g_string_append_c(result, '/');
			return true;
		}
		g_string_append_printf(result, "%s%0*lu", number > first ? "," : "", width, number);
	}
	return false;
}

static struct host_names expand_node_set(const char *list)
{
	g_autofree char *plain = nullptr;
	struct host_names names = {};
	struct error ignored;

	if (strchr(list, '/')) {
		g_autoptr(GRegex) stepped =
			g_regex_new("(?<=[\\[,])\\d{1,9}-\\d{1,9}/[1-9]\\d{0,8}(?=[\\],])",
				    G_REGEX_RAW, 0, nullptr);

		plain = g_regex_replace_eval(stepped, list, -1, 0, 0, expand_step, nullptr,
					     nullptr);
		list = plain;
	}
	struct hostset *hosts = strchr(list, ' ') ? nullptr : hostset_parse(list, &ignored);

	if (hosts)
		names = hostset_expand(hosts);
	hostset_free(hosts);
	return names;
}

/* Parses "n[1-3]", "n[1-3] (3)" or "root@n1". Adds nothing if text is not such a host list. */
static void get_listed_responses(struct clush_parser *parser, const char *text, GPtrArray *found)
{
	const char *count = strstr(text, " (");
	g_autofree char *list = g_strndup(text, count ? (size_t)(count - text) : strlen(text));
	const char *user_end = strchr(list, '@');
	/* A leading '@' is a ClusterShell group. */
	const bool has_user = user_end && user_end > list && !strpbrk(list, " ,");
	struct host_names names = expand_node_set(has_user ? user_end + 1 : list);
	const bool count_matches = !count || strtoul(count + 2, nullptr, 10) == names.count;

	for (size_t i = 0; count_matches && i < names.count; i++) {
		if (get_host_name_length(names.items[i]) != strlen(names.items[i]))
			continue;
		struct node_response *response = get_response(parser, names.items[i]);

		response->is_listed = true;
		g_ptr_array_add(found, response);
	}
	host_names_free(&names);
}

static struct ibstat *create_output(struct clush_parser *parser)
{
	struct ibstat *ibstat = xcalloc(1, sizeof(*ibstat));

	g_ptr_array_add(parser->outputs, ibstat);
	return ibstat;
}

/* Strips the "[PID] main: " prefix, so that nodes with the same panic form one group. */
static void add_panic(struct node_response *response, const char *text)
{
	const char *colon = strstr(text, ": ");

	TEXT_SET(response->error_message, "ibstat: %s", colon ? colon + 2 : text);
	response->status = RESPONSE_PANICKED;
}

static bool add_to_node(struct clush_parser *parser, struct node_response *response,
			struct ibstat_line line, struct error *error)
{
	if (line.key == IBSTAT_OTHER) {
		if (*line.value && response->status != RESPONSE_PANICKED)
			TEXT_SET(response->error_message, "%s", line.value);
		return true;
	}
	if (line.key == IBSTAT_PANIC) {
		add_panic(response, line.value);
		return true;
	}
	if (!response->ibstat)
		response->ibstat = create_output(parser);
	return ibstat_add_line(response->ibstat, line, error) ||
	       error_add_prefix(error, "%s", response->node);
}

/* A block's nodes share one output, from its first ibstat line. A node keeps any earlier output. */
static bool start_block(struct clush_parser *parser, struct error *error)
{
	bool ok = true;

	parser->block = create_output(parser);
	for (size_t i = 0; i < parser->block_responses->len; i++) {
		struct node_response *response = parser->block_responses->pdata[i];

		if (!response->ibstat) {
			response->ibstat = parser->block;
			continue;
		}
		TEXT_SET(response->error_message, "listed twice in the input");
		response->status = MAX(response->status, RESPONSE_FAILED);
		ok = error_set(error, "node %s appears twice", response->node);
	}
	return ok;
}

static bool add_to_block(struct clush_parser *parser, struct ibstat_line line, struct error *error)
{
	if (line.key == IBSTAT_PANIC) {
		for (size_t i = 0; i < parser->block_responses->len; i++)
			add_panic(parser->block_responses->pdata[i], line.value);
		return true;
	}
	const bool ok = parser->block || start_block(parser, error);

	return ibstat_add_line(parser->block, line, error) && ok;
}

/* For text that is no valid host list: a title is ignored, but a node set must not be. */
static bool check_not_node_set(const char *text, struct error *error)
{
	return !g_regex_match_simple("^(@|\\S*\\w\\[\\d|\\S+ \\(\\d+\\)$)", text, G_REGEX_RAW, 0) ||
	       error_set(error, "cannot expand the node set '%.60s'", text);
}

/* Parses "NODES: message". */
static bool add_status_message(struct clush_parser *parser, char *text, struct error *error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	char *colon = strstr(text, ": ");
	size_t kind = 0;

	if (!colon)
		return true;
	*colon = '\0';
	while (!strstr(colon + 1, status_patterns[kind].pattern))
		kind++;
	get_listed_responses(parser, text, found);
	for (size_t i = 0; i < found->len; i++) {
		struct node_response *response = found->pdata[i];

		response->status = MAX(response->status, status_patterns[kind].status);
	}
	return found->len > 0 || check_not_node_set(text, error);
}

/* A block header is a separator, a host list and another separator. */
static bool add_separator(struct clush_parser *parser, struct error *error)
{
	g_autofree char *heading = g_steal_pointer(&parser->heading);

	parser->after_separator = !heading;
	if (!heading)
		return true;
	parser->block = nullptr;
	g_ptr_array_set_size(parser->block_responses, 0);
	get_listed_responses(parser, heading, parser->block_responses);
	parser->is_block_invalid =
		parser->block_responses->len == 0 && !check_not_node_set(heading, error);
	return !parser->is_block_invalid;
}

/* Includes mail headers such as "Date: ". A node that failed recurs in a status message. */
static bool is_program_name(const char *name)
{
	if (g_ascii_isupper(*name) && !strpbrk(name, "0123456789"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(program_names); i++)
		if (strcasecmp(name, program_names[i]) == 0)
			return true;
	return false;
}

/* The length of NAME if the text starts with "NAME: ", and otherwise 0. */
static size_t get_prefix_length(const char *text)
{
	const size_t length = get_host_name_length(text);

	return text[length] == ':' && (!text[length + 1] || g_ascii_isspace(text[length + 1]))
		       ? length
		       : 0;
}

static char *skip_indent(char *text)
{
	return text + strspn(text, " ");
}

static bool add_prefixed_line(struct clush_parser *parser, char *text, size_t length,
			      struct error *error)
{
	char *rest = skip_indent(text + length + 1);
	const struct ibstat_line line = ibstat_classify_line(rest);

	text[length] = '\0';
	if (line.key == IBSTAT_DEVICE || !is_program_name(text) ||
	    g_hash_table_contains(parser->by_node, text)) {
		parser->current = get_response(parser, text);
		parser->current_name_length = length;
		return add_to_node(parser, parser->current, line, error);
	}
	return strcmp(text, "clush") != 0 || add_status_message(parser, rest, error);
}

/* `clush -bL` prefixes lines with a host list. A port line with any other prefix is an error. */
static bool add_hostlist_line(struct clush_parser *parser, char *text, struct error *error)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	const char *state = strstr(text, "Physical state:");
	char *colon = strchr(text, ':');
	const struct ibstat_line line = ibstat_classify_line(colon ? skip_indent(colon + 1) : "");
	bool ok = true;

	if (colon && line.key != IBSTAT_OTHER) {
		g_autofree char *list = g_strndup(text, (size_t)(colon - text));

		get_listed_responses(parser, list, found);
	}
	for (size_t i = 0; i < found->len; i++)
		ok &= add_to_node(parser, found->pdata[i], line, error);
	if (found->len > 0 || !state)
		return ok;
	text[state - text] = '\0';
	return error_set(error, "no node name in '%.60s': start each line with 'node: '",
			 text_trim(text));
}

static bool add_unmatched_line(struct clush_parser *parser, char *text, struct error *error)
{
	const struct ibstat_line line = ibstat_classify_line(text);
	const size_t length = get_prefix_length(text);
	const bool may_be_heading = parser->after_separator;

	parser->after_separator = false;
	g_clear_pointer(&parser->heading, free);
	if (line.key != IBSTAT_OTHER &&
	    (parser->block_responses->len > 0 || parser->is_block_invalid))
		return add_to_block(parser, line, error);
	if (line.key != IBSTAT_OTHER)
		return add_to_node(parser, get_response(parser, parser->default_node), line, error);
	if (length > 0)
		return add_prefixed_line(parser, text, length, error);

	if (text_starts_with(text, "pdsh@") && strstr(text, ": "))
		return add_status_message(parser, strstr(text, ": ") + 2, error);
	if (!may_be_heading)
		return add_hostlist_line(parser, text, error);
	parser->heading = xstrdup(text);
	return true;
}

/* The rest of the line if it has the prefix of the one before, as most do, and otherwise null. */
static char *skip_current_prefix(const struct clush_parser *parser, char *text)
{
	const size_t length = parser->current_name_length;

	return parser->current && strncmp(text, parser->current->node, length) == 0 &&
			       text[length] == ':' && text[length + 1] == ' '
		       ? skip_indent(text + length + 2)
		       : nullptr;
}

bool clush_parser_add_line(struct clush_parser *parser, char *line, struct error *error)
{
	char *text = text_trim(text_normalize_pasted(line));
	const char *rest = skip_current_prefix(parser, text);

	if (rest)
		return add_to_node(parser, parser->current, ibstat_classify_line(rest), error);
	parser->current = nullptr;
	if (*text == '-' && strlen(text) >= 5 && !text[strspn(text, "-")])
		return add_separator(parser, error);
	return !*text || add_unmatched_line(parser, text, error);
}

static bool is_confirmed_node(const struct node_response *response)
{
	const char *message = response->error_message;

	return response->ibstat || response->is_listed || response->status != RESPONSE_NO_STATUS ||
	       text_starts_with(message, "ssh") || strstr(message, "ibstat") ||
	       strstr(message, "denied");
}

void clush_parser_identify_nodes(struct clush_parser *parser)
{
	g_autoptr(GHashTable) stems = g_hash_table_new_full(g_str_hash, g_str_equal, free, nullptr);
	struct node_response **responses = (struct node_response **)parser->responses->pdata;

	for (size_t i = 0; i < parser->responses->len; i++)
		if (is_confirmed_node(responses[i]))
			g_hash_table_add(stems, get_host_name_stem(responses[i]->node));
	for (size_t i = 0; i < parser->responses->len; i++) {
		g_autofree char *stem = get_host_name_stem(responses[i]->node);

		responses[i]->is_node = g_hash_table_contains(stems, stem);
	}
}
