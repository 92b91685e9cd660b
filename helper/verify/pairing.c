#include "verify/pairing.h"

#include <sys/param.h>

static bool was_attempted(const struct test_port *client, const struct test_port *server)
{
	for (size_t i = 0; i < client->attempt_count; i++)
		if (client->attempts[i] == server)
			return true;
	return false;
}

static bool is_same_hca(const struct adapter *a, const struct adapter *b)
{
	return a == b || (a->system_guid != 0 && a->system_guid == b->system_guid);
}

static bool can_pair(const struct test_ports *ports, const struct test_port *client,
		     const struct test_port *server)
{
	if (server->is_remote != ports->uses_peer || was_attempted(client, server) ||
	    was_attempted(server, client) ||
	    perftest_select_pkey(&client->perftest, &server->perftest) < 0)
		return false;
	return server->is_remote || (!is_same_hca(client->adapter, server->adapter) &&
				     client->port->layer == server->port->layer &&
				     client->port->sm_lid == server->port->sm_lid);
}

static bool is_untested(const struct test_port *port)
{
	return port->is_target && !port->partner;
}

/* A slower partner cannot load the cable fully. On the peer, the same rail shares a subnet. */
static int rank_partner(const struct test_port *client, const struct test_port *server,
			bool is_busy)
{
	const bool is_preferred = server->is_remote ? server->perftest.rail == client->perftest.rail
						    : is_untested(server);

	return 4 * (server->perftest.rate_mbps >= client->perftest.rate_mbps) + 2 * !is_busy +
	       is_preferred;
}

static struct test_port *find_partner(struct test_ports *ports, const struct test_port *client,
				      const bool is_busy[])
{
	struct test_port *best = nullptr;
	int best_rank = -1;

	for (size_t i = 0; i < ports->count; i++) {
		struct test_port *server = &ports->items[i];
		const int rank = rank_partner(client, server, is_busy[i]);

		if (rank > best_rank && can_pair(ports, client, server)) {
			best = server;
			best_rank = rank;
		}
	}
	return best;
}

static bool loads_server_fully(const struct test_port *client, const struct test_port *server)
{
	return client->perftest.rate_mbps >= server->perftest.rate_mbps;
}

size_t pairing_plan_round(struct test_ports *ports, struct test_pair pairs[TEST_PORTS_MAX])
{
	bool is_busy[TEST_PORTS_MAX] = {};
	bool is_covered[TEST_PORTS_MAX] = {};
	size_t count = 0;

	for (size_t i = 0; i < ports->count; i++) {
		struct test_port *client = &ports->items[i];

		if (!is_untested(client) || client->attempt_count == ATTEMPTS_MAX ||
		    (ports->shares_partners ? is_covered[i] : is_busy[i]))
			continue;
		struct test_port *server = find_partner(ports, client, is_busy);

		if (!server || (is_busy[server - ports->items] && !ports->shares_partners))
			continue;
		is_busy[i] = is_busy[server - ports->items] = true;
		is_covered[server - ports->items] |= loads_server_fully(client, server);
		client->attempts[client->attempt_count++] = server;
		pairs[count++] = (struct test_pair){ { client, server } };
	}
	return count;
}

void pairing_record_result(const struct test_pair *pair)
{
	for (enum role role = 0; role < ROLE_COUNT; role++) {
		struct test_port *port = pair->ends[role];
		const bool is_client = role == ROLE_CLIENT;

		if (*pair->error.message) {
			TEXT_SET(port->error_message, "%s", pair->error.message);
		} else if (is_client ||
			   (!port->partner && loads_server_fully(pair->ends[ROLE_CLIENT], port))) {
			port->partner = pair->ends[!role];
			port->was_client = is_client;
			port->transmit_gbps = pair->results[is_client ? TEST_WRITE_BANDWIDTH
								      : TEST_READ_BANDWIDTH];
			port->receive_gbps = pair->results[is_client ? TEST_READ_BANDWIDTH
								     : TEST_WRITE_BANDWIDTH];
		}
	}
}

struct link_end test_port_get_name(const struct test_port *port)
{
	struct link_end end = {};

	if (port->is_remote)
		TEXT_SET(end.name, "%s %s", port->perftest.host, port->perftest.device);
	else
		TEXT_SET(end.name, "%s", port->port->name);
	return end;
}
