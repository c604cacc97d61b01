"""A language whose headers rtprof cannot use is left out, and the rest is built."""
import re
from pathlib import Path

from harness import SOURCE, needs, run

CHANGED = "struct all_has_changed { int since; };\n"


def test_unusable_headers_leave_their_languages_out():
    include = Path("include").resolve()
    for header in ("libguile.h", "ecl/ecl.h"):
        (include / header).parent.mkdir(exist_ok=True)
        (include / header).write_text(CHANGED)
    guile = [f"GUILE{series}_{kind}={flags}" for series in ("", "22")
             for kind, flags in (("CFLAGS", f"-I{include}"), ("LIBS", "-lguile-3.0"))]
    result = run(SOURCE / "configure", "-q", "--disable-dependency-tracking",
                 f"CPPFLAGS=-I{include}", *guile)
    assert re.findall(r"does not build with this ([\w .]+),", result.stderr) == \
        ["Guile 3.0", "Guile 2.2", "ECL"]
    commands = run("make", "-n").stdout
    assert "bin/rt-record" in commands and not re.search("languages/(guile|ecl)/", commands)


@needs("ecl")
def test_a_compiler_that_defaults_to_c23_still_builds_them():
    """There `bool` is a keyword, which older ECLs define."""
    compiler = Path("c23").resolve()
    Path("keyword.h").write_text("typedef _Bool bool;\n")
    compiler.write_text('#!/bin/sh\ncase "$*" in *-std=gnu11*) exec cc "$@" ;; esac\n'
                        f'exec cc -include {compiler.parent}/keyword.h "$@"\n')
    compiler.chmod(0o755)
    run(SOURCE / "configure", "-q", "--disable-dependency-tracking", "--with-ecl", f"CC={compiler}")
    assert "languages/ecl/" in run("make", "-n").stdout
