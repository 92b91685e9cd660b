/* Applies a switch's or an adapter's faults to the MADs that it answers. */
#include "labd.h"

constexpr int STATUS_BUSY = 1;
constexpr int STATUS_UNSUPPORTED_ATTRIBUTE = 3 << 2;
constexpr int MKEY_PROTECTION_LEVEL = 2;
constexpr int SHORT_SIZE = IB_SMP_DATA_OFFS + 4;

bool tamper_lacks_key(const struct fabric_node *target, const uint8_t *request)
{
	uint64_t key = target->faults.mkey;

	if (get_field(request, IB_MAD_MGMTCLASS_F) == MELLANOX_CLASS) {
		/* The VS_Key is where an SMP has its M_Key. */
		key = target->faults.vs_key;
		return key && get_field64(request, IB_MAD_MKEY_F) != key;
	}
	return key && is_smp(request) && get_field64(request, IB_MAD_MKEY_F) != key;
}

/* Uses up one of a counted number of faults. */
enum reply_fault tamper_choose(struct fabric_node *target, const uint8_t *request)
{
	struct faults *faults = &target->faults;
	int class = is_smp(request) ? IB_SMI_CLASS : get_field(request, IB_MAD_MGMTCLASS_F);

	if (faults->silent)
		return REPLY_NONE;
	if (!faults->replies_left || (faults->reply_class && faults->reply_class != class) ||
	    (faults->reply_attribute &&
	     faults->reply_attribute != get_field(request, IB_MAD_ATTRID_F)))
		return REPLY_NORMAL;
	faults->replies_left--;
	return faults->reply;
}

void tamper_port_info(const struct end *end, uint8_t *info)
{
	const struct faults *faults = &end->fabric_node->faults;

	if (end->shown_in_init && end->peer)
		mad_set_field(info, 0, IB_PORT_STATE_F, STATE_INIT);
	if (end->fabric_node->is_switch && end->number)
		return;
	if (faults->lid)
		mad_set_field(info, 0, IB_PORT_LID_F, faults->lid);
	if (faults->sm_state)
		mad_set_field(info, 0, IB_PORT_CAPMASK_F,
			      get_field(info, IB_PORT_CAPMASK_F) | CAPABILITY_IS_SM);
	if (faults->mkey) {
		mad_set_field64(info, 0, IB_PORT_MKEY_F, faults->mkey);
		mad_set_field(info, 0, IB_PORT_MKEY_PROT_BITS_F, MKEY_PROTECTION_LEVEL);
	}
}

/* Of several patches that match, the latest wins. */
void tamper_response(const struct fabric_node *target, uint8_t *response)
{
	int attribute = get_field(response, IB_MAD_ATTRID_F);
	uint32_t modifier = get_field(response, IB_MAD_ATTRMOD_F);
	uint8_t *data = response + IB_SMP_DATA_OFFS;
	uint64_t guid = target->faults.guid;

	if (!is_smp(response))
		return;
	if (attribute == IB_ATTR_NODE_INFO && guid) {
		mad_set_field64(data, 0, IB_NODE_GUID_F, guid);
		mad_set_field64(data, 0, IB_NODE_PORT_GUID_F, guid + !target->is_switch);
	}
	FOR_EACH (patch, patch, target->faults.patches)
		if (patch->attribute == attribute &&
		    (modifier & patch->modifier_mask) == patch->modifier)
			memcpy(data, patch->data, sizeof(patch->data));
}

/* The same sequence in every lab, so that a failure can be repeated. */
static void fill_with_garbage(uint8_t *data, size_t size)
{
	static unsigned short seed[3];

	for (size_t i = 0; i < size; i++)
		data[i] = nrand48(seed) >> 8;
}

static void set_error_status(uint8_t *response, int status)
{
	mad_set_field(response, 0, IB_DRSMP_STATUS_F, status);
	memset(response + IB_SMP_DATA_OFFS, 0, IB_SMP_DATA_SIZE);
}

/* The faults that change an answer's bytes; pending.c has those of timing. Returns its size. */
size_t tamper_corrupt(enum reply_fault fault, uint8_t *response)
{
	uint8_t *data = response + IB_SMP_DATA_OFFS;

	switch (fault) {
	case REPLY_SHORT:
		return SHORT_SIZE;
	case REPLY_BUSY:
		set_error_status(response, STATUS_BUSY);
		break;
	case REPLY_ERROR:
		set_error_status(response, STATUS_UNSUPPORTED_ATTRIBUTE);
		break;
	case REPLY_WRONG_TID:
		mad_set_field64(response, 0, IB_MAD_TRID_F,
				get_field64(response, IB_MAD_TRID_F) ^ 0x55550000);
		fill_with_garbage(data, IB_SMP_DATA_SIZE);
		break;
	case REPLY_WRONG_ATTRIBUTE:
		mad_set_field(response, 0, IB_MAD_ATTRID_F,
			      get_field(response, IB_MAD_ATTRID_F) ^ 0x40);
		fill_with_garbage(data, IB_SMP_DATA_SIZE);
		break;
	case REPLY_GARBAGE:
		fill_with_garbage(data, is_smp(response) ? IB_SMP_DATA_SIZE : IB_PC_DATA_SZ);
		break;
	default:
		break;
	}
	return IB_MAD_SIZE;
}
