/* Queries SMInfo from each port that has IsSM set. */
#include <infiniband/mad.h>
#include <stdlib.h>

#include "topology/discovery/internal.h"

static void on_sm_info(const struct mad_query *query, enum mad_status status, const uint8_t *data)
{
	struct subnet_manager *sm = query->context;

	if (status != MAD_OK || get_attribute_field(data, IB_SMINFO_STATE_F) > SM_MASTER)
		return;
	sm->state = get_attribute_field(data, IB_SMINFO_STATE_F);
	sm->priority = (uint8_t)get_attribute_field(data, IB_SMINFO_PRIO_F);
}

static int compare_sms(const void *first, const void *second)
{
	const struct subnet_manager *a = first, *b = second;

	if ((a->state == SM_MASTER) != (b->state == SM_MASTER))
		return a->state == SM_MASTER ? -1 : 1;
	if (a->priority != b->priority)
		return b->priority - a->priority;
	return (a->port->guid > b->port->guid) - (a->port->guid < b->port->guid);
}

void collect_subnet_managers(struct collector *collector)
{
	struct fabric *fabric = collector->fabric;

	for (size_t i = 0; i < fabric->sm_count; i++) {
		struct subnet_manager *sm = &fabric->sms[i];
		struct node_agent *agent = collector_get_agent(collector, sm->port->node);
		struct mad_query query =
			agent_make_query(agent, sm->port->number, ATTRIBUTE_SM_INFO, on_sm_info);

		query.context = sm;
		/* A separate target: a dead SM process must not cancel queries to its node. */
		query.target = (uintptr_t)sm;
		agent_send_query(agent, &query);
	}
	collector_run(collector, "querying subnet managers");
	if (fabric->sm_count)
		qsort(fabric->sms, fabric->sm_count, sizeof(*fabric->sms), compare_sms);
}
