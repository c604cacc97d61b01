AC_PREREQ([2.69])
AC_INIT([rtprof], [0.1.0])
AC_CONFIG_SRCDIR([include/rtprof.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CPP
AC_PROG_RANLIB
AC_PROG_LN_S
AC_PROG_SED
AM_PROG_AR
PKG_PROG_PKG_CONFIG

AS_CASE([$host], [x86_64-*-linux-gnu* | aarch64-*-linux-gnu*], [],
        [AC_MSG_ERROR([rtprof runs only on x86-64 and AArch64 Linux, with glibc])])
AM_CONDITIONAL([AARCH64], [test $host_cpu = aarch64])
AC_CHECK_FUNC([_dl_find_object], [], [AC_MSG_ERROR([rtprof needs glibc 2.35 or later])])

dnl The agent must load on an older glibc than this one; see build-aux/make/portability.am.
AC_ARG_VAR([CC_FOR_BUILD], [C compiler for a program that runs during the build])
AS_IF([test "$cross_compiling" = yes], [: "${CC_FOR_BUILD=cc}"], [: "${CC_FOR_BUILD=$CC}"])
AC_CHECK_FUNC([__isoc23_strtol])
AM_CONDITIONAL([HAVE_C23_STRTOL], [test $ac_cv_func___isoc23_strtol = yes])
AS_CASE([$($CC $LDFLAGS -Wl,--help 2>&1)], [*nopack-relative-relocs*],
        [AC_SUBST([NO_PACKED_RELOCATIONS], [-Wl,-z,nopack-relative-relocs])])

PKG_CHECK_MODULES([GC], [bdw-gc >= 8.0])
dnl librtprof brings the collector in for programs that load it late, though it calls nothing there.
AC_SUBST([GC_ALWAYS_LIBS], ["-Wl,--no-as-needed $GC_LIBS -Wl,--as-needed"])
PKG_CHECK_MODULES([UNWIND], [libunwind-generic])
AC_DEFINE_UNQUOTED([LIBUNWIND_FOLDER], ["$($PKG_CONFIG --variable=libdir libunwind-generic)"])
PKG_CHECK_MODULES([DW], [libdw libelf])
PKG_CHECK_MODULES([MSGPACK], [msgpack-c], [], [PKG_CHECK_MODULES([MSGPACK], [msgpack])])
PKG_CHECK_MODULES([CAPSTONE], [capstone])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([PROTOBUF], [libprotobuf-c])
PKG_CHECK_MODULES([CURL], [libcurl])
AC_CHECK_LIB([iberty], [cplus_demangle], [:],
             [AC_MSG_ERROR([libiberty is missing; on Debian, install libiberty-dev])])
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test -z "$PROTOC_C"],
      [AC_MSG_ERROR([protoc-c is missing; on Debian, install protobuf-c-compiler])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test $have_cmocka = yes])

m4_include([build-aux/hosts.m4])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_ARG_ENABLE([debug], [AS_HELP_STRING([--enable-debug], [abort where a lock is not held])])
AS_IF([test "$enable_debug" = yes], [AC_DEFINE([RTPROF_DEBUG])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
