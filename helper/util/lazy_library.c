#include "util/lazy_library.h"

#include <dlfcn.h>
#include <err.h>
#include <errno.h>

constexpr int EXIT_LOAD_FAILED = 127;

/* Slurm's plugins look for libslurm's symbols in the global scope. */
static void *open_library(const char *soname)
{
	return dlopen(soname, RTLD_LAZY | RTLD_GLOBAL);
}

bool lazy_library_load(const char *soname, struct error *error)
{
	/* cppcheck-suppress leakReturnValNotUsed ; it stays loaded */
	return open_library(soname) || error_set(error, "cannot load %s", dlerror());
}

void *lazy_library_resolve(void *_Atomic *cache, const char *soname, const char *symbol)
{
	void *address = *cache;

	if (address)
		return address;
	const int saved_errno = errno;
	void *library = open_library(soname);

	if (!library || !(address = dlsym(library, symbol)))
		errx(EXIT_LOAD_FAILED, "cannot load %s", dlerror());
	errno = saved_errno;
	*cache = address;
	return address;
}
