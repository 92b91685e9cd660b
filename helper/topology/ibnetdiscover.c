#include "topology/ibnetdiscover.h"

#include <stdlib.h>
#include <string.h>

#include "util/units.h"

/* Twice the number of unicast LIDs. */
constexpr int NODES_MAX = 100'000;
/* Bounds the regex input. Real records are under 200 bytes. */
constexpr int RECORD_MAX = 2048;

enum pattern {
	PATTERN_NODE,
	PATTERN_CABLE,
	PATTERN_PORT_ROW,
	PATTERN_RECORD_START,
	PATTERN_COUNT
};

#define HEX "([0-9a-f]{1,16})"
/* A port number, its optional chassis port, and its GUID or ibdiagnet label. */
#define PORT "\\[(\\d{1,3})\\](?:\\[ext \\d+\\])?(?:\\(([0-9a-f/]{1,16})\\))?"
#define ROW_END "(CA|SW|RT)\\s+\\d+\\s+(\\d{1,3})\\s+0x" HEX

static const char *const patterns[PATTERN_COUNT] = {
	[PATTERN_NODE] =
		"^(Switch|Ca|Hca|Rt)\\s+(\\d{1,3})\\s+\"[SHR]-" HEX "\"[^\"]*(?:\"(.*)\")?",
	[PATTERN_CABLE] = "^" PORT "\\s*\"[SHR]-" HEX "\"" PORT "(?:.*\\s(\\d+x)(\\w+)[^\"]*$)?",
	[PATTERN_PORT_ROW] = "^" ROW_END "\\s+(\\S+)\\s+(\\S+)\\s+(?:-\\s+" ROW_END
			     "\\s+\\(\\s*'(.*)' - '.*'\\s*\\)|'(.*)')",
	/* Lines that do not match are comments, titles, progress messages or unused attributes. */
	[PATTERN_RECORD_START] =
		"^(\\[\\d|(Switch|Ca|Hca|Rt)\\s+\\d+\\s+\"|(CA|SW|RT)\\s+\\d+\\s+\\d)",
};

/* A cable can precede its peer's node record, so the fabric is built after parsing. */
struct node_record {
	uint64_t guid;
	enum fabric_node_type type;
	unsigned port_count;
	char description[NAME_SIZE];
};

struct cable_record {
	uint64_t guid;
	uint64_t port_guid;
	uint64_t peer_guid;
	unsigned port;
	unsigned peer_port;
	struct link_rate rate;
	size_t line;
	/* From --ports, which has a row for each end. */
	bool is_row;
};

struct topology_parser {
	struct input *input;
	GRegex *regexes[PATTERN_COUNT];
	GPtrArray *nodes;
	GHashTable *by_guid;
	GArray *cables;
	/* The node whose ports follow. */
	struct node_record *current;
};

static uint64_t parse_number(const char *text, int base)
{
	return strtoull(text, nullptr, base);
}

/* GLib omits trailing groups that did not participate in the match. */
static const char *get_match_group(char **groups, unsigned index)
{
	return index < g_strv_length(groups) ? groups[index] : "";
}

static struct node_record *add_node(struct topology_parser *parser, const char *type, uint64_t guid,
				    const char *description)
{
	struct node_record *node = g_new0(struct node_record, 1);
	char initial = g_ascii_toupper(*type);

	node->guid = guid;
	node->type = initial == 'S'   ? FABRIC_NODE_SWITCH
		     : initial == 'R' ? FABRIC_NODE_ROUTER
				      : FABRIC_NODE_HCA;
	TEXT_SET(node->description, "%s", description);
	g_strstrip(node->description);
	g_ptr_array_add(parser->nodes, node);
	g_hash_table_insert(parser->by_guid, &node->guid, node);
	return node;
}

static bool parse_node_line(struct topology_parser *parser, char **groups, struct error *error)
{
	uint64_t guid = parse_number(groups[3], 16);

	if (g_hash_table_contains(parser->by_guid, &guid))
		return input_set_error(parser->input, error,
				       "node %s is described twice: give one capture of one subnet",
				       format_guid(guid).text);
	parser->current = add_node(parser, groups[1], guid, get_match_group(groups, 4));
	parser->current->port_count = (unsigned)parse_number(groups[2], 10);
	if (parser->current->port_count > FABRIC_PORTS_MAX)
		return input_set_error(parser->input, error, "a node cannot have %s ports",
				       groups[2]);
	return true;
}

static bool parse_cable_line(struct topology_parser *parser, char **groups, struct error *error)
{
	if (!parser->current)
		return input_set_error(parser->input, error,
				       "a port comes before any Switch or Ca line");

	struct cable_record cable = {
		.guid = parser->current->guid,
		.port = (unsigned)parse_number(groups[1], 10),
		.port_guid = parser->current->type == FABRIC_NODE_SWITCH
				     ? 0
				     : parse_number(groups[2], 16),
		.peer_guid = parse_number(groups[3], 16),
		.peer_port = (unsigned)parse_number(groups[4], 10),
		.rate = { width_parse(get_match_group(groups, 6)),
			  speed_parse(get_match_group(groups, 7)) },
		.line = input_get_line_number(parser->input),
	};

	g_array_append_val(parser->cables, cable);
	return true;
}

static bool parse_port_row(struct topology_parser *parser, char **groups, struct error *error)
{
	struct cable_record cable = {
		.guid = parse_number(groups[3], 16),
		.port = (unsigned)parse_number(groups[2], 10),
		.peer_guid = parse_number(get_match_group(groups, 8), 16),
		.peer_port = (unsigned)parse_number(get_match_group(groups, 7), 10),
		.rate = { width_parse(groups[4]), speed_parse(groups[5]) },
		.is_row = true,
		.line = input_get_line_number(parser->input),
	};
	struct node_record *node = g_hash_table_lookup(parser->by_guid, &cable.guid);

	if (cable.port > FABRIC_PORTS_MAX)
		return input_set_error(parser->input, error, "port number %u exceeds %d",
				       cable.port, FABRIC_PORTS_MAX);
	if (!node)
		node = add_node(parser, groups[1], cable.guid,
				get_match_group(groups, cable.peer_guid ? 9 : 10));
	node->port_count = MAX(node->port_count, cable.port);
	if (node->type != FABRIC_NODE_SWITCH)
		cable.port_guid = cable.guid;
	if (cable.peer_guid)
		g_array_append_val(parser->cables, cable);
	return true;
}

static bool parse_line(struct topology_parser *parser, char *raw, struct error *error)
{
	static bool (*const record_parsers[])(struct topology_parser *, char **, struct error *) = {
		[PATTERN_NODE] = parse_node_line,
		[PATTERN_CABLE] = parse_cable_line,
		[PATTERN_PORT_ROW] = parse_port_row,
	};

	const char *line = text_sanitize(text_trim(text_normalize_pasted(raw)));

	if (!g_regex_match(parser->regexes[PATTERN_RECORD_START], line, 0, nullptr))
		return true;
	if (parser->nodes->len >= NODES_MAX || parser->cables->len >= SUBNET_PORTS_MAX)
		return input_set_error(parser->input, error, "more than %d nodes or %d cables",
				       NODES_MAX, SUBNET_PORTS_MAX);
	for (size_t i = 0; i < ARRAY_SIZE(record_parsers) && strlen(line) < RECORD_MAX; i++) {
		g_autoptr(GMatchInfo) match = nullptr;

		if (g_regex_match(parser->regexes[i], line, 0, &match)) {
			g_auto(GStrv) groups = g_match_info_fetch_all(match);

			return record_parsers[i](parser, groups, error);
		}
	}
	return input_set_error(parser->input, error, "not a line that ibnetdiscover writes: %.80s",
			       line);
}

static bool connect_cable(const struct fabric *fabric, const struct cable_record *cable,
			  struct error *error)
{
	struct fabric_port *local = fabric_find_port(fabric, cable->guid, cable->port);
	struct fabric_port *peer = fabric_find_port(fabric, cable->peer_guid, cable->peer_port);

	if (!fabric_find_node(fabric, cable->peer_guid))
		return error_set(error, "node %s is never described: was the capture cut short?",
				 format_guid(cable->peer_guid).text);
	if (!local || !peer || !cable->port || !cable->peer_port)
		return error_set(error, "port %u or peer port %u does not exist on its node",
				 cable->port, cable->peer_port);
	if (!fabric_try_connect_ports(local, peer))
		return error_set(error,
				 "port %u or peer port %u is already connected by an earlier line",
				 cable->port, cable->peer_port);
	local->guid = cable->port_guid;
	local->link = peer->link = (struct link){ PORT_ACTIVE, PHYS_LINK_UP, cable->rate };
	return true;
}

/* In --ports output one row defines a switch, so only a missing reverse row shows truncation. */
static bool check_rows(const struct topology_parser *parser, const struct fabric *fabric,
		       struct error *error)
{
	const struct cable_record *cables = &g_array_index(parser->cables, struct cable_record, 0);
	g_autoptr(GHashTable) listed = g_hash_table_new(nullptr, nullptr);

	for (size_t i = 0; i < parser->cables->len; i++)
		g_hash_table_add(listed, fabric_find_port(fabric, cables[i].guid, cables[i].port));
	for (size_t i = 0; i < parser->cables->len; i++)
		if (cables[i].is_row &&
		    !g_hash_table_contains(listed, fabric_find_port(fabric, cables[i].peer_guid,
								    cables[i].peer_port)))
			return error_set(
				error,
				"%s:%zu: the cable's other end has no row: was the capture cut short?",
				input_get_name(parser->input), cables[i].line);
	return true;
}

static bool build_fabric(const struct topology_parser *parser, struct fabric *fabric,
			 struct error *error)
{
	const char *name = input_get_name(parser->input);
	size_t ports = 0;

	if (!parser->cables->len)
		return error_set(
			error,
			"%s: no cable in it: expected the output of ibnetdiscover, or a saved baseline",
			name);
	for (size_t i = 0; i < parser->nodes->len; i++) {
		const struct node_record *record = parser->nodes->pdata[i];

		ports += record->port_count;
		if (ports > SUBNET_PORTS_MAX)
			return error_set(error, "%s: more than %d ports", name, SUBNET_PORTS_MAX);
		memcpy(fabric_add_node(fabric, record->type, record->guid,
				       (uint8_t)record->port_count)
			       ->description,
		       record->description, NAME_SIZE);
	}
	for (size_t i = 0; i < parser->cables->len; i++) {
		const struct cable_record *cable =
			&g_array_index(parser->cables, struct cable_record, i);

		if (!connect_cable(fabric, cable, error))
			return error_add_prefix(error, "%s:%zu", name, cable->line);
	}
	fabric_normalize(fabric);
	return check_rows(parser, fabric, error);
}

struct fabric *ibnetdiscover_read(struct input *input, struct error *error)
{
	g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) by_guid = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GArray) cables = g_array_new(false, false, sizeof(struct cable_record));
	struct topology_parser parser = { input, .nodes = nodes, .by_guid = by_guid,
					  .cables = cables };
	struct fabric *fabric = fabric_new();
	char *line = nullptr;
	bool ok;

	for (size_t i = 0; i < PATTERN_COUNT; i++)
		parser.regexes[i] =
			g_regex_new(patterns[i], G_REGEX_CASELESS | G_REGEX_RAW, 0, nullptr);
	do
		ok = input_read_line(input, &line, error) &&
		     (!line || parse_line(&parser, line, error));
	while (ok && line);
	for (size_t i = 0; i < PATTERN_COUNT; i++)
		g_regex_unref(parser.regexes[i]);
	if (ok && build_fabric(&parser, fabric, error))
		return fabric;
	fabric_free(fabric);
	return nullptr;
}
