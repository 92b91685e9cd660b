/* Finds inter-switch cables that are plugged in and that no sweep has seen with a link. */
#ifndef IBGATE_SWEEP_DEAD_CABLES_H
#define IBGATE_SWEEP_DEAD_CABLES_H

#include "sweep/sweep.h"

/*
 * Reads the cable's identity at each Polling port of the switches whose PHY registers this sweep
 * has read: one MAD a port. Ports of two switches with one serial number become each other's
 * previous_peer, and so a lost link.
 */
void subnet_find_dead_cables(struct subnet *subnet);

#endif
