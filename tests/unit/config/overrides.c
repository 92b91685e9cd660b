/* Port groups, `warn`, silences, drop-in files and their validation. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/lint.h"
#include "config/sections.h"
#include "config/string_list.h"
#include "support/temporary_directory.h"

/* 2027-02-01T00:00:00Z */
constexpr int64_t UNTIL_TIME_S = 1'801'440'000;

static struct config config;
static struct error error;

static void load_config(const char *text)
{
	config_free(&config);
	write_test_file("conf", text);
	ck_assert_msg(config_load(&config, "conf", &error), "%s", error.message);
}

static const char site[] =
	"[profile gpu]\nnodes = gpu[1-9]\nrate = 400\nspeed = NDR\npkeys = 0x8001\nmode = log\n"
	"warn = pcie.degraded temperature.*\n"
	"[port_group storage]\ndevices = mlx5_1 mlx5_7 mlx4_0/2\nrate = 200\npkeys = none\nwarn = *\n"
	"[port group strict]\nnodes = gpu2\ndevices = mlx5_7\nwarn = none\n"
	"[silence RT1]\nnodes = gpu3\ndevices = mlx5_3\ncodes = link.flapping\nuntil = 2027-02-01T00:00Z\n"
	"[silence all]\nnodes = gpu4\nuntil = 2027-02-01 01:00 +01:00\n";

static const struct {
	const char *node;
	const char *device;
	enum finding_code code;
	enum severity expected;
	const char *override;
	int64_t seconds_after_until;
} cases[] = {
	{ "gpu1", "mlx5_0", FINDING_LINK_DOWN, SEVERITY_FAILURE, "" },
	{ "gpu1", "mlx5_0", FINDING_PCIE_DEGRADED, SEVERITY_WARNING, "warn in profile gpu" },
	{ "cpu1", "mlx5_0", FINDING_PCIE_DEGRADED, SEVERITY_FAILURE, "" },
	{ "gpu1", "mlx5_7", FINDING_LINK_DOWN, SEVERITY_WARNING, "warn in port_group storage" },
	{ "cpu1", "mlx5_1", FINDING_LINK_DOWN, SEVERITY_WARNING, "warn in port_group storage" },
	{ "gpu1", "mlx4_0", FINDING_LINK_DOWN, SEVERITY_FAILURE, "" },
	{ "gpu1", nullptr, FINDING_PORTS_MISSING, SEVERITY_FAILURE, "" },
	{ "gpu2", "mlx5_7", FINDING_PCIE_DEGRADED, SEVERITY_FAILURE, "" },
	{ "gpu3", "mlx5_3", FINDING_LINK_FLAPPING, SEVERITY_NOTE, "silence RT1", -1 },
	{ "gpu3", "mlx5_3", FINDING_LINK_FLAPPING, SEVERITY_FAILURE, "", 0 },
	{ "gpu3", "mlx5_3", FINDING_LINK_DOWN, SEVERITY_FAILURE, "", -1 },
	{ "gpu3", "mlx5_4", FINDING_LINK_FLAPPING, SEVERITY_FAILURE, "", -1 },
	{ "gpu5", "mlx5_3", FINDING_LINK_FLAPPING, SEVERITY_FAILURE, "", -1 },
	{ "gpu4", nullptr, FINDING_PORTS_MISSING, SEVERITY_NOTE, "silence all", -1 },
	{ "gpu4", nullptr, FINDING_PORTS_MISSING, SEVERITY_FAILURE, "", 0 },
	{ "gpu4", "mlx5_1", FINDING_LINK_DOWN, SEVERITY_NOTE, "silence all", -1 },
};

START_TEST(a_finding_is_lowered_only_by_a_setting_that_matches_it)
{
	const struct port_identity port = { cases[_i].device, "", 1 };
	struct finding finding = { cases[_i].code, SEVERITY_FAILURE, .is_lost_link = true };

	load_config(site);
	memset(finding.fault, 'x', sizeof(finding.fault) - 1);
	finding_apply_override(
		&finding, &(struct override_scope){ config_find_profile(&config, cases[_i].node),
						    cases[_i].node, port.device ? &port : nullptr,
						    UNTIL_TIME_S + cases[_i].seconds_after_until });
	ck_assert_int_eq(finding.severity, cases[_i].expected);
	ck_assert_str_eq(finding.override, cases[_i].override);
	ck_assert_contains(finding.fault, cases[_i].override);
	ck_assert_int_eq(finding.is_lost_link, cases[_i].expected == SEVERITY_FAILURE);
	ck_assert(finding_is_reportable(&finding));
}

START_TEST(a_port_group_replaces_the_values_that_it_sets)
{
	load_config(site);

	const struct profile *profile = config_find_profile(&config, "gpu2");
	const struct profile rail =
		profile_resolve_port(profile, "gpu2", &(struct port_identity){ "mlx5_0", "", 1 });
	const struct profile storage =
		profile_resolve_port(profile, "gpu2", &(struct port_identity){ "mlx5_7", "", 1 });

	ck_assert_uint_eq(rail.required_rate.rate_mbps, 400'000);
	ck_assert_uint_eq(rail.pkey_count, 1);
	ck_assert_uint_eq(storage.required_rate.rate_mbps, 200'000);
	ck_assert_int_eq(storage.required_rate.rate.speed, SPEED_UNKNOWN);
	ck_assert_uint_eq(storage.pkey_count, 0);
	ck_assert_int_eq(config_get_mode(&config, "gpu2"), MODE_LOG);
	ck_assert_int_eq(config_get_mode(&config, "cpu1"), MODE_DRAIN);
}

static const struct {
	struct link_end local;
	struct link_end peer;
	const char *override;
	bool may_have_override;
} remote_cases[] = {
	{ { "leaf1", 3 }, { "n1.example.org mlx5_1" }, "warn in port_group named", true },
	{ { "n1 mlx5_0" }, { "leaf1", 3 }, "", false },
	{ { "n1 HCA-2" }, { "leaf1", 3 }, "", true },
	{ { "n2 mlx5_0" }, { "leaf1", 3 }, "", true },
	{ { "n3 HCA-1" }, { "leaf1", 3 }, "warn in profile rest", true },
	{ { "leaf1", 33 }, { "spine1", 1 }, "", false },
	{ { "leaf1", 34 }, { "spine2", 1 }, "silence spine", false },
};

START_TEST(a_remote_finding_is_lowered_only_if_its_description_proves_a_match)
{
	struct finding finding = { FINDING_LINK_SLOW, SEVERITY_FAILURE,
				   .local = remote_cases[_i].local, .peer = remote_cases[_i].peer };

	load_config("[profile a]\nnodes = n[1-2]\n[profile rest]\nwarn = *\n"
		    "[port_group named]\nnodes = n1\ndevices = mlx5_1\nwarn = link.*\n"
		    "[port_group pci]\nnodes = n2\ndevices = 3a:00.0\nwarn = link.*\n"
		    "[silence spine]\nnodes = spine2\nuntil = 2027-02-01");
	ck_assert_int_eq(finding_may_have_override(&finding, &config, 0),
			 remote_cases[_i].may_have_override);
	findings_apply_remote_overrides(&(struct findings){ &finding, 1 }, &config, 0);
	ck_assert_str_eq(finding.override, remote_cases[_i].override);
}

START_TEST(a_remote_port_is_held_to_the_lowest_rate_that_may_apply)
{
	load_config(
		"[profile a]\nrate = 400\n[port_group named]\nnodes = n1\ndevices = mlx5_1\nrate = 200\n"
		"[port_group pci]\nnodes = n2\ndevices = 3a:00.0\nrate = 100");

	const struct profile *profile = &config.profiles->profile;

	ck_assert_uint_eq(profile_get_remote_rate(profile, "n1", "mlx5_0").rate_mbps, 400'000);
	ck_assert_uint_eq(profile_get_remote_rate(profile, "n1", "mlx5_1").rate_mbps, 200'000);
	ck_assert_uint_eq(profile_get_remote_rate(profile, "n2", "mlx5_0").rate_mbps, 100'000);
}

START_TEST(a_time_without_a_zone_is_local)
{
	setenv("TZ", "XXX-2", 1);
	load_config(
		"[silence a]\nuntil = 2027-02-01\n[silence b]\nuntil = 2027/02/01 02:00:30\n[silence c]\nuntil = 2027-02-01 00:00 UTC");
	ck_assert_int_eq(config.overrides.silences[0].until_time_s, UNTIL_TIME_S - 7200);
	ck_assert_int_eq(config.overrides.silences[1].until_time_s, UNTIL_TIME_S + 30);
	ck_assert_int_eq(config.overrides.silences[2].until_time_s, UNTIL_TIME_S);
}

static void write_drop_ins(void)
{
	ck_assert_int_eq(mkdir("conf.d", 0755), 0);
	write_test_file("conf.d/20-b.conf",
			"[gate]\nhold_after = 5\n[limits]\nmodule_high_fail = 95");
	write_test_file("conf.d/10-a.conf",
			"[gate]\nhold_after = 4\n[profile b]\nrail = x \"a; #b\"");
	write_test_file("conf.d/30-c.conf.rpmsave", "invalid");
	write_test_file("conf.d/.hidden.conf", "invalid");
	load_config(
		"[gate]\nhold_after = 2\nmode = log\n[limits]\nmodule_high_warn = 90\n[profile a]\nnodes = n1");
}

START_TEST(drop_in_files_are_read_in_order_and_serialize_as_one_file)
{
	write_drop_ins();
	ck_assert_uint_eq(config.files.count, 3);
	for (int round = 0; round < 2; round++) {
		struct string_list lines = config_serialize(&config);
		char text[1024] = "";

		ck_assert_uint_eq(config.policy.hold_after, 5);
		ck_assert_int_eq(config.policy.mode, MODE_LOG);
		ck_assert_pstr_eq(config_find_profile(&config, "n1")->name, "a");
		ck_assert_str_eq(config_find_profile(&config, "n2")->rails->switches.items[0],
				 "a; #b");
		for (size_t i = 0; i < lines.count; i++)
			TEXT_ADD(text, "%s\n", lines.items[i]);
		string_list_free(&lines);
		config_free(&config);
		write_test_file("one", text);
		ck_assert_msg(config_load(&config, "one", &error), "%s", error.message);
	}
}

START_TEST(an_error_in_a_drop_in_file_names_that_file)
{
	static const char *const texts[][2] = {
		{ "\nmode = log", "conf.d/15.conf:2: 'mode' belongs under a [gate] header" },
		{ "[limits]\nmodule_low_warn = 91",
		  "conf.d/15.conf:2: module_low_warn (91) must not" },
	};

	write_drop_ins();
	write_test_file("conf.d/15.conf", texts[_i][0]);
	config_free(&config);
	ck_assert(!config_load(&config, "conf", &error));
	ck_assert_contains(error.message, texts[_i][1]);
	ck_assert_int_eq(config.policy.mode, MODE_DRAIN);
}

START_TEST(lint_reports_only_settings_without_effect)
{
	struct findings findings = {};
	char text[1024] = "";

	load_config(
		"[profile a]\nnodes = n[1-2]\nwarn = link.* link.donw\n[profile b]\nnodes = n[2-4]\n"
		"[profile c]\nnodes = n1,n4\n[profile rest]\n[profile d]\n"
		"[silence old]\nuntil = 2027-02-01T00:00Z\ncodes = nothing.*\n[silence new]\nuntil = 2028-01-01");
	config_lint(&config, UNTIL_TIME_S, &findings);
	for (size_t i = 0; i < findings.count; i++)
		TEXT_ADD(text, "%s: %s\n", findings.items[i].fault, findings.items[i].detail);
	ck_assert_str_eq(text,
			 "no finding has the code 'link.donw': conf:3; did you mean 'link.down'?\n"
			 "[profile c] is hidden by [profile b]: conf:6\n"
			 "[profile d] is hidden by [profile rest]: conf:9\n"
			 "[silence old] expired at 2027-02-01T00:00:00Z: conf:10\n"
			 "no finding has the code 'nothing.*': conf:12\n");
	findings_free(&findings);
}

Suite *create_suite(void)
{
	Suite *all = suite_create("overrides");
	TCase *tests = add_temporary_directory_case(all, "overrides");

	tcase_add_loop_test(tests, a_finding_is_lowered_only_by_a_setting_that_matches_it, 0,
			    ARRAY_SIZE(cases));
	tcase_add_test(tests, a_port_group_replaces_the_values_that_it_sets);
	tcase_add_loop_test(tests,
			    a_remote_finding_is_lowered_only_if_its_description_proves_a_match, 0,
			    ARRAY_SIZE(remote_cases));
	tcase_add_test(tests, a_remote_port_is_held_to_the_lowest_rate_that_may_apply);
	tcase_add_test(tests, a_time_without_a_zone_is_local);
	tcase_add_test(tests, drop_in_files_are_read_in_order_and_serialize_as_one_file);
	tcase_add_loop_test(tests, an_error_in_a_drop_in_file_names_that_file, 0, 2);
	tcase_add_test(tests, lint_reports_only_settings_without_effect);
	return all;
}
