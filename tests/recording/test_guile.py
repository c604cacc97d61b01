"""Scheme frames, names and types, in the unmodified guile and in programs that embed it."""
import math

import pytest

from harness import (BUILD, HOSTS, folded, record, report, report_json, run, sampling_error, under)

pytestmark = pytest.mark.skipif(not (BUILD / "lib" / "rtprof" / "guile.so").exists(),
                                reason="built without Guile")
GUILE = ["guile", "--no-auto-compile"]
JIT_ON_AND_OFF = pytest.mark.parametrize("threshold", ["1000", "-1"], ids=["jit", "no-jit"])
NO_INLINING = "'(#:partial-eval? #f)"
INTERVAL = 16384


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    directory = tmp_path_factory.mktemp("scheme")

    def compile_once(name):
        output = directory / f"{name}.go"
        if not output.exists():
            run(*GUILE, "-c", f'(compile-file "{HOSTS}/languages/{name}.scm" '
                f'#:output-file "{output}" #:opts {NO_INLINING})')
        return output
    return compile_once


@pytest.fixture(scope="module")
def shop(compiled):
    profile = compiled("shop").with_suffix(".msgpack")
    record("-o", profile, "--alloc-interval", INTERVAL, *program(compiled("shop"), "(main 200)"))
    return profile


def program(path, expression):
    return [*GUILE, "-c", f'(load-compiled "{path}") {expression}']


def has_run(stacks, *names):
    """Whether some stack has these frames, one after another."""
    return any(frames[i:i + len(names)] == names for frames in stacks for i in range(len(frames)))


def test_procedures_have_their_name_file_and_line(shop):
    table = report("cpu", "--top", "500", shop)
    assert "shop.scm:13:make-records" in table and "shop.scm:22:médiane" in table


def test_a_stack_runs_from_scheme_through_c_and_back(shop):
    assert has_run(folded("cpu", shop), "main", "médiane", "sort", "lambda@shop.scm:24")
    through_sort = [frames[frames.index("sort"):] for frames in folded("cpu", "--native", shop)
                    if "médiane" in frames and frames[-1] == "lambda@shop.scm:24"]
    assert any("scm_call_n" in frames for frames in through_sort)
    assert not under(folded("cpu", shop), "scm_call_n")


def test_stacks_are_complete_without_guesses(shop):
    totals = report_json(shop)
    assert totals["truncated_stacks"] <= 0.02 * totals["cpu_samples"]
    assert totals["recovered_stacks"] <= 0.1 * totals["cpu_samples"]


@pytest.mark.parametrize("procedure, kind, truth", [
    ("make-pairs", "pair", 200 * 10000 * 16), ("make-records", "<item>", 200 * 10000 * 32),
    ("make-strings", "string", 200 * 1000 * (128 + 32)), ("remember!", "vector", 2000 * 4016),
    ("compiled-in-memory", "vector", 2000 * 8016)])
def test_allocations_have_their_procedure_and_type(shop, procedure, kind, truth):
    of_type = under(folded("alloc", "--type", kind, shop), procedure)
    assert abs(of_type - truth) < sampling_error(truth, INTERVAL) + 0.03 * truth
    assert of_type > 0.97 * under(folded("alloc", shop), procedure)


def test_at_interval_one_every_object_is_typed_and_counted(compiled):
    record("--hz", "0", "--alloc-interval", "1", *program(
        compiled("waiting"), "(make-list 5000 0)"))
    assert under(folded("alloc", "--label", "type=pair"), "make-list") >= 5000 * 16


def test_the_first_screen_names_the_users_procedure_as_the_leak(shop):
    live = next(line for line in report(shop).splitlines() if line.startswith("Live"))
    assert "remember!" in live and "shop.scm:20" in live


@JIT_ON_AND_OFF
def test_time_is_split_between_procedures_that_call_nothing(compiled, threshold):
    rounds = 5000 if threshold == "-1" else 30000
    record(*program(compiled("split"), f"(main {rounds})"), env={"GUILE_JIT_THRESHOLD": threshold})
    stacks = folded("cpu")
    three, one = under(stacks, "three-parts"), under(stacks, "one-part")
    totals = report_json()
    samples = totals["cpu_samples"] * (three + one) / (totals["cpu_seconds"] * 1e9)
    assert samples > 25
    assert abs(three / (three + one) - 0.75) < 0.02 + 5 * math.sqrt(0.75 * 0.25 / samples)
    assert not has_run(stacks, "three-parts", "one-part")


@JIT_ON_AND_OFF
def test_deep_recursion_continuations_threads_and_fork_survive(compiled, threshold):
    result = record("--hz", "10000", "--alloc-interval", "16K",
                    *program(compiled("control"), "(main)"), timeout=60,
                    env={"GUILE_JIT_THRESHOLD": threshold})
    assert result.stdout == "done\n"
    assert report_json()["processes"] == 2
    stacks = folded("cpu")
    assert has_run(stacks, "grow-stack", "descend", "descend")
    assert all(under(stacks, name) for name in ("re-enter", "generate", "escape-through-c"))
    assert under(folded("gcprof"), "descend-allocating")


def test_the_default_ring_loses_nothing_of_deep_stacks_in_several_threads(compiled):
    record(*program(compiled("control"), "(main)"))
    assert under(folded("cpu"), "descend") and report_json()["lost_records"] == 0


def test_a_blocked_thread_has_its_scheme_frames(compiled):
    record("--wall", *program(compiled("waiting"), "(main)"))
    assert has_run(folded("wall"), "wait-a-while", "usleep")


def test_an_auto_compiled_script_has_its_procedures_on_the_first_run_and_the_next(tmp_path):
    script = tmp_path / "app.scm"
    script.write_text("(define (fib n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2)))))\n(fib 34)\n")
    for compiles in (True, False):
        result = record("guile", "--auto-compile", script, env={"XDG_CACHE_HOME": str(tmp_path)})
        assert (";;; compiling" in result.stderr) == compiles
        assert "app.scm:1:fib" in report("cpu", "--top", "500")
        assert "lambda@:" not in report("cpu", "--format", "folded")


def test_an_anonymous_procedure_from_a_string_is_named_by_its_line():
    source = r"\n\n(lambda (n) (let loop ((i 0)) (when (< i n) (loop (+ i 1)))))"
    record(*GUILE, "-c", "(use-modules (system base compile))"
           f"""((read-and-compile (open-input-string "{source}") #:to 'value) 50000000)""")
    assert under(folded("cpu"), "lambda@line-3")


def test_a_guile_that_is_loaded_late_is_detected(hosts, compiled):
    record(hosts.build("languages/loads_runtime.c"), "libguile-3.0.so.1",
           f'(load-compiled "{compiled("split")}") (main 10000)')
    assert has_run(folded("cpu"), "main", "three-parts")


@pytest.fixture(params=["-pie", "-no-pie"])
def embedder(hosts, compiled, request):
    flags = run("pkg-config", "--cflags", "--libs", "guile-3.0").stdout.split()
    return hosts.build("languages/embeds_guile.c", request.param, api=True, libs=flags), \
        compiled("embedded")


def test_c_and_scheme_frames_alternate_in_an_embedding_program(embedder):
    record(*embedder, "(outer-scheme)")
    assert has_run(folded("cpu"), "outer-scheme", "c-calls-back", "c_calls_back", "inner-scheme",
                   "c-burn", "c_burn")


@pytest.mark.parametrize("expression, root", [
    ("(outside profile-from-c inner-scheme)", ("c_thunk", "inner-scheme", "c-burn")),
    ("(outside profile-from-scheme inner-scheme)", ("inner-scheme", "c-burn")),
    ("(outside profile-from-scheme tail-calls)", ("tail-calls", "inner-scheme", "c-burn")),
    ("(outside profile-from-scheme deep)", ("deep", "descend", "descend"))])
def test_stacks_start_at_the_thunk(embedder, expression, root):
    run(*embedder, expression)
    stacks = folded("cpu", "samples.msgpack")
    assert {frames[:len(root)] for frames in stacks if "c_burn" in frames} == {root}
    assert not under(stacks, "outside")
