#include "config/lint.h"

#include <fnmatch.h>

#include "config/sections.h"
#include "util/hostlist.h"
#include "util/units.h"

static void set_location(struct finding *finding, const struct setting *setting, const char *suffix)
{
	TEXT_SET(finding->detail, "%s:%zu%s", setting->file, setting->line, suffix);
}

/* Returns an earlier profile if every node of `section` matches an earlier one, or else null. */
static const struct profile *find_hiding_profile(const struct config *config,
						 const struct host_profile *section)
{
	/* Only a profile without `nodes` matches the empty name. */
	const struct profile *first = config_find_profile(config, "");
	struct host_names names =
		section->hosts ? hostset_expand(section->hosts) : (struct host_names){};

	for (size_t i = 0; i < names.count && (i == 0 || first != &section->profile); i++)
		first = config_find_profile(config, names.items[i]);
	host_names_free(&names);
	return first == &section->profile ? nullptr : first;
}

static void check_codes(const struct string_list *globs, const struct setting *setting,
			struct findings *findings)
{
	for (size_t i = 0; i < globs->count; i++) {
		struct spelling_match match = { globs->items[i] };
		enum finding_code code = 0;

		for (; code < FINDING_CODE_COUNT &&
		       fnmatch(match.text, finding_get_kind(code)->code, FNM_CASEFOLD) != 0;
		     code++)
			spelling_add_candidate(&match, finding_get_kind(code)->code);
		if (code == FINDING_CODE_COUNT)
			set_location(findings_add(findings, FINDING_CONFIG_UNKNOWN_CODE, nullptr,
						  "no finding has the code '%.48s'", match.text),
				     setting, match.hint);
	}
}

static void check_profile(const struct config *config, const struct setting *setting,
			  struct findings *findings)
{
	const struct host_profile *section =
		setting->section == SECTION_PROFILE
			? &config->profiles[setting->instance]
			: &config->overrides.port_groups[setting->instance];
	const struct profile *earlier = setting->section == SECTION_PROFILE && !setting->key
						? find_hiding_profile(config, section)
						: nullptr;

	if (earlier)
		set_location(findings_add(findings, FINDING_CONFIG_HIDDEN_PROFILE, nullptr,
					  "[profile %.22s] is hidden by [profile %.22s]",
					  section->profile.name, earlier->name),
			     setting, "");
	if (setting->key && text_names_equal(setting->key->name, "warn"))
		check_codes(&section->profile.warn, setting, findings);
}

static void check_silence(const struct silence *silence, const struct setting *setting,
			  int64_t now_s, struct findings *findings)
{
	if (!setting->key && now_s >= silence->until_time_s)
		set_location(findings_add(findings, FINDING_CONFIG_EXPIRED_SILENCE, nullptr,
					  "[silence %.36s] expired at %s", silence->name,
					  format_time(silence->until_time_s).text),
			     setting, "");
	if (setting->key && text_names_equal(setting->key->name, "codes"))
		check_codes(&silence->codes, setting, findings);
}

void config_lint(const struct config *config, int64_t now_s, struct findings *findings)
{
	for (size_t i = 0; i < config->setting_count; i++) {
		const struct setting *setting = &config->settings[i];

		if (setting->section == SECTION_SILENCE)
			check_silence(&config->overrides.silences[setting->instance], setting,
				      now_s, findings);
		else if (config_sections[setting->section].is_named)
			check_profile(config, setting, findings);
	}
}
