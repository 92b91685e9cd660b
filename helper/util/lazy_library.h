/*
 * Libraries that `ibgate` loads on first use. A healthy prolog needs few of them, and each one that
 * is linked slows the start, every fork and every exit: together by about a third of its time.
 */
#ifndef IBGATE_UTIL_LAZY_LIBRARY_H
#define IBGATE_UTIL_LAZY_LIBRARY_H

#include "util/error.h"

#define LIBIBVERBS_SONAME "libibverbs.so.1"

/* A function or variable, with the type from the library's header: LIBSLURM(slurm_init)(path). */
#define LIBIBMAD(symbol) LAZY_SYMBOL("libibmad.so.5", symbol)
#define LIBIBVERBS(symbol) LAZY_SYMBOL(LIBIBVERBS_SONAME, symbol)
#define LIBSLURM(symbol) LAZY_SYMBOL(LIBSLURM_SONAME, symbol)
#define LIBSMARTCOLS(symbol) LAZY_SYMBOL("libsmartcols.so.1", symbol)

#define LAZY_SYMBOL(soname, symbol)                                              \
	(*({                                                                     \
		static void *_Atomic cache;                                      \
		(typeof(symbol) *)lazy_library_resolve(&cache, soname, #symbol); \
	}))

/* For a child process, whose parent could not otherwise name the cause of its exit. */
bool lazy_library_load(const char *soname, struct error *error);
/* Preserves errno. If the library or the symbol is missing, it exits as the dynamic linker does. */
void *lazy_library_resolve(void *_Atomic *cache, const char *soname, const char *symbol);

#endif
