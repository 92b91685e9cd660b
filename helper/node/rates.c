#include "node/rates.h"

/* 8b/10b up to 5 GT/s, 128b/130b up to 32, and then 242 bytes of a 256-byte flit. */
double pcie_link_get_mbps(struct pcie_link link)
{
	double coding = 242.0 / 256;

	if (link.speed_mts <= 32000)
		coding = link.speed_mts <= 5000 ? 8.0 / 10 : 128.0 / 130;
	return coding * link.speed_mts * link.lanes;
}

/* Up to QDR, InfiniBand's quoted rate includes 8b/10b coding. */
double port_get_data_mbps(const struct port *port)
{
	const enum speed speed = port->link.rate.speed;
	const bool is_8b10b =
		port->layer == LAYER_INFINIBAND && speed != SPEED_UNKNOWN && speed <= SPEED_QDR;

	return is_8b10b ? 0.8 * port->rate_mbps : port->rate_mbps;
}
