AC_PREREQ([2.71])
AC_INIT([slurm-ibgate], [0.1.0])
AC_CONFIG_SRCDIR([helper/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-pax -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_MSG_CHECKING([for GCC 16 or later])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __GNUC__ < 16
#error too old
#endif
]])], [AC_MSG_RESULT([yes])], [
	AC_MSG_RESULT([no])
	AC_MSG_ERROR([$CC is not GCC 16 or later. Install your distribution's gcc-16 or
gcc-toolset-16, and pass it as CC=PROGRAM. Where there is none, use conda-forge's:
    micromamba create -p /opt/gcc16 -c conda-forge gcc_impl_linux-64=16
    ./configure CC='/opt/gcc16/bin/x86_64-conda-linux-gnu-gcc --sysroot=/'
See docs/rollout.md.])])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_SED
AC_CHECK_TOOL([READELF], [readelf], [readelf])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([install pkg-config, then run autoreconf again])])
PKG_PROG_PKG_CONFIG

dnl Every missing package is named at the end, so that one round of installing is enough.
missing=
AC_DEFUN([IBGATE_MISSING], [missing="$missing
    $1 (Debian: $2, RPM: $3)"])
AC_DEFUN([IBGATE_NEEDS], [PKG_CHECK_MODULES([$1], [$2], [], [IBGATE_MISSING([$2], [$3], [$4])])])

dnl Before glibc 2.34 it is in a library of its own.
AC_SEARCH_LIBS([dlopen], [dl])
IBGATE_NEEDS([VERBS], [libibverbs], [libibverbs-dev], [rdma-core-devel])
IBGATE_NEEDS([UMAD], [libibumad], [libibumad-dev], [rdma-core-devel])
IBGATE_NEEDS([MAD], [libibmad], [libibmad-dev], [rdma-core-devel])
IBGATE_NEEDS([INIH], [inih], [libinih-dev], [inih-devel])
IBGATE_NEEDS([JANSSON], [jansson >= 2.11], [libjansson-dev], [jansson-devel])
IBGATE_NEEDS([SMARTCOLS], [smartcols >= 2.32], [libsmartcols-dev], [libsmartcols-devel])
IBGATE_NEEDS([GLIB], [glib-2.0 >= 2.56], [libglib2.0-dev], [glib2-devel])
IBGATE_NEEDS([YAML], [yaml-0.1], [libyaml-dev], [libyaml-devel])
AC_CHECK_LIB([csv], [csv_parse], [AC_SUBST([CSV_LIBS], [-lcsv])],
	[IBGATE_MISSING([libcsv], [libcsv-dev], [libcsv-devel])])
PKG_CHECK_MODULES([CHECK], [check >= 0.12], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

dnl Root runs what these name, from any working directory.
AC_DEFUN([IBGATE_ABSOLUTE], [AS_CASE([$2], [[[/$]]*], [],
	[AC_MSG_ERROR([$1 needs an absolute path, not '$2'])])])

dnl Debian ships no slurm.pc.
AC_ARG_WITH([slurm], [AS_HELP_STRING([--with-slurm=DIR], [prefix that Slurm is installed in])])
SLURM_LIBS=-lslurm slurm_libdir=
AS_CASE([$with_slurm], [""|yes], [], [no], [AC_MSG_ERROR([Slurm is not optional])], [
	IBGATE_ABSOLUTE([--with-slurm], [$with_slurm])
	AS_IF([test ! -f "$with_slurm/include/slurm/spank.h"],
		[AC_MSG_ERROR([--with-slurm: there is no $with_slurm/include/slurm/spank.h])])
	for dir in "$with_slurm"/lib64 "$with_slurm"/lib "$with_slurm"/lib/*-linux-gnu; do
		AS_IF([test -f "$dir/libslurm.so"], [slurm_libdir=$dir; break])
	done
	AS_IF([test -z "$slurm_libdir"],
		[AC_MSG_ERROR([--with-slurm: there is no libslurm.so in $with_slurm/lib or lib64])])
	SLURM_CFLAGS="-isystem $with_slurm/include"
	SLURM_LIBS="-L$slurm_libdir -Wl,-rpath,$slurm_libdir -lslurm"])
AC_SUBST([SLURM_CFLAGS])
AC_SUBST([SLURM_LIBS])
AC_DEFINE([SLURM_BACKWARD_COMPAT], [1], [Keeps the names that Slurm 26.05 replaced.])

AC_MSG_CHECKING([for Slurm 22.05 or later])
saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $SLURM_CFLAGS" LIBS="$SLURM_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <slurm/slurm.h>
#include <slurm/spank.h>
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(22, 5, 0)
#error too old
#endif
]], [[slurm_init(0);]])], [
	slurm_soname=$($READELF --dynamic conftest$EXEEXT | grep -o 'libslurm\.so[[.0-9]]*')
	AC_MSG_RESULT([$slurm_soname])], [
	AC_MSG_RESULT([no])
	IBGATE_MISSING([Slurm >= 22.05, or --with-slurm=DIR], [libslurm-dev], [slurm-devel])])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS
AC_DEFINE_UNQUOTED([LIBSLURM_SONAME], ["${slurm_libdir:+$slurm_libdir/}$slurm_soname"],
	[The libslurm that matches the headers, for dlopen().])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these packages are missing:$missing])])

dnl Verbs can report XDR from rdma-core 49 on.
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $VERBS_CFLAGS"
AC_CHECK_MEMBERS([struct ibv_port_attr.active_speed_ex], [], [], [[#include <infiniband/verbs.h>]])
CPPFLAGS=$saved_CPPFLAGS

AC_ARG_WITH([plugindir],
	[AS_HELP_STRING([--with-plugindir=DIR], [where ibgate.so goes @<:@LIBDIR/slurm@:>@])],
	[slurmplugindir=$withval], [slurmplugindir='${libdir}/slurm'])
IBGATE_ABSOLUTE([--with-plugindir], [$slurmplugindir])
AC_SUBST([slurmplugindir])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR_CFLAGS], [-Werror])])

AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build all but the plugin with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes], [AC_SUBST([SANITIZER_FLAGS],
	["-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

dnl conda-forge's GCC links its own prefix in as RPATH, through a specs file. Root would then load
dnl libraries from wherever the compiler was installed, on every node. The built-in specs add none.
dnl A sanitized build keeps it, to find the compiler's runtime libraries.
AC_MSG_CHECKING([whether $CC adds an RPATH])
saved_LDFLAGS=$LDFLAGS LDFLAGS= adds_rpath=no
AC_LINK_IFELSE([AC_LANG_PROGRAM],
	[$READELF --dynamic conftest$EXEEXT | grep -q 'PATH)' && adds_rpath=yes])
LDFLAGS=$saved_LDFLAGS
AC_MSG_RESULT([$adds_rpath])
AS_IF([test "$adds_rpath" = yes && test "$enable_sanitizers" != yes], [
	$CC -dumpspecs >builtin.specs
	LDFLAGS="-specs=builtin.specs $LDFLAGS"])

dnl conda-forge's linker does not search the system's directory for what a library itself needs.
AS_IF([test "$adds_rpath" = yes],
	[LDFLAGS="$LDFLAGS -Wl,-rpath-link,$(dirname "$($CC -print-file-name=libc.so)")"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
