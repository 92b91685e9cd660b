/* Decodes the output of 'mlxlink -m -c --json', or of mstlink, which is the same program. */
#ifndef IBGATE_PHY_MLXLINK_H
#define IBGATE_PHY_MLXLINK_H

#include <jansson.h>

#include "phy/sample.h"
#include "util/error.h"

/*
 * Fills `sample`, whose strings then point into `document`. The document of a failed run is decoded
 * as far as it goes. Fails for another program's document, or for an invalid value.
 */
bool mlxlink_parse_json(const json_t *document, struct phy_sample *sample, struct error *error);
/* The same for an object that maps field names to strings, without sections. */
bool mlxlink_parse_fields(const json_t *fields, struct phy_sample *sample, struct error *error);
/* Returns the status message of a failed run, or null. */
const char *mlxlink_get_error(const json_t *document);

#endif
