#include "slurm/node_status.h"

#include <string.h>

#include "slurm/node_comment.h"
#include "util/string_util.h"

/* What slurmctld writes on a node whose prolog failed, unless it has a reason already. */
#define PROLOG_ERROR_REASON "Prolog error"
/* What it writes for 'scontrol reboot' with no reason. The node takes jobs until it is idle. */
#define REBOOT_PLACEHOLDER "reboot requested"

static bool has_placeholder(const struct node_status *node)
{
	return (node->flags & NODE_REBOOT) && !(node->flags & NODE_DOWN) &&
	       strcmp(node->reason, REBOOT_PLACEHOLDER) == 0;
}

enum drain_owner node_get_owner(const struct node_status *node)
{
	bool has_own_reason = text_starts_with(node->reason, OWN_REASON_PREFIX);

	/* A drain would clear FAIL, whatever the reason says. */
	if (!(node->flags & NODE_DRAIN)) {
		bool is_foreign = (node->flags & NODE_FAIL) ||
				  (node->reason[0] && !has_own_reason && !has_placeholder(node));

		return is_foreign ? OWNER_OTHER : OWNER_NOBODY;
	}
	if (text_starts_with(node->reason, HELD_REASON_PREFIX))
		return OWNER_GATE_HELD;
	if (has_own_reason)
		return OWNER_GATE;
	return text_starts_with(node->reason, PROLOG_ERROR_REASON) ? OWNER_PROLOG_ERROR
								   : OWNER_OTHER;
}

bool node_is_gate_drained(const struct node_status *node)
{
	enum drain_owner owner = node_get_owner(node);

	return owner == OWNER_GATE || owner == OWNER_GATE_HELD;
}

bool node_has_lost_link(const struct node_status *node)
{
	return node_is_gate_drained(node) && comment_has_part(node->comment, COMMENT_LOST_LINK);
}

bool node_is_closed(const struct node_status *node)
{
	return node->flags & (NODE_DRAIN | NODE_DOWN | NODE_FAIL);
}

bool node_accepts_drain(const struct node_status *node, bool is_lost_link)
{
	return node_get_owner(node) == OWNER_NOBODY ||
	       (is_lost_link && (node->flags & NODE_REBOOT) && !node_is_closed(node));
}

const char *node_get_resume_blocker(const struct node_status *node)
{
	static const struct {
		enum node_flag flag;
		const char *text;
	} blockers[] = {
		{ NODE_REBOOT, "a reboot is pending" },
		{ NODE_DOWN, "it is DOWN" },
		{ NODE_FAIL, "it is marked FAIL" },
		{ NODE_POWERED_OFF, "it is powered off" },
		{ NODE_POWER_CHANGE, "it is being powered up or down" },
		{ NODE_INVALID_REGISTRATION, "its registration is invalid" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(blockers); i++)
		if (node->flags & blockers[i].flag)
			return blockers[i].text;
	return nullptr;
}

enum resume_outcome node_predict_resume(const struct node_status *node, unsigned flags)
{
	struct node_status allowed = *node;

	/* UNDRAIN would mark such a node as not responding. */
	if (!(node->flags & NODE_DRAIN))
		return RESUME_NOT_DRAINED;
	if (!node_is_gate_drained(node))
		return RESUME_FOREIGN;
	if (node_get_owner(node) == OWNER_GATE_HELD && !(flags & RESUME_IF_HELD))
		return RESUME_HELD;
	if ((flags & RESUME_IF_DOWN) && !(node->flags & NODE_NOT_RESPONDING))
		allowed.flags &= ~(unsigned)NODE_DOWN;
	if (flags & RESUME_IF_POWER_SAVING)
		allowed.flags &= ~(unsigned)(NODE_POWERED_OFF | NODE_POWER_CHANGE);
	return node_get_resume_blocker(&allowed) ? RESUME_BLOCKED : RESUME_DONE;
}
