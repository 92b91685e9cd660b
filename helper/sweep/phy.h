/* Selects the PHY registers that a sweep reads at each port, and updates the ports' records. */
#ifndef IBGATE_SWEEP_PHY_H
#define IBGATE_SWEEP_PHY_H

#include "sweep/sweep.h"

/* Call it after collect_counters(), with fabric->wall_s set. Does nothing without a PHY table. */
void subnet_read_phy(struct subnet *subnet, const struct config *config);
/* After the evaluation: reduces each record without findings to what the next reading needs. */
void subnet_compact_phy(struct subnet *subnet, const struct config *config);

#endif
