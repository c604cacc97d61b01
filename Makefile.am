# One non-recursive Makefile. The build tree has the installed layout (bin/, lib/, lib/rtprof/), and
# every part finds the others relative to itself, so it runs in place and can be moved. That is also
# why the shared libraries are linked without libtool, which cannot install to a path with spaces.

libdir_from_bindir = $(shell realpath -m --relative-to='$(bindir)' '$(libdir)')

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -DLIBDIR_FROM_BINDIR='"$(libdir_from_bindir)"' \
    $(GC_CFLAGS) $(UNWIND_CFLAGS) $(DW_CFLAGS) $(MSGPACK_CFLAGS) $(ZLIB_CFLAGS) \
    $(PROTOBUF_CFLAGS) $(CURL_CFLAGS) $(CMOCKA_CFLAGS) $(patsubst %/capstone,%,$(CAPSTONE_CFLAGS))
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes $(WERROR) \
    -fPIC -fvisibility=hidden -fexceptions -pthread
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

solibdir = $(libdir)
privatedir = $(libdir)/rtprof
pkgconfigdir = $(libdir)/pkgconfig

# -z now: a signal handler must not enter the loader. -z nodelete: hooks may outlive a dlclose.
SHARED = -shared -Wl,-z,now,-z,nodelete,-z,defs -Wl,--version-script=$(srcdir)/build-aux/exports.map

# Of these, --as-needed drops what a program does not use.
offline_libs = libreport.a librecorder.a libprofile.a libbase.a \
    $(MSGPACK_LIBS) $(DW_LIBS) $(PROTOBUF_LIBS) $(ZLIB_LIBS) $(CAPSTONE_LIBS) -liberty -lm

bin_PROGRAMS =
solib_PROGRAMS =
private_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =

noinst_LIBRARIES = libbase.a
libbase_a_SOURCES = \
    base/arguments.c \
    base/array.c base/error.c base/intern.c base/map.c base/pattern.c base/text.c base/units.c \
    formats/settings.c \
    protocol/channel.c protocol/filter_judge.c protocol/filters.c \
    protocol/obstacle.c protocol/system_calls.c

# Headers, tests and documents are listed by pattern, so that none can be forgotten.
distributed = $(patsubst $(srcdir)/%,%,$(shell find $(addprefix $(srcdir)/,$(1)) -type f $(2)))
source_folders = agent analysis arch base formats gcprof languages library mallocprof protocol \
    recorder reports runtime statprof symbols tools
EXTRA_DIST = README build-aux/exports.map \
    $(call distributed,$(source_folders),-name '*.h') \
    $(call distributed,docs examples tests,! -name '*.o' ! -name '*.pyc' ! -name '*.log' \
        ! -name '*.trs' ! -name .dirstamp ! -path '*/.deps/*' ! -name '*_test')

include build-aux/make/arch.am
include build-aux/make/agent.am
include build-aux/make/portability.am
include build-aux/make/library.am
include build-aux/make/plugins.am
include build-aux/make/nix.am
include build-aux/make/scheme.am
include build-aux/make/lisp.am
include build-aux/make/recorder.am
include build-aux/make/attach.am
include build-aux/make/symbols.am
include build-aux/make/report.am
include build-aux/make/manual.am
include build-aux/make/tests.am
