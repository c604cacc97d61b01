dnl A language's plugin is built if it can be. It links no runtime, but reads the runtime's private
dnl structures, which any release may change; so its sources are tried here, and a failure leaves
dnl the language out rather than stop the build. Crystal's and Nix's need no headers.

dnl RTPROF_LANGUAGE(VARIABLE, NAME, FOLDER, FLAGS, SOURCES, OTHER-TEST)
dnl With have_VARIABLE=yes, sets it to no unless SOURCES, under languages/FOLDER, compile.
AC_DEFUN([RTPROF_LANGUAGE], [
AS_IF([test $have_$1 = yes], [
    AC_MSG_CHECKING([whether the support for $2 builds])
    (
        m4_default([$6], [true]) || exit
        for rtprof_source in m4_foreach_w([pattern], [$5], ["$srcdir"/languages/$3/pattern ]); do
            $CC -std=gnu11 -fsyntax-only -D_GNU_SOURCE -include confdefs.h -I"$srcdir" $GC_CFLAGS \
                $DW_CFLAGS $4 $CPPFLAGS $CFLAGS "$rtprof_source" || exit
        done
    ) >&AS_MESSAGE_LOG_FD 2>&1 || have_$1=no
    AC_MSG_RESULT([$have_$1])
    AS_IF([test $have_$1 = no],
          [AC_MSG_WARN([rtprof does not build with this $2, so its programs will show only native frames; config.log says why])])
])
AM_CONDITIONAL([HAVE_]m4_toupper([$1]), [test $have_$1 = yes])
])

AC_ARG_WITH([guile], [AS_HELP_STRING([--without-guile], [leave out the support for Guile])])
have_guile=no
have_guile22=no
AS_IF([test "$with_guile" != no], [
    PKG_CHECK_MODULES([GUILE], [guile-3.0], [have_guile=yes], [:])
    PKG_CHECK_MODULES([GUILE22], [guile-2.2], [have_guile22=yes], [:])
])
AC_PATH_PROGS([GUILD], [guild-3.0 guild3.0 guild], [false])
dnl The (rtprof) module also links Guile, and is compiled by it.
rtprof_guile_works() {
    echo 'void scm_init_guile(void); int main(void) { scm_init_guile(); }' >conftest.c &&
        $CC $CFLAGS $LDFLAGS conftest.c -o conftest $GUILE_LIBS &&
        echo '(cond-expand (guile-3 #t))' >conftest.scm &&
        GUILE_AUTO_COMPILE=0 $GUILD compile -o conftest.go conftest.scm
}
RTPROF_LANGUAGE([guile], [Guile 3.0], [guile], [$GUILE_CFLAGS], [*.c */*.c], [rtprof_guile_works])
RTPROF_LANGUAGE([guile22], [Guile 2.2], [guile], [$GUILE22_CFLAGS], [plugin.c handler/*.c])
AS_IF([test $have_guile = yes], [AC_DEFINE([HAVE_GUILE])], [test "$with_guile" = yes],
      [AC_MSG_ERROR([Guile 3.0 is missing or unusable; on Debian, install guile-3.0-dev])])

AC_ARG_WITH([ecl], [AS_HELP_STRING([--without-ecl], [leave out the support for ECL])])
have_ecl=no
dnl As the Makefile compiles. Under C23, the default from gcc 15, ECL 21's headers are an error.
rtprof_given_cflags=$CFLAGS
CFLAGS="-std=gnu11 $CFLAGS"
AS_IF([test "$with_ecl" != no], [AC_CHECK_HEADER([ecl/ecl.h], [have_ecl=yes], [], [ ])])
AS_IF([test $have_ecl = yes],
      [AC_CHECK_MEMBERS([struct cl_env_struct.ihs_stack, struct ecl_core_struct.libraries,
                         struct ecl_symbol.sfdef], [], [], [#include <ecl/ecl.h>])])
CFLAGS=$rtprof_given_cflags
AC_PATH_PROG([ECL], [ecl], [false])
RTPROF_LANGUAGE([ecl], [ECL], [ecl], [], [*.c */*.c])
AS_IF([test "$with_ecl" = yes && test $have_ecl = no],
      [AC_MSG_ERROR([ECL's headers are missing or unusable; on Debian, install libecl-dev])])

AS_IF([test $have_guile = no && test "$with_guile" != no],
      [AC_MSG_WARN([no Scheme names without Guile 3.0's headers (guile-3.0-dev)])])
AS_IF([test $have_ecl = no && test "$with_ecl" != no],
      [AC_MSG_WARN([no Lisp names without ECL's headers (libecl-dev)])])
