"""Guile 3.0 and 2.2 as people run them: interpreted, on a first run, with GOOPS, in LilyPond."""
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, HOSTS, facts, folded, needs, record, report, report_json, run, under

SCHEME = HOSTS / "languages"
SPIN = "(define (spin n) (do ((i 0 (+ i 1))) ((= i n))))"
METHODS = ["area (<shape> <top>)", "area (<circle> <integer>)", "area (<string> . <top>)"]


def plugin(name):
    return pytest.mark.skipif(not (BUILD / "lib" / "rtprof" / name).exists(),
                              reason=f"built without {name}")


@pytest.fixture(params=[pytest.param("3.0", marks=plugin("guile.so")),
                        pytest.param("2.2", marks=plugin("guile-2.2.so"))])
def guile(request):
    return [f"guile-{request.param}", "--no-auto-compile"]


def compile_file(guile, name):
    run(*guile, "-c", f'(compile-file "{SCHEME}/{name}.scm" #:output-file "{name}.go" '
        "#:opts '(#:partial-eval? #f))")
    return f'(load-compiled "{name}.go")'


def has_run(stacks, *names):
    return any(frames[i:i + len(names)] == names for frames in stacks for i in range(len(frames)))


def test_interpreted_procedures_have_the_shares_that_they_measured(guile):
    # With helpers marking, the program's clock would count time that is in no Scheme stack.
    truth = facts(record("--hz", "1000", *guile, "-l", SCHEME / "interpreted.scm", "-c",
                         "(main 70)").stdout)
    stacks = folded("cpu")
    assert len(truth) == 7
    for name, time in truth.items():
        share = under(stacks, name) / sum(under(stacks, each) for each in truth)
        assert share == pytest.approx(time / sum(truth.values()), abs=0.05), name
    assert sum(under(stacks, name) for name in truth) > 0.9 * sum(truth.values())
    assert has_run(stacks, "main", "increments", "decrements", "fib")
    assert has_run(stacks, "main", "sorts", "sort", "sorts")
    assert under(stacks, "multiplies") and not under(stacks, "alias")
    assert "eval.scm" not in report("cpu", "--format", "folded")


@pytest.mark.parametrize("text", [
    f"{SPIN} (spin 1000000)", '(primitive-load "spin.scm") (spin 1000000)',
    f"(eval '(begin {SPIN} (spin 1000000)) (make-fresh-user-module))",
    f"(let () {SPIN} (spin 1000000) spin)",
    f"(use-modules (ice-9 threads)) {SPIN} (join-thread (begin-thread (spin 1000000)))"],
    ids=["command", "primitive-load", "eval", "local", "thread"])
def test_every_way_into_the_evaluator_gives_names(guile, text):
    Path("spin.scm").write_text(SPIN)
    record("--alloc-interval", "64K", *guile, "-c", text)
    stacks = folded("alloc")
    assert under(stacks, "spin") > 0.9 * 1000000 * 16 and under(folded("cpu"), "spin")


def test_every_clause_of_a_case_lambda_has_its_name(guile):
    record("--alloc-interval", "64K", *guile, "-c", """
        (define (take megabytes) (make-string (* megabytes 1000000) #\\a) #f)
        (define clauses (case-lambda ((a) (take 5) a) ((a b) (take 6) a) ((a b c) (take 7) a)))
        (clauses 1) (clauses 1 2) (clauses 1 2 3)""")
    assert under(folded("alloc"), "clauses") == pytest.approx(18e6, rel=0.03)


def test_a_module_may_be_its_own_submodule(guile):
    record("--alloc-interval", "64K", *guile, "-c", f"""
        (define app (resolve-module '(app)))
        (for-each (lambda (name) (module-define-submodule! app name app)) '(a b c d))
        {SPIN} (spin 200000)""")
    assert under(folded("alloc"), "spin") > 0.7 * 200000 * 16


def test_collections_during_a_search_do_not_use_up_the_room_for_names(guile):
    record("--wall", "--hz", "2000", "--alloc-interval", "8K", *guile, "-c", f"""
        (use-modules (ice-9 threads) (oop goops))
        (define done? #f)
        (define thread (begin-thread (while (not done?) (gc) (usleep 500))))
        (do ((i 0 (+ i 1))) ((= i 60)) (primitive-eval '(begin {SPIN} (spin 3000))))
        (set! done? #t) (join-thread thread)""")
    assert "room to name" not in " ".join(report_json()["warnings"])


def test_procedures_that_pass_too_quickly_to_be_named_are_reported(guile):
    record("--alloc-interval", "64K", *guile, "-c", """
        (do ((i 0 (+ i 1))) ((= i 600))
          (let ((name (symbol-append 'step (gensym))))
            (primitive-eval
              `(define (,name n) (if (> n 0) (begin (make-vector 1000) (,name (- n 1))))))
            ((module-ref (current-module) name) 20)))""")
    named = sum(size for frames, size in folded("alloc").items()
                if any(frame.startswith("step") for frame in frames))
    is_named = named > 0.9 * 600 * 20 * 8000
    assert is_named or "faster than rtprof may search" in " ".join(report_json()["warnings"])


def test_top_level_forms_are_not_reported_as_lost_names(guile):
    record("--alloc-interval", "64K", *guile, "-c", """
        (do ((i 0 (+ i 1))) ((= i 2000)) (primitive-eval '(vector-length (make-vector 9000))))""")
    assert under(folded("alloc"), "make-vector") > 0.8 * 2000 * 72000
    assert "faster than" not in " ".join(report_json()["warnings"])


def test_freed_code_does_not_lend_its_name_to_new_code(guile):
    record("--alloc-interval", "16K", *guile, "-c", """
        (do ((i 0 (+ i 1))) ((= i 6))
          (let ((name (string->symbol (simple-format #f "step-~A" i))))
            (primitive-eval `(define (,name n) (do ((i 0 (+ i 1))) ((= i n)) (make-vector 100))))
            ((module-ref (current-module) name) 10000)
            (module-set! (current-module) name #f)
            (gc) (gc)))""")
    stacks = folded("alloc")
    for i in range(6):
        assert under(stacks, f"step-{i}") > 0.8 * 10000 * 808
        assert under(stacks, f"step-{i}") == pytest.approx(under(stacks, "step-0"), rel=0.25)


def test_a_deep_interpreted_recursion_is_one_frame_and_keeps_its_callers(guile):
    record("--alloc-interval", "64K", *guile, "-c", """
        (define (descend n) (if (= n 0) 0 (+ 1 (descend (- n 1)))))
        (define (inner) (+ 1 (descend 50000)))
        (define (outer) (+ 1 (inner)))
        (do ((i 0 (+ i 1))) ((= i 5)) (outer))""")
    assert {frames[-3:] for frames in folded("alloc") if "descend" in frames} == {
        ("outer", "inner", "descend")}


def test_a_blocked_interpreted_procedure_is_named(guile):
    record("--wall", *guile, "-c", "(define (waits) (usleep 600000) 0) (waits)")
    assert has_run(folded("wall"), "waits", "usleep")


def test_a_collection_keeps_the_frames_of_another_thread(guile):
    record("--wall", *guile, "-c", """
        (use-modules (ice-9 threads))
        (define (waits) (+ 1 (begin (usleep 400000) (usleep 1000000))))
        (define thread (begin-thread (waits)))
        (usleep 100000) (gc) (join-thread thread)""")
    assert under(folded("wall"), "waits") > 0.9e9


@plugin("guile-2.2.so")
def test_compiled_code_has_its_names_lines_and_primitives_in_guile_2_2():
    guile = ["guile-2.2", "--no-auto-compile"]
    record(*guile, "-c", compile_file(guile, "shop") + "(main 60)")
    assert "shop.scm:13:make-records" in report("cpu", "--top", "500")
    assert has_run(folded("cpu"), "main", "médiane", "sort", "lambda@shop.scm:24")
    totals = report_json()
    assert totals["truncated_stacks"] <= 0.02 * totals["cpu_samples"]
    assert "libguile" not in " ".join(totals["warnings"])


@pytest.mark.parametrize("is_compiled", [True, False], ids=["compiled", "interpreted"])
def test_methods_show_their_generic_and_specializers(guile, is_compiled):
    load = compile_file(guile, "shapes") if is_compiled else f'(load "{SCHEME}/shapes.scm")'
    record(*guile, "-c", f"{load} (main {200000 if is_compiled else 10000})")
    stacks = folded("cpu")
    assert all(under(stacks, name) for name in METHODS)
    assert has_run(stacks, METHODS[1], METHODS[0])
    assert not any(frames[-1].startswith("lambda@shapes.scm:1") for frames in stacks
                   if "main" in frames[4:])
    if is_compiled:
        assert re.search(rf"shapes.scm:\d+:{re.escape(METHODS[0])}", report("cpu"))


def test_auto_compilation_is_one_frame_and_is_not_ranked(guile, tmp_path):
    Path("table.scm").write_text("""(define-module (table))
        (define (fill) (make-list 1000000 0))
        (define table (cons (fill) 0))""")
    Path("app.scm").write_text("(use-modules (table))\n(define kept (cons (iota 500000) 0))\n")
    record("--alloc-interval", "64K", guile[0], "--auto-compile", "-L", ".", "app.scm",
           env={"XDG_CACHE_HOME": str(tmp_path)})
    stacks = folded("alloc")
    compiling = [frames for frames in stacks if "[auto-compilation]" in frames]
    assert compiling and all(frames[-1] == "[auto-compilation]" for frames in compiling)
    assert not under(stacks, "compile-file")
    # The module is loaded while app.scm is compiled, but that is the program's own work.
    assert under(stacks, "make-list") == pytest.approx(16e6, rel=0.6)
    rankings, note = report().split("Note: Guile first compiled")
    assert "[auto-compilation]" not in rankings and "[auto-compilation]" in note
    assert re.search(r"Allocates +[3-9]\d% make-list", rankings)


def test_a_program_that_calls_the_compiler_keeps_its_frames(guile):
    record(*guile, "-c", f'(catch #t (lambda () (compile-file "{SCHEME}/split.scm" '
           '#:output-file "split.go")) list)')
    stacks = folded("alloc")
    assert under(stacks, "compile-file") and not under(stacks, "[auto-compilation]")


@plugin("guile-2.2.so")
@needs("lilypond")
def test_a_scores_slow_callback_is_on_the_first_screen():
    shutil.copy(SCHEME / "slow_callback.ly", "score.ly")
    record("lilypond", "--silent", "--svg", "score.ly")
    assert re.search(r"^Time .*\n?.* slow-color$", report(), re.M)
    stacks = folded("cpu")
    assert has_run(stacks, "slow-stem-length", "collatz-steps")
    assert any({"lilypond-main", "ly:book-process", "slow-color"} <= set(frames)
               for frames in stacks)
