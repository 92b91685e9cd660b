/* ibgate doctor: checks the installation, and says how to fix each problem. */
#include "doctor/doctor.h"

#include "cmd/commands.h"
#include "output/findings.h"
#include "output/terminal.h"
#include "util/clock.h"

static const struct {
	const char *key;
	const char *title;
	doctor_check *run;
	bool needs_slurm;
} checks[] = {
	{ "configuration", "Configuration", doctor_check_config },
	{ "umad", "Access to umad", doctor_check_umad },
	{ "state", "State directory", doctor_check_state_directory },
	{ "controller", "Controller", doctor_check_controller },
	{ "health_check", "Health check", doctor_check_health_check, true },
	{ "hooks", "Around jobs", doctor_check_hooks, true },
	{ "prolog_settings", "Prolog settings", doctor_check_prolog_settings, true },
	{ "watch", "Event watch", doctor_check_watch },
};

constexpr int CHECK_COUNT = ARRAY_SIZE(checks);

struct diagnosis {
	struct check_result results[CHECK_COUNT];
	enum verdict verdicts[CHECK_COUNT];
	struct findings findings;
};

static void run_checks(const struct installation *installation, struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < CHECK_COUNT; i++) {
		struct check_result *result = &diagnosis->results[i];

		if (checks[i].needs_slurm && !installation->has_slurm) {
			TEXT_SET(result->summary, "not checked");
			diagnosis->verdicts[i] = VERDICT_UNKNOWN;
			continue;
		}
		checks[i].run(installation, result);
		text_sanitize(result->summary);
		diagnosis->verdicts[i] = findings_get_verdict(&result->findings);
		for (size_t j = 0; j < result->findings.count; j++)
			findings_append(&diagnosis->findings, &result->findings.items[j]);
		findings_free(&result->findings);
	}
	findings_sort(&diagnosis->findings);
}

static void print_text(const struct diagnosis *diagnosis)
{
	static const struct table_column columns[] = {
		{ "CHECK" },
		{ "VERDICT" },
		{ "FOUND", SCOLS_FL_WRAP },
	};
	struct libscols_table *table = table_new(stdout, columns, ARRAY_SIZE(columns));

	for (size_t i = 0; i < CHECK_COUNT; i++) {
		const char *cells[] = { checks[i].title, verdict_names[diagnosis->verdicts[i]],
					diagnosis->results[i].summary };

		table_set_cell_color(table_add_row(table, cells), 1, diagnosis->verdicts[i]);
	}
	table_print(table);
	if (diagnosis->findings.count > 0)
		putchar('\n');
	findings_print(stdout, &diagnosis->findings, 0);
}

static void print_json(const struct diagnosis *diagnosis, const char *node)
{
	json_t *report =
		report_create_json("doctor", clock_read().wall_time_s, &diagnosis->findings);
	json_t *rows = json_array();

	for (size_t i = 0; i < CHECK_COUNT; i++)
		json_array_append_new(rows,
				      json_pack("{ss ss so}", "check", checks[i].key, "verdict",
						verdict_names[diagnosis->verdicts[i]], "found",
						json_from_text(diagnosis->results[i].summary)));
	json_object_set_new(report, "node", json_from_text(node));
	json_object_set_new(report, "checks", rows);
	report_print_json(stdout, report);
}

int command_doctor(int argc, char **argv)
{
	static const struct argp parser = {
		.doc = "Check how the gate is installed on this node and in Slurm. It changes nothing."
	};
	struct common_options common;
	struct installation installation = { .node = common.node };
	struct diagnosis diagnosis = {};

	command_parse(&parser, nullptr, argc, argv, &common);
	installation.has_config =
		config_load(&installation.config, common.config_path, &installation.config_error);
	installation.has_slurm =
		slurm_settings_read(common.node, clock_get_monotonic_ms() + DOCTOR_TIMEOUT_MS,
				    &installation.slurm, &installation.slurm_error);
	run_checks(&installation, &diagnosis);
	if (common.json)
		print_json(&diagnosis, common.node);
	else
		print_text(&diagnosis);
	enum verdict verdict = findings_get_verdict(&diagnosis.findings);

	findings_free(&diagnosis.findings);
	config_free(&installation.config);
	return (int)verdict;
}
