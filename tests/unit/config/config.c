#include "config/config.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/sections.h"
#include "support/temporary_directory.h"
#include "util/string_util.h"

static struct config config;
static struct error error;

static bool load_config(const char *text)
{
	config_free(&config);
	write_test_file("conf", text);
	return config_load(&config, "conf", &error);
}

static const struct profile *load_profile(const char *text, const char *node)
{
	ck_assert_msg(load_config(text), "%s", error.message);
	return config_find_profile(&config, node);
}

static const char *const spellings[] = {
	"[gate]\nmode = log\nresume_after = 20m\n[profile h100]\nnodes = gpu[001-128],big1\n"
	"ports = 8\nwidth = 4X\nrate = 400\nignore = mlx5_12 0000:3a:00.1\npkeys = 0x8001 0x7fff\n",

	"\xef\xbb\xbf[GATE]\r\nMode=LOG\r\nResume-After = 20 Min\r\n\r\n[Profile \"h100\"]\r\n"
	"NODES = gpu[001-128] big1\r\nPorts = 8\r\nWidth = 4x\r\nRate = 400G\r\n"
	"Ignore = MLX5_12, 3A:00.1\r\nPKeys = 0X8001;0x7FFF",

	"Our cluster\n\n  [ gate ] # for now\n    mode = 'log' ; for now\n      resume_after: 1200s\n"
	"\t[profile:h100]\n\tnodes = \"gpu[001-128], big1\" # racks\n\tports = 8#rails\n\twidth = x4\n"
	"\trate = \"400 Gb/s\"\n\tignore = \"mlx5_12\",\"0000:3a:00.1\"\n\tpkeys = \"0x8001, 0x7fff\"\n",

	"[profile h100]\nnodes = big1,\ngpu[001-064]\n  # the second row\n  gpu[065-128]\nports = 8\n"
	"width = 4\nrate\u00a0= 400Gbps\nignore = mlx5_[10-12] \\\n0000:3a:00.1\npkeys =\n 0x8001\n 0x7fff\n"
	"[gate]\nmode = \u201clog\u201d\nresume_after = 0h 20m\n",
};

START_TEST(equivalent_spellings_give_the_same_settings)
{
	const struct profile *profile = load_profile(spellings[_i], "gpu128");

	ck_assert_int_eq(config.policy.mode, MODE_LOG);
	ck_assert_int_eq(config.policy.resume_after_s, 1200);
	ck_assert_pstr_eq(profile->name, "h100");
	ck_assert(profile->has_ports && profile->ports == 8);
	ck_assert(profile->required_rate.rate.width == WIDTH_4X &&
		  profile->required_rate.rate_mbps == 400'000);
	ck_assert(profile->pkey_count == 2 && profile->pkeys[0] == 0x8001 &&
		  profile->pkeys[1] == 0x7fff);
	ck_assert(selectors_match(&profile->ignore, &(struct port_identity){ "mlx5_12", "", 1 }));
	ck_assert(selectors_match(&profile->ignore,
				  &(struct port_identity){ "x", "0000:3a:00.1", 1 }));
	ck_assert(!selectors_match(&profile->ignore,
				   &(struct port_identity){ "mlx5_1", "0000:3a:00.0", 1 }));
	ck_assert_ptr_eq(config_find_profile(&config, "big1"), profile);
	ck_assert_ptr_null(config_find_profile(&config, "gpu129")->name);
}

static const struct {
	const char *text;
	const char *message;
} invalid_files[] = {
	{ "[gate]\n\nresume_afetr = 1m",
	  "conf:3: unknown key 'resume_afetr' in [gate]; did you mean 'resume_after'?" },
	{ "[gate]\nmode = drian",
	  "conf:2: mode: 'drian' is not one of drain, log; did you mean 'drain'?" },
	{ "[gate]\nports = 8", "conf:2: 'ports' belongs under a [profile NAME] header" },
	{ "mode = log", "conf:1: 'mode' belongs under a [gate] header" },
	{ "mode log\n[gate]", "conf:1: 'mode log' is not 'key = value'" },
	{ "127.0.0.1 localhost", "conf:1: '127.0.0.1 localhost' is not 'key = value'" },
	{ "[gate]\nmode = log\n  timeout 5s", "conf:2: mode takes one value" },
	{ "[gate]\nmode = log\n[gate]\nmode = drain", "conf:4: mode is already set on line 2" },
	{ "[gate]\ntimeout = 5", "conf:2: timeout: '5' is not a duration with a unit" },
	{ "[gate]\ntimeout = 30s",
	  "conf:2: timeout: 30s is not between 0.1s and 10s, since a whole run" },
	{ "[gate]\nboot_grace = 2h", "conf:2: boot_grace: 2h is not between 0s and 1h" },
	{ "[gate]\nmax_drained = 0.1", "conf:2: max_drained: '0.1' is neither a count" },
	{ "[gate]\nnotify = mail", "conf:2: notify: 'mail' is neither an absolute path" },
	{ "[gate\nmode = log", "conf:1: a section header must end with ']'" },
	{ "[porfile a]", "conf:1: unknown section [porfile a]; did you mean [profile a]?" },
	{ "[h100]", "conf:1: unknown section [h100]; did you mean [profile h100]?" },
	{ "[profile a]\nnodes =", "conf:2: nodes: " },
	{ "[profile a]\nnodes = gpu[1-", "conf:2: nodes: " },
	{ "[profile a]\nports = -1", "conf:2: ports: '-1' is not a whole number" },
	{ "[profile a]\nspeed = NRD", "did you mean 'NDR'?" },
	{ "[profile a]\nspeed = 400", "did you mean 'rate = 400'?" },
	{ "[profile a]\nspeed = HDR100", "did you mean 'rate = 100'?" },
	{ "[gate]\nmode =", "conf:2: mode: no value is given; it takes one of drain, log" },
	{ "[profile a]\nignore = mlx5_{0,3}", "conf:2: ignore: 'mlx5_{0' has a brace" },
	{ "[profile a]\nrail = mlx5_0 a\nrail = mlx5_0 b",
	  "conf:3: rail: mlx5_0 has a rail already" },
	{ "[profile a]\nignore = mlx5_1*\ndevices = mlx5_1", "conf:3: mlx5_1 is in both" },
	{ "[profile a]\nrate = 401", "conf:2: rate: no HCA runs at 401 Gb/s; did you mean '400'?" },
	{ "[profile a]\nrate = 400 Mb/s", "conf:2: rate: '400 Mb/s' is not a rate in Gb/s" },
	{ "[profile a]\npkeys = 8001", "did you mean '0x8001'?" },
	{ "[profile a]\nignore = 0000:3a:00", "conf:2: ignore: '0000:3a:00' is not a PCI address" },
	{ "[profile a]\nrail = mlx5_0", "conf:2: rail: name a port and then its switches" },
	{ "[profile a]\nrate = 400\nspeed = HDR\nwidth = 4X\n[profile b]",
	  "conf:3: rate = 400 contradicts width = 4X and speed = HDR; did you mean 'rate = 200'?" },
	{ "[profile a]\ndevices = mlx5_0\nports = 0", "conf:3: ports = 0 contradicts devices" },
	{ "[profile a]\nignore = mlx5_0\ndevices = mlx5_0", "conf:3: mlx5_0 is in both" },
	{ "[gate]\nwarn_only = yes",
	  "conf:2: unknown key 'warn_only' in [gate]; see ibgate.conf(5)" },
	{ "[gate]\nwarn = *", "conf:2: 'warn' belongs under a [profile NAME] header" },
	{ "\n[port_group a]\nrate = 200\n[gate]",
	  "conf:2: a [port_group] section needs 'devices'" },
	{ "[port_group a]\ndevices = x\nrate = 400\nspeed = HDR",
	  "conf:4: rate = 400 contradicts" },
	{ "[port_groups a]",
	  "conf:1: unknown section [port_groups a]; did you mean [port_group a]?" },
	{ "[silence a]\nnodes = n1", "conf:1: a [silence] section needs 'until'" },
	{ "[silence a]\ncodes =", "conf:2: codes: the list is empty" },
	{ "[silence a]\nuntil = 2027-02-30", "conf:2: until: '2027-02-30' is not a date" },
	{ "[silence a]\nuntil = 01/02/2027", "conf:2: until: '01/02/2027' is not a date" },
	{ "[silence a]\nuntil = 27-02-01", "conf:2: until: '27-02-01' is not a date" },
	{ "[silence a]\nuntil = 2027-02-01 6:00 PM", "is not a date" },
	{ "[limits]\nmodule_high_warn = 90", "conf:2: module_high_warn (90) must not be above" },
};

START_TEST(an_error_names_file_line_and_cause)
{
	ck_assert(!load_config(invalid_files[_i].text));
	ck_assert_contains(error.message, invalid_files[_i].message);
	ck_assert_uint_eq(config.profile_count, 0);
}

START_TEST(the_first_profile_that_matches_applies_even_an_empty_one)
{
	const char *text =
		"[profile a]\nnodes = n[1-2]\n[profile b]\nnodes = n[2-3]\n[profile rest]\n";

	ck_assert_pstr_eq(load_profile(text, "n2")->name, "a");
	ck_assert_pstr_eq(load_profile(text, "n3")->name, "b");
	ck_assert_pstr_eq(load_profile(text, "n4")->name, "rest");
	ck_assert_pstr_eq(load_profile("[profile a]\nnodes = ALL", "n4")->name, "a");
}

START_TEST(a_host_list_of_20000_characters_is_read_whole)
{
	char text[24000] = "[profile big]\nnodes = ";

	for (int i = 0; i < 2000; i++)
		TEXT_ADD(text, "node%05d,", 2 * i);
	TEXT_ADD(text, "last\nports = 2\n");
	ck_assert_uint_eq(load_profile(text, "last")->ports, 2);
	ck_assert_pstr_eq(config_find_profile(&config, "node02000")->name, "big");
	ck_assert_ptr_null(config_find_profile(&config, "node02001")->name);
}

START_TEST(a_long_value_is_read_verbatim_wherever_it_is_split)
{
	char *path = xasprintf("/%0*d ;# ]  x", 170 + _i, 0);
	char *text = xasprintf("[gate]\nnotify = \"%s\" ; comment\n[profile n[1-2]]", path);

	ck_assert_str_eq(load_profile(text, "n")->name, "n[1-2]");
	ck_assert_str_eq(config.policy.notify, path);
	free(text);
	free(path);
}

START_TEST(selectors_name_one_port_of_a_device)
{
	const struct profile *profile =
		load_profile("[profile a]\ndevices = mlx4_0/2 mlx5_1:1 ibp*", "n");

	ck_assert(selectors_match(&profile->devices, &(struct port_identity){ "mlx4_0", "", 2 }));
	ck_assert(!selectors_match(&profile->devices, &(struct port_identity){ "mlx4_0", "", 1 }));
	ck_assert(selectors_match(&profile->devices, &(struct port_identity){ "mlx5_1", "", 1 }));
	ck_assert(selectors_match(&profile->devices, &(struct port_identity){ "ibP2p3s0", "", 1 }));
}

START_TEST(a_rail_accepts_ranges_and_quoted_switch_names)
{
	const struct profile *profile = load_profile(
		"[profile a]\nrail = mlx5_0: leaf[08-12] \"MF0;rack 7*\"\nrail = 40:00.0 leaf2*",
		"n");

	ck_assert_uint_eq(profile->rail_count, 2);
	ck_assert_str_eq(profile->rails[0].selector, "mlx5_0");
	ck_assert(globs_match(&profile->rails[0].switches, "leaf10"));
	ck_assert(globs_match(&profile->rails[0].switches, "MF0;rack 7:MQM9700/U1"));
	ck_assert(!globs_match(&profile->rails[0].switches, "leaf1"));
}

START_TEST(a_bad_m_key_is_never_quoted)
{
	uint64_t m_key;

	config_set_defaults(&config);
	TEXT_SET(config.policy.m_key_file, "key");
	write_test_file("key", "0x00c0ffee\r\n");
	ck_assert(config_read_m_key(&config, &m_key, &error));
	ck_assert_uint_eq(m_key, 0xc0ffee);
	write_test_file("key", "0xsecret");
	ck_assert(!config_read_m_key(&config, &m_key, &error));
	ck_assert_ptr_null(strstr(error.message, "secret"));
}

static void mutate_text(char *text, unsigned *seed)
{
	static const char characters[] = "[]=:;,#\"'\\/%*.-019xe \t\r\n\xc2\xff";
	const size_t length = strlen(text);

	for (int changes = 1 + rand_r(seed) % 4; changes > 0; changes--)
		text[(size_t)rand_r(seed) % length] =
			characters[(size_t)rand_r(seed) % (sizeof(characters) - 1)];
}

START_TEST(a_damaged_file_loads_or_names_its_line)
{
	unsigned seed = 1;
	unsigned rejected_count = 0;

	for (size_t round = 0; round < 2000; round++) {
		char *text = xstrdup(spellings[round % ARRAY_SIZE(spellings)]);

		mutate_text(text, &seed);
		if (!load_config(text)) {
			ck_assert_msg(text_starts_with(error.message, "conf:") &&
					      error.message[5] > '0' && error.message[5] <= '9',
				      "%s", error.message);
			rejected_count++;
		}
		free(text);
	}
	ck_assert(rejected_count > 0 && rejected_count < 2000);
}

START_TEST(every_key_accepts_or_rejects_malformed_values)
{
	static const char *const values[] = {
		"",  "-",  "1e999", "nan", "0x", "99999999999999999999",
		"[", "\"", "%",     "/",   ":",  "a[1-99999999]",
	};
	char text[128];

	for (const struct section *section = config_sections; section->name; section++) {
		ck_assert_msg(section->keys[0].name, "[%s] has no key", section->name);
		for (const struct key *key = section->keys; key->name; key++) {
			for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
				TEXT_SET(text, "[%s]\n%s = %s", section->name, key->name,
					 values[i]);
				if (!load_config(text))
					ck_assert_contains(error.message,
							   strstr(error.message, "section needs")
								   ? "conf:1: "
								   : "conf:2: ");
			}
		}
	}
}

Suite *create_suite(void)
{
	Suite *all = suite_create("config");
	TCase *tests = add_temporary_directory_case(all, "config");

	tcase_add_loop_test(tests, equivalent_spellings_give_the_same_settings, 0,
			    ARRAY_SIZE(spellings));
	tcase_add_loop_test(tests, an_error_names_file_line_and_cause, 0,
			    ARRAY_SIZE(invalid_files));
	tcase_add_test(tests, the_first_profile_that_matches_applies_even_an_empty_one);
	tcase_add_test(tests, a_host_list_of_20000_characters_is_read_whole);
	tcase_add_loop_test(tests, a_long_value_is_read_verbatim_wherever_it_is_split, 0, 20);
	tcase_add_test(tests, selectors_name_one_port_of_a_device);
	tcase_add_test(tests, a_rail_accepts_ranges_and_quoted_switch_names);
	tcase_add_test(tests, a_bad_m_key_is_never_quoted);
	tcase_add_test(tests, a_damaged_file_loads_or_names_its_line);
	tcase_add_test(tests, every_key_accepts_or_rejects_malformed_values);
	return all;
}
