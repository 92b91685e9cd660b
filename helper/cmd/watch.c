/* ibgate watch: runs the health check as soon as the kernel reports a port or device event. */
#include <poll.h>

#include "actions/event_log.h"
#include "actions/instance_lock.h"
#include "cmd/commands.h"
#include "gate/run.h"
#include "paths.h"
#include "slurm/plugin_protocol.h"
#include "util/clock.h"
#include "util/subprocess.h"
#include "watch/devices.h"
#include "watch/probe_server.h"
#include "watch/rate_limit.h"

static const struct argp parser = {
	.doc = "Wait for the kernel's events on this node's checked ports, and run the health check "
	       "at once when a port goes down or up, an HCA fails, or a P_Key table changes. "
	       "Also read the ports for each prolog, which makes it faster. "
	       "ibgate-watch.service runs this.\v"
	       "Runs until it is killed. Exits 3 if it cannot start.",
};

/* A process of its own, so that it reads the configuration again and cannot crash this one. */
static void run_health_check(const struct common_options *options, struct device_events events)
{
	const struct log_source source = { options->node, "watch" };
	const struct program program = {
		.argv = (const char *const[]){ HELPER_PATH, "healthcheck",
					       ("--" WATCH_EVENT_OPTION), "--node", options->node,
					       options->config_path ? "--config" : nullptr,
					       options->config_path, nullptr },
		.deadline_ms = clock_get_monotonic_ms() + PLUGIN_TIMEOUT_S * 1000L,
	};
	struct program_result result = {};
	struct error error;
	char count[32];

	if (!program_run(&program, &result, &error))
		log_event(&source, LOG_ERR, "trouble", "detail", error.message);
	program_result_free(&result);
	/* After the check, since syslog() can block. */
	TEXT_SET(count, "%zu", events.count);
	log_event(&source, LOG_INFO, "kernel_event", "port", events.source, "detail",
		  events.description, "count", count);
}

int command_watch(int argc, char **argv)
{
	/* The device threads use its profile until the process ends. */
	static struct config config;
	struct common_options options;
	struct rate_limit rate_limit = {};
	struct error error;

	command_parse(&parser, nullptr, argc, argv, &options);
	if (!config_load(&config, options.config_path, &error) ||
	    !instance_lock_acquire(options.node, "watch", &error))
		return command_fail(&options, &error);
	const struct profile *profile = config_find_profile(&config, options.node);

	if (!devices_start(profile, &error))
		return command_fail(&options, &error);
	/* Without the server, a prolog opens the devices itself. */
	if (!probe_server_start(options.node, &error))
		log_event(&(struct log_source){ options.node, "watch" }, LOG_ERR, "trouble",
			  "detail", error.message);
	while (devices_wait_for_event(&error)) {
		int64_t start_ms = rate_limit_reserve(&rate_limit, clock_get_monotonic_ms());

		poll(nullptr, 0, clock_get_remaining_ms(start_ms));
		run_health_check(&options, devices_read_events());
	}
	return command_fail(&options, &error);
}
