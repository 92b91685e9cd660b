/*
 * Port counters.  ibsim keeps them, but has only the narrow error counters,
 * which stick at their maximum.  The 64-bit ones in PortCountersExtended are
 * made here from the narrow value and whatever did not fit into it.
 */
#include <inttypes.h>
#include <stddef.h>

#include "labd.h"

constexpr int HAS_WIDE_ERROR_COUNTERS = 1 << 1;
constexpr int ALL_PORTS = 0xff;

/* With a 64-bit value for each error counter if wide is set. */
void counters_read(struct end *end, bool wide, uint64_t values[COUNTER_COUNT])
{
	uint8_t basic[IB_PC_DATA_SZ] = {}, extended[IB_PC_DATA_SZ] = {};

	sim_get(end->fabric_node, IB_PERFORMANCE_CLASS, IB_GSI_PORT_COUNTERS, end->number, basic);
	sim_get(end->fabric_node, IB_PERFORMANCE_CLASS, IB_GSI_PORT_COUNTERS_EXT, end->number,
		extended);
	for (int i = ERROR_COUNTER_COUNT; i < COUNTER_COUNT; i++)
		values[i] = mad_get_field64(extended, 0, counters[i].field);
	for (int i = 0; i < ERROR_COUNTER_COUNT; i++) {
		values[i] = mad_get_field(basic, 0, counters[i].field);
		if (!values[i])
			end->overflow[i] = 0; /* someone has reset it */
		if (wide)
			values[i] += end->overflow[i];
	}
}

static void set_counter_field(const struct end *end, const char *attribute, const char *name,
			      uint64_t value)
{
	sim_command("PerformanceSet \"%s\"[%d] %s.%s=%" PRIu64, end->fabric_node->id, end->number,
		    attribute, name, value);
}

void counters_set(struct end *end, const struct counter *counter, uint64_t value)
{
	uint64_t kept[COUNTER_COUNT];
	ptrdiff_t index = counter - counters;

	/* Some traffic counters are in both attributes; ibsim skips a name it lacks. */
	set_counter_field(end, "PortCounters", counter->mad_name, value);
	if (index >= ERROR_COUNTER_COUNT) {
		set_counter_field(end, "PortCountersExtended", counter->mad_name, value);
		return;
	}
	counters_read(end, false, kept);
	end->overflow[index] = value - kept[index];
}

void counters_clear(struct end *end)
{
	uint64_t values[COUNTER_COUNT];

	counters_read(end, true, values);
	for (int i = 0; i < COUNTER_COUNT; i++)
		if (values[i])
			counters_set(end, &counters[i], 0);
}

/* ibsim does not count a lost link by itself. */
void counters_note_link_down(struct end *end)
{
	const struct counter *downed = find_counter("link_downed");
	uint64_t values[COUNTER_COUNT];

	counters_read(end, true, values);
	counters_set(end, downed, values[downed - counters] + 1);
}

/* The oldest model goes without, so that clients can be tried both ways. */
static bool has_wide_counters(const struct fabric_node *fabric_node)
{
	return !fabric_node->port || fabric_node->port->device->model->top_speed >= HDR;
}

static void add_wide_counters(struct end *end, unsigned reset_mask, uint64_t *totals)
{
	uint64_t values[COUNTER_COUNT];

	counters_read(end, true, values);
	for (int i = 0; i < ERROR_COUNTER_COUNT; i++) {
		if (values[i] && (reset_mask >> i & 1))
			counters_set(end, &counters[i], values[i] = 0);
		totals[i] += values[i];
	}
}

static void put_wide_counters(const struct fabric_node *target, bool resets, uint8_t *data)
{
	unsigned mask = resets ? mad_get_field(data, 0, IB_PC_EXT_COUNTER_SELECT2_F) : 0;
	int selected = mad_get_field(data, 0, IB_PC_EXT_PORT_SELECT_F);
	uint64_t totals[ERROR_COUNTER_COUNT] = {};

	for (int number = 0; number <= target->end_count; number++)
		if (number == selected || selected == ALL_PORTS)
			add_wide_counters(&target->ends[number], mask, totals);
	for (int i = 0; i < ERROR_COUNTER_COUNT; i++)
		mad_set_field64(data, 0, IB_PC_EXT_ERR_SYM_F + i, totals[i]);
}

/* Completes ibsim's answer to a performance request. */
void counters_complete(const struct fabric_node *target, bool resets, uint8_t *response)
{
	int attribute = mad_get_field(response, 0, IB_MAD_ATTRID_F);

	if (!has_wide_counters(target))
		return;
	if (attribute == CLASS_PORT_INFO)
		mad_set_field(response, IB_PC_DATA_OFFS, IB_CPI_CAPMASK2_F,
			      HAS_WIDE_ERROR_COUNTERS);
	if (attribute == IB_GSI_PORT_COUNTERS_EXT)
		put_wide_counters(target, resets, response + IB_PC_DATA_OFFS);
}
