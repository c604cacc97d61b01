"""Lisp names and bytecode frames in the unmodified ecl."""
import shutil

import pytest

from harness import HOSTS, folded, record, report, report_json, run
from lisp import ecl, needs_ecl

pytestmark = needs_ecl


def load(name):
    shutil.copy(HOSTS / "languages" / "words.lisp", ".")
    if name.endswith(".fas"):
        run(*ecl('(compile-file "words.lisp")'))
    return f'(load "{name}" :verbose nil)'


@pytest.mark.parametrize("name", ["words.lisp", "words.fas"], ids=["bytecode", "compiled"])
def test_lisp_functions_are_named_and_interleave_with_the_library(name):
    record("--alloc-interval", "64K", *ecl(load(name), "(run-all 300)"))
    callers = ("run-all", "sort", "fewer-steps", "count-steps")
    assert any(tuple(frame for frame in frames if frame in callers) == callers
               for frames in folded("cpu"))
    live = next(line for line in report().splitlines() if line.startswith("Live"))
    assert "archive-page" in live and "words.lisp:10" in live
    assert not any("ecl_interpret" in frames for frames in folded("cpu"))


def test_the_plugin_itself_is_in_no_stack():
    record("--hz", 10000, "--alloc-interval", 1, *ecl(load("words.lisp"), "(run-all 50)"))
    assert not any("walk_history" in frames for frames in folded("cpu", "--native"))


def test_each_bytecode_frame_is_the_callee_of_its_own_interpreter():
    record(*ecl(load("words.lisp"), "(run-all 100)"))
    callers = {frames[frames.index("fewer-steps") - 1] for frames in folded("cpu", "--native")
               if "fewer-steps" in frames}
    assert callers == {"ecl_interpret"}


def test_threads_have_their_frames_while_they_run_and_while_they_wait():
    record("--wall", "--hz", "10000", *ecl(
        load("words.lisp"), "(defun take-a-nap () (sleep 0.2) (run-all 30) nil)",
        "(mp:process-join (mp:process-run-function 'worker 'take-a-nap))"))
    assert any("take-a-nap" in frames and "sleep" in frames for frames in folded("wall"))
    assert any("take-a-nap" in frames and "count-steps" in frames for frames in folded("cpu"))


def test_an_ecl_that_differs_in_having_threads_is_told_so(hosts):
    library = hosts.build("languages/other_runtime.c", "-shared", "-fPIC")
    record(hosts.build("languages/loads_runtime.c"), library, "")
    warnings = str(report_json()["warnings"])
    assert "with threads that rtprof was built for: it has no threads" in warnings
