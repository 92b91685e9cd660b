/* A private working directory for each test, and files in it. */
#ifndef IBGATE_SUPPORT_TEMPORARY_DIRECTORY_H
#define IBGATE_SUPPORT_TEMPORARY_DIRECTORY_H

#include "support/unit.h"

/* Adds a case whose tests each start in an empty directory. */
TCase *add_temporary_directory_case(Suite *suite, const char *name);
void write_test_file(const char *path, const char *text);
void write_test_file_bytes(const char *path, const void *data, size_t size);
/* Valid until the next call. */
const char *read_test_file(const char *path);

#endif
