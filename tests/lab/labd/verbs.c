/* The kernel's side of /dev/infiniband/uverbsN: the query commands only. */
#include <endian.h>
#include <sys/socket.h>

#include <infiniband/verbs.h>
#include <rdma/efa-abi.h>
#include <rdma/irdma-abi.h>
#include <rdma/mlx4-abi.h>
#include <rdma/mlx5-abi.h>

#include "labd.h"

#define EXTENDED_QUERY_DEVICE (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_QUERY_DEVICE)

/* Spelled out because kernel headers before 6.7 lack active_speed_ex. */
struct port_response {
	struct ib_uverbs_query_port_resp base;
	uint16_t port_cap_flags2, reserved;
	uint32_t active_speed_ex;
};

static int set_response(struct call_response *result, const void *data, size_t size)
{
	memcpy(result->data, data, size);
	result->size = size;
	return 0;
}

union provider_context {
	struct mlx5_ib_alloc_ucontext_resp mlx5;
	struct mlx4_ib_alloc_ucontext_resp mlx4;
	struct efa_ibv_alloc_ucontext_resp efa;
	struct irdma_alloc_ucontext_resp irdma;
};

/* The least that each provider library accepts. With no BlueFlame registers, mlx5 maps nothing. */
static const union provider_context contexts[] = {
	[MLX5].mlx5 = {
		.qp_tab_size = 1 << 17, .bf_reg_size = 512, .cache_line_size = 64,
		.max_sq_desc_sz = 1024, .max_rq_desc_sz = 512, .max_send_wqebb = 32768,
		.max_recv_wr = 32768, .max_srq_recv_wr = 32768, .cqe_version = 1,
		.log_uar_size = 12, .num_uars_per_page = 1,
		.response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
	},
	[MLX4].mlx4 = { .qp_tab_size = 1 << 17 },
	[EFA].efa = {
		.cmds_supp_udata_mask = EFA_USER_CMDS_SUPP_UDATA_QUERY_DEVICE | EFA_USER_CMDS_SUPP_UDATA_CREATE_AH,
	},
	[IRDMA].irdma = { .kernel_ver = IRDMA_ABI_VER, .hw_rev = 2 },
};

static int get_context(const struct device *device, struct call_response *result)
{
	struct {
		struct ib_uverbs_get_context_resp core;
		union provider_context provider;
	} response = { .core.num_comp_vectors = 63, .provider = contexts[device->model->provider] };

	if (device->model->provider == MLX5)
		response.provider.mlx5.num_ports = device->port_count;
	return set_response(result, &response, sizeof(response));
}

static uint64_t encode_firmware_version(const struct device *device)
{
	unsigned parts[3];

	parse_version(device->firmware, parts);
	return (uint64_t)parts[0] << 32 | (uint64_t)parts[1] << 16 | parts[2];
}

/* The plain response is a prefix of the extended one. */
static int query_device(const struct device *device, struct call_response *result)
{
	struct ib_uverbs_ex_query_device_resp response = {
		.base = {
			.fw_ver = encode_firmware_version(device),
			.node_guid = htobe64(device_get_guid(device)),
			.sys_image_guid = htobe64(device_get_system_guid(device)),
			.vendor_id = device->model->vendor_id, .vendor_part_id = device_get_pci_id(device),
			.max_mr_size = UINT64_MAX, .page_size_cap = ~0xfffULL,
			.max_qp = 1 << 17, .max_qp_wr = 32768, .max_sge = 30, .max_cq = 1 << 24,
			.max_cqe = (1 << 22) - 1, .max_mr = 1 << 24, .max_pd = 1 << 23,
			.max_pkeys = PKEY_COUNT, .phys_port_cnt = device->port_count,
		},
		.response_length = offsetof(struct ib_uverbs_ex_query_device_resp, odp_caps),
	};

	return set_response(result, &response, sizeof(response));
}

static int query_port(const struct port *port, struct call_response *result)
{
	struct port_status s = port_get_status(port);
	struct port_response response = {
		.base = {
			.state = s.state, .phys_state = s.phys_state,
			.lid = s.lid, .sm_lid = s.sm_lid, .sm_sl = s.sm_sl, .lmc = s.lmc,
			.port_cap_flags = s.capabilities, .max_msg_sz = 1 << 30,
			.max_mtu = MTU_4096, .active_mtu = s.mtu,
			.gid_tbl_len = GID_COUNT, .pkey_tbl_len = !port->fabric_node ? 1 : PKEY_COUNT,
			.max_vl_num = !port->fabric_node ? 0 : 4, .subnet_timeout = !port->fabric_node ? 0 : 18,
			.active_width = get_width_code(s.rate.lanes),
			/* Eight bits cannot hold XDR, so the kernel says NDR here. */
			.active_speed = speeds[s.rate.speed < NDR ? s.rate.speed : NDR].verbs_code,
			.link_layer = layers[port->layer].verbs_link_layer,
			.flags = port->layer == LAYER_ETHERNET || port->device->vf ? IBV_QPF_GRH_REQUIRED : 0,
		},
		.port_cap_flags2 = !port->fabric_node ? 0 : get_capability_mask2(port->top.speed),
		.active_speed_ex = speeds[s.rate.speed].verbs_code,
	};

	return set_response(result, &response, sizeof(response));
}

int verbs_call(struct file *file, uint32_t command, int number, struct call_response *result)
{
	const struct port *port = port_find_by_number(file->device, number);
	unsigned long *stats = file->device->node->stats;

	stats[STAT_UVERBS]++;
	switch (command) {
	case IB_USER_VERBS_CMD_GET_CONTEXT:
		stats[STAT_GET_CONTEXT]++;
		return get_context(file->device, result);
	case IB_USER_VERBS_CMD_QUERY_DEVICE:
	case EXTENDED_QUERY_DEVICE:
		stats[STAT_QUERY_DEVICE]++;
		return query_device(file->device, result);
	case IB_USER_VERBS_CMD_QUERY_PORT:
		stats[STAT_QUERY_PORT]++;
		return port ? query_port(port, result) : EINVAL;
	case IB_USER_VERBS_CMD_ALLOC_PD: /* irdma needs one to open */
	case IB_USER_VERBS_CMD_DEALLOC_PD:
		return file->device->model->provider == IRDMA ? 0 : EOPNOTSUPP;
	default:
		return EOPNOTSUPP;
	}
}

void verbs_event(const struct device *device, int port, int event)
{
	struct ib_uverbs_async_event_desc message = { .element = port, .event_type = event };

	FOR_EACH (file, file, files)
		if (file->device == device && file->kind == FILE_UVERBS)
			send(file->fd, &message, sizeof(message), MSG_DONTWAIT | MSG_NOSIGNAL);
}
