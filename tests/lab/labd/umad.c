/* The kernel's side of /dev/infiniband/umadN: agents, and what they send and receive. */
#include <arpa/inet.h>
#include <sys/socket.h>

#include "kernel_umad.h"

constexpr int RMPP_HEADER_SIZE = 36;

static long manager_last_sent_ms;

/* An Ethernet port has none, and a multi-plane port has one only through its smi device. */
static bool has_qp0(const struct file *file)
{
	const struct device *device = file->device;

	return layers[file->port->layer].has_qp0 && (file->plane || !device->has_planes);
}

static int add_agent(struct file *file, struct agent agent, uint32_t *id)
{
	if (agent.qp > 1)
		return EINVAL;
	if (!agent.qp && !has_qp0(file))
		return EPROTONOSUPPORT;
	for (*id = 0; *id < MAX_AGENTS; ++*id) {
		if (!file->agents[*id].registered) {
			file->agents[*id] = agent;
			return 0;
		}
	}
	return ENOMEM;
}

static int remove_agent(struct file *file, uint32_t id)
{
	if (id >= MAX_AGENTS || !file->agents[id].registered)
		return EINVAL;
	file->agents[id].registered = false;
	return 0;
}

int umad_file_ioctl(struct file *file, uint32_t request, const void *arg, size_t size, uint32_t *id)
{
	union {
		struct ib_user_mad_reg_req v1;
		struct ib_user_mad_reg_req2 v2;
		uint32_t id;
	} u = {};
	struct agent agent = { .registered = true };

	memcpy(&u, arg, size < sizeof(u) ? size : sizeof(u));
	switch (request) {
	case IB_USER_MAD_ENABLE_PKEY:
		return 0;
	case IB_USER_MAD_REGISTER_AGENT:
		agent.qp = u.v1.qpn;
		agent.class = u.v1.mgmt_class;
		memcpy(agent.methods, u.v1.method_mask, sizeof(agent.methods));
		return add_agent(file, agent, id);
	case IB_USER_MAD_REGISTER_AGENT2:
		agent.qp = u.v2.qpn;
		agent.class = u.v2.mgmt_class;
		memcpy(agent.methods, u.v2.method_mask, sizeof(agent.methods));
		return add_agent(file, agent, id);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return remove_agent(file, u.id);
	default:
		return ENOTTY;
	}
}

/* A reader that lets its queue fill up loses MADs; it cannot stall the lab. */
void umad_enqueue(const struct file *file, const struct ib_user_mad_hdr *hdr, const void *mad,
		  size_t size)
{
	struct ib_user_mad_hdr sized = *hdr;
	struct iovec parts[] = { { &sized, sizeof(sized) }, { (void *)mad, size } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = COUNT(parts) };

	sized.length = sizeof(sized) + size;
	if (file->agents[hdr->id].registered)
		sendmsg(file->fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static bool agent_accepts(const struct agent *agent, const uint8_t *mad)
{
	int method = get_field(mad, IB_MAD_METHOD_F);

	return agent->registered && (agent->methods[method / 64] >> method % 64 & 1) &&
	       agent->class == get_field(mad, IB_MAD_MGMTCLASS_F);
}

void umad_deliver_request(const struct fabric_node *receiver, const struct packet *packet)
{
	struct ib_user_mad_hdr hdr = { .lid = htons(packet->slid), .qpn = htonl(packet->sqp) };

	FOR_EACH (file, file, files) {
		for (hdr.id = 0; file->port == receiver->port && hdr.id < MAX_AGENTS; hdr.id++) {
			if (agent_accepts(&file->agents[hdr.id], packet->mad)) {
				umad_enqueue(file, &hdr, packet->mad, IB_MAD_SIZE);
				return;
			}
		}
	}
}

/*
 * The request has proved the route, so a response goes straight back.  That
 * also keeps long SA tables whole, which ibsim would cut at 256 bytes.
 */
static void send_response(const struct file *from, int qp, const uint8_t *mad, size_t size)
{
	bool directed = get_field(mad, IB_MAD_MGMTCLASS_F) == IB_SMI_DIRECT_CLASS;

	pending_respond(directed ? PERMISSIVE_LID : port_get_status(from->port).lid, qp, mad, size);
}

static void count_request(struct node *node, const uint8_t *mad)
{
	int class = get_field(mad, IB_MAD_MGMTCLASS_F);

	node->stats[STAT_MADS]++;
	node->stats[STAT_SMP] += is_smp(mad);
	node->stats[STAT_PMA] += class == IB_PERFORMANCE_CLASS;
	node->stats[STAT_SA] += class == IB_SA_CLASS;
	node->stats[STAT_SET] += get_field(mad, IB_MAD_METHOD_F) == IB_MAD_METHOD_SET;
	if (node->manager)
		manager_last_sent_ms = get_monotonic_ms();
}

/* Others are members of the default partition alone, and two limited members cannot talk. */
static bool partition_admits(const struct port *port, unsigned index, const struct packet *packet)
{
	uint16_t pkey = index < PKEY_COUNT ? port->pkeys[index] : 0;

	if (!packet->sqp || port->device->node->manager)
		return true;
	return packet->dlid == port_get_status(port).lid ? pkey > 0x8000
							 : (pkey & 0x7fff) == 0x7fff;
}

static void send_request(struct file *file, const struct ib_user_mad_hdr *hdr,
			 struct packet *request)
{
	uint64_t owner = file->handle * MAX_AGENTS + hdr->id;
	struct mad_route mad_route = { .outcome = DROPPED };
	struct packet response;

	/* As in the kernel, the top half of a transaction id names the agent. */
	mad_set_field64(request->mad, 0, IB_MAD_TRID_F,
			owner << 32 | (uint32_t)get_field64(request->mad, IB_MAD_TRID_F));
	count_request(file->device->node, request->mad);
	response = *request;
	if (partition_admits(file->port, hdr->pkey_index, request))
		mad_route = transit_send(file->port, file->plane, &response);
	if (!hdr->timeout_ms)
		return; /* the sender expects no response, and gets none */
	pending_add(file, hdr, request, &mad_route);
	if (mad_route.outcome == RESPONDED)
		pending_respond(response.slid, response.sqp, response.mad, IB_MAD_SIZE);
}

static bool is_rmpp(const uint8_t *mad)
{
	return get_field(mad, IB_MAD_MGMTCLASS_F) == IB_SA_CLASS &&
	       (get_field(mad, IB_SA_RMPP_FLAGS_F) & IB_RMPP_FLAG_ACTIVE);
}

/* A virtual function registers for QP0, and mlx5 then warns of each SMP that would leave it. */
static int reject_smp(const struct file *file, const uint8_t *mad)
{
	if (get_field(mad, IB_MAD_MGMTCLASS_F) == IB_SMI_DIRECT_CLASS &&
	    !get_field(mad, IB_DRSMP_HOPCNT_F))
		return EINVAL;
	file->device->node->stats[STAT_KERNEL_WARNINGS]++;
	return EPERM;
}

int umad_file_write(struct file *file, uint8_t *data, size_t size)
{
	struct ib_user_mad_hdr hdr;
	struct packet packet = {};
	const uint8_t *mad = data + sizeof(hdr);

	if (size < sizeof(hdr) + RMPP_HEADER_SIZE)
		return EINVAL;
	memcpy(&hdr, data, sizeof(hdr));
	size -= sizeof(hdr);
	if (hdr.id >= MAX_AGENTS || !file->agents[hdr.id].registered)
		return EINVAL;
	packet.dlid = ntohs(hdr.lid);
	packet.dqp = (int)ntohl(hdr.qpn);
	packet.sqp = file->agents[hdr.id].qp;
	memcpy(packet.mad, mad, MINIMUM(size, IB_MAD_SIZE));
	if (!get_field(mad, IB_MAD_RESPONSE_F)) {
		if (!transit_can_leave(file, &packet))
			return EINVAL;
		if (!packet.sqp && file->device->vf)
			return reject_smp(file, mad);
		send_request(file, &hdr, &packet);
	} else if (is_rmpp(mad)) {
		send_response(file, packet.sqp, mad, size);
	} else {
		send_response(file, packet.sqp, packet.mad, IB_MAD_SIZE);
	}
	pending_deliver_due(); /* without a delay, before the write returns */
	return 0;
}

long umad_manager_idle_ms(void)
{
	return get_monotonic_ms() - manager_last_sent_ms;
}
