/*
 * labd LAB_DIR CAPTURE EXTRA_HOSTS NODE=SHAPE...	serve a lab until SIGTERM
 * labd --net HOSTS					print a net file for ibsim
 *
 * An empty CAPTURE asks for a fat tree.
 */
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "labd.h"

#define NET_FILE "fabric.net"

static int parse_host_count(const char *digits)
{
	uint64_t count;

	if (!parse_number(digits, 1'000'000, &count))
		errx(1, "'%s' is not a number of hosts", digits);
	return count;
}

static bool uses_second_subnet(void)
{
	FOR_EACH (node, node, nodes)
		FOR_EACH (device, device, node->devices)
			FOR_EACH (port, port, device->ports)
				if (port->subnet)
					return true;
	return false;
}

static void load_nodes(char **assignments)
{
	shape_add_manager("sm", 0);
	for (; *assignments; assignments++) {
		char *shape = *assignments;
		const char *name = strsep(&shape, "=");

		if (!shape)
			errx(1, "expected NODE=SHAPE, not '%s'", name);
		if (!strcmp(shape, "standby"))
			shape_add_manager(name, 0);
		else
			shape_load(name, shape);
	}
	if (uses_second_subnet())
		shape_add_manager("island-sm", 1);
}

static bool is_standby(const struct node *manager)
{
	return manager != nodes && !manager->devices->ports->subnet;
}

static void start_simulator(void)
{
	FILE *net = fopen(NET_FILE, "w");

	if (!net)
		err(1, NET_FILE);
	netfile_print(net);
	fclose(net);
	sim_start(NET_FILE);
}

static void start_node(struct node *node)
{
	sysfs_add_node(node);
	boot_write_id(node);
	clock_reset(node);
	server_serve_node(node);
	if (node->manager)
		tree_put(get_node_path(node, ""), "manager",
			 is_standby(node) ? "standby" : "master");
	namespace_create(node);
}

/* Each open device file of each client is a descriptor here. */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		err(1, "getrlimit");
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void serve(const char *lab_dir)
{
	/* Every later path is relative, which keeps socket names short. */
	if (chdir(lab_dir))
		err(1, "%s", lab_dir);
	umask(022);
	signal(SIGPIPE, SIG_IGN);
	raise_file_limit();
	start_simulator();
	reset_save_initial_state();
	FOR_EACH (node, node, nodes)
		start_node(node);
	server_listen(nullptr, CONTROL_SOCKET);
	server_run();
	sim_stop();
}

int main(int argc, char **argv)
{
	if (argc < 3 || (argc < 4 && strcmp(argv[1], "--net")))
		errx(2, "usage: labd LAB_DIR CAPTURE EXTRA_HOSTS NODE=SHAPE... | labd --net HOSTS");
	if (!strcmp(argv[1], "--net")) {
		layout_build(nullptr, parse_host_count(argv[2]));
		netfile_print(stdout);
		return 0;
	}
	load_nodes(argv + 4);
	layout_build(*argv[2] ? argv[2] : nullptr, parse_host_count(argv[3]));
	serve(argv[1]);
	return 0;
}
