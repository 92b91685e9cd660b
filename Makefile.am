# One non-recursive build. Each directory's Makemodule.am adds its sources and tests to the lists below.

WARNING_CFLAGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wundef -Wvla -Wwrite-strings -Wno-missing-field-initializers $(WERROR_CFLAGS)

AM_CPPFLAGS = -include config.h -I$(srcdir)/helper -I$(srcdir)/tests/unit $(SLURM_CFLAGS) \
	$(VERBS_CFLAGS) $(UMAD_CFLAGS) $(MAD_CFLAGS) $(INIH_CFLAGS) $(JANSSON_CFLAGS) \
	$(SMARTCOLS_CFLAGS) $(GLIB_CFLAGS) $(YAML_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=gnu23 -pthread -fstack-protector-strong $(WARNING_CFLAGS) $(SANITIZER_FLAGS)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

# libibgate.a is what may run as root before every job, so it does without GLib.
noinst_LIBRARIES = libibgate.a libtools.a
libibgate_a_SOURCES =
libtools_a_SOURCES =
# It loads its other libraries on first use: see helper/util/lazy_library.h.
NODE_LIBS = $(UMAD_LIBS) $(INIH_LIBS) $(JANSSON_LIBS) -lm
TOOLS_LIBS = $(NODE_LIBS) $(MAD_LIBS) $(SLURM_LIBS) $(SMARTCOLS_LIBS) $(GLIB_LIBS) $(CSV_LIBS) $(YAML_LIBS)

sbin_PROGRAMS = ibgate
ibgate_SOURCES = helper/main.c
ibgate_LDADD = libibgate.a $(NODE_LIBS)

# Slurm's HealthCheckProgram, Prolog and Epilog take no arguments, so each gets a name of its own.
HOOKS = healthcheck prolog epilog

install-exec-hook:
	for hook in $(HOOKS); do $(LN_S) -f ibgate "$(DESTDIR)$(sbindir)/ibgate-$$hook"; done

# Under a umask of 027 new directories would be closed, and no user's srun could load the plugin.
MKDIR_P = $(SHELL) -c 'umask 022 && exec mkdir -p "$$@"' mkdir

toolsdir = $(libexecdir)/ibgate
tools_PROGRAMS = ibgate-tools
ibgate_tools_SOURCES = helper/tools.c
ibgate_tools_LDADD = libtools.a libibgate.a $(TOOLS_LIBS)

statedir = $(localstatedir)/lib/ibgate
exampledir = $(datadir)/ibgate
unitdir = $(prefix)/lib/systemd/system

# Each FILE in TEMPLATED is made from FILE.in, with the installed paths filled in.
TEMPLATED =
SUBSTITUTE = $(SED) -e 's|@sbindir[@]|$(sbindir)|g' -e 's|@sysconfdir[@]|$(sysconfdir)|g' \
	-e 's|@statedir[@]|$(statedir)|g' -e 's|@toolsdir[@]|$(toolsdir)|g' \
	-e 's|@slurmplugindir[@]|$(slurmplugindir)|g' -e 's|@exampledir[@]|$(exampledir)|g' \
	-e 's|@runstatedir[@]|$(runstatedir)|g' -e 's|@version[@]|$(PACKAGE_VERSION)|g'

BUILT_SOURCES = paths.h
paths.h: helper/paths.h.in Makefile
	$(AM_V_GEN)$(SUBSTITUTE) <$(srcdir)/helper/paths.h.in >$@

CLEANFILES = paths.h $(TEMPLATED)
EXTRA_DIST = helper/paths.h.in .clang-format $(TEMPLATED:=.in)
EXTRA_PROGRAMS =
example_DATA =
dist_example_DATA =

# A unit test is tests/unit/DIRECTORY/NAME.c, which defines create_suite(), and a line in UNIT_TESTS.
UNIT_TESTS =
AM_DEFAULT_SOURCE_EXT = .c
# Check's timeouts only end a test that hangs. A loaded machine, or a sanitizer, must not reach them.
AM_TESTS_ENVIRONMENT = export CK_TIMEOUT_MULTIPLIER=$${CK_TIMEOUT_MULTIPLIER:-10};
check_LIBRARIES =
check_PROGRAMS =
TESTS =
LDADD = libunit.a libtools.a libibgate.a $(TOOLS_LIBS) $(CHECK_LIBS)
if HAVE_CHECK
check_LIBRARIES += libunit.a
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
else
check-local:
	@echo "the tests need Check (Debian: check, RPM: check-devel)" >&2; exit 1
endif

include helper/util/Makemodule.am
include helper/findings/Makemodule.am
include helper/ib/Makemodule.am
include helper/config/Makemodule.am
include helper/storage/Makemodule.am
include helper/output/Makemodule.am
include helper/cli/Makemodule.am
include helper/phy/Makemodule.am
include helper/node/Makemodule.am
include helper/node/history/Makemodule.am
include helper/node/rules/Makemodule.am
include helper/mad/Makemodule.am
include helper/node/queries/Makemodule.am
include helper/node/probe/Makemodule.am
include helper/perftest/Makemodule.am
include helper/slurm/Makemodule.am
include helper/slurm/job/Makemodule.am
include helper/drain/Makemodule.am
include helper/state/Makemodule.am
include helper/actions/Makemodule.am
include helper/watch/Makemodule.am
include helper/gate/report/Makemodule.am
include helper/gate/Makemodule.am
include helper/verify/Makemodule.am
include helper/topology/Makemodule.am
include helper/topology/discovery/Makemodule.am
include helper/sweep/history/Makemodule.am
include helper/sweep/rules/Makemodule.am
include helper/sweep/Makemodule.am
include helper/cables/Makemodule.am
include helper/switch_tree/Makemodule.am
include helper/telemetry/Makemodule.am
include helper/bandwidth/Makemodule.am
include helper/fleet/Makemodule.am
include helper/report/Makemodule.am
include helper/doctor/Makemodule.am
include helper/cmd/Makemodule.am
include plugin/Makemodule.am
include conf/Makemodule.am
include contrib/Makemodule.am
include docs/Makemodule.am
include tests/lab/Makemodule.am
include tests/system/Makemodule.am
include tests/unit/support/Makemodule.am

$(TEMPLATED): $(TEMPLATED:=.in) Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(SUBSTITUTE) <$(srcdir)/$@.in >$@
