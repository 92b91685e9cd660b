/* From ibstat's text to a verdict. All the output here is synthetic. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fleet/sources.h"
#include "support/unit.h"
#include "util/string_util.h"

constexpr int FUZZ_ROUNDS = 1500;

struct hca {
	const char *name;
	const char *state;
	const char *rate;
	const char *layer;
	unsigned model;
	/* The system image GUID. 0 is a unique one. */
	unsigned system;
	unsigned lid;
};

static GString *text;
static struct config config;
static struct ibstat_requirements requirements;
static struct fleet fleet;
static struct error error;

static void setup(void)
{
	text = g_string_new(nullptr);
	config_set_defaults(&config);
	requirements = (struct ibstat_requirements){ &config, .rate_mbps = 400'000 };
	fleet_init(&fleet, SOURCE_FILE, 0);
}

static void teardown(void)
{
	fleet_free(&fleet);
	config_free(&config);
	g_string_free(text, true);
}

static void add_hca(const char *prefix, struct hca hca)
{
	static unsigned serial = 100;
	const char *state = hca.state ? hca.state : "Active";
	g_autofree char *output = g_strdup_printf(
		"CA '%s'\n\tCA type: MT%u\n\tNumber of ports: 1\n\tFirmware version: 28.39.1002\n"
		"\tSystem image GUID: 0x%016x\n\tPort 1:\n\t\tState: %s\n\t\tPhysical state: %s\n"
		"\t\tRate: %s\n\t\tBase lid: %u\n\t\tLMC: 0\n\t\tPort GUID: 0x1\n\t\tLink layer: %s",
		hca.name, hca.model ? hca.model : 4129, hca.system ? hca.system : serial++, state,
		strcmp(state, "Down") == 0 ? "Polling" : "LinkUp", hca.rate ? hca.rate : "400",
		hca.lid, hca.layer ? hca.layer : "InfiniBand");
	g_auto(GStrv) lines = g_strsplit(output, "\n", 0);

	for (char **line = lines; *line; line++)
		g_string_append_printf(text, "%s%s\n", prefix, *line);
}

/* Opens under /proc, so that no file is left behind. */
static int create_memory_file(const char *content, size_t size, char path[32])
{
	const int fd = memfd_create("input", 0);

	ck_assert_int_eq(write(fd, content, size), (ssize_t)size);
	text_format(path, 32, "/proc/self/fd/%d", fd);
	return fd;
}

static bool read_text(const char *content, size_t size)
{
	char path[32];
	const int fd = create_memory_file(content, size, path);

	fleet_free(&fleet);
	fleet_init(&fleet, SOURCE_FILE, 0);
	const bool ok =
		fleet_read_file(&fleet, &(struct selection){}, &requirements, path, "here", &error);

	fleet_sort(&fleet);
	close(fd);
	return ok;
}

static void load_config(const char *content)
{
	char path[32];
	const int fd = create_memory_file(content, strlen(content), path);

	fchmod(fd, 0644);
	config_free(&config);
	ck_assert_msg(config_load(&config, path, &error), "%s", error.message);
	requirements.rate_mbps = 0;
	close(fd);
}

/* "n1 failed 2/1/1/0 mlx5_1 down (Polling); n2 ..." */
static void assert_fleet(const char *expected)
{
	char actual[1024] = "";

	ck_assert_msg(read_text(text->str, text->len), "%s", error.message);
	for (size_t i = 0; i < fleet.count; i++) {
		const struct fleet_node *node = &fleet.nodes[i];

		TEXT_ADD(actual, "%s%s %s", i ? "; " : "", node->name,
			 verdict_names[node->verdict]);
		if (node->has_totals)
			TEXT_ADD(actual, " %u/%u/%u/%u", node->totals.total, node->totals.active,
				 node->totals.down, node->totals.degraded);
		for (size_t k = 0; k < node->finding_count; k++) {
			const struct finding finding = fleet_finding_expand(&node->findings[k]);

			TEXT_ADD(actual, " %s", finding_format_headline(&finding).text);
		}
	}
	ck_assert_str_eq(actual, expected);
}

static void assert_input_error(const char *expected)
{
	ck_assert_uint_eq(fleet.input_errors.count, 1);
	ck_assert_contains(fleet.input_errors.items[0].detail, expected);
	ck_assert_int_ge(fleet_get_totals(&fleet).verdict, VERDICT_FAILED);
}

static void add_node(const char *prefix, unsigned hca_count, struct hca hca)
{
	char name[16];

	hca.name = name;
	for (unsigned i = 0; i < hca_count; i++) {
		TEXT_SET(name, "mlx5_%u", i);
		add_hca(prefix, hca);
	}
}

START_TEST(plain_output_is_one_node)
{
	add_hca("", (struct hca){ "mlx5_0" });
	add_hca("", (struct hca){ "mlx5_1", "Down", "10" });
	add_hca("", (struct hca){ "mlx5_2", .rate = "200" });
	assert_fleet("here failed 3/2/1/1 mlx5_1 down (Polling) mlx5_2 200G<400G");
}
END_TEST

START_TEST(interleaved_lines_go_to_their_nodes)
{
	add_hca("n10: ", (struct hca){ "mlx5_0" });
	g_auto(GStrv) first = g_strsplit(text->str, "\n", 0);

	g_string_truncate(text, 0);
	add_hca("n2: ", (struct hca){ "mlx5_0", "Down", "10" });
	g_auto(GStrv) second = g_strsplit(text->str, "\n", 0);

	g_string_truncate(text, 0);
	for (size_t i = 0; first[i]; i++)
		g_string_append_printf(text, "%s\r\n%s\r\n", first[i], second[i]);
	assert_fleet("n2 failed 1/0/1/0 mlx5_0 down (Polling); n10 healthy 1/1/0/0");
}
END_TEST

START_TEST(a_gathered_block_counts_for_each_of_its_nodes)
{
	g_string_append(text, "n4: ssh: connect to host n4 port 22: No route to host\n"
			      "---------------\nn[1-2] (2)\n---------------\n");
	add_hca("", (struct hca){ "mlx5_0" });
	g_string_append(text, "---------------\nn3\n---------------\n");
	add_hca("", (struct hca){ "mlx5_0", .rate = "2.5" });
	g_string_append(text, "clush: n4: exited with exit code 255\n");
	assert_fleet("n1 healthy 1/1/0/0; n2 healthy 1/1/0/0; "
		     "n3 failed 1/1/0/1 mlx5_0 2.5G<400G; n4 unknown no response");
}
END_TEST

static const char *const failures[][2] = {
	{ "clush: n[1-2]: command timeout", "n1 unknown timed out; n2 unknown timed out" },
	{ "clush: n[1-2] (2): exited with exit code 255",
	  "n1 unknown no response; n2 unknown no response" },
	{ "pdsh@login: n1: ssh exited with exit code 255", "n1 unknown no response" },
	{ "pdsh@login: n1: connect: timed out", "n1 unknown no response" },
	{ "n1: root@n1: Permission denied (publickey).\nclush: n1: exited with exit code 255",
	  "n1 unknown no response: ssh login refused" },
	{ "n1: ssh: connect to host n1 port 22: Connection refused", "n1 unknown no response" },
	{ "n1: bash: ibstat: command not found\nclush: n1: exited with exit code 127",
	  "n1 unknown bash: ibstat: command not found" },
};

START_TEST(a_node_that_failed_is_listed_and_never_healthy)
{
	g_autofree char *expected = g_strconcat("a healthy 1/1/0/0; ", failures[_i][1], nullptr);

	add_hca("a: ", (struct hca){ "mlx5_0" });
	g_string_append(text, failures[_i][0]);
	assert_fleet(expected);
}
END_TEST

START_TEST(output_before_a_timeout_is_not_healthy)
{
	add_hca("n1: ", (struct hca){ "mlx5_0" });
	g_string_append(text, "clush: n1: command timeout\n");
	assert_fleet("n1 unknown timed out");
}
END_TEST

START_TEST(output_before_an_ibstat_panic_is_not_healthy)
{
	add_hca("", (struct hca){ "mlx5_0" });
	g_string_append(text, "ibpanic: [179] main: stat of IB device 'mlx5_1' failed: I/O error\n"
			      "n1: ibpanic: [12] main: can't init UMAD library\n"
			      "clush: n1: exited with exit code 255\n");
	assert_fleet("here unknown ibstat: stat of IB device 'mlx5_1' failed: I/O error; "
		     "n1 unknown ibstat: can't init UMAD library");
}
END_TEST

START_TEST(banners_and_warnings_are_neither_nodes_nor_faults)
{
	g_string_append(text, "[root@login ~]# clush -a ibstat\nibwarn: [7] umad_init: odd\n"
			      "n1: Warning: Permanently added 'n1' to the list of known hosts.\n"
			      "n1: ----------\nn1: Port scans are logged\nn1:\n");
	add_hca("n1: ", (struct hca){ "mlx5_0" });
	assert_fleet("n1 healthy 1/1/0/0");
}
END_TEST

static const char *const prefixes[] = {
	"root@n2: ", "n[2]: ", "n2:", "\033[94mn2: \033[0m", "n2: \u00a0\u00a0",
};

START_TEST(a_failing_node_is_seen_under_any_prefix_and_below_a_title)
{
	g_string_append(text, "Date: Monday\nSubject: rack 3\n\n");
	add_hca("n1: ", (struct hca){ "mlx5_0" });
	add_hca(prefixes[_i], (struct hca){ "mlx5_0", "Down" });
	assert_fleet("n1 healthy 1/1/0/0; n2 failed 1/0/1/0 mlx5_0 down (Polling)");
}
END_TEST

START_TEST(a_line_with_a_host_list_counts_for_each_of_its_nodes)
{
	add_hca("n[1,3]: ", (struct hca){ "mlx5_0", .rate = "200" });
	assert_fleet("n1 failed 1/1/0/1 mlx5_0 200G<400G; n3 failed 1/1/0/1 mlx5_0 200G<400G");
}
END_TEST

START_TEST(a_port_of_no_known_node_is_reported_with_its_line)
{
	add_hca("n1: ", (struct hca){ "mlx5_0" });
	add_hca("[n2] ", (struct hca){ "mlx5_0", "Down" });
	assert_fleet("n1 healthy 1/1/0/0");
	assert_input_error(":21: no node name in '[n2]'");
}
END_TEST

START_TEST(the_result_cache_is_keyed_by_profile)
{
	load_config("[profile big]\nnodes = n2\nrate = 800\n[profile rest]\nrate = 400\n");
	add_hca("n1: ", (struct hca){ "mlx5_0" });
	add_hca("n2.lab: ", (struct hca){ "mlx5_0" });
	add_hca("n3: ", (struct hca){ "mlx5_0" });
	add_hca("n4: ", (struct hca){ "mlx5_0", .layer = "Ethernet" });
	assert_fleet(
		"n1 healthy 1/1/0/0; n2.lab failed 1/1/0/1 mlx5_0 400G<800G; n3 healthy 1/1/0/0; "
		"n4 unknown no InfiniBand port, 1 Active on Ethernet (RoCE)");
}
END_TEST

START_TEST(output_truncated_at_any_byte_is_never_healthy)
{
	requirements.ports = 2;
	add_hca("n1: ", (struct hca){ "mlx5_0" });
	add_hca("n1: ", (struct hca){ "mlx5_1" });
	for (size_t size = 0; size + 1 < text->len; size++)
		ck_assert_msg(!read_text(text->str, size) ||
				      fleet.nodes[0].verdict != VERDICT_HEALTHY,
			      "healthy at %zu bytes", size);
	assert_fleet("n1 healthy 2/2/0/0");
	g_string_truncate(text, text->len - strlen("Link layer: InfiniBand\n"));
	assert_fleet("n1 unknown ibstat output is cut short");
}
END_TEST

START_TEST(only_fabric_ports_are_counted)
{
	add_hca("", (struct hca){ "mlx5_0" });
	add_hca("", (struct hca){ "mlx5_1", "Down", "40", "Ethernet" });
	add_hca("", (struct hca){ "mlx5_2", "Down", "10", .model = 4126 });
	add_hca("", (struct hca){ "smi0", "Down", "10" });
	add_hca("", (struct hca){ "mezz_0", .rate = "100" });
	add_hca("", (struct hca){ "hfi1_0", .rate = "100" });
	for (int i = 0; i < 4; i++) {
		char name[16];

		TEXT_SET(name, "mlx5_%d", 10 + i);
		add_hca("", (struct hca){ name, .rate = "100", .system = 7 });
	}
	assert_fleet("here healthy 1/1/0/0");
}
END_TEST

START_TEST(four_slow_hcas_are_not_nvlink_management)
{
	for (int i = 0; i < 4; i++) {
		char name[16];

		TEXT_SET(name, "mlx5_%d", i);
		add_hca("", (struct hca){ name, .rate = "100" });
	}
	ck_assert(read_text(text->str, text->len));
	ck_assert_uint_eq(fleet.nodes[0].totals.degraded, 4);
}
END_TEST

START_TEST(the_virtual_functions_of_a_guest_are_its_ports)
{
	add_hca("", (struct hca){ "mlx5_ib0", "Down", "10", .model = 4124 });
	assert_fleet("here failed 1/0/1/0 mlx5_ib0 down (Polling)");
}
END_TEST

START_TEST(an_uncabled_second_port_only_warns)
{
	add_hca("", (struct hca){ "mlx5_0", .system = 7 });
	add_hca("", (struct hca){ "mlx5_1", "Down", "10", .system = 7 });
	ck_assert(read_text(text->str, text->len));
	ck_assert_int_eq(fleet.nodes[0].verdict, VERDICT_WARNING);
}
END_TEST

START_TEST(with_no_rate_to_expect_a_node_is_not_called_healthy)
{
	requirements.rate_mbps = 0;
	add_hca("", (struct hca){ "mlx5_0", .rate = "100" });
	assert_fleet("here warning 1/1/0/0 rate not checked: give --rate");
}
END_TEST

START_TEST(profiles_apply_to_the_fields_that_ibstat_prints)
{
	load_config("[profile gpu]\nnodes = gpu[1-9]\nwidth = 4X\nspeed = NDR\npkeys = 0x8001\n"
		    "devices = 0000:18:00.0\n[profile rest]\nrate = 200\n");
	add_hca("gpu1: ", (struct hca){ "mlx5_0" });
	add_hca("gpu2: ", (struct hca){ "mlx5_0", .rate = "200" });
	add_hca("cpu1: ", (struct hca){ "mlx5_0", .rate = "200" });
	assert_fleet("cpu1 healthy 1/1/0/0; gpu1 healthy 1/1/0/0; "
		     "gpu2 failed 1/1/0/1 mlx5_0 200G<400G");
}
END_TEST

START_TEST(several_nodes_without_prefixes_are_reported_with_the_line)
{
	add_hca("", (struct hca){ "mlx5_0" });
	add_hca("", (struct hca){ "mlx5_0" });
	assert_fleet("here unknown ibstat output is garbled");
	assert_input_error(":14: here: device 'mlx5_0' appears twice");
}
END_TEST

START_TEST(another_kind_of_file_is_refused)
{
	g_string_append(text, "processor: 0\nvendor_id: GenuineIntel\n");
	ck_assert(!read_text(text->str, text->len));
	ck_assert_contains(error.message, "no ibstat output");
}
END_TEST

static void mutate_text(GString *copy, GRand *random)
{
	static const char *const fragments[] = {
		"\n",         "'",          ": ",    "\n-----\n", "\nclush: n[1-3]: ", "Port 300:",
		"\nCA 'x'\n", "Rate: 1e99", "\033[", "\xff",      "\nState: Down\n",   "[",
	};
	const int at = g_rand_int_range(random, 0, (int)copy->len);

	if (g_rand_boolean(random))
		g_string_erase(copy, at, MIN(40, (int)copy->len - at - 1));
	else
		g_string_insert(copy, at,
				fragments[g_rand_int_range(random, 0, ARRAY_SIZE(fragments))]);
}

START_TEST(mutated_output_gives_a_consistent_report_or_an_error)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(5);
	size_t evaluated_count = 0;

	add_hca("n1: ", (struct hca){ "mlx5_0" });
	g_string_append(text, "-----\nn[2-3]\n-----\n");
	add_hca("", (struct hca){ "mlx5_0" });
	add_hca("", (struct hca){ "mlx5_1", "Initializing" });
	for (int round = 0; round < FUZZ_ROUNDS; round++) {
		g_autoptr(GString) copy = g_string_new(text->str);

		for (int edits = g_rand_int_range(random, 1, 5); edits > 0; edits--)
			mutate_text(copy, random);
		if (!read_text(copy->str, copy->len))
			continue;
		for (const struct fleet_node *node = fleet.nodes; node < fleet.nodes + fleet.count;
		     node++) {
			evaluated_count += node->has_totals;
			ck_assert_uint_eq(node->totals.active + node->totals.down,
					  node->totals.total);
			ck_assert(node->verdict != VERDICT_HEALTHY ||
				  (node->totals.down == 0 &&
				   node->totals.lowest_rate_mbps >= 400'000));
		}
	}
	ck_assert_uint_gt(evaluated_count, FUZZ_ROUNDS / 2);
}
END_TEST

static const char *const invalid_headers[] = { "@compute (32)", "@compute", "gpu[1-4] (5)",
					       "gpu[1-4/0]", "gpu[1-999999999/1]" };

static const char *const other_tools[][2] = {
	{ "ibstatus",
	  "Infiniband device 'mlx5_0' port 1 status:\n\tbase lid:\t 0x14\n\tstate:\t\t 4: ACTIVE\n"
	  "\trate:\t\t 200 Gb/sec (4X HDR)\n\tlink_layer:\t InfiniBand\n" },
	{ "ibv_devinfo",
	  "hca_id:\tmlx5_0\n\tfw_ver:\t28.39.1002\n\t\tport:\t1\n\t\t\tstate:\tPORT_ACTIVE (4)\n"
	  "\t\t\tlink_layer:\tInfiniBand\n" },
};

START_TEST(a_node_with_fewer_ports_than_similar_nodes_gets_a_warning)
{
	add_node("gpu[1-3]: ", 8, (struct hca){});
	add_node("gpu4: ", 7, (struct hca){});
	add_node("gpu5: ", 4, (struct hca){ .model = 4123 });
	add_node("login1: ", 1, (struct hca){});
	assert_fleet("gpu1 healthy 8/8/0/0; gpu2 healthy 8/8/0/0; gpu3 healthy 8/8/0/0; "
		     "gpu4 warning 7/7/0/0 7 ports, but 3 similar nodes have 8; "
		     "gpu5 healthy 4/4/0/0; login1 healthy 1/1/0/0");
}
END_TEST

START_TEST(port_counts_are_not_compared_without_a_majority_or_against_a_configured_count)
{
	add_node("n[1-3]: ", 2, (struct hca){});
	add_node("n4: ", 1, (struct hca){});
	requirements.ports = 1;
	ck_assert(read_text(text->str, text->len));
	ck_assert_int_eq(fleet_get_totals(&fleet).verdict, VERDICT_HEALTHY);
	requirements.ports = 0;
	add_node("n5: ", 1, (struct hca){});
	ck_assert(read_text(text->str, text->len));
	ck_assert_int_eq(fleet_get_totals(&fleet).verdict, VERDICT_HEALTHY);
}
END_TEST

START_TEST(a_block_header_may_have_a_step)
{
	g_string_append(text, "---------------\ngpu[02-08/3,11] (4)\n---------------\n");
	add_hca("", (struct hca){ "mlx5_0" });
	g_string_append(text, "clush: gpu[3-7/4] (2): exited with exit code 255\n");
	assert_fleet("gpu02 healthy 1/1/0/0; gpu05 healthy 1/1/0/0; gpu08 healthy 1/1/0/0; "
		     "gpu3 unknown no response; gpu7 unknown no response; gpu11 healthy 1/1/0/0");
}
END_TEST

START_TEST(a_block_with_an_invalid_header_is_reported_and_the_other_blocks_are_evaluated)
{
	g_string_append_printf(text, "-----\n%s\n-----\n", invalid_headers[_i]);
	add_hca("", (struct hca){ "mlx5_0" });
	g_string_append(text, "-----\nn9\n-----\n");
	add_hca("", (struct hca){ "mlx5_0", "Down" });
	assert_fleet("n9 failed 1/0/1/0 mlx5_0 down (Polling)");
	assert_input_error(":3: cannot expand the node set");
	assert_input_error(invalid_headers[_i]);
}
END_TEST

START_TEST(the_output_of_another_tool_is_refused_by_name)
{
	ck_assert(!read_text(other_tools[_i][1], strlen(other_tools[_i][1])));
	ck_assert_contains(error.message, other_tools[_i][0]);
}
END_TEST

START_TEST(the_output_of_another_tool_adds_no_node_and_hides_none)
{
	g_auto(GStrv) lines = g_strsplit(other_tools[_i][1], "\n", 0);
	g_autofree char *expected =
		xasprintf("here healthy 1/1/0/0; n1 unknown this is %s output: run ibstat",
			  other_tools[_i][0]);

	add_hca("", (struct hca){ "mlx5_0" });
	g_string_append(text, other_tools[_i][1]);
	for (char **line = lines; *line; line++)
		g_string_append_printf(text, "n1: %s\n", *line);
	assert_fleet(expected);
}
END_TEST

START_TEST(a_prefix_without_ibstat_output_is_a_node_only_if_it_resembles_one)
{
	g_string_append(text, "Subject: Port 1 is down\nuptime: 3 days\nn2: Segmentation fault\n");
	add_hca("n1: ", (struct hca){ "mlx5_0" });
	assert_fleet("n1 healthy 1/1/0/0; n2 unknown Segmentation fault");
}
END_TEST

START_TEST(roce_ports_are_named_and_not_reported_as_missing)
{
	requirements.ports = 8;
	add_node("roce1: ", 8, (struct hca){ .layer = "Ethernet" });
	add_node("roce2: ", 2, (struct hca){ .layer = "Ethernet" });
	assert_fleet("roce1 unknown no InfiniBand port, 8 Active on Ethernet (RoCE); "
		     "roce2 failed 8/0/8/0 0 of 8 ports found");
}
END_TEST

START_TEST(a_failure_in_incomplete_output_outranks_the_unknown_verdict)
{
	requirements.ports = 8;
	add_hca("n[1-3]: ", (struct hca){ "mlx5_0", .rate = "200" });
	g_string_append(
		text,
		"n1: CA 'mlx5_1'\nn2: ibpanic: [7] main: stat failed\nclush: n3: command timeout\n");
	assert_fleet("n1 failed mlx5_0 200G<400G ibstat output is cut short; "
		     "n2 failed mlx5_0 200G<400G ibstat: stat failed; "
		     "n3 failed mlx5_0 200G<400G timed out");
}
END_TEST

START_TEST(a_damaged_line_is_reported_and_the_other_ports_are_evaluated)
{
	add_hca("n1: ", (struct hca){ "mlx5_0", "Act#ve" });
	add_hca("n1: ", (struct hca){ "mlx5_1", "Down" });
	add_hca("n2: ", (struct hca){ "mlx5_0" });
	assert_fleet(
		"n1 failed mlx5_1 down (Polling) ibstat output is garbled; n2 healthy 1/1/0/0");
	assert_input_error(":7: n1: invalid value 'Act#ve' for mlx5_0 port 1");
}
END_TEST

START_TEST(a_read_error_keeps_the_failures_so_far_and_leaves_no_node_healthy)
{
	add_hca("n1: ", (struct hca){ "mlx5_0", "Down" });
	add_hca("n2: ", (struct hca){ "mlx5_0" });
	g_string_append_len(text, "n2: \0\n", 6);
	assert_fleet("n1 failed mlx5_0 down (Polling) the input was not read to its end; "
		     "n2 unknown the input was not read to its end");
	assert_input_error("NUL");
}
END_TEST

START_TEST(a_down_port_with_a_lid_has_lost_its_link_and_is_not_a_spare)
{
	add_hca("n[1-2]: ", (struct hca){ "mlx5_0", .system = 7, .lid = 20 });
	add_hca("n1: ", (struct hca){ "mlx5_1", "Down", "10", .system = 7, .lid = 65535 });
	add_hca("n2: ", (struct hca){ "mlx5_1", "Down", "10", .system = 7, .lid = 21 });
	requirements.ports = 1;
	assert_fleet("n1 healthy 1/1/0/0; n2 failed 2/1/1/0 mlx5_1 down (Polling)");
}
END_TEST

Suite *create_suite(void)
{
	Suite *suite = suite_create("fleet_ibstat");
	TCase *tests = tcase_create("fleet_ibstat");

	tcase_set_timeout(tests, 60);
	tcase_add_checked_fixture(tests, setup, teardown);
	tcase_add_test(tests, plain_output_is_one_node);
	tcase_add_test(tests, interleaved_lines_go_to_their_nodes);
	tcase_add_test(tests, a_gathered_block_counts_for_each_of_its_nodes);
	tcase_add_loop_test(tests, a_node_that_failed_is_listed_and_never_healthy, 0,
			    ARRAY_SIZE(failures));
	tcase_add_test(tests, output_before_a_timeout_is_not_healthy);
	tcase_add_test(tests, output_before_an_ibstat_panic_is_not_healthy);
	tcase_add_test(tests, banners_and_warnings_are_neither_nodes_nor_faults);
	tcase_add_loop_test(tests, a_failing_node_is_seen_under_any_prefix_and_below_a_title, 0,
			    ARRAY_SIZE(prefixes));
	tcase_add_test(tests, a_line_with_a_host_list_counts_for_each_of_its_nodes);
	tcase_add_test(tests, a_port_of_no_known_node_is_reported_with_its_line);
	tcase_add_test(tests, the_result_cache_is_keyed_by_profile);
	tcase_add_test(tests, output_truncated_at_any_byte_is_never_healthy);
	tcase_add_test(tests, only_fabric_ports_are_counted);
	tcase_add_test(tests, four_slow_hcas_are_not_nvlink_management);
	tcase_add_test(tests, the_virtual_functions_of_a_guest_are_its_ports);
	tcase_add_test(tests, an_uncabled_second_port_only_warns);
	tcase_add_test(tests, with_no_rate_to_expect_a_node_is_not_called_healthy);
	tcase_add_test(tests, profiles_apply_to_the_fields_that_ibstat_prints);
	tcase_add_test(tests, several_nodes_without_prefixes_are_reported_with_the_line);
	tcase_add_test(tests, another_kind_of_file_is_refused);
	tcase_add_test(tests, mutated_output_gives_a_consistent_report_or_an_error);
	tcase_add_test(tests, a_node_with_fewer_ports_than_similar_nodes_gets_a_warning);
	tcase_add_test(
		tests,
		port_counts_are_not_compared_without_a_majority_or_against_a_configured_count);
	tcase_add_test(tests, a_block_header_may_have_a_step);
	tcase_add_loop_test(
		tests,
		a_block_with_an_invalid_header_is_reported_and_the_other_blocks_are_evaluated, 0,
		ARRAY_SIZE(invalid_headers));
	tcase_add_loop_test(tests, the_output_of_another_tool_is_refused_by_name, 0,
			    ARRAY_SIZE(other_tools));
	tcase_add_loop_test(tests, the_output_of_another_tool_adds_no_node_and_hides_none, 0,
			    ARRAY_SIZE(other_tools));
	tcase_add_test(tests, a_prefix_without_ibstat_output_is_a_node_only_if_it_resembles_one);
	tcase_add_test(tests, roce_ports_are_named_and_not_reported_as_missing);
	tcase_add_test(tests, a_failure_in_incomplete_output_outranks_the_unknown_verdict);
	tcase_add_test(tests, a_damaged_line_is_reported_and_the_other_ports_are_evaluated);
	tcase_add_test(tests, a_read_error_keeps_the_failures_so_far_and_leaves_no_node_healthy);
	tcase_add_test(tests, a_down_port_with_a_lid_has_lost_its_link_and_is_not_a_spare);
	suite_add_tcase(suite, tests);
	return suite;
}
