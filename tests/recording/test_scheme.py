"""The (rtprof) module, as a replacement for Guile's (statprof)."""
import re
from pathlib import Path

import pytest

from harness import (BUILD, about, facts, folded, records, report, report_json, run, sampling_error,
                     under)
from scheme import guile_fixture, line_of, needs_module  # noqa: F401

pytestmark = needs_module

PROFILER_FRAME = re.compile(r"rtprof|statprof|call_thunk|run_thunk|profile-thunk")


def test_has_every_export_and_keyword_of_statprof(guile):
    assert guile.value("""
        (define (keywords procedure)
          (map car (or (assq-ref (or (program-arguments-alist procedure) '()) 'keyword) '())))
        (define ours (resolve-interface '(rtprof)))
        (define missing
          (module-map
           (lambda (name variable)
             (let ((theirs (variable-ref variable)) (mine (module-ref ours name)))
               (if (procedure? theirs)
                   (lset-difference eq? (keywords theirs) (keywords mine))
                   '())))
           (resolve-interface '(statprof))))
        (write (list (length missing) (concatenate missing)))
        """, modules="(system vm program) (srfi srfi-1)") == "(27 ())"


def test_the_example_in_guiles_manual(guile):
    output = guile.run("(statprof (lambda () (map 1+ (iota 1000000)) #f) #:hz 1000)").stdout
    assert output.startswith("%     cumulative   self\n") and "map1" in output
    stacks = folded("cpu", "--thread", "guile", "samples.msgpack")
    deep = [frames for frames in stacks if "map1" in frames]
    assert deep and all(frames[0].startswith("lambda") for frames in deep)


def test_returns_values_loops_and_cuts_at_the_thunk(guile):
    output = guile.run("""
        (define runs 0)
        (define (job) (set! runs (1+ runs)) (light) (values runs "two"))
        (write (descend 3 (lambda ()
          (call-with-values (lambda () (statprof job #:loop 2 #:hz 5000)) list))))""").stdout
    assert output.endswith('(((((2 "two")))))')
    stacks = folded("cpu", "samples.msgpack")
    assert {frames[0] for frames in stacks if "light" in frames} == {"job"}
    assert not [frame for frames in stacks for frame in frames if PROFILER_FRAME.search(frame)]
    assert under(stacks, "light") / 1e9 == about(2 * 0.2)


@pytest.mark.parametrize("thunk, root", [("job", "job"), ("(make-parameter 1)", "[thunk]")])
def test_samples_on_the_way_into_the_thunk_start_at_it_too(guile, thunk, root):
    guile.run(f"(define (job) 1) (statprof {thunk} #:loop 300000 #:hz 10000)")
    stacks = folded("cpu", "--thread", "guile", "samples.msgpack")
    assert root in {frames[0] for frames in stacks}
    assert not [frame for frames in stacks for frame in frames if PROFILER_FRAME.search(frame)]


def test_with_statprof_takes_keywords_and_a_port(guile):
    output = guile.run("""
        (write (with-statprof #:hz 1000 #:port (current-error-port) #:display-style 'tree
                 (spin 1)
                 (light)))""")
    assert output.stdout == "light"
    assert re.search(r"total +self +procedure.*work.scm:\d+:light", output.stderr, re.S)


@pytest.mark.parametrize("escape", [
    "(catch 'out (lambda () (profile (lambda () (throw 'out)))) list)",
    "(call-with-prompt 'tag (lambda () (profile (lambda () (abort-to-prompt 'tag)))) list)",
    "(call/cc (lambda (k) (profile (lambda () (k 1)))))",
    "(call/cc (lambda (k) (profile (lambda () (sort '(2 1) (lambda (a b) (k 1)))))))",
])
def test_a_non_local_exit_prints_the_table_and_leaves_the_profiler_usable(guile, escape):
    output = guile.run(f"""
        (define (profile leave) (statprof (lambda () (light) (leave)) #:hz 1000))
        {escape}
        (write (statprof-active?))
        (profile list)""").stdout
    first, second = output.split("#f")
    assert ":light" in first and ":light" in second


def test_a_continuation_may_come_back_into_the_thunk(guile):
    output = guile.run("""
        (define again #f)
        (define visits 0)
        (let ()
          (statprof (lambda () (call/cc (lambda (k) (set! again k))) (set! visits (1+ visits))))
          (when (< visits 3) (again #f)))
        (statprof light #:hz 1000)
        (write visits)""").stdout
    assert output.endswith("3") and ":light" in output


def test_exit_inside_the_thunk(guile):
    assert ":light" in guile.run("(statprof (lambda () (light) (exit 3)))", status=3).stdout
    assert report_json("samples.msgpack")["complete"]


def test_nested_starts_add_up_and_queries_agree(guile):
    output = guile.run("""
        (statprof-reset 0 1000 #f)
        (print-facts 'at-first (statprof-sample-count))
        (statprof-start) (statprof-start) (light) (statprof-stop)
        (print-facts 'so-far (statprof-accumulated-time) 'active (if (statprof-active?) 1 0))
        (statprof-stop)
        (light)
        (statprof-start) (heavy) (statprof-stop)
        (define (stats procedure) (statprof-call-data->stats (statprof-proc-call-data procedure)))
        (print-facts
         'light (statprof-stats-cum-secs-in-proc (stats light))
         'heavy (statprof-stats-cum-secs-in-proc (stats heavy))
         'seconds (statprof-accumulated-time)
         'samples (statprof-sample-count)
         'self (statprof-fold-call-data
                (lambda (data sum) (+ sum (statprof-call-data-self-samples data))) 0)
         'stacks (length (statprof-fetch-stacks))
         'tree (cadr (statprof-fetch-call-tree)))
        (write (list (statprof-stats-proc-name (stats heavy))
                     (basename (statprof-stats-proc-source (stats heavy)))
                     (statprof-stats-calls (stats heavy))
                     (statprof-stats-self-secs-per-call (stats heavy))
                     (statprof-proc-call-data fib)))""").stdout
    found = facts(output)
    assert (found["at-first"], found["active"]) == (0, 1) and found["so-far"] > 0
    assert found["samples"] == found["self"] == found["stacks"] == found["tree"]
    for name, truth in ("light", 0.2), ("heavy", 0.4):
        assert found[name] == about(truth)
    # Where the samples fall over 5 ms short of the threads' clocks, those give the total.
    sampled = report_json("samples.msgpack")["cpu_seconds"]
    clocked = sum(record[2].get("clocked_cpu_ns", 0) for record in records("samples.msgpack")[1:]
                  if record[0] == 16) / 1e9
    assert found["seconds"] == pytest.approx(clocked if clocked > sampled + 5e-3 else sampled, 1e-3)
    assert output.endswith(f'(heavy "work.scm:{line_of("(define (heavy")}" #f #f #f)')


def test_the_call_tree_folds_recursion_and_can_be_precise(guile):
    plain, precise = guile.run("""
        (define (job) (descend 50 light))
        (statprof job #:hz 1000 #:port (%make-void-port "w"))
        (write (statprof-fetch-call-tree)) (newline)
        (write (statprof-fetch-call-tree #:precise? #t))""").stdout.splitlines()
    first = line_of("(define (descend")
    assert re.findall(r"descend at \S*work.scm:(\d+)", plain) == [str(first)]
    assert str(first + 1) in re.findall(r"descend at \S*work.scm:(\d+)", precise)


def test_gcprof(guile):
    output = guile.run("(write (gcprof (lambda () (churn 400000)) #:loop 3))").stdout
    shares, triggers, allocations = output.split("\n\n")
    assert ":churn" in shares and ":churn" in triggers and ":churn" in allocations
    assert output.endswith("15")
    truth = 3 * 400000 * 128
    assert under(folded("alloc", "allocations.msgpack"), "churn") == pytest.approx(
        truth, abs=sampling_error(truth, 512 << 10))


def test_the_thunk_runs_when_it_cannot_be_profiled(guile):
    output = guile.run("""
        (write (statprof (lambda () 'ran) #:output "missing/file"))
        (statprof (lambda () (write (statprof (lambda () 'nested))) (light)) #:output #f)""")
    assert output.stdout.startswith("rannested%") and ":light" in output.stdout
    assert output.stderr.count("statprof: not profiling: ") == 2
    assert not list(Path().glob("*.msgpack"))


@pytest.mark.parametrize("call, message", [
    ("(statprof list #:hz 0)", "a positive number for #:hz"),
    ("(statprof list #:display-style 'pie)", "give flat, tree or anomalies"),
    ("(statprof list #:count-calls? '(all))", "all is not one of"),
    ("(statprof-start) (statprof-reset 0 100 #f)", "call statprof-stop first"),
    ('(rtprof-label-set! "a=b" 1)', "has no ="),
])
def test_bad_arguments_name_the_remedy(guile, call, message):
    assert message in guile.run(call, status=1).stderr


def test_labels_and_annotations(guile):
    assert guile.value("""
        (statprof
         (lambda ()
           (false-if-exception (with-rtprof-labels (('phase 'first) ("id" 7)) (light) (error "")))
           (list (with-rtprof-annotation "second phase" (heavy))))
         #:hz 1000)
        (write (rtprof-label-ref 'phase))""") == "#f"
    labelled = folded("cpu", "--label", "phase=first", "--label", "id=7", "samples.msgpack")
    assert under(labelled, "light") > 0 == under(labelled, "heavy")
    stacks = folded("cpu", "samples.msgpack")
    assert {frames[frames.index("heavy") - 1] for frames in stacks if "heavy" in frames} == {
        "second phase"}


def test_a_heap_snapshot_shows_what_is_kept(guile):
    output = guile.run("""
        (define hoard #f)
        (write (rtprof-heap-snapshot))
        (write (statprof (lambda () (set! hoard (iota 500000)) (rtprof-heap-snapshot))
                         #:port (%make-void-port "w")))""")
    assert output.stdout == "#f#t" and "rtprof-heap-snapshot: " in output.stderr
    assert re.search(r"8.0 MB .* 5000\d\d .* iota", report("why", "samples.msgpack"))


def test_an_installed_module_finds_its_extension_after_a_move(guile, tmp_path):
    run("make", "-s", "-C", BUILD, "install", f"DESTDIR={tmp_path}/stage", "prefix=/my tools",
        "libdir=/my tools/lib", "datadir=/my tools/share")
    prefix = (tmp_path / "stage" / "my tools").rename(tmp_path / "moved")
    output = run("guile", "--no-auto-compile", "-L", prefix / "share/guile/site/3.0",
                 "-C", prefix / "lib/guile/3.0/site-ccache", "-c", """
                 (use-modules (rtprof) (system vm program))
                 (statprof list)
                 (display (source:file (car (program-sources statprof))))""")
    assert (output.stdout.splitlines()[-1], output.stderr) == ("rtprof/running.scm", "")
