#include "support/telemetry_fixture.h"

#include <sys/mman.h>
#include <unistd.h>

#include "support/unit.h"
#include "telemetry/input_formats.h"
#include "util/string_util.h"

static struct telemetry_result outcome;
static bool is_allocated;

void free_telemetry_result(void)
{
	if (is_allocated) {
		cable_report_free(&outcome.report);
		port_table_free(&outcome.table);
		config_free(&outcome.config);
	}
	outcome = (struct telemetry_result){};
	is_allocated = false;
}

static void add_end(const char *before, const struct link_end *end)
{
	if (*end->name)
		TEXT_ADD(outcome.summary, "%s%s", before, end->name);
	if (end->port)
		TEXT_ADD(outcome.summary, "/%u", end->port);
}

static void summarize_findings(const struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		TEXT_ADD(outcome.summary, "%s%s %s", i > 0 ? "; " : "",
			 severity_names[finding->severity], finding_get_kind(finding->code)->code);
		add_end(" ", &finding->local);
		add_end(">", &finding->peer);
	}
}

const struct telemetry_result *evaluate_bytes(const char *bytes, size_t size)
{
	int fd = memfd_create("sample", 0);

	free_telemetry_result();
	is_allocated = true;
	ck_assert(pwrite(fd, bytes, size, 0) == (ssize_t)size);
	config_set_defaults(&outcome.config);
	port_table_init(&outcome.table, &outcome.config);

	struct error error;
	struct input *input = input_open_fd(fd, "sample", MEBIBYTE * 64UL, &error);

	port_table_add_source(&outcome.table, "sample");
	ck_assert_ptr_nonnull(input);
	telemetry_read_file(&outcome.table, input);
	input_close(input);
	port_table_match_peers(&outcome.table);
	outcome.report = cable_report_build(&outcome.table, &outcome.config, 0);
	summarize_findings(&outcome.report.findings);
	return &outcome;
}

const struct telemetry_result *evaluate_text(const char *text)
{
	return evaluate_bytes(text, strlen(text));
}
