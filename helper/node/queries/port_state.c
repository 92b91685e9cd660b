#include "node/queries/port_state.h"

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <string.h>

#include "mad/attributes.h"
#include "node/queries/sysfs.h"
#include "util/lazy_library.h"

static const char *const counter_files[COUNTER_COUNT] = {
	[COUNTER_SYMBOL_ERRORS] = "symbol_error",
	[COUNTER_RECEIVE_ERRORS] = "port_rcv_errors",
	[COUNTER_LINK_RECOVERIES] = "link_error_recovery",
	[COUNTER_LINK_INTEGRITY] = "local_link_integrity_errors",
	[COUNTER_BUFFER_OVERRUNS] = "excessive_buffer_overrun_errors",
	[COUNTER_LINK_DOWNED] = "link_downed",
	[COUNTER_TRANSMIT_DISCARDS] = "port_xmit_discards",
	[COUNTER_TRANSMIT_WAIT] = "port_xmit_wait",
	[COUNTER_VL15_DROPS] = "VL15_dropped",
	[COUNTER_TRANSMIT_DATA] = "port_xmit_data",
	[COUNTER_RECEIVE_DATA] = "port_rcv_data",
};

static void set_states(struct link *link, int64_t state, int64_t phys)
{
	/* ActiveDefer: the link had an error and may recover without leaving Active. */
	if (state == IBV_PORT_ACTIVE_DEFER)
		state = IBV_PORT_ACTIVE;
	link->state =
		state > 0 && state < PORT_STATE_COUNT ? (enum port_state)state : PORT_STATE_UNKNOWN;
	link->phys = phys > 0 && phys < PHYS_STATE_COUNT ? (enum phys_state)phys : PHYS_UNKNOWN;
}

/* "400 Gb/sec (4X NDR)". Older kernels leave out the name of SDR. */
static bool read_rate(int dir_fd, const struct port *port, struct link_rate *rate)
{
	char text[NAME_SIZE];
	char width[8];
	char speed[16] = "SDR";

	if (!sysfs_read_text(dir_fd, text, sizeof(text), "ports/%u/rate", port->number) ||
	    sscanf(text, "%*[^(](%7[^ )] %15[^)]", width, speed) < 1)
		return false;
	*rate = (struct link_rate){ width_parse(width), speed_parse(speed) };
	return true;
}

static enum speed read_speed(const struct ibv_port_attr *attr, int dir_fd, const struct port *port)
{
#ifdef HAVE_STRUCT_IBV_PORT_ATTR_ACTIVE_SPEED_EX
	if (attr->active_speed_ex)
		return speed_from_verbs(attr->active_speed_ex);
#endif
	enum speed speed = speed_from_verbs(attr->active_speed);
	bool may_be_faster = !attr->port_cap_flags2 || (attr->port_cap_flags2 & CAPABILITY2_XDR);
	struct link_rate rate;

	/* active_speed has 8 bits and reports XDR as NDR. sysfs has the actual speed. */
	if (speed != SPEED_NDR || !may_be_faster || !read_rate(dir_fd, port, &rate))
		return speed;
	/* sysfs reports a speed that the kernel does not know as SDR. */
	if (rate.speed == SPEED_SDR)
		return attr->port_cap_flags2 ? SPEED_XDR : SPEED_NDR;
	return rate.speed;
}

/* The macro of this name in verbs.h refers to the library's function, for older providers. */
int(ibv_query_port)(struct ibv_context *context, uint8_t port_num,
		    struct _compat_ibv_port_attr *port_attr)
{
	return LIBIBVERBS(ibv_query_port)(context, port_num, port_attr);
}

static bool read_by_verbs(struct ibv_context *context, int dir_fd, struct port *port,
			  struct port_details *details)
{
	struct ibv_port_attr attr;
	int failure = ibv_query_port(context, port->number, &attr);

	if (failure) {
		errno = failure;
		return false;
	}
	set_states(&port->link, attr.state, attr.phys_state);
	port->link.rate.width = width_from_code(attr.active_width);
	port->link.rate.speed = read_speed(&attr, dir_fd, port);
	port->layer =
		attr.link_layer == IBV_LINK_LAYER_ETHERNET ? LAYER_ETHERNET : LAYER_INFINIBAND;
	port->lid = attr.lid;
	port->sm_lid = attr.sm_lid;
	port->mtu = attr.active_mtu ? (uint16_t)(128U << attr.active_mtu) : 0;
	*details = (struct port_details){
		.sm_sl = attr.sm_sl,
		.pkey_capacity = attr.pkey_tbl_len,
		.needs_global_route = attr.flags & IBV_QPF_GRH_REQUIRED,
	};
	return true;
}

static int64_t read_optional_number(int dir_fd, const struct port *port, const char *file)
{
	int64_t value = 0;

	sysfs_read_number(dir_fd, &value, "ports/%u/%s", port->number, file);
	return value;
}

static bool read_by_sysfs(int dir_fd, struct port *port, struct port_details *details)
{
	int64_t state = 0;

	if (!sysfs_read_number(dir_fd, &state, "ports/%u/state", port->number))
		return false;
	set_states(&port->link, state, read_optional_number(dir_fd, port, "phys_state"));
	read_rate(dir_fd, port, &port->link.rate);
	port->lid = (uint16_t)read_optional_number(dir_fd, port, "lid");
	port->sm_lid = (uint16_t)read_optional_number(dir_fd, port, "sm_lid");
	*details = (struct port_details){
		.sm_sl = (uint8_t)read_optional_number(dir_fd, port, "sm_sl"),
		.pkey_capacity = UINT16_MAX,
	};
	return true;
}

bool port_state_read(struct ibv_context *context, int dir_fd, struct port *port,
		     struct port_details *details)
{
	bool ok = context ? read_by_verbs(context, dir_fd, port, details)
			  : read_by_sysfs(dir_fd, port, details);

	port->rate_mbps = link_rate_to_mbps(port->link.rate);
	return ok;
}

static bool has_all_pkeys(const struct port *port, const struct profile *profile)
{
	for (size_t i = 0; i < profile->pkey_count; i++) {
		if (!port_has_pkey(port, profile->pkeys[i]))
			return false;
	}
	return true;
}

void port_read_pkeys(int dir_fd, const struct port_details *details, const struct profile *profile,
		     struct port *port)
{
	port->pkeys_status = READ_OK;
	for (unsigned i = 0; i < details->pkey_capacity && port->pkey_count < PKEYS_MAX; i++) {
		int64_t pkey = 0;

		if (profile && has_all_pkeys(port, profile))
			return;
		if (!sysfs_read_number(dir_fd, &pkey, "ports/%u/pkeys/%u", port->number, i)) {
			/* Without libibverbs the table size is unknown, so ENOENT ends it. */
			if (errno != ENOENT || !i || details->pkey_capacity != UINT16_MAX)
				port->pkeys_status = READ_FAILED;
			return;
		}
		if (pkey % PKEY_FULL_BIT)
			port->pkeys[port->pkey_count++] = (uint16_t)pkey;
	}
}

struct pkey_indexes port_select_pkeys(int dir_fd, uint8_t port)
{
	struct pkey_indexes indexes = {};
	bool has_default = false;
	bool has_full = false;
	int64_t pkey = 0;

	for (uint16_t i = 0; i < PKEYS_MAX && !(has_default && has_full); i++) {
		if (!sysfs_read_number(dir_fd, &pkey, "ports/%u/pkeys/%u", port, i))
			break;
		/* OpenSM leaves a removed partition as a zero entry. */
		if (pkey % PKEY_FULL_BIT == 0) {
			if (has_default)
				break;
			continue;
		}
		if (!has_default && pkey % PKEY_FULL_BIT == PKEY_DEFAULT_PARTITION) {
			indexes.default_index = i;
			has_default = true;
		}
		if (!has_full && pkey >= PKEY_FULL_BIT) {
			indexes.full_index = i;
			has_full = true;
		}
		indexes.only_limited = !has_full;
	}
	return indexes;
}

void port_read_sysfs_counters(int dir_fd, struct port *port)
{
	for (enum counter counter = 0; counter < COUNTER_COUNT; counter++) {
		int64_t value = 0;

		if (sysfs_read_number(dir_fd, &value, "ports/%u/counters/%s", port->number,
				      counter_files[counter]))
			counter_set(&port->counters, counter, (uint64_t)value,
				    counter_kinds[counter].group == GROUP_TRAFFIC);
	}
	/* The data counters may be readable when no error counter is. */
	if (counter_is_known(&port->counters, COUNTER_SYMBOL_ERRORS) &&
	    counter_is_known(&port->counters, COUNTER_LINK_DOWNED))
		port->counters_status = READ_OK;
	else if (port->counters_status == READ_NOT_REQUESTED)
		port->counters_status = READ_UNSUPPORTED;
}

void port_read_transport_errors(int dir_fd, struct port *port)
{
	/* The names of mlx5 and of rdma_rxe. */
	static const char *const names[] = { "req_transport_retries_exceeded",
					     "retry_exceeded_err" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		int64_t count = 0;
		bool ok = sysfs_read_number(dir_fd, &count, "ports/%u/hw_counters/%s", port->number,
					    names[i]);

		port->transport_error_count = (uint64_t)count;
		port->transport_status = ok                ? READ_OK
					 : errno == ENOENT ? READ_UNSUPPORTED
							   : READ_FAILED;
		if (port->transport_status != READ_UNSUPPORTED)
			return;
	}
}
