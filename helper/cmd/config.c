/* ibgate config: validates a configuration, or prints the settings in force for a node. */
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "config/lint.h"
#include "config/sections.h"
#include "output/findings.h"
#include "util/clock.h"
#include "util/hostlist.h"

constexpr int OPTION_CHECK = OPTION_COMMAND_FIRST;
constexpr int SETTING_COLUMNS = 43;

struct options {
	struct common_options common;
	bool check;
	const char *path;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct options *options = state->input;

	if (key == OPTION_CHECK)
		options->check = true;
	else if (key == ARGP_KEY_ARG && state->arg_num == 0)
		options->path = argument;
	else if (key == ARGP_KEY_END && options->path && options->common.config_path)
		argp_error(state, "name the file once: as FILE or with --config");
	else if (key == ARGP_KEY_END && options->check && options->common.has_node_option)
		argp_error(state, "--check validates the file for all nodes, and takes no --node");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp parser = {
	(const struct argp_option[]){
		{ "check", OPTION_CHECK, nullptr, 0,
		  "Only validate: exit 0 if valid, and 3 if not" },
		{},
	},
	parse_option,
	"[FILE]",
	"Prints the settings in force for this node, or for --node, each with its file and line. Needs neither InfiniBand nor Slurm.",
};

/* `setting` is null for a default. */
static void add_row(json_t *rows, enum section_id section, const char *name, const struct key *key,
		    const struct setting *setting)
{
	json_array_append_new(
		rows, json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "section",
				config_sections[section].name, "name", json_from_text(name), "key",
				json_from_text(key ? key->name : nullptr), "value",
				json_from_text(!key      ? nullptr
					       : setting ? setting->text
							 : key->default_text),
				"file", json_from_text(setting ? setting->file : nullptr), "line",
				json_from_count(setting != nullptr, setting ? setting->line : 0)));
}

static bool is_in_force(const struct config *config, const struct setting *header, const char *node,
			int64_t now_s)
{
	const struct hostset *hosts;

	switch (header->section) {
	case SECTION_PROFILE:
		return config_find_profile(config, node) ==
		       &config->profiles[header->instance].profile;
	case SECTION_PORT_GROUP:
		hosts = config->overrides.port_groups[header->instance].hosts;
		break;
	default:
		hosts = config->overrides.silences[header->instance].hosts;
		if (now_s >= config->overrides.silences[header->instance].until_time_s)
			return false;
	}
	return !hosts || hostset_contains(hosts, node);
}

/* Returns the profile's assignment of `mode`, which overrides the one in [gate], or null. */
static const struct setting *find_profile_mode(const struct config *config, const char *node)
{
	for (size_t i = 0; i < config->setting_count; i++) {
		const struct setting *setting = &config->settings[i];

		if (setting->section == SECTION_PROFILE && setting->key &&
		    strcmp(setting->key->name, "mode") == 0 &&
		    config_find_profile(config, node) ==
			    &config->profiles[setting->instance].profile)
			return setting;
	}
	return nullptr;
}

static json_t *collect_settings(const struct config *config, const char *node, int64_t now_s)
{
	const struct setting *profile_mode = find_profile_mode(config, node);
	const struct setting *header = nullptr;
	json_t *rows = json_array();

	for (enum section_id id = 0; !config_sections[id].is_named; id++) {
		add_row(rows, id, nullptr, nullptr, nullptr);
		for (const struct key *key = config_sections[id].keys; key->name; key++)
			add_row(rows, id, nullptr, key,
				profile_mode && strcmp(key->name, "mode") == 0
					? profile_mode
					: config_find_setting(config, id, key));
	}
	for (size_t i = 0; i < config->setting_count; i++) {
		const struct setting *setting = &config->settings[i];

		if (!setting->key)
			header = is_in_force(config, setting, node, now_s) ? setting : nullptr;
		if (header && config_sections[setting->section].is_named)
			add_row(rows, setting->section, header->text, setting->key, setting);
	}
	return rows;
}

static const char *get_text(const json_t *row, const char *member)
{
	return json_string_value(json_object_get(row, member));
}

/* The output is itself a valid configuration. */
static void print_row(const json_t *row)
{
	const char *key = get_text(row, "key");
	const char *name = get_text(row, "name");
	const char *file = get_text(row, "file");
	char *text =
		key ? xasprintf("%s%s = %s", file || get_text(row, "value") ? "" : "#", key,
				get_text(row, "value") ?: "")
		    : xasprintf("[%s%s%s]", get_text(row, "section"), name ? " " : "", name ?: "");

	if (!key)
		putchar('\n');
	if (file)
		printf("%-*s # %s:%lld\n", SETTING_COLUMNS, text, file,
		       json_integer_value(json_object_get(row, "line")));
	else if (key)
		printf("%-*s # default\n", SETTING_COLUMNS, text);
	else
		puts(text);
	free(text);
}

static void print_text(const struct options *options, const struct config *config,
		       const json_t *rows, const struct findings *findings)
{
	if (rows)
		printf("# The settings in force for %s%s\n", options->common.node,
		       config_find_profile(config, options->common.node)->name
			       ? ""
			       : ", which matches no profile");
	for (size_t i = 0; i < json_array_size(rows); i++)
		print_row(json_array_get(rows, i));
	findings_print(stderr, findings, 0);
	if (rows || findings_get_verdict(findings) != VERDICT_HEALTHY)
		return;
	for (size_t i = 0; i < config->files.count; i++)
		printf("%s: valid\n", config->files.items[i]);
	if (config->files.count == 0)
		puts("There is no configuration file, so the defaults apply.");
}

static int print_report(const struct options *options, const struct config *config)
{
	const int64_t now_s = clock_read().wall_time_s;
	json_t *rows =
		options->check ? nullptr : collect_settings(config, options->common.node, now_s);
	struct findings findings = {};

	config_lint(config, now_s, &findings);
	findings_sort(&findings);
	if (options->common.json) {
		json_t *report = report_create_json("config", now_s, &findings);

		if (rows) {
			json_object_set_new(report, "node", json_from_text(options->common.node));
			json_object_set(report, "settings", rows);
		}
		report_print_json(stdout, report);
	} else {
		print_text(options, config, rows, &findings);
	}

	const enum verdict verdict = findings_get_verdict(&findings);

	json_decref(rows);
	findings_free(&findings);
	return (int)verdict;
}

int command_config(int argc, char **argv)
{
	struct options options = {};
	struct config config;
	struct error error;

	command_parse(&parser, &options, argc, argv, &options.common);

	/* A file that is being validated is not installed yet, and may have any owner. */
	const char *path = options.path ?: options.common.config_path;
	const bool ok = path ? config_load_untrusted(&config, path, &error)
			     : config_load(&config, nullptr, &error);
	const int status =
		ok ? print_report(&options, &config) : command_fail(&options.common, &error);

	config_free(&config);
	return status;
}
