"""Runs Scheme text in a real Guile that finds the build tree's (rtprof) module."""
import os
from pathlib import Path

import pytest

from harness import BUILD, HOSTS, run

COMPILED = BUILD / "lib" / "guile" / "3.0" / "site-ccache"
WORK = HOSTS / "scheme" / "work.scm"

needs_module = pytest.mark.skipif(not (COMPILED / "rtprof.go").exists(),
                                  reason="rtprof was built without Guile")


def line_of(text):
    return next(number for number, line in enumerate(WORK.read_text().splitlines(), 1)
                if text in line)


class Guile:
    def __init__(self, cache):
        self.environment = {
            "GUILE_LOAD_PATH": f"{BUILD}/share/guile/site/3.0{os.pathsep}{WORK.parent}",
            "GUILE_LOAD_COMPILED_PATH": str(COMPILED),
            "GUILE_AUTO_COMPILE": "1",
            "XDG_CACHE_HOME": str(cache)}
        run("guile", "-c", "(use-modules (work))", env=self.environment)

    def run(self, text, modules="(rtprof) (work)", env=None, **options):
        """Guile compiles the text, as it does any script."""
        Path("script.scm").write_text(f"(use-modules {modules})\n{text}\n")
        return run("guile", "script.scm", env={**self.environment, **(env or {})}, **options)

    def value(self, text, **options):
        """What the text wrote on its last line."""
        return self.run(text, **options).stdout.splitlines()[-1]


@pytest.fixture(scope="session", name="guile")
def guile_fixture(tmp_path_factory):
    return Guile(tmp_path_factory.mktemp("guile-cache"))
