/* User names. */
#ifndef IBGATE_UTIL_USER_H
#define IBGATE_UTIL_USER_H

#include "util/units.h"

/* The user's name, or the number if it has none. It can block on the directory service. */
struct label format_user(uint32_t user_id);

#endif
