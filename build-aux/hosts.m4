dnl The language plugins are built when their runtime's headers are present. They link neither
dnl runtime, and find it in the profiled program.
AC_ARG_WITH([guile], [AS_HELP_STRING([--without-guile], [leave out the support for Guile])])
have_guile=no
AS_IF([test "$with_guile" != no],
      [PKG_CHECK_MODULES([GUILE], [guile-3.0], [have_guile=yes], [have_guile=no])])
AS_IF([test "$with_guile" = yes && test $have_guile = no],
      [AC_MSG_ERROR([Guile 3.0 is missing; on Debian, install guile-3.0-dev])])
AC_PATH_PROGS([GUILE], [guile-3.0 guile3.0 guile])
AC_PATH_PROGS([GUILD], [guild-3.0 guild3.0 guild])
AS_IF([test $have_guile = yes], [AC_DEFINE([HAVE_GUILE])])
AM_CONDITIONAL([HAVE_GUILE], [test $have_guile = yes])
have_guile22=no
AS_IF([test "$with_guile" != no],
      [PKG_CHECK_MODULES([GUILE22], [guile-2.2], [have_guile22=yes], [have_guile22=no])])
AM_CONDITIONAL([HAVE_GUILE22], [test $have_guile22 = yes])

AC_ARG_WITH([ecl], [AS_HELP_STRING([--without-ecl], [leave out the support for ECL])])
have_ecl=no
AS_IF([test "$with_ecl" != no], [AC_CHECK_HEADER([ecl/ecl.h], [have_ecl=yes], [], [ ])])
AS_IF([test "$with_ecl" = yes && test $have_ecl = no],
      [AC_MSG_ERROR([ECL's headers are missing; on Debian, install libecl-dev])])
AM_CONDITIONAL([HAVE_ECL], [test $have_ecl = yes])
