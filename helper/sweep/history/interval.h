/* The counter deltas of each link between two sweeps, for the counter rules and trends. */
#ifndef IBGATE_SWEEP_HISTORY_INTERVAL_H
#define IBGATE_SWEEP_HISTORY_INTERVAL_H

#include "topology/fabric.h"

/* The counters of GROUP_PHYSICAL come first. */
constexpr int PHYSICAL_COUNTERS = COUNTER_LINK_DOWNED;

/* One cable, identified by its canonical end. */
struct link_delta {
	uint64_t guid;
	uint8_t port;
	struct link_end where;
	struct link_end far_end;
	uint64_t errors;
	/* Link-downs that no restart, command or unplugged cable accounts for. */
	uint64_t flaps;
	/* Zero, unless an end missed the period's first reading: then the time of its last one. */
	int64_t start_time_s;
	/* It had a link-down, even one that a restart accounts for. */
	bool retrained;
	/* The errors by side and counter. */
	uint64_t counts[2][PHYSICAL_COUNTERS];
	/* The cable has a new serial number. */
	bool is_replaced;
	/* Of the worse end, since the previous PHY reading. Raw BER is not stored. */
	struct ber_delta ber[BER_KIND_COUNT];
};

struct period {
	int64_t start_time_s;
	int64_t end_time_s;
	/* Only those with an error, a link-down or a new cable. */
	struct link_delta *links;
	size_t link_count;
	/* Stored by a sweep with --interval, which evaluates only the errors of its last period. */
	bool by_interval;
	/* PHY registers were read at its end. */
	bool has_phy;
};

/* From the oldest to the newest. Zero is the empty list. */
struct periods {
	struct period *items;
	size_t count;
};

/* Appends the period from the ports' earlier counters to their current ones. */
void periods_add(struct periods *periods, const struct fabric *fabric, int64_t start_time_s);
/* Removes each link's deltas up to and including the period in which its cable was replaced. */
void periods_remove_replaced_cables(struct periods *periods);
void periods_free(struct periods *periods);
/* Returns at least 1, even if the clock was set back. */
int64_t period_get_duration_s(const struct period *period);
/* Returns the duration that the link's deltas cover; a day if the clock was set back. */
int64_t link_delta_get_duration_s(const struct period *period, const struct link_delta *link);
/* Returns the index of the oldest period since whose end the clock was not set back. */
size_t periods_find_first_valid(const struct periods *periods, int64_t now_s);

/* Whether either end has counted a link-down since its earlier reading. */
bool link_has_retrained(const struct fabric_port *port);
/* These return 0 unless the port is Active and has two readings. */
uint64_t port_get_delta(const struct fabric_port *port, enum counter counter);
uint64_t port_get_group_delta(const struct fabric_port *port, enum counter_group group);
/* Whether the rules check the counter and periods do not store it. */
bool counter_is_unstored(enum counter counter);

#endif
