#include <fnmatch.h>

#include "cmd/commands.h"
#include "output/findings.h"
#include "output/terminal.h"
#include "util/clock.h"
#include "util/string_util.h"

constexpr int INDENT = 4;

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	const char **pattern = state->input;

	if (key != ARGP_KEY_ARG || state->arg_num > 0)
		return ARGP_ERR_UNKNOWN;
	*pattern = argument;
	return 0;
}

static const struct argp parser = {
	.parser = parse_option,
	.args_doc = "[CODE]",
	.doc = "Prints the meaning of a finding and the next step. CODE may be a glob, such as "
	       "'link.*'. Without one, explains every finding.",
};

static void print_kind(const struct finding_kind *kind)
{
	char next[512];

	printf("%s (at worst: %s)\n%*s", kind->code, severity_names[kind->severity], INDENT, "");
	terminal_print_wrapped(stdout, INDENT, kind->meaning);
	printf("%*s", INDENT, "");
	TEXT_SET(next, "Next: %s", kind->next_step);
	terminal_print_wrapped(stdout, INDENT, next);
}

static json_t *kind_to_json(const struct finding_kind *kind)
{
	return json_pack("{s:s, s:s, s:s, s:s}", "code", kind->code, "severity",
			 severity_names[kind->severity], "meaning", kind->meaning, "next_step",
			 kind->next_step);
}

int command_explain(int argc, char **argv)
{
	struct common_options common;
	const char *pattern = "*";
	struct error error;

	command_parse(&parser, &pattern, argc, argv, &common);

	struct spelling_match nearest = { pattern };
	json_t *kinds = json_array();

	for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++) {
		const struct finding_kind *kind = finding_get_kind(code);

		spelling_add_candidate(&nearest, kind->code);
		if (fnmatch(pattern, kind->code, FNM_CASEFOLD) != 0)
			continue;
		json_array_append_new(kinds, kind_to_json(kind));
		if (!common.json)
			print_kind(kind);
	}

	const bool found = json_array_size(kinds) > 0;

	if (found && common.json) {
		json_t *report = report_create_json("explain", clock_read().wall_time_s,
						    &(struct findings){});

		json_object_set(report, "kinds", kinds);
		report_print_json(stdout, report);
	}
	json_decref(kinds);
	if (found)
		return 0;
	error_set(&error, "no finding has the code '%.80s'%s", pattern, nearest.hint);
	return command_fail(&common, &error);
}
