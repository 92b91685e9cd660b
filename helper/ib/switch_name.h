/* The name by which every command refers to a switch. */
#ifndef IBGATE_IB_SWITCH_NAME_H
#define IBGATE_IB_SWITCH_NAME_H

#include "util/string_util.h"

struct switch_name {
	char text[NAME_SIZE];
};

/*
 * Returns NAME for a managed switch's NodeDescription "MF0;NAME:MODEL/U1", and "NAME/L02/U1" or
 * "NAME/U2" for the other ASICs of a chassis. Any other description is returned unchanged.
 */
struct switch_name switch_get_name(const char *description);

#endif
