#include "slurm/request.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <slurm/slurm_errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "util/string_util.h"

/* Shared with the child. */
struct request {
	child_task *task;
	bool is_initialized;
	/* The end of libslurm's standard error, if it called exit(). */
	char last_message[400];
	max_align_t context[];
};

static void capture_last_message(int, void *shared)
{
	struct request *request = shared;
	off_t capacity = sizeof(request->last_message) - 1;
	off_t end = lseek(STDERR_FILENO, 0, SEEK_END);

	if (pread(STDERR_FILENO, request->last_message, capacity,
		  end > capacity ? end - capacity : 0) < 0)
		request->last_message[0] = '\0';
	_exit(EXIT_FAILURE);
}

static bool run_task(void *shared, struct error *error)
{
	struct request *request = shared;
	const char *path = getenv("SLURM_CONF");
	int log_fd = memfd_create("libslurm", 0);

	if (path && access(path, R_OK) != 0)
		return error_set_errno(error, "cannot read %s", path);
	if (!lazy_library_load(LIBSLURM_SONAME, error))
		return false;
	if (log_fd < 0 || dup2(log_fd, STDERR_FILENO) < 0)
		return error_set_errno(error, "cannot capture libslurm's messages");
	on_exit(capture_last_message, request);
	/* Its regular expressions read slurm.conf much faster in the locale of its own commands. */
	setlocale(LC_CTYPE, "C");
	LIBSLURM(slurm_init)(nullptr);
	request->is_initialized = true;
	return request->task(request->context, error);
}

static void describe_failure(struct request *request, enum child_result result, struct error *error)
{
	for (char *end = request->last_message; (end = strchr(end, '\n'));)
		*end = ' ';
	if (request->last_message[0])
		error_set(error, "libslurm exited: %s",
			  text_sanitize(text_trim(request->last_message)));
	else if (result == CHILD_TIMED_OUT && !request->is_initialized)
		error_set(error, "timed out while libslurm looked for and read slurm.conf");
	else if (result == CHILD_TIMED_OUT)
		error_set(error, "timed out waiting for slurmctld or munged");
}

bool request_run(child_task *task, void *context, size_t size, int64_t deadline_ms,
		 struct error *error)
{
	struct request *request = shared_alloc(sizeof(*request) + size);

	request->task = task;
	memcpy(request->context, context, size);
	enum child_result result = child_run(run_task, request, deadline_ms, error);

	memcpy(context, request->context, size);
	if (result != CHILD_DONE)
		describe_failure(request, result, error);
	shared_free(request, sizeof(*request) + size);
	return result == CHILD_DONE;
}

bool request_set_error(struct error *error, const char *format, ...)
{
	int cause = errno;
	va_list args;

	va_start(args, format);
	text_vformat(error->message, sizeof(error->message), format, args);
	va_end(args);
	TEXT_ADD(error->message, ": %s", LIBSLURM(slurm_strerror)(cause));
	errno = cause;
	return false;
}

int64_t request_get_random(int64_t min, int64_t max)
{
	uint32_t random_value;

	/* Early in a boot there may be no entropy yet. */
	if (getrandom(&random_value, sizeof(random_value), GRND_NONBLOCK) != sizeof(random_value))
		random_value = (uint32_t)getpid();
	return min + random_value % (max - min + 1);
}

void request_sleep_random(int64_t min_ms, int64_t max_ms)
{
	poll(nullptr, 0, (int)request_get_random(min_ms, max_ms));
}

const slurm_conf_t *request_get_config(struct error *error)
{
	/* The function that frees it changed its name in 26.05, and the child soon exits. */
	static slurm_conf_t *config;

	if (!config && LIBSLURM(slurm_load_ctl_conf)(0, &config) != SLURM_SUCCESS)
		request_set_error(error, "cannot read the controller's configuration");
	return config;
}

partition_info_msg_t *request_load_partitions(struct error *error)
{
	partition_info_msg_t *partitions;

	if (LIBSLURM(slurm_load_partitions)(0, &partitions, SHOW_ALL | SHOW_LOCAL) == SLURM_SUCCESS)
		return partitions;
	request_set_error(error, "cannot read the partitions");
	return nullptr;
}

const char *string_or_empty(const char *text)
{
	return text ? text : "";
}

static unsigned convert_flags(uint32_t state)
{
	static const struct {
		uint32_t states;
		enum node_flag flag;
	} flags[] = {
		{ NODE_STATE_DRAIN, NODE_DRAIN },
		{ NODE_STATE_FAIL, NODE_FAIL },
		{ NODE_STATE_MAINT, NODE_MAINTENANCE },
		{ NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED, NODE_REBOOT },
		{ NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_DOWN, NODE_POWERED_OFF },
		{ NODE_STATE_POWERING_UP | NODE_STATE_POWER_UP | NODE_STATE_POWER_DOWN,
		  NODE_POWER_CHANGE },
		{ NODE_STATE_INVALID_REG, NODE_INVALID_REGISTRATION },
		{ NODE_STATE_NO_RESPOND, NODE_NOT_RESPONDING },
		{ NODE_STATE_COMPLETING, NODE_BUSY },
	};
	static const unsigned base_flags[NODE_STATE_BASE + 1] = {
		[NODE_STATE_UNKNOWN] = NODE_UNREGISTERED, [NODE_STATE_DOWN] = NODE_DOWN,
		[NODE_STATE_ALLOCATED] = NODE_BUSY,       [NODE_STATE_MIXED] = NODE_BUSY,
		[NODE_STATE_FUTURE] = NODE_POWERED_OFF,
	};
	unsigned result = base_flags[state & NODE_STATE_BASE];

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (state & flags[i].states)
			result |= flags[i].flag;
	return result;
}

static struct node_status convert_node(const node_info_t *node)
{
	/* A resume clears the boot time. A controller that has just started knows neither time. */
	bool is_resumed = (node->node_state & NODE_STATE_NO_RESPOND) && !node->boot_time &&
			  node->slurmd_start_time;

	return (struct node_status){
		.name = node->name,
		.host = string_or_empty(node->node_hostname),
		.reason = string_or_empty(node->reason),
		.comment = string_or_empty(node->comment),
		.partitions = "",
		.flags = convert_flags(node->node_state) | (is_resumed ? NODE_RESUMED : 0),
		.reason_time_s = node->reason_time,
		.idle_time_s = node->last_busy,
		.boot_time_s = node->boot_time,
	};
}

bool node_reply_load(struct node_reply *reply, const char *name, struct error *error)
{
	const uint16_t show = SHOW_ALL | SHOW_LOCAL;

	node_reply_free(reply);
	if (name &&
	    LIBSLURM(slurm_load_node_single)(&reply->message, (char *)name, show) != SLURM_SUCCESS)
		return request_set_error(error, "cannot read node %s", name);
	if (!name && LIBSLURM(slurm_load_node)(0, &reply->message, show) != SLURM_SUCCESS)
		return request_set_error(error, "cannot read the nodes");
	/* Despite its name, this is the time of the response. */
	reply->now_s = reply->message->last_update;
	reply->items = xcalloc(reply->message->record_count + 1, sizeof(*reply->items));
	/* A hidden node, or a free slot for a dynamic one, is a record without a name. */
	for (size_t i = 0; i < reply->message->record_count; i++)
		if (reply->message->node_array[i].name)
			reply->items[reply->count++] = convert_node(&reply->message->node_array[i]);
	return !name || reply->count > 0 || error_set(error, "Slurm has no node named %s", name);
}

void node_reply_set_partitions(struct node_reply *reply, partition_info_msg_t *partitions)
{
	const node_info_t *nodes = reply->message->node_array;
	struct node_status *status = reply->items;

	LIBSLURM(slurm_populate_node_partitions)(reply->message, partitions);
	for (size_t i = 0; i < reply->message->record_count; i++)
		if (nodes[i].name)
			status++->partitions = string_or_empty(nodes[i].partitions);
}

void node_reply_free(struct node_reply *reply)
{
	if (reply->message)
		LIBSLURM(slurm_free_node_info_msg)(reply->message);
	free(reply->items);
	*reply = (struct node_reply){};
}
