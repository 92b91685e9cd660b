/* The ports of all input files. Memory grows with ports, not with samples. */
#ifndef IBGATE_TELEMETRY_PORT_TABLE_H
#define IBGATE_TELEMETRY_PORT_TABLE_H

#include <glib.h>

#include "phy/record.h"
#include "telemetry/link_down_log.h"
#include "util/error.h"

/* The largest subnet has under 49,152 hosts, and so a few hundred thousand ports. */
constexpr int TELEMETRY_PORTS_MAX = 1000 * 1000;

struct port_key {
	/* The node's GUID, or a hash of its description. 0 is unknown. */
	uint64_t node;
	uint8_t number;
};

struct telemetry_port {
	struct port_key key;
	struct port_key peer;
	size_t index;
	/* The index of the last file that has it, and the order of its latest name. */
	size_t source;
	int64_t name_order;
	int64_t last_time_s;
	char name[NAME_SIZE];
	char peer_name[NAME_SIZE];
	/* `name` is a node description, not a file name or a GUID. */
	bool has_description;
	struct link_down_log link_down_logs[DOWN_COUNTER_COUNT];
	struct phy_record record;
};

struct source {
	char name[256];
	/* The end of its path that distinguishes it from the other files. */
	char label[NAME_SIZE - sizeof(" #99999")];
	/* The status message of an mlxlink run that failed. */
	char tool_error[160];
	/* The parts that could not be read. */
	size_t error_count;
};

struct port_table {
	const struct config *config;
	/* In the order of their first samples. */
	GPtrArray *ports;
	GHashTable *by_key;
	/* The index after that of the last port looked up. */
	size_t next;
	/* The descriptions of a db_csv's NODES section, by node key. */
	GHashTable *names;
	struct source *sources;
	size_t source_count;
	/* One finding for each unreadable part, up to a limit per file. */
	struct findings errors;
	struct error first_error;
	/* Of the directory prefix that all paths share. */
	size_t common_directory_length;
	uint64_t sample_count;
	/* The highest sample order so far. A sample without a time follows it. */
	int64_t last_order;
};

void port_table_init(struct port_table *table, const struct config *config);
void port_table_free(struct port_table *table);

/* Starts a file: the samples and errors added afterwards belong to it. */
void port_table_add_source(struct port_table *table, const char *name);
/* Records an unreadable part of the current file. `message` names the file and line. */
void port_table_add_error(struct port_table *table, const char *message);

/* Returns the value of a hexadecimal GUID, a hash of other text, and 0 for empty text. */
uint64_t node_key_from_text(const char *text);
struct telemetry_port *port_table_find(const struct port_table *table, struct port_key key);
/* Returns null beyond TELEMETRY_PORTS_MAX. */
struct telemetry_port *port_table_get_or_add(struct port_table *table, struct port_key key,
					     struct error *error);
void port_table_add_sample(struct port_table *table, struct telemetry_port *port,
			   const struct phy_sample *sample);
void port_table_set_node_name(struct port_table *table, uint64_t node, const char *name);

/* These return the best name that any file has, sanitized. */
struct link_end port_table_get_link_end(const struct port_table *table,
					const struct telemetry_port *port);
struct link_end port_table_get_peer_end(const struct port_table *table,
					const struct telemetry_port *port);

#endif
