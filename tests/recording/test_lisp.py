"""The Lisp interface, against what the profiled code is known to do."""
import re
from pathlib import Path

import pytest

from harness import BUILD, folded, record, report, report_json, run, under
from lisp import ecl, needs_ecl

pytestmark = needs_ecl

PROGRAM = f"""(load "{BUILD}/lib/rtprof/rtprof.lisp" :verbose nil)
(defvar *kept* nil)
(defun take (megabytes)
  (push (make-array (* megabytes 1000000) :element-type '(unsigned-byte 8)) *kept*) nil)
(defun small () (take 10) nil)
(defun large () (take 30) nil)
(defun spin (seconds)
  (loop with end = (+ (get-internal-run-time) (* seconds internal-time-units-per-second))
        while (< (get-internal-run-time) end) do (dotimes (i 20000))))
(defun nap () (sleep 0.4) nil)
"""


def lisp(text, compiled=False, status=0):
    with open("app.lisp", "w") as file:
        file.write(text)
    with open("base.lisp", "w") as file:
        file.write(PROGRAM)
    load = '(load (compile-file "app.lisp" :verbose nil))' if compiled else '(load "app.lisp")'
    return run(*ecl('(load "base.lisp")', load), status=status)


def rows(text):
    """Each numbered row's total, by its function."""
    found = re.findall(r"^ +\d+((?: +[\d.]+){4,6})  (.+)$", text, re.MULTILINE)
    return {name: float(figures.split()[2]) for figures, name in found}


@pytest.mark.parametrize("compiled", [False, True], ids=["bytecode", "compiled"])
def test_with_profiling_reports_its_body_and_returns_its_values(compiled):
    output = lisp("""(defun outside ()
                       (rtprof:with-profiling (:mode :alloc :loop 2) (small) (large) (values 1 2)))
                     (print (multiple-value-list (outside)))""", compiled).stdout
    totals = rows(output)
    assert (totals["small"], totals["large"]) == pytest.approx((20, 60), abs=1)
    assert "(1 2)" in output and "outside" not in totals
    stacks = folded("alloc", "samples.msgpack")
    assert {frames[:2] for frames, size in stacks.items() if size > 5e6} == \
        {("with-profiling", "small"), ("with-profiling", "large")}


def test_cpu_time_leaves_out_waiting_and_wall_time_has_it():
    cpu, wall = (rows(lisp(f"(rtprof:with-profiling (:mode {mode}) (spin 0.4) (nap))").stdout)
                 for mode in (":cpu", ":time"))
    assert cpu["spin"] == pytest.approx(0.4, rel=0.15) and cpu.get("nap", 0) < 0.04
    assert wall["nap"] > 0.34 and wall["spin"] > 0.34


def test_stretches_add_up_until_a_reset_and_the_graph_has_callers_and_callees():
    output = lisp("""(setf rtprof:*sampling-mode* :alloc)
        (rtprof:start-profiling) (large) (rtprof:reset)
        (rtprof:start-profiling) (small) (rtprof:stop-profiling) (large)
        (rtprof:with-profiling (:reset nil :report nil) (small) (large))
        (rtprof:report :type :graph)""").stdout
    (block,) = (block for block in re.split("-{70,}\n", output) if "take" in rows(block))
    lines = [(line.split()[-1], round(float(line.split()[-3]))) for line in block.splitlines()]
    assert lines[:4] == [("large", 30), ("small", 20), ("take", 50), ("make-array", 50)]


def test_a_throw_ends_the_profile_and_the_next_one_starts():
    output = lisp("""(catch 'out (rtprof:with-profiling (:output "first") (small) (throw 'out nil)))
        (rtprof:with-profiling (:mode :alloc :output nil) (large))""").stdout
    assert under(folded("alloc", "first"), "small") == pytest.approx(10e6, rel=0.1)
    assert "small" not in rows(output) and rows(output)["large"] == pytest.approx(30, abs=1)


def test_labels_and_a_snapshot_under_rt_record():
    with open("app.lisp", "w") as file:
        file.write(PROGRAM + """(rtprof:with-labels (:job (string (code-char 955)) "n" 1)
            (ignore-errors (rtprof:with-labels (:job 'inner) (small) (error "out")))
            (large))
          (assert (null (rtprof:label :job))) (take 5) (rtprof:heap-snapshot)""")
    record(*ecl('(load "app.lisp")'))
    for value, size in (("inner", 10e6), ("λ", 30e6)):
        stacks = folded("alloc", "--label", f"job={value}", "--label", "n=1")
        assert under(stacks, "take") == pytest.approx(size, rel=0.1)
    assert "*kept*" in report("why") and report_json()["complete"]


def test_mistakes_are_named():
    mistakes = {"(rtprof:report)": "there is no profile",
                "(rtprof:with-profiling (:mode :speed))": "use :cpu, :alloc or :time",
                "(rtprof:start-profiling :sample-interval 0)": "use from 0.0001 to 1 second",
                '(rtprof:start-profiling :output "missing/file")': "missing/file",
                '(setf (rtprof:label "a=b") 1)': "has no =",
                "(rtprof:with-profiling () (rtprof:report))": "until its body ends",
                "(rtprof:report :max -1)": ":MAX is -1",
                "(rtprof:with-profiling () (rtprof:with-profiling ()))": "recording already"}
    handler = '(rtprof:profiler-error (e) (format t "~&>~a~%" e))'
    output = lisp("".join(f"(handler-case {form} {handler})" for form in mistakes)).stdout
    told = re.findall("^>.*", output, re.MULTILINE)
    assert len(told) == len(mistakes)
    assert all(words in line for words, line in zip(mistakes.values(), told))


def test_require_finds_it_through_a_link_in_ecls_folder():
    Path("rtprof.lisp").symlink_to(BUILD / "lib/rtprof/rtprof.lisp")
    form = "(rtprof:with-profiling (:mode :alloc) (make-array 9000000))"
    output = run(*ecl("(require :rtprof)", form), env={"ECLDIR": f"{Path.cwd()}/"}).stdout
    assert rows(output)["make-array"] == pytest.approx(72, abs=1)
    assert "call-repeatedly" not in output
