"""Runs the unmodified ecl."""
import pytest

from harness import BUILD, needs

needs_ecl = [needs("ecl"), pytest.mark.skipif(not (BUILD / "lib" / "rtprof" / "ecl.so").exists(),
                                              reason="built without ECL")]


def ecl(*forms):
    """Each argument is read once those before it have run, and so may use their packages."""
    return ["ecl", "--norc", *(word for form in (*forms, "(ext:quit 0)")
                               for word in ("--eval", f"(progn {form})"))]
