#include "node/queries/link_registers.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "mad/attributes.h"
#include "mad/registers.h"
#include "node/queries/port_state.h"
#include "node/queries/sysfs.h"
#include "util/child_process.h"
#include "util/clock.h"

constexpr int READ_TIMEOUT_MS = 2500;
/* For the child to exit after its last query has timed out. */
constexpr int EXIT_MARGIN_MS = 200;
constexpr unsigned ALL_PAGES = (1U << PORT_PAGE_COUNT) - 1;
static const struct mad_options options = {
	.timeout_ms = 250, .retries = 1, .window = 4, .window_per_target = 2
};

/* In shared memory. */
struct link_task {
	struct link_registers link;
	const struct vs_keys *keys;
	int64_t deadline_ms;
	bool is_done;
	pthread_t thread;
	bool has_thread;
};

struct end_query {
	struct end_registers *end;
	struct mad_engine *engine;
};

static void on_general_info(const struct mad_query *query, enum mad_status status,
			    const uint8_t *data)
{
	const struct end_query *context = query->context;
	struct end_registers *end = context->end;

	if (status == MAD_OK && general_info_has_access_register(data)) {
		end->status = READ_OK;
		port_registers_request(&end->registers, context->engine, query);
	} else {
		end->status = status == MAD_TIMED_OUT ? READ_TIMED_OUT : READ_UNSUPPORTED;
	}
}

static void request_end(struct end_query *context, uint16_t lid, uint16_t pkey_index,
			uint64_t vs_key)
{
	context->end->registers.page_mask = ALL_PAGES;
	if (context->end->is_requested)
		mad_engine_submit(context->engine,
				  &(struct mad_query){ .class = MAD_CLASS_VENDOR,
						       .attribute = ATTRIBUTE_GENERAL_INFO,
						       .lid = lid,
						       .target = lid,
						       .pkey_index = pkey_index,
						       .vs_key = vs_key,
						       .handler = on_general_info,
						       .context = context });
}

static void *read_link(void *context)
{
	struct link_task *task = context;
	struct link_registers *link = &task->link;
	const struct port *port = link->port;
	const int dir_fd = sysfs_open(AT_FDCWD, SYSFS_INFINIBAND "/%s", link->device);
	const struct pkey_indexes pkeys = port_select_pkeys(dir_fd, port->number);
	struct error error;
	struct mad_engine *engine = mad_engine_open(link->device, port->number, &options, &error);
	struct end_query local = { &link->local, engine };
	struct end_query peer = { &link->peer, engine };

	link->local.status = link->peer.status = READ_UNSUPPORTED;
	link->peer.registers.switch_port = port->peer.is_switch ? port->peer.end.port : 0;
	if (engine) {
		request_end(&local, port->lid, pkeys.full_index,
			    vs_keys_find(task->keys, port->guid));
		request_end(&peer, port->peer.vendor_lid, pkeys.default_index,
			    vs_keys_find(task->keys, port->peer.port_guid));
		mad_engine_run(engine, task->deadline_ms);
	}
	task->is_done = true;
	mad_engine_close(engine);
	if (dir_fd >= 0)
		close(dir_fd);
	return nullptr;
}

/* `context` is an array that ends with a task without a port. */
static bool read_links(void *context, struct error *)
{
	for (struct link_task *task = context; task->link.port; task++) {
		task->has_thread = pthread_create(&task->thread, nullptr, read_link, task) == 0;
		if (!task->has_thread)
			read_link(task);
	}
	for (const struct link_task *task = context; task->link.port; task++)
		if (task->has_thread)
			pthread_join(task->thread, nullptr);
	return true;
}

void link_registers_read(struct link_registers *links, size_t count, const struct vs_keys *keys,
			 int64_t deadline_ms)
{
	const size_t size = (count + 1) * sizeof(struct link_task);
	struct link_task *tasks = shared_alloc(size);
	struct error error;
	size_t task_count = 0;

	deadline_ms = MIN(deadline_ms, clock_get_monotonic_ms() + READ_TIMEOUT_MS);
	for (size_t i = 0; i < count; i++)
		if (links[i].local.is_requested || links[i].peer.is_requested)
			tasks[task_count++] =
				(struct link_task){ links[i], keys, deadline_ms - EXIT_MARGIN_MS };
	if (task_count > 0)
		child_run(read_links, tasks, deadline_ms, &error);
	for (size_t i = 0, next = 0; i < count; i++) {
		if (tasks[next].link.port != links[i].port)
			continue;
		if (tasks[next].is_done)
			links[i] = tasks[next].link;
		else
			links[i].local.status = links[i].peer.status = READ_TIMED_OUT;
		next++;
	}
	shared_free(tasks, size);
}
