/* Reads link quality files into a port table. */
#ifndef IBGATE_TELEMETRY_INPUT_FORMATS_H
#define IBGATE_TELEMETRY_INPUT_FORMATS_H

#include "telemetry/port_table.h"
#include "util/line_reader.h"

/*
 * Detects the format from the content. This and the next two functions report each part that they
 * cannot read to port_table_add_error(), and go on with the rest.
 */
void telemetry_read_file(struct port_table *table, struct input *input);
/* UFM Telemetry CSV, or ibdiagnet's db_csv, which has several tables between markers. */
void telemetry_read_csv(struct port_table *table, struct input *input);
/* Any number of outputs of mlxlink or mstlink, as JSON or text. */
void telemetry_read_mlxlink(struct port_table *table, struct input *input);
/* Whether `text`, the start of a file, is for telemetry_read_mlxlink(). */
bool is_mlxlink_output(const char *text);

#endif
