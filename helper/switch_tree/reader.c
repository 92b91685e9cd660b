#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "switch_tree/file.h"
#include "util/hostlist.h"
#include "util/line_reader.h"
#include "util/string_util.h"

constexpr int FILE_BYTES_MAX = 4 * MEBIBYTE;
constexpr int SWITCHES_MAX = 10'000;
/* libyaml's scanner takes time quadratic in the nesting depth. topology.yaml has five levels. */
constexpr int YAML_DEPTH_MAX = 32;

/* One switch as either format states it. Absent values are null. */
struct definition {
	const char *name;
	const char *nodes;
	const char *children;
	size_t line;
};

struct tree_parser {
	const char *path;
	struct switch_tree *tree;
	/* Nodes and child switches, over all definitions. */
	size_t member_count;
	struct error *error;
};

[[gnu::format(printf, 3, 4)]]
static bool set_line_error(const struct tree_parser *parser, size_t line, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vformat(parser->error->message, sizeof(parser->error->message), format, args);
	va_end(args);
	text_sanitize(parser->error->message);
	return error_add_prefix(parser->error, "%s:%zu", parser->path, line);
}

static bool add_members(struct tree_parser *parser, struct tree_switch *entry,
			const struct definition *definition)
{
	struct hostset *set = hostset_parse(
		definition->nodes ? definition->nodes : definition->children, parser->error);

	if (!set)
		return error_add_prefix(parser->error, "%s:%zu", parser->path, definition->line);

	struct host_names names = hostset_expand(set);

	parser->member_count += names.count;
	for (size_t i = 0; i < names.count && parser->member_count <= HOSTS_MAX &&
			   parser->tree->switches->len <= SWITCHES_MAX;
	     i++) {
		text_sanitize(names.items[i]);
		if (definition->nodes)
			switch_tree_add_node(parser->tree, entry, names.items[i]);
		else
			tree_switch_add_child(entry,
					      switch_tree_get_switch(parser->tree, names.items[i]));
	}
	host_names_free(&names);
	hostset_free(set);
	return (parser->member_count <= HOSTS_MAX && parser->tree->switches->len <= SWITCHES_MAX) ||
	       set_line_error(parser, definition->line,
			      "more than %d switches, or %d nodes and child switches", SWITCHES_MAX,
			      HOSTS_MAX);
}

static bool add_definition(struct tree_parser *parser, const struct definition *definition)
{
	if (!definition->name || !*definition->name)
		return set_line_error(parser, definition->line, "the switch has no name");

	g_autofree char *name = text_sanitize(g_strdup(definition->name));
	struct tree_switch *entry = switch_tree_get_switch(parser->tree, name);

	if (entry->line)
		return set_line_error(parser, definition->line,
				      "switch %s is already defined on line %zu", name,
				      entry->line);
	if (definition->nodes && definition->children)
		return set_line_error(parser, definition->line,
				      "switch %s has both nodes and child switches", name);
	entry->line = definition->line;
	/* Dynamic nodes join an empty switch at run time. */
	return (!definition->nodes && !definition->children) ||
	       add_members(parser, entry, definition);
}

/* `text` is one logical line, without its comment. */
static bool parse_conf_line(struct tree_parser *parser, const GRegex *pair, const char *text,
			    size_t line)
{
	g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
	struct definition definition = { .line = line };

	while (*(text += strspn(text, " \t"))) {
		g_autoptr(GMatchInfo) match = nullptr;
		int length;

		if (!g_regex_match(pair, text, G_REGEX_MATCH_ANCHORED, &match))
			return set_line_error(parser, line, "expected KEY=VALUE, found \"%.40s\"",
					      text);

		g_autofree char *key = g_match_info_fetch(match, 1);
		char *value = g_match_info_fetch(match, 2);
		const char **field = !g_ascii_strcasecmp(key, "SwitchName") ? &definition.name
				     : !g_ascii_strcasecmp(key, "Nodes")    ? &definition.nodes
				     : !g_ascii_strcasecmp(key, "Switches") ? &definition.children
									    : nullptr;

		g_ptr_array_add(values, value);
		if (field ? *field != nullptr : g_ascii_strcasecmp(key, "LinkSpeed") != 0)
			return set_line_error(parser, line,
					      "%s is repeated, or is no key of topology/tree", key);
		if (field)
			*field = value;
		g_match_info_fetch_pos(match, 0, nullptr, &length);
		text += length;
	}
	return !values->len || add_definition(parser, &definition);
}

static bool parse_conf(struct tree_parser *parser, const GPtrArray *lines)
{
	g_autoptr(GRegex) pair =
		g_regex_new("(\\w+)\\s*=\\s*(?|\"([^\"]*)\"|([^\\s\"]*))", G_REGEX_RAW, 0, nullptr);
	g_autoptr(GString) logical = g_string_new(nullptr);
	size_t first = 0;

	for (size_t i = 0; i < lines->len; i++) {
		char *text = lines->pdata[i];

		text[strcspn(text, "#")] = '\0';
		g_string_append(logical, g_strchomp(text));
		if (g_str_has_suffix(text, "\\")) {
			g_string_truncate(logical, logical->len - 1);
			if (i + 1 < lines->len)
				continue;
		}
		if (!parse_conf_line(parser, pair, logical->str, first + 1))
			return false;
		g_string_truncate(logical, 0);
		first = i + 1;
	}
	return true;
}

static const char *get_scalar(const yaml_node_t *node)
{
	return node && node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value
						      : nullptr;
}

static yaml_node_t *get_member(yaml_document_t *document, const yaml_node_t *mapping,
			       const char *key)
{
	if (!mapping || mapping->type != YAML_MAPPING_NODE)
		return nullptr;
	for (const yaml_node_pair_t *pair = mapping->data.mapping.pairs.start;
	     pair < mapping->data.mapping.pairs.top; pair++)
		if (!g_strcmp0(get_scalar(yaml_document_get_node(document, pair->key)), key))
			return yaml_document_get_node(document, pair->value);
	return nullptr;
}

/* Returns null past the end, and for anything but a sequence. */
static yaml_node_t *get_item(yaml_document_t *document, const yaml_node_t *sequence,
			     ptrdiff_t index)
{
	if (!sequence || sequence->type != YAML_SEQUENCE_NODE ||
	    index >= sequence->data.sequence.items.top - sequence->data.sequence.items.start)
		return nullptr;
	return yaml_document_get_node(document, sequence->data.sequence.items.start[index]);
}

static const yaml_node_t *find_switch_list(yaml_document_t *document)
{
	const yaml_node_t *root = yaml_document_get_root_node(document), *first = nullptr,
			  *topology;

	for (ptrdiff_t i = 0; (topology = get_item(document, root, i)); i++) {
		const yaml_node_t *switches =
			get_member(document, get_member(document, topology, "tree"), "switches");
		const char *is_default =
			get_scalar(get_member(document, topology, "cluster_default"));

		if (switches && is_default && !g_ascii_strcasecmp(is_default, "true"))
			return switches;
		if (!first)
			first = switches;
	}
	return first;
}

static bool add_yaml_switches(struct tree_parser *parser, yaml_document_t *document)
{
	const yaml_node_t *switches = find_switch_list(document), *item;

	for (ptrdiff_t i = 0; (item = get_item(document, switches, i)); i++) {
		const yaml_node_t *nodes = get_member(document, item, "nodes");
		const yaml_node_t *children = get_member(document, item, "children");
		const struct definition definition = {
			get_scalar(get_member(document, item, "switch")), get_scalar(nodes),
			get_scalar(children), item->start_mark.line + 1
		};

		if ((nodes && !definition.nodes) || (children && !definition.children))
			return set_line_error(parser, definition.line,
					      "nodes and children must be hostlist strings");
		if (!add_definition(parser, &definition))
			return false;
	}
	return true;
}

static bool check_yaml_depth(const struct tree_parser *parser, const GPtrArray *lines)
{
	int depth = 0;

	for (size_t i = 0; i < lines->len; i++)
		for (const char *text = lines->pdata[i]; *text && *text != '#'; text++) {
			depth += (*text == '[' || *text == '{') -
				 (depth && (*text == ']' || *text == '}'));
			if (depth > YAML_DEPTH_MAX)
				return set_line_error(parser, i + 1, "more than %d nested brackets",
						      YAML_DEPTH_MAX);
		}
	return true;
}

static bool parse_yaml(struct tree_parser *parser, const GPtrArray *lines)
{
	g_autoptr(GString) text = g_string_new(nullptr);
	yaml_document_t document;
	yaml_parser_t yaml;
	bool ok;

	if (!check_yaml_depth(parser, lines))
		return false;
	for (size_t i = 0; i < lines->len; i++)
		g_string_append_printf(text, "%s\n",
				       text_sanitize(g_strdelimit(lines->pdata[i], "\t", ' ')));
	if (!yaml_parser_initialize(&yaml))
		abort();
	yaml_parser_set_input_string(&yaml, (const unsigned char *)text->str, text->len);
	if (yaml_parser_load(&yaml, &document)) {
		ok = add_yaml_switches(parser, &document);
		yaml_document_delete(&document);
	} else {
		ok = set_line_error(parser, yaml.problem_mark.line + 1, "invalid YAML: %s",
				    yaml.problem);
	}
	yaml_parser_delete(&yaml);
	return ok;
}

/* topology.yaml is a sequence, and no line of topology.conf starts like one. */
static bool is_yaml(const GPtrArray *lines)
{
	for (size_t i = 0; i < lines->len; i++) {
		const char *text = lines->pdata[i];

		text += strspn(text, " \t");
		if (*text && *text != '#')
			return strchr("-[%", *text) != nullptr;
	}
	return false;
}

static bool check_definitions(const struct tree_parser *parser)
{
	const GPtrArray *switches = parser->tree->switches;

	if (!switches->len)
		return error_set(
			parser->error,
			"%s: no switch is defined: expected a topology.conf, or a topology.yaml with a tree",
			parser->path);
	for (size_t i = 0; i < switches->len; i++) {
		const struct tree_switch *entry = switches->pdata[i];

		if (!entry->line)
			return set_line_error(
				parser,
				((const struct tree_switch *)entry->parents->pdata[0])->line,
				"child switch %s is not defined", entry->name);
	}
	return true;
}

static bool read_lines(struct input *input, GPtrArray *lines, struct error *error)
{
	char *line;

	while (input_read_line(input, &line, error)) {
		if (!line)
			return true;
		g_ptr_array_add(lines, g_strdup(line));
	}
	return false;
}

struct switch_tree *switch_tree_read_file(const char *path, struct error *error)
{
	struct input *input = input_open(path, FILE_BYTES_MAX, error);

	if (!input)
		return nullptr;

	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	struct tree_parser parser = { input_get_name(input), switch_tree_new(), .error = error };

	if (!read_lines(input, lines, error) ||
	    !(is_yaml(lines) ? parse_yaml : parse_conf)(&parser, lines) ||
	    !check_definitions(&parser))
		g_clear_pointer(&parser.tree, switch_tree_free);
	input_close(input);
	return parser.tree;
}
