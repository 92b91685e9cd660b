/* Each unit test defines one suite, which main.c runs. */
#ifndef IBGATE_SUPPORT_UNIT_H
#define IBGATE_SUPPORT_UNIT_H

#include <check.h>
#include <string.h>

Suite *create_suite(void);

#define ck_assert_contains(text, part) \
	ck_assert_msg(strstr(text, part) != nullptr, "'%.500s' is not in '%.500s'", part, text)

#endif
