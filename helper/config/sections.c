#include "config/sections.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "config/ini_file.h"
#include "config/validate.h"
#include "util/string_util.h"

constexpr int INSTANCES_MAX = 16 * 1024;

const struct section config_sections[] = {
	[SECTION_GATE] = { "gate", gate_keys, offsetof(struct config, policy) },
	[SECTION_LIMITS] = { "limits", limits_keys, offsetof(struct config, thresholds) },
	[SECTION_SWEEP] = { "sweep", sweep_keys, offsetof(struct config, sweep) },
	[SECTION_QUALITY] = { "quality", quality_keys, offsetof(struct config, quality) },
	[SECTION_PROFILE] = { "profile", profile_keys, .is_named = true },
	[SECTION_PORT_GROUP] = { "port_group", port_group_keys, .is_named = true },
	[SECTION_SILENCE] = { "silence", silence_keys, .is_named = true },
	{},
};

struct parser {
	struct config *config;
	/* The section and the location of the current line. */
	struct setting current;
	size_t header_line;
	/* The struct that the section's keys fill. Null before the first header. */
	void *target;
};

static const struct key *find_key(const struct section *section, const char *name)
{
	for (const struct key *key = section->keys; key->name; key++)
		if (text_names_equal(key->name, name))
			return key;
	return nullptr;
}

static const struct section *find_section_with_key(const char *name)
{
	for (const struct section *section = config_sections; section->name; section++)
		if (find_key(section, name))
			return section;
	return nullptr;
}

const struct setting *config_find_setting(const struct config *config, enum section_id section,
					  const struct key *key)
{
	for (size_t i = config->setting_count; i-- > 0;) {
		const struct setting *setting = &config->settings[i];

		if (setting->key == key)
			return setting;
		if (setting->section == section && !setting->key &&
		    config_sections[section].is_named)
			break;
	}
	return nullptr;
}

static void add_setting(struct parser *parser, const struct key *key, const char *text)
{
	struct setting *setting =
		ARRAY_PUSH(parser->config->settings, parser->config->setting_count);

	*setting = parser->current;
	setting->key = key;
	setting->text = xstrdup(text);
}

/* Returns the later of the two assignments that disagree, or null if none do. */
static const struct setting *locate_contradiction(const struct config *config, enum section_id id,
						  struct contradiction contradiction)
{
	const struct setting *last = nullptr;

	for (size_t i = 0; i < ARRAY_SIZE(contradiction.keys) && contradiction.keys[i]; i++) {
		const struct setting *setting = config_find_setting(
			config, id, find_key(&config_sections[id], contradiction.keys[i]));

		if (setting && (!last || setting > last))
			last = setting;
	}
	return last;
}

static bool end_section(struct parser *parser, struct error *error)
{
	const enum section_id id = parser->current.section;
	const struct host_profile *section = parser->target;

	for (const struct key *key = config_sections[id].keys; key->name; key++) {
		if (key->is_required && !config_find_setting(parser->config, id, key)) {
			parser->current.line = parser->header_line;
			return error_set(error, "a [%s] section needs '%s', as in '%s = %s'",
					 config_sections[id].name, key->name, key->name,
					 key->example);
		}
	}
	if (id != SECTION_PROFILE && id != SECTION_PORT_GROUP)
		return true;

	const struct setting *invalid = locate_contradiction(
		parser->config, id, profile_find_contradiction(&section->profile, error));

	if (invalid)
		parser->current.line = invalid->line;
	return !invalid;
}

static char *unquote(char *text)
{
	const size_t length = strlen(text);

	if (length < 2 || (*text != '"' && *text != '\'') || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text_trim(text + 1);
}

static bool add_instance(struct parser *parser, const char *text, struct error *error)
{
	struct config *config = parser->config;
	struct overrides *overrides = &config->overrides;
	char *name = text_sanitize(xstrdup(*text ? text : "default"));

	if (parser->current.section == SECTION_SILENCE) {
		parser->current.instance = overrides->silence_count;
		struct silence *silence = parser->target =
			ARRAY_PUSH(overrides->silences, overrides->silence_count);

		silence->name = name;
	} else {
		const bool is_group = parser->current.section == SECTION_PORT_GROUP;
		struct host_profile **items =
			is_group ? &overrides->port_groups : &config->profiles;
		size_t *count = is_group ? &overrides->port_group_count : &config->profile_count;

		parser->current.instance = *count;
		struct host_profile *section = parser->target = ARRAY_PUSH(*items, *count);

		section->profile.name = name;
	}
	add_setting(parser, nullptr, name);
	return parser->current.instance < INSTANCES_MAX ||
	       error_set(error, "more than %d [%s] sections", INSTANCES_MAX,
			 config_sections[parser->current.section].name);
}

static bool begin_section(struct parser *parser, char *header, struct error *error)
{
	const size_t length = strncasecmp(header, "port group", strlen("port group")) == 0
				      ? strlen("port group")
				      : strcspn(header, " :.");
	const struct section *section = config_sections;
	char type[NAME_SIZE];
	struct spelling_match match = { type };

	if (!end_section(parser, error))
		return false;
	TEXT_SET(type, "%.*s", (int)length, header);
	for (; section->name && !text_names_equal(section->name, type); section++)
		spelling_add_candidate(&match, section->name);
	if (!section->name && match.best_match)
		return error_set(error, "unknown section [%s]; did you mean [%s%s]?", header,
				 match.best_match, header + length);
	if (!section->name && !header[length])
		return error_set(error, "unknown section [%s]; did you mean [profile %s]?", header,
				 header);
	if (!section->name)
		return error_set(error, "unknown section [%s]; see ibgate.conf(5)", header);

	const char *name = unquote(header + length + strspn(header + length, " :."));

	parser->current.section = (enum section_id)(section - config_sections);
	parser->header_line = parser->current.line;
	if (section->is_named)
		return add_instance(parser, name, error);
	parser->current.instance = 0;
	parser->target = (char *)parser->config + section->offset;
	return !*name || error_set(error, "[%s] takes no name", section->name);
}

static bool set_unknown_key_error(const struct section *section, const char *name,
				  struct error *error)
{
	const struct section *owner = find_section_with_key(name);
	struct spelling_match match = { name };

	if (owner)
		return error_set(error, "'%.80s' belongs under a [%s%s] header", name, owner->name,
				 owner->is_named ? " NAME" : "");
	if (!section)
		return error_set(error, "unknown key '%.80s', before any section such as [gate]",
				 name);
	for (const struct key *key = section->keys; key->name; key++)
		spelling_add_candidate(&match, key->name);
	return error_set(error, "unknown key '%.80s' in [%s]%s", name, section->name,
			 match.best_match ? match.hint : "; see ibgate.conf(5)");
}

static bool apply_assignment(struct parser *parser, const struct ini_entry *entry,
			     struct error *error)
{
	const struct section *section =
		parser->target ? &config_sections[parser->current.section] : nullptr;
	const struct key *key = section ? find_key(section, entry->name) : nullptr;

	if (!key)
		return set_unknown_key_error(section, entry->name, error);

	const struct setting *earlier =
		config_find_setting(parser->config, parser->current.section, key);
	char *value = text_trim(entry->value);

	/* A later file may override a key. */
	if (earlier && earlier->file == parser->current.file && !key->repeats)
		return error_set(error, "%s is already set on line %zu", key->name, earlier->line);
	if (entry->continued && !key->is_list)
		return error_set(error,
				 "%s takes one value, and the line after it is not 'key = value'",
				 key->name);
	add_setting(parser, key, value);
	return key->parse(key, key->is_list ? value : unquote(value),
			  (char *)parser->target + key->offset, error) ||
	       error_add_prefix(error, "%s", key->name);
}

/* A title is harmless, but an assignment without its = or a header without its [ is not. */
static bool check_title(const struct parser *parser, const char *text, bool has_sections,
			struct error *error)
{
	char word[NAME_SIZE];

	TEXT_SET(word, "%.*s", (int)strcspn(text, " "), text);
	if (!parser->target && has_sections && !find_section_with_key(word) && !strchr(text, ']'))
		return true;
	return error_set(error, "'%.80s' is not 'key = value', a [section] or a # comment", text);
}

static bool apply_entries(struct parser *parser, const struct ini_entries *entries,
			  struct error *error)
{
	bool has_sections = false;
	bool ok = true;

	for (size_t i = 0; i < entries->count; i++)
		has_sections |= entries->items[i].kind == INI_SECTION;
	for (size_t i = 0; ok && i < entries->count; i++) {
		const struct ini_entry *entry = &entries->items[i];

		parser->current.line = entry->line;
		if (entry->kind == INI_SECTION)
			ok = begin_section(parser, text_trim(entry->name), error);
		else if (entry->kind == INI_ASSIGNMENT)
			ok = apply_assignment(parser, entry, error);
		else
			ok = check_title(parser, entry->name, has_sections, error);
	}
	return ok && end_section(parser, error);
}

bool config_apply_file(struct config *config, struct input *input, struct error *error)
{
	char *file = xstrdup(input_get_name(input));
	struct parser parser = { config, { .file = file } };
	struct ini_entries entries = {};

	*ARRAY_PUSH(config->files.items, config->files.count) = file;

	const bool ok = ini_entries_read(input, &entries, error) &&
			(apply_entries(&parser, &entries, error) ||
			 error_add_prefix(error, "%s:%zu", file, parser.current.line));

	ini_entries_free(&entries);
	return ok;
}

bool config_finish(struct config *config, struct error *error)
{
	const struct setting *invalid = locate_contradiction(
		config, SECTION_LIMITS, thresholds_find_contradiction(&config->thresholds, error));

	config->default_profile.overrides = config->overrides;
	for (size_t i = 0; i < config->profile_count; i++)
		config->profiles[i].profile.overrides = config->overrides;
	return !invalid || error_add_prefix(error, "%s:%zu", invalid->file, invalid->line);
}

bool config_read(struct config *config, struct input *input, struct error *error)
{
	return config_apply_file(config, input, error) && config_finish(config, error);
}

struct string_list config_serialize(const struct config *config)
{
	struct string_list lines = {};
	const struct section *open_section = nullptr;

	for (size_t i = 0; i < config->setting_count; i++) {
		const struct setting *setting = &config->settings[i];
		const struct section *section = &config_sections[setting->section];

		if (!section->is_named &&
		    setting != config_find_setting(config, setting->section, setting->key))
			continue;
		if (!section->is_named && section != open_section)
			*ARRAY_PUSH(lines.items, lines.count) = xasprintf("[%s]", section->name);
		open_section = section;
		*ARRAY_PUSH(lines.items, lines.count) = text_sanitize(
			setting->key ? xasprintf("%s = %s", setting->key->name, setting->text)
				     : xasprintf("[%s %s]", section->name, setting->text));
	}
	return lines;
}
