"""Exact calls, traces, line counts and memoization in Guile, through its VM hooks."""
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import RT_RECORD, folded, report, report_json, run, under
from scheme import guile_fixture, line_of, needs_module  # noqa: F401

pytestmark = needs_module

FIB_10, FIB_15, FIB_25 = 177, 1973, 242785


def functions(view="calls", path="samples.msgpack"):
    return {function["name"]: function for function in report_json(view, path)["functions"]}


def calls(path="samples.msgpack"):
    return {name: function["calls"] for name, function in functions(path=path).items()}


def pairs():
    return {(pair["caller"], pair["callee"]): pair["calls"]
            for pair in report_json("calls", "samples.msgpack")["pairs"]}


def test_fib_is_exact_and_the_hooks_do_not_show(guile):
    output = guile.run("""
        (define (job) (list (fib 25)))
        (job)
        (statprof job #:count-calls? #t #:hz 5000)
        (write (list (statprof-call-data-calls (statprof-proc-call-data fib))
                     (vm-engine) (vm-trace-level)))""",
                       modules="(rtprof) (work) (system vm vm)").stdout
    assert output.endswith(f"({FIB_25} regular 0)")
    assert re.search(rf"^ *[1-9]\d+\.\d+ .* {FIB_25} .*work.scm:\d+:fib$", output, re.M)
    assert (calls()["job"], calls()["fib"]) == (1, FIB_25)
    stacks = folded("cpu", "samples.msgpack")
    assert {frames[-1] for frames in stacks if "fib" in frames} == {"fib", "[profiler]"}
    assert not re.search("rtprof|hook|dwarf|debug", str(list(stacks)))


def test_start_and_stop_count_in_code_that_is_already_running(guile):
    guile.run("""
        (define (job)
          (spin 10000000)
          (statprof-reset 0 10000 #t)
          (statprof-start) (fib 15) (statprof-stop)
          (fib 10)
          (statprof-start) (fib 10) (statprof-stop))
        (job)""")
    assert calls()["fib"] == FIB_15 + FIB_10
    assert not [name for name in calls() if "prof" in name]


def test_tail_calls_replace_their_caller(guile):
    guile.run("(define (job) (list (ping 50000))) (statprof job #:count-calls? #t)")
    assert {pair: count for pair, count in pairs().items() if {"ping", "pong"} & set(pair)} == {
        ("job", "ping"): 50001, ("job", "pong"): 50000}


@pytest.mark.parametrize("escape", [
    "(catch 'out (lambda () (descend 4 (lambda () (throw 'out)))) list)",
    "(call-with-prompt 'tag (lambda () (descend 4 (lambda () (abort-to-prompt 'tag)))) list)",
    "(call/cc (lambda (k) (descend 4 (lambda () (k 1)))))",
    "(call/cc (lambda (k) (sort '(2 1) (lambda (a b) (descend 4 (lambda () (k 1)))))))",
])
def test_counts_stay_exact_after_a_non_local_exit(guile, escape):
    guile.run(f"""
        (define (job) (do ((i 0 (1+ i))) ((= i 100)) {escape} (fib 10)))
        (statprof job #:count-calls? #t)""")
    assert (calls()["descend"], calls()["fib"]) == (500, 100 * FIB_10)
    assert pairs()["job", "fib"] == 100


@pytest.mark.parametrize("ending, status",
                         [("(exit 3)", 3), ("(primitive-exit 4)", 4), ("(car (fib 1))", 1)])
def test_counts_survive_the_programs_end(guile, ending, status):
    guile.run(f"(statprof (lambda () (ping 9) (descend 4 (lambda () {ending}))) #:count-calls? #t)",
              status=status)
    assert (calls()["ping"], calls()["descend"]) == (10, 5)


def test_new_threads_are_counted(guile):
    guile.run("""
        (define (spawn thunk) (call-with-new-thread thunk))
        (define (parent) (let ((child (spawn (lambda () (fib 15))))) (fib 15) (join-thread child)))
        (statprof (lambda () (for-each join-thread (map spawn (list parent parent parent))))
                  #:count-calls? #t)""", modules="(rtprof) (work) (ice-9 threads)")
    assert calls()["fib"] == 6 * FIB_15


def test_a_thread_that_was_waiting_is_counted(guile):
    guile.run("""
        (define gate (pipe))
        (define ready (pipe))
        (define (tell pipe) (write-char #\\x (cdr pipe)) (force-output (cdr pipe)))
        (define worker (begin-thread (fib 25) (tell ready) (read-char (car gate)) (fib 15)))
        (read-char (car ready))
        (statprof (lambda () (tell gate) (join-thread worker)) #:count-calls? #t)""",
              modules="(rtprof) (work) (ice-9 threads)")
    assert calls()["fib"] == FIB_15
    assert "before counting began" in " ".join(report_json("samples.msgpack")["warnings"])


def test_the_programs_own_hook_works_beside_ours(guile):
    assert guile.value("""
        (define seen 0)
        (define (job) (fib 10))
        (vm-add-apply-hook!
         (lambda (frame) (when (eq? (frame-procedure-name frame) 'fib) (set! seen (1+ seen)))))
        (statprof job #:count-calls? #t)
        (write seen)""", modules="(rtprof) (work) (system vm vm)") == str(FIB_10)
    assert (calls()["job"], calls()["fib"]) == (1, FIB_10)


def test_builtins_and_named_procedures_can_be_left_out(guile):
    job = '(define (job) (list (greeting "you") (descend 2 (lambda () (fib 1)))))'
    guile.run(f"{job} (statprof job #:count-calls? #t)")
    assert calls()["string-append"] == 1
    guile.run(f"{job} (statprof job #:count-calls? '(no-builtins) #:skip '(descend))")
    assert not {"string-append", "descend"} & set(calls())
    assert pairs()["job", "fib"] == 1


def test_bytes_are_the_programs_alone(guile):
    guile.run("(define (job) (list (churn 10000))) (statprof job #:count-calls? #t)")
    assert functions()["job"]["allocated_bytes"] == pytest.approx(10000 * 128, rel=0.02)


def test_a_trace_has_every_call(guile):
    guile.run("(statprof (lambda () (fib 10)) #:count-calls? '(trace))")
    events = json.loads(report("calls", "--format", "chrome", "samples.msgpack"))["traceEvents"]
    assert sum(event.get("name") == "fib" and event["ph"] in "BX" for event in events) == FIB_10


def test_instructions_per_line_equal_what_guiles_own_hook_sees(guile):
    output = guile.run("""
        (define (job) (loop-nest (vector 0 0) 3 4))
        (define (show-line frame)
          (when (eq? (frame-procedure-name frame) 'loop-nest)
            (print-facts 'line (source:line-for-user (frame-source frame)))))
        (statprof job #:count-calls? '(lines) #:port (%make-void-port "w"))
        (set-vm-engine! 'debug)
        (vm-add-next-hook! show-line)
        (set-vm-trace-level! 1)
        (call-with-vm job)""", modules="(rtprof) (work) (system vm vm) (system vm program)").stdout
    counted = {line["line"]: line["instructions"]
               for line in report_json("lines", "samples.msgpack")["lines"]
               if line["function"] == "loop-nest" and line["instructions"]}
    assert counted == Counter(int(line.split()[1]) for line in output.splitlines())
    assert counted[line_of("; inner")] >= 3 * 4


def test_memo_compares_contents(guile):
    guile.run("""
        (define (job)
          (do ((i 0 (1+ i))) ((= i 200))
            (greeting (string-copy "you"))
            (squares (iota 20))
            (stamp "same")
            (remember 1)
            (total (append (iota 100) (list i)))
            (total (circular-list-head i))))
        (define (circular-list-head i) (let ((ring (list i))) (set-cdr! ring ring) (list ring)))
        (statprof job #:count-calls? '(memo))""")
    found = functions("memo")
    assert found["greeting"]["repeats"] == found["squares"]["repeats"] == 199
    assert not {"stamp", "remember", "total"} & set(found)


def test_rt_record_counts_an_unmodified_script(guile):
    Path("script.scm").write_text("""
        (use-modules (work) (ice-9 threads))
        (join-thread (begin-thread (fib 15)))
        (display (fib 15))
        (exit 3)""")
    run("guile", "script.scm", env=guile.environment, status=3)
    output = run(RT_RECORD, "-q", "--calls", "--", "guile", "script.scm", env=guile.environment,
                 status=3)
    assert (output.stdout, output.stderr) == ("610", "")
    assert calls("profile.msgpack")["fib"] == 2 * FIB_15
    assert under(folded("cpu", "profile.msgpack"), "scm_c_run_hookn") == 0


def test_a_program_that_embeds_guile_is_told_to_use_the_module(guile, hosts):
    flags = run("pkg-config", "--cflags", "--libs", "guile-3.0").stdout.split()
    embedder = hosts.build("scheme/embedder.c", libs=flags)
    run(RT_RECORD, "-q", "--calls", embedder, "(iota 10)")
    assert "#:count-calls? #t" in " ".join(report_json("profile.msgpack")["warnings"])
    run(embedder, "(use-modules (rtprof) (work)) (with-statprof #:count-calls? #t (fib 10))",
        env=guile.environment)
    assert calls()["fib"] == FIB_10


def test_a_collection_inside_the_instruction_hook_keeps_the_programs_values(guile):
    # The hook allocates when it first meets an instruction, as it does after each of these calls.
    sums = "(display (+ (one) (one) (one)))" * 100
    Path("sums.scm").write_text(f"""
        (use-modules (rtprof))
        (define one (const 1))
        (statprof (lambda () {sums}) #:count-calls? '(lines) #:port (%make-void-port "w"))""")
    # In another process, since the compiler leaves a large heap that is seldom collected.
    run("guile", "-c", '(compile-file "sums.scm")', env=guile.environment)
    result = run("guile", "sums.scm", env={**guile.environment, "GC_FREE_SPACE_DIVISOR": "30"})
    assert result.stdout == "3" * 100
