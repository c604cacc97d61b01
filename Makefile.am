# One non-recursive Makefile. The build tree has the installed layout (bin/, lib/, lib/rtprof/), and
# every part finds the others relative to itself, so it runs in place and can be moved. That is also
# why the shared libraries are linked without libtool, which cannot install to a path with spaces.

libdir_from_bindir = $(shell realpath -m --relative-to='$(bindir)' '$(libdir)')

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -DLIBDIR_FROM_BINDIR='"$(libdir_from_bindir)"' \
    $(GC_CFLAGS) $(UNWIND_CFLAGS) $(DW_CFLAGS) $(MSGPACK_CFLAGS) $(ZLIB_CFLAGS) \
    $(PROTOBUF_CFLAGS) $(CURL_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wstrict-prototypes $(WERROR) \
    -fPIC -fvisibility=hidden -fexceptions -pthread
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

solibdir = $(libdir)
privatedir = $(libdir)/rtprof
pkgconfigdir = $(libdir)/pkgconfig

# -z now: a signal handler must not enter the loader. -z nodelete: hooks may outlive a dlclose.
SHARED = -shared -Wl,-z,now,-z,nodelete,-z,defs -Wl,--version-script=$(srcdir)/runtime/exports.map

bin_PROGRAMS = bin/rt-record bin/rt-report
solib_PROGRAMS = lib/librtprof-agent.so.0 lib/librtprof.so.0
private_PROGRAMS = lib/rtprof/recorder
noinst_LIBRARIES = libbase.a libhandler.a libprofile.a librecorder.a libreport.a
include_HEADERS = runtime/rtprof.h
pkginclude_HEADERS = runtime/rtprof/calls.h runtime/rtprof/context.h runtime/rtprof/heap.h \
    runtime/rtprof/lines.h
lib_LIBRARIES = lib/librtprof-wrap.a
nodist_pkgconfig_DATA = rtprof.pc rtprof-static.pc
dist_doc_DATA = README.md LICENSE
dist_man_MANS =
check_PROGRAMS =
noinst_PROGRAMS =
BUILT_SOURCES =
TESTS =
CLEANFILES = $(nodist_pkgconfig_DATA) $(development_links)
EXTRA_DIST = README runtime/exports.map runtime/rtprof.pc.in runtime/rtprof-static.pc.in

libbase_a_SOURCES = \
    base/array.c base/error.c base/intern.c base/map.c base/pattern.c base/text.c base/units.c \
    runtime/channel.c runtime/settings.c

# Code that runs in signal handlers. tests/check-handler-symbols limits what it may call.
libhandler_a_SOURCES = \
    runtime/handler/decoder.c runtime/handler/definitions.c runtime/handler/memory.c \
    runtime/handler/modules.c runtime/handler/recording.c runtime/handler/ring_write.c \
    runtime/handler/sample.c runtime/handler/thread_self.c runtime/handler/unwind.c \
    statprof/handler/dispatch.c statprof/handler/perf_event.c statprof/handler/tick.c

lib_librtprof_agent_so_0_SOURCES = \
    runtime/agent.c runtime/connection.c runtime/control.c runtime/decoder_load.c \
    runtime/dynamic.c runtime/got.c runtime/loader_hooks.c runtime/preload.c runtime/probes.c \
    runtime/threads.c runtime/thunk.c statprof/clock.c statprof/signals.c \
    gcprof/collector.c gcprof/events.c gcprof/free_lists.c gcprof/hooks.c gcprof/live_set.c \
    gcprof/sampler.c gcprof/static_collector.c
lib_librtprof_agent_so_0_LDFLAGS = $(AM_LDFLAGS) $(SHARED) -Wl,-soname,librtprof-agent.so.0
lib_librtprof_agent_so_0_LDADD = libhandler.a libbase.a

lib_librtprof_wrap_a_SOURCES = gcprof/wrap.c

# Reading a profile: for the API's queries and for rt-report.
libprofile_a_SOURCES = \
    analysis/call_tree.c analysis/doubts.c analysis/flat_table.c analysis/frames.c analysis/live.c \
    analysis/load.c analysis/load_definitions.c analysis/load_samples.c analysis/profile.c \
    analysis/selection.c formats/framing.c formats/reader.c formats/schema.c

lib_librtprof_so_0_SOURCES = \
    runtime/api/options.c runtime/api/queries.c runtime/api/run.c runtime/api/session.c \
    runtime/api/spawn.c runtime/api/status.c statprof/statprof.c gcprof/gcprof.c \
    analysis/record/output_file.c
lib_librtprof_so_0_LDFLAGS = $(AM_LDFLAGS) $(SHARED) -Wl,-soname,librtprof.so.0 -Wl,-rpath,'$$ORIGIN'
lib_librtprof_so_0_LDADD = libprofile.a libbase.a lib/librtprof-agent.so.0 $(MSGPACK_LIBS) -lm \
    $(GC_ALWAYS_LIBS)

librecorder_a_SOURCES = \
    analysis/record/address_index.c \
    analysis/record/catalog.c analysis/record/frames.c analysis/record/image.c \
    analysis/record/image_threads.c analysis/record/live_objects.c analysis/record/mappings.c \
    analysis/record/output_file.c analysis/record/recorder.c analysis/record/ring_read.c \
    analysis/record/samples.c analysis/record/server.c analysis/symbols/source_lines.c \
    analysis/symbols/symbol_table.c analysis/symbols/symbols.c formats/writer.c

libreport_a_SOURCES = \
    formats/folded.c formats/json.c tools/command_line.c tools/report/catalogue.c \
    tools/report/dump_view.c tools/report/gc_view.c tools/report/measure_views.c \
    tools/report/options.c tools/report/plain_formats.c tools/report/summary_view.c \
    tools/report/table.c

offline_libs = libreport.a librecorder.a libprofile.a libbase.a
system_libs = $(MSGPACK_LIBS) $(DW_LIBS) $(PROTOBUF_LIBS) $(ZLIB_LIBS) -liberty -lm

lib_rtprof_recorder_SOURCES = tools/api_recorder.c
lib_rtprof_recorder_LDFLAGS = $(AM_LDFLAGS)
lib_rtprof_recorder_LDADD = $(offline_libs) $(system_libs)

bin_rt_record_SOURCES = \
    tools/record/diagnosis.c tools/record/environment.c tools/record/main.c \
    tools/record/options.c tools/record/program.c
bin_rt_record_LDFLAGS = $(AM_LDFLAGS)
bin_rt_record_LDADD = $(offline_libs) $(system_libs)

bin_rt_report_SOURCES = tools/report/main.c
bin_rt_report_LDFLAGS = $(AM_LDFLAGS)
bin_rt_report_LDADD = $(offline_libs) $(system_libs)

# ---- pkg-config, and the links that -lrtprof finds ----

development_links = lib/librtprof.so lib/librtprof-agent.so

all-local: $(development_links)

lib/%.so: lib/%.so.0
	$(AM_V_GEN)$(LN_S) -f $(<F) $@

# pkg-config wants spaces escaped. This is redone at every make, since `make prefix=...` is allowed.
escaped = $(subst $() ,\\\\ ,$(1))
wrap_flags = -Wl$(shell echo 'flags: EACH_WRAPPED(FLAG)' | $(CPP) $(AM_CPPFLAGS) $(CPPFLAGS) -P \
    -include gcprof/wrap.h '-DFLAG(type,name,...)=,--wrap=GC_##name' - | $(SED) -n 's/ //g; s/^flags://p')
%.pc: $(srcdir)/runtime/%.pc.in FORCE
	@$(SED) -e "s|@libdir[@]|$(call escaped,$(libdir))|" -e "s|@version[@]|$(VERSION)|" \
	    -e "s|@includedir[@]|$(call escaped,$(includedir))|" \
	    $(if $(findstring static,$@),-e "s|@wrapflags[@]|$(wrap_flags)|") $< >$@
FORCE:

install-data-hook:
	cd "$(DESTDIR)$(libdir)" && for name in $(notdir $(development_links)); do \
	    $(LN_S) -f $$name.0 $$name; done

uninstall-hook:
	cd "$(DESTDIR)$(libdir)" && rm -f $(notdir $(development_links))

# Headers, tests and documents are listed by pattern, so that none can be forgotten.
distributed = $(patsubst $(srcdir)/%,%,$(shell find $(addprefix $(srcdir)/,$(1)) -type f $(2)))
EXTRA_DIST += $(call distributed,base runtime statprof gcprof formats analysis tools,-name '*.h') \
    $(call distributed,docs examples tests,! -name '*.o' ! -name '*.pyc' ! -name '*.log' \
        ! -name '*.trs' ! -name .dirstamp ! -path '*/.deps/*' ! -name '*_test')

# A unit test is tests/unit/NAME_test.c; list it in check_PROGRAMS and TESTS.
LDADD = $(offline_libs) $(system_libs) $(CMOCKA_LIBS)

include build-aux/make/core-tests.am
include build-aux/make/hosts.am
include build-aux/make/heap.am
include build-aux/make/context.am
include build-aux/make/calls.am
include build-aux/make/lines.am
include build-aux/make/scheme.am
include build-aux/make/reports.am
include build-aux/make/fleet.am
