/* The statistics commands of SIOCETHTOOL, for the interfaces of the lab's Ethernet ports. */
#ifndef LAB_ETHTOOL_H
#define LAB_ETHTOOL_H

#include <net/if.h>

/* Returns false, with `request` unchanged, for another command or an interface of the kernel's. */
bool answer_ethtool_request(const struct ifreq *request);

#endif
