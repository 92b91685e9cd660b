/* The device files that processes have open. */
#include <sys/socket.h>

#include "labd.h"

constexpr int QUEUE_BYTES = 4 << 20;

struct file *files;

static bool is_mad_file_of(struct port *port, const char *name, struct file *file)
{
	int planes = *port->device->smi_name ? PLANE_COUNT : 0;

	file->port = port;
	for (file->plane = 0; file->plane <= planes && layers[port->layer].has_umad;
	     file->plane++) {
		file->kind = *name == 'i' ? FILE_ISSM : FILE_UMAD;
		if (!strcmp(name, format_text("umad%d", port->umad + file->plane)) ||
		    (port->fabric_node &&
		     !strcmp(name, format_text("issm%d", port->umad + file->plane))))
			return true;
	}
	return false;
}

static bool find_device_file(const struct node *node, const char *name, struct file *file)
{
	FOR_EACH (device, device, node->devices) {
		*file = (struct file){ .kind = FILE_UVERBS, .device = device };
		if (!strcmp(name, format_text("uverbs%d", device->index)))
			return true;
		FOR_EACH (port, port, device->ports)
			if (is_mad_file_of(port, name, file))
				return true;
	}
	return false;
}

/* Holding issmN open is how a subnet manager announces itself. */
static void count_issm_opens(struct port *port, int change)
{
	port->issm_opens += change;
	sim_set_sm(port->fabric_node, port->issm_opens > 0);
	port_refresh(port);
}

int file_open(struct node *node, const char *name, int fd, struct file **opened)
{
	static uint32_t last_handle;
	int queue = QUEUE_BYTES;
	struct file found, *file;

	if (!find_device_file(node, name, &found) || found.device->removed)
		return ENXIO;
	file = *opened = allocate(sizeof(*file));
	*file = found;
	file->handle = ++last_handle;
	file->fd = fd;
	APPEND(files, file);
	/* Room for the answers to a whole window of MADs. */
	setsockopt(fd, SOL_SOCKET, SO_SNDBUFFORCE, &queue, sizeof(queue));
	if (file->kind == FILE_ISSM)
		count_issm_opens(file->port, +1);
	return 0;
}

void file_close(struct file *file)
{
	struct file **link = &files;

	while (*link != file)
		link = &(*link)->next;
	*link = file->next;
	if (file->kind == FILE_ISSM)
		count_issm_opens(file->port, -1);
	free(file);
}

struct file *file_find_by_handle(uint32_t handle)
{
	FOR_EACH (file, file, files)
		if (file->handle == handle)
			return file;
	return nullptr;
}

/* The event loop sees the hang-up and closes them; later calls get EIO. */
void files_revoke(const struct device *device)
{
	FOR_EACH (file, file, files)
		if (file->device == device)
			shutdown(file->fd, SHUT_RDWR);
}
