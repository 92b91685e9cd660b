#include "node/queries/port_queries.h"

#include <errno.h>
#include <string.h>

#include "config/vs_keys.h"
#include "ib/switch_name.h"
#include "mad/pma.h"
#include "node/queries/sm_query.h"
#include "node/queries/uplink_query.h"
#include "util/string_util.h"
#include "util/units.h"

/* Above all LIDs, which are the target ids of the PMAs. */
enum {
	TARGET_SELF = 0x10000,
	TARGET_PEER,
	TARGET_SM,
};

struct port_session {
	const struct port_engines *engines;
	const struct query_plan *plan;
	struct port *port;
	struct mad_query peer_address;
	struct mad_response local_port_info;
	struct mad_response peer_node;
	struct mad_response peer_name;
	/* PortInfo of port 0, which has the LID of a switch. */
	struct mad_response peer_base;
	struct mad_response peer_port_info;
	struct mad_response peer_general;
	struct mad_response uplink_port_info;
	struct mad_response local_fdr10;
	struct mad_response peer_fdr10;
	struct mad_response sa;
	struct node_info peer_node_info;
	struct port_info peer_base_info;
	struct pma_reader local_pma;
	struct pma_reader peer_pma;
};

struct mad_engine *port_engines_open_device(struct port_engines *engines, const char *device,
					    uint8_t port, const struct mad_options *options)
{
	struct error error;
	struct mad_engine *engine = mad_engine_open(device, port, options, &error);

	if (!engine)
		engines->open_status =
			errno == EACCES || errno == EPERM ? READ_DENIED : READ_FAILED;
	return engine;
}

void port_engines_open(struct port_engines *engines, const char *device, const struct port *port,
		       const struct mad_options *options)
{
	if (engines->gsi)
		mad_engine_update_options(engines->gsi, options);
	else
		engines->gsi = port_engines_open_device(engines, device, port->number, options);
	engines->smi = port->smi_port ? nullptr : engines->gsi;
}

void port_engines_close(struct port_engines *engines)
{
	mad_engine_close(engines->gsi);
	*engines = (struct port_engines){};
}

static void run_engines(const struct port_engines *engines, int64_t deadline_ms)
{
	if (engines->smi)
		mad_engine_run(engines->smi, deadline_ms);
	if (engines->gsi && engines->gsi != engines->smi)
		mad_engine_run(engines->gsi, deadline_ms);
}

static uint8_t get_smi_port(const struct port *port)
{
	return port->smi_port ? port->smi_port : port->number;
}

static const struct mad_query self = { .class = MAD_CLASS_DIRECTED_SMP, .target = TARGET_SELF };

static void request_smps(struct port_session *session)
{
	struct mad_engine *engine = session->engines->smi;
	const struct mad_query *peer = &session->peer_address;

	if (session->plan->query_peer) {
		mad_request_attribute(engine, peer, ATTRIBUTE_NODE_INFO, 0, &session->peer_node);
		mad_request_attribute(engine, peer, ATTRIBUTE_NODE_DESCRIPTION, 0,
				      &session->peer_name);
		mad_request_attribute(engine, peer, ATTRIBUTE_PORT_INFO, 0, &session->peer_base);
	}
	if (session->plan->query_enabled_masks)
		mad_request_attribute(engine, &self, ATTRIBUTE_PORT_INFO,
				      get_smi_port(session->port), &session->local_port_info);
}

/* SA ClassPortInfo is the cheapest query that a subnet manager serves. */
static void request_gmps(struct port_session *session, const struct port_details *details)
{
	const struct port *port = session->port;
	const struct pkey_indexes *pkeys = &session->plan->pkeys;
	struct mad_engine *engine = session->engines->gsi;
	struct mad_query sa = { .class = MAD_CLASS_SA,
				.lid = port->sm_lid,
				.sl = details->sm_sl,
				.pkey_index = pkeys->default_index,
				.target = TARGET_SM };

	/* A port that requires a GRH shares its LID, so its host would get the response. */
	if (session->plan->query_local_pma && lid_is_unicast(port->lid) &&
	    !details->needs_global_route && !pkeys->only_limited)
		pma_request_counters(&session->local_pma, engine, port->lid, port->number,
				     pkeys->full_index, session->plan->previous_counters);
	if (!session->plan->query_sm)
		return;
	if (details->needs_global_route || !lid_is_unicast(port->sm_lid))
		session->sa.status = READ_UNSUPPORTED;
	else
		mad_request_attribute(engine, &sa, ATTRIBUTE_CLASS_PORT_INFO, 0, &session->sa);
}

static enum read_status get_peer_status(const struct port_session *session)
{
	if (session->peer_node.status != READ_OK)
		return session->peer_node.status;
	return session->peer_name.status != READ_OK ? session->peer_name.status
						    : session->peer_base.status;
}

/* The kernel reports active FDR10, but not whether a QDR link has it enabled. */
static void request_fdr10(struct port_session *session, const struct node_info *peer)
{
	struct mad_engine *engine = session->engines->smi;

	if (session->port->link.rate.speed != SPEED_QDR || !node_has_fdr10(peer))
		return;
	mad_request_attribute(engine, &self, ATTRIBUTE_VENDOR_PORT_INFO,
			      get_smi_port(session->port), &session->local_fdr10);
	mad_request_attribute(engine, &session->peer_address, ATTRIBUTE_VENDOR_PORT_INFO,
			      peer->local_port, &session->peer_fdr10);
}

static void shorten_peer_name(struct peer_port *peer)
{
	const struct switch_name name = switch_get_name(peer->end.name);

	if (strcmp(name.text, peer->end.name) == 0)
		return;
	TEXT_SET(peer->description, "%s", peer->end.name);
	TEXT_SET(peer->end.name, "%s", name.text);
}

static void request_peer_port(struct port_session *session)
{
	const struct query_plan *plan = session->plan;
	struct peer_port *peer = &session->port->peer;
	struct node_info node;

	peer->status = get_peer_status(session);
	if (peer->status != READ_OK)
		return;
	if (!node_info_decode(session->peer_node.data, &node) || !node.local_port) {
		peer->status = READ_FAILED;
		return;
	}
	session->peer_node_info = node;
	peer->guid = node.guid;
	peer->end.port = node.local_port;
	node_description_decode(session->peer_name.data, peer->end.name);
	if (node_description_is_generic(peer->end.name))
		TEXT_SET(peer->end.name, "%s", format_guid(node.guid).text);
	shorten_peer_name(peer);
	port_info_decode(session->peer_base.data, nullptr, &session->peer_base_info);
	if (session->peer_node_info.vendor_id == MELLANOX_VENDOR_ID)
		peer->vendor_lid = session->peer_base_info.lid;
	peer->port_guid = session->peer_node_info.port_guid;
	peer->is_switch = session->peer_node_info.type == NODE_TYPE_SWITCH;
	mad_request_attribute(session->engines->smi, &session->peer_address, ATTRIBUTE_PORT_INFO,
			      node.local_port, &session->peer_port_info);
	request_fdr10(session, &node);
	if (plan->query_uplink && plan->previous_uplink_port &&
	    node.guid == plan->previous_peer_guid)
		mad_request_attribute(session->engines->smi, &session->peer_address,
				      ATTRIBUTE_PORT_INFO, plan->previous_uplink_port,
				      &session->uplink_port_info);
	if (plan->query_peer_counters && session->port->link.state == PORT_ACTIVE &&
	    session->engines->gsi && lid_is_unicast(session->peer_base_info.lid))
		pma_request_counters(
			&session->peer_pma, session->engines->gsi, session->peer_base_info.lid,
			node.local_port, plan->pkeys.default_index,
			node.guid == plan->previous_peer_guid ? plan->previous_peer_counters
							      : nullptr);
}

/* The uptime distinguishes a switch restart from a link flap. */
static void request_peer_uptime(struct port_session *session)
{
	const struct counters *previous = session->plan->previous_counters;
	struct mad_query address = session->peer_pma.address;
	struct counters current = {};
	struct vs_keys keys = {};
	struct error error;

	if (!session->peer_pma.engine || session->peer_node_info.vendor_id != MELLANOX_VENDOR_ID)
		return;
	pma_collect_counters(&session->local_pma, &current);
	address.class = MAD_CLASS_VENDOR;
	const bool went_down =
		session->plan->had_outage ||
		(previous && counter_get_delta(previous, &current, COUNTER_LINK_DOWNED) > 0);

	if (!went_down ||
	    (session->plan->config && !vs_keys_load(&keys, session->plan->config, &error)))
		return;
	address.vs_key = vs_keys_find(&keys, session->port->peer.port_guid);
	vs_keys_free(&keys);
	mad_request_attribute(session->peer_pma.engine, &address, ATTRIBUTE_GENERAL_INFO, 0,
			      &session->peer_general);
}

/* An smi port is one plane, so its widths are not those of the link. */
static struct link_enabled_mask get_enabled_masks(const struct port_info *info,
						  const struct port *port)
{
	struct link_enabled_mask masks = info->enabled;

	if (port->smi_port && info->link.rate.width != port->link.rate.width)
		masks.widths = 0;
	return masks;
}

static void collect_local_port(const struct port_session *session)
{
	struct port *port = session->port;
	struct port_info info;

	port_info_decode(session->local_port_info.data, nullptr, &info);
	port->enabled = get_enabled_masks(&info, port);
	/* A kernel older than the link's speed reports the fastest that it knows. */
	if (port->link.state > PORT_DOWN && port->link.rate.speed != SPEED_UNKNOWN &&
	    info.link.rate.speed > port->link.rate.speed) {
		port->link.rate.speed = info.link.rate.speed;
		port->rate_mbps = link_rate_to_mbps(port->link.rate);
	}
}

static void add_fdr10(const struct port *port, const struct mad_response *response,
		      struct link_enabled_mask *masks)
{
	if (masks->speeds &&
	    (port->link.rate.speed == SPEED_FDR10 ||
	     (response->status == READ_OK && fdr10_decode(response->data).enabled)))
		masks->speeds |= 1U << SPEED_FDR10;
}

static void collect_fdr10(const struct port_session *session)
{
	struct port *port = session->port;

	add_fdr10(port, &session->local_fdr10, &port->enabled);
	add_fdr10(port, &session->peer_fdr10, &port->peer.enabled);
	/* After a timeout, QDR is not known to be the highest enabled speed. */
	if (session->local_fdr10.status == READ_TIMED_OUT ||
	    session->peer_fdr10.status == READ_TIMED_OUT)
		port->peer.enabled.speeds = 0;
}

static void collect_responses(const struct port_session *session)
{
	struct port *port = session->port;
	struct port_info info;

	if (session->local_port_info.status == READ_OK)
		collect_local_port(session);
	if (session->peer_port_info.status == READ_OK) {
		port_info_decode(session->peer_port_info.data,
				 &session->peer_base_info.capabilities, &info);
		port->peer.enabled = get_enabled_masks(&info, port);
	}
	collect_fdr10(session);
	if (session->peer_general.status == READ_OK)
		port->peer.uptime_s = general_info_decode_uptime_s(session->peer_general.data);
	/* An M_Key that protects the local port protects the peer too. */
	if (session->local_port_info.status == READ_TIMED_OUT && !session->plan->query_peer)
		port->peer.status = READ_TIMED_OUT;
	port->counters_status = port->pma_status =
		pma_collect_counters(&session->local_pma, &port->counters);
	port->peer.counters_status = pma_collect_counters(&session->peer_pma, &port->peer.counters);
	/* An error response also shows that the SM is running. */
	port->sm_status = session->sa.status == READ_FAILED ? READ_OK : session->sa.status;
}

static void record_open_errors(const struct port_session *session)
{
	const struct port_engines *engines = session->engines;
	struct port *port = session->port;

	if (!engines->smi && session->plan->query_peer)
		port->peer.status = engines->open_status;
	if (engines->gsi)
		return;
	if (port->link.state == PORT_ACTIVE)
		port->counters_status = engines->open_status;
	if (session->plan->query_sm)
		port->sm_status = engines->open_status;
}

/* While the last known uplink is Active, its PortInfo is all that this costs. */
static void query_uplink(const struct port_session *session, int64_t deadline_ms)
{
	const struct query_plan *plan = session->plan;
	struct peer_port *peer = &session->port->peer;

	if (!plan->query_uplink || peer->status != READ_OK ||
	    session->peer_node_info.type != NODE_TYPE_SWITCH)
		return;
	peer->uplink_status = session->uplink_port_info.status;
	if (port_info_is_active(&session->uplink_port_info))
		peer->uplink_port = plan->previous_uplink_port;
	else if (peer->uplink_status != READ_TIMED_OUT)
		peer->uplink_status =
			uplink_search(session->engines->smi, &session->peer_address,
				      &session->peer_node_info, &peer->uplink_port, deadline_ms);
}

void port_run_queries(const struct port_engines *engines, const struct query_plan *plan,
		      const struct port_details *details, struct port *port, int64_t deadline_ms)
{
	struct port_session session = {
		.engines = engines,
		.plan = plan,
		.port = port,
		.peer_address = { .class = MAD_CLASS_DIRECTED_SMP,
				  .path = { 1, { get_smi_port(port) } },
				  .target = TARGET_PEER },
	};
	bool is_active = port->link.state == PORT_ACTIVE;

	if (engines->smi)
		request_smps(&session);
	if (engines->gsi && is_active)
		request_gmps(&session, details);
	run_engines(engines, deadline_ms);
	pma_request_fallback(&session.local_pma);
	request_peer_port(&session);
	run_engines(engines, deadline_ms);
	pma_request_fallback(&session.peer_pma);
	request_peer_uptime(&session);
	run_engines(engines, deadline_ms);
	collect_responses(&session);
	if (plan->query_sm && !is_active && port->peer.status == READ_OK)
		port->sm_status =
			sm_query_by_directed_route(engines->smi, get_smi_port(port),
						   session.peer_base_info.sm_lid, deadline_ms);
	query_uplink(&session, deadline_ms);
	record_open_errors(&session);
}
