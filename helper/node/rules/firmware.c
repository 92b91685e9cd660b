/* Checks an HCA's firmware against the profile and the node's other HCAs of that model. */
#include <string.h>

#include "node/rules/rule.h"
#include "util/string_util.h"

static bool is_same_model(const struct adapter *a, const struct adapter *b)
{
	return a->board_id[0] && b->firmware[0] && strcmp(a->board_id, b->board_id) == 0;
}

static size_t count_same_firmware(const struct rule_context *context, const struct adapter *adapter)
{
	size_t count = 0;

	for (size_t i = 0; i < context->port_count; i++) {
		const struct adapter *other = context->ports[i].adapter;

		count += is_same_model(adapter, other) &&
			 strcmp(adapter->firmware, other->firmware) == 0;
	}
	return count;
}

/* Returns the majority_count common version on HCAs of this model; the later one in a tie. */
static const char *get_majority_firmware(const struct rule_context *context,
					 const struct adapter *adapter)
{
	const char *majority = adapter->firmware;
	size_t majority_count = count_same_firmware(context, adapter);

	for (size_t i = 0; i < context->port_count; i++) {
		const struct adapter *other = context->ports[i].adapter;

		if (!is_same_model(adapter, other) || strcmp(other->firmware, majority) == 0)
			continue;

		size_t count = count_same_firmware(context, other);

		if (count > majority_count ||
		    (count == majority_count && strverscmp(other->firmware, majority) > 0)) {
			majority = other->firmware;
			majority_count = count;
		}
	}
	return majority;
}

void check_firmware(struct rule_context *context, const struct adapter *adapter,
		    const struct finding *finding_template)
{
	const struct profile profile = get_port_profile(context, adapter->name);
	const struct string_list *accepted = &profile.firmware;
	const char *majority = get_majority_firmware(context, adapter);
	struct finding *finding = nullptr;

	if (!adapter->firmware[0])
		return;
	if (accepted->count > 0 && !globs_match(accepted, adapter->firmware)) {
		finding = findings_add(context->findings, FINDING_FIRMWARE_UNEXPECTED,
				       finding_template, "firmware %s", adapter->firmware);
		TEXT_SET(finding->detail, "the profile accepts");
		for (size_t i = 0; i < accepted->count; i++)
			TEXT_ADD(finding->detail, "%s %s", i ? " or" : "", accepted->items[i]);
	} else if (strcmp(majority, adapter->firmware) != 0 &&
		   (accepted->count == 0 || globs_match(accepted, majority))) {
		finding = findings_add(context->findings, FINDING_FIRMWARE_MIXED, finding_template,
				       "firmware %s", adapter->firmware);
		TEXT_SET(finding->detail, "other %s HCAs here run %s", adapter->board_id, majority);
	}
}
