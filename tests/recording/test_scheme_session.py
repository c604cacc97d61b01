"""The (rtprof) module at the REPL, under fibers, and with procedures of one name."""
import re
import subprocess
from pathlib import Path

import pytest

from harness import HOSTS, folded, run, under
from scheme import guile_fixture, needs_module  # noqa: F401

pytestmark = needs_module
SPIN = "(lambda (n) (do ((i 0 (+ i 1))) ((= n i))))"
SAMPLES = "(lambda (f) (and=> (statprof-proc-call-data f) statprof-call-data-cum-samples))"


def interpret(guile, text):
    Path("text.scm").write_text(f"(use-modules (rtprof) (system base compile))\n{text}")
    return run("guile", "-c", '(primitive-load "text.scm")', env=guile.environment).stdout


@pytest.mark.parametrize("make, steps", [("compile", 100000000), ("primitive-eval", 2000000)])
def test_a_procedure_has_its_own_samples_and_not_its_twins(guile, make, steps):
    text = f"""
        (define (twin) ({make} '{SPIN}))
        (define hot (twin)) (define never-called (twin))
        (statprof-reset 0 1000 #f #:output #f) (statprof-start) (hot {steps}) (statprof-stop)
        (write (cons (statprof-sample-count) (map {SAMPLES} (list hot never-called))))"""
    for output in guile.value(text, modules="(rtprof) (system base compile)"), \
            interpret(guile, text):
        total, hot, never = output.strip("()").split()
        assert never == "#f" and int(total) >= int(hot) > 0.6 * int(total)


def test_stacks_start_at_an_interpreted_thunk(guile):
    interpret(guile, f"""(define spin {SPIN}) (define (job) (spin 1000000))
                         (statprof job #:hz 1000)""")
    stacks = folded("cpu", "samples.msgpack")
    assert {frames[:2] for frames in stacks if "spin" in frames} == {("job", "spin")}


def test_a_methods_calls_and_samples_share_its_name(guile):
    output = guile.run(f"""
        (load "{HOSTS}/languages/shapes.scm")
        (statprof (lambda () (main 100000)) #:count-calls? #t #:hz 1000)""").stdout
    for specializers in "<shape> <top>", "<circle> <integer>":
        assert re.search(rf"^ *[1-9]\d*\.\d+ .* 5[01] .*:area \({specializers}\)$", output, re.M)


def test_the_state_arguments_of_statprof_are_accepted(guile):
    assert guile.value("""
        (define state #f)
        (statprof-reset 0 1000 #f) (statprof-start state) (light) (statprof-stop state)
        (statprof-display (current-output-port) state #:style 'tree)
        (statprof-display-anomalies state)
        (define count (statprof-sample-count state))
        (write (list (positive? (statprof-accumulated-time state))
                     (= count (length (statprof-fetch-stacks state)))
                     (= count (cadr (statprof-fetch-call-tree state #:precise? #t)))
                     (pair? (statprof-fold-call-data cons '() state))
                     (statprof-call-data-name (statprof-proc-call-data light state))))
        """) == "(#t #t #t #t light)"


def test_an_annotation_goes_with_a_procedure_that_yields(guile):
    assert guile.value("""
        (define (task name work)
          (lambda ()
            (with-rtprof-annotation name
              (work) (abort-to-prompt 'scheduler) (work) (values name 'done))))
        (define (step thunk) (call-with-prompt 'scheduler thunk identity))
        (statprof-reset 0 1000 #f) (statprof-start)
        (define paused (map step (list (task "first" light) (task "second" heavy))))
        (fib 30)
        (define results (map (lambda (resume) (call-with-values resume list)) paused))
        (statprof-stop)
        (write results)""") == '(("first" done) ("second" done))'
    stacks = folded("cpu", "samples.msgpack")
    for annotation, work in ("first", "light"), ("second", "heavy"):
        assert {frames.count(annotation) for frames in stacks if work in frames} == {1}
        assert under(stacks, work) > 0.95 * under(stacks, annotation)


def test_the_repl_has_commands_beside_profile(guile):
    Path("typed").write_text(",use (rtprof) (work)\n,help profile\n,rtprof (light) #:hz 500\n"
                             ",gcprof (length (iota 2000000)) #:alloc-interval 65536\n")
    with open("typed") as typed:
        output = run("guile", "-q", stdin=typed, stderr=subprocess.STDOUT,
                     env=guile.environment).stdout
    assert ",rtprof EXP" in output and ",gcprof EXP" in output and ",profile EXP" in output
    assert re.search(r"work.scm:\d+:light$", output, re.M)
    assert under(folded("alloc", "allocations.msgpack"), "iota") > 20e6
