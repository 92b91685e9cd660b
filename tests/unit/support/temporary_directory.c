#include "support/temporary_directory.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/string_util.h"

static char directory[64];

static void enter_directory(void)
{
	TEXT_SET(directory, "/tmp/ibgate-unit.XXXXXX");
	ck_assert_ptr_nonnull(mkdtemp(directory));
	ck_assert_int_eq(chdir(directory), 0);
	umask(S_IWGRP | S_IWOTH);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
	return remove(path);
}

static void remove_directory(void)
{
	ck_assert_int_eq(nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

TCase *add_temporary_directory_case(Suite *suite, const char *name)
{
	TCase *tests = tcase_create(name);

	tcase_add_checked_fixture(tests, enter_directory, remove_directory);
	suite_add_tcase(suite, tests);
	return tests;
}

void write_test_file_bytes(const char *path, const void *data, size_t size)
{
	FILE *file = fopen(path, "w");

	ck_assert_ptr_nonnull(file);
	ck_assert_uint_eq(fwrite(data, 1, size, file), size);
	ck_assert_int_eq(fclose(file), 0);
}

void write_test_file(const char *path, const char *text)
{
	write_test_file_bytes(path, text, strlen(text));
}

const char *read_test_file(const char *path)
{
	static char text[64 * 1024];
	FILE *file = fopen(path, "r");

	ck_assert_msg(file != nullptr, "there is no %s", path);
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	ck_assert_int_eq(fclose(file), 0);
	return text;
}
