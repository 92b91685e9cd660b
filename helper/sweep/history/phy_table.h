/* The PHY records of a subnet's ports, and phy.json, which a sweep with --quick need not parse. */
#ifndef IBGATE_SWEEP_HISTORY_PHY_TABLE_H
#define IBGATE_SWEEP_HISTORY_PHY_TABLE_H

#include "storage/document.h"
#include "topology/fabric.h"

/* All zero is a table that was not loaded. */
struct phy_table {
	/* A set of struct port_phy, by node GUID and port number. */
	GHashTable *ports;
	/* The modification time of vs_key_file at the last reading, or zero. */
	int64_t key_file_time_ns;
	/* The file is unreadable or of a later release, and must not be replaced. */
	bool is_read_only;
};

/* Reads the file in `directory`, which may be null. After a failure the table is empty. */
bool phy_table_load(struct phy_table *table, const char *directory, struct error *error);
/* Sets each port's `phy` to an entry that the table owns. Adds one for each new cable end. */
void phy_table_attach(struct phy_table *table, struct fabric *fabric);
/* Omits the ports that have been missing since before `expiry_time_s`. */
bool phy_table_save(const struct phy_table *table, const char *directory, int64_t expiry_time_s,
		    struct error *error);
void phy_table_free(struct phy_table *table);

#endif
