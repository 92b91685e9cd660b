/* --from: saved ibstat output. */
#include "fleet/sources.h"
#include "util/line_reader.h"

/* 10,000 nodes with twelve HCAs each print 60 MiB. */
constexpr uint64_t FILE_BYTES_MAX = 1024ULL * MEBIBYTE;
constexpr int INPUT_ERRORS_MAX = 10;

static void add_input_error(struct fleet *fleet, const struct error *error)
{
	struct findings *errors = &fleet->input_errors;

	if (errors->count > INPUT_ERRORS_MAX)
		return;
	const bool is_listed = errors->count < INPUT_ERRORS_MAX;
	struct finding *finding =
		findings_add(errors, FINDING_FLEET_INPUT_ERROR, nullptr, "%s",
			     is_listed ? "input not read" : "further input errors are not listed");

	if (is_listed)
		TEXT_SET(finding->detail, "%s", error->message);
	text_sanitize(finding->detail);
}

/* Lines are interleaved, so any node may have had more output after a read error. */
static void mark_incomplete(struct clush_parser *parser)
{
	for (size_t i = 0; i < parser->responses->len; i++) {
		struct node_response *response = parser->responses->pdata[i];

		if (response->ibstat && response->status < RESPONSE_FAILED) {
			response->status = RESPONSE_FAILED;
			TEXT_SET(response->error_message, "the input was not read to its end");
		}
	}
}

/* A bad line becomes an input error of the fleet. Fails only beyond HOSTS_MAX nodes. */
static bool read_lines(struct fleet *fleet, struct input *input, struct clush_parser *parser,
		       struct error *error)
{
	struct error cause;
	char *line;

	while (input_read_line(input, &line, error)) {
		if (!line)
			return true;
		if (!clush_parser_add_line(parser, line, &cause)) {
			input_set_error(input, error, "%s", cause.message);
			add_input_error(fleet, error);
		}
		if (parser->responses->len > HOSTS_MAX)
			return input_set_error(input, error, "more than %d nodes", HOSTS_MAX);
	}
	add_input_error(fleet, error);
	mark_incomplete(parser);
	return true;
}

/* Fails, with the most specific cause, unless a node has ibstat output or a status. */
static bool check_format(const struct fleet *fleet, const struct clush_parser *parser,
			 const char *name, struct error *error)
{
	const char *cause = "no ibstat output found: expected lines like \"CA 'mlx5_0'\"";

	for (size_t i = 0; i < parser->responses->len; i++) {
		const struct node_response *response = parser->responses->pdata[i];
		const struct ibstat *ibstat = response->ibstat;

		if (ibstat && ibstat->device_count == 0 && ibstat->other_tool_message)
			cause = ibstat->other_tool_message;
		else if (ibstat ? ibstat->device_count > 0 : response->status != RESPONSE_NO_STATUS)
			return true;
	}
	if (fleet->input_errors.count > 0)
		return error_set(error, "%s", fleet->input_errors.items[0].detail);
	return error_set(error, "%s: %s", name, cause);
}

static void add_nodes(struct fleet *fleet, const struct selection *selection,
		      struct clush_parser *parser, const struct ibstat_requirements *requirements)
{
	struct ibstat_evaluator *evaluator = ibstat_evaluator_new(fleet, requirements);

	clush_parser_identify_nodes(parser);
	for (size_t i = 0; i < selection->count; i++) {
		const char *name = selection->items[i].name;

		ibstat_evaluator_add_node(evaluator, name, clush_parser_find(parser, name));
	}
	for (size_t i = 0; selection->count == 0 && i < parser->responses->len; i++) {
		const struct node_response *response = parser->responses->pdata[i];

		if (response->is_node)
			ibstat_evaluator_add_node(evaluator, response->node, response);
	}
	ibstat_evaluator_finish(evaluator);
}

bool fleet_read_file(struct fleet *fleet, const struct selection *selection,
		     const struct ibstat_requirements *requirements, const char *path,
		     const char *default_node, struct error *error)
{
	struct input *input = input_open(path, FILE_BYTES_MAX, error);
	struct clush_parser parser;

	if (!input)
		return false;
	clush_parser_init(&parser, selection->count == 1 ? selection->items[0].name : default_node);
	const bool ok = read_lines(fleet, input, &parser, error) &&
			check_format(fleet, &parser, input_get_name(input), error);

	if (ok)
		add_nodes(fleet, selection, &parser, requirements);
	clush_parser_free(&parser);
	input_close(input);
	return ok;
}
