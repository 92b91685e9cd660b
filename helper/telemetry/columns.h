/* The columns of UFM Telemetry and of ibdiagnet's db_csv, found by name. */
#ifndef IBGATE_TELEMETRY_COLUMNS_H
#define IBGATE_TELEMETRY_COLUMNS_H

#include "phy/sample.h"
#include "telemetry/csv_reader.h"

enum text_column {
	TEXT_TIME,
	TEXT_GUID,
	TEXT_PORT,
	TEXT_NAME,
	TEXT_PORT_TYPE,
	TEXT_PEER_GUID,
	TEXT_PEER_PORT,
	TEXT_PEER_NAME,
	TEXT_VENDOR,
	TEXT_PART_NUMBER,
	TEXT_SERIAL,
	TEXT_COLUMN_COUNT
};

/* The known cells of one row. Strings point into the CSV reader's row. */
struct row_values {
	struct phy_sample sample;
	/* Null without such a column, and empty without a value. */
	const char *texts[TEXT_COLUMN_COUNT];
	/* The BER fields of PHY_DB16, which layout_read() combines into `sample`. */
	double coefficient[BER_KIND_COUNT];
	double magnitude[BER_KIND_COUNT];
};

/* A cell of the header that names a known column. */
struct binding {
	size_t index;
	const struct column *column;
	/* 0 is the column's preferred name. */
	size_t alias_index;
	char title[48];
};

/* A parsed header. All zero is no header. */
struct layout {
	char separator;
	size_t cell_count;
	struct binding *bindings;
	size_t count;
	/* Whether a rule applies to any of the columns. */
	bool has_indicator;
	/* It is the PORTS section of a db_csv, which lists empty cages too. */
	bool lists_all_ports;
	struct cached_value *cache;
};

/* Parses the reader's row as a header. Release the result with layout_free(). */
struct layout layout_from_header(const struct csv_reader *reader, bool is_phy_db16);
void layout_free(struct layout *layout);
/* Returns the preferred binding of the column, or null. */
const struct binding *layout_find(const struct layout *layout, enum text_column column);
/* Whether the reader's row has a number in a column that a rule applies to. */
bool layout_has_number(const struct layout *layout, const struct csv_reader *reader);
/* Parses the reader's row, except for its time. An error names the column and the cell. */
bool layout_read(struct layout *layout, const struct csv_reader *reader, struct row_values *values,
		 struct error *error);

/* For error messages: the columns that a table needs. */
extern const char required_columns_text[];

#endif
