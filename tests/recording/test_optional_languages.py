"""A language whose headers rtprof cannot use is left out, and the rest is built."""
import re
from pathlib import Path

from harness import SOURCE, run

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
