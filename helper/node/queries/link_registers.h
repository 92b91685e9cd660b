/* Reads the PHY registers at both ends of this node's links, in a child process. */
#ifndef IBGATE_NODE_QUERIES_LINK_REGISTERS_H
#define IBGATE_NODE_QUERIES_LINK_REGISTERS_H

#include "config/vs_keys.h"
#include "mad/port_registers.h"

struct end_registers {
	bool is_requested;
	/* READ_UNSUPPORTED if the device does not announce AccessRegister. READ_OK says no more. */
	enum read_status status;
	struct port_registers registers;
};

/* Set `port`, `device` and each `is_requested`, and zero the rest. */
struct link_registers {
	const struct port *port;
	const char *device;
	struct end_registers local;
	struct end_registers peer;
};

/* Reads all links in parallel. A requested end that is not done in time gets READ_TIMED_OUT. */
void link_registers_read(struct link_registers *links, size_t count, const struct vs_keys *keys,
			 int64_t deadline_ms);

#endif
