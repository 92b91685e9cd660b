/* A switch's ARInfo, and its MTMP, FORE and MFCR registers. All values are synthetic. */
#ifndef LAB_SWITCH_STATUS_H
#define LAB_SWITCH_STATUS_H

#include "labd.h"

/* on|off [SL_MASK] */
const char *switch_set_adaptive(struct fabric_node *target, char **arguments);
/* CELSIUS */
const char *switch_set_temperature(struct fabric_node *target, char **arguments);
/* TACHOMETER_MASK */
const char *switch_set_failed_fans(struct fabric_node *target, char **arguments);

/* Both turn the data of a Get into that of its response, or return false for any other Get. */
bool switch_put_ar_info(const struct fabric_node *target, uint8_t *mad);
bool switch_put_register(const struct fabric_node *target, uint8_t *mad);

#endif
