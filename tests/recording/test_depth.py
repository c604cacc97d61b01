"""Deep stacks keep both ends, against hosts that know who called what and how often."""
import pytest

from harness import (BUILD, HOSTS, SOURCE, facts, folded, needs, record,
                     report_json, run, under)

KINDS = {"north", "east", "south", "west"}
PAST_THE_LIMIT = 600000


def has_plugin(name):
    return pytest.mark.skipif(not (BUILD / "lib" / "rtprof" / f"{name}.so").exists(),
                              reason=f"built without {name}")


def at_bottom(view, *options):
    return {frames: value for frames, value in folded(view, *options).items() if "bottom" in frames}


def calls_in(stacks):
    return {pair for frames in stacks for pair in zip(frames, frames[1:])}


def recurse(hosts, shape, depth, *options, flags=()):
    return record("--alloc-interval", 1, *options, hosts.build("recursions.c", *flags, api=True),
                  shape, depth).stdout


def check_both_ends(printed):
    truth = facts(printed)
    objects, wall = at_bottom("alloc"), at_bottom("wall")
    size = sum(objects.values()) / 4
    for caller in "often", "seldom":
        assert under(objects, caller) == truth[caller] * size > 0
    asleep = {frames: ns for frames, ns in wall.items() if "clock_nanosleep" in frames}
    assert under(objects, "outer note") == 3 * size and under(objects, "inner note") == 4 * size
    for stacks in objects, asleep, at_bottom("cpu"):
        assert stacks and {frames[:2] for frames in stacks} <= {("run_both", "often"),
                                                                ("run_both", "seldom")}
    assert not report_json()["lost_records"]


@pytest.mark.parametrize("shape", ["self", "cycle", "random"])
def test_a_deep_recursion_is_folded_and_keeps_every_call(hosts, shape):
    printed = recurse(hosts, shape, 100000, "--wall")
    check_both_ends(printed)
    stacks = at_bottom("alloc")
    made = {tuple(line.split()[1:]) for line in printed.splitlines() if line.startswith("call")}
    for frames in stacks:
        assert {pair for pair in calls_in([frames]) if set(pair) <= KINDS} == made
        assert "halfway" in frames and len(frames) < 200
    assert report_json()["depth_limited_stacks"] == 0


@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",)])
def test_past_the_limit_the_middle_is_cut_and_reported(hosts, flags):
    check_both_ends(recurse(hosts, "cycle", PAST_THE_LIMIT, "--wall", "--hz", 100, flags=flags))
    assert all(frames.count("[truncated]") == 1 for frames in at_bottom("alloc"))
    totals = report_json()
    assert totals["depth_limited_stacks"] and "truncated" in " ".join(totals["warnings"])


def test_a_stack_within_max_depth_keeps_every_frame(hosts):
    recurse(hosts, "self", 3000, "--max-depth", 4000)
    assert {frames.count("north") for frames in at_bottom("alloc")} == {3001}


def test_max_depth_cuts_the_middle_of_what_does_not_fold(hosts):
    check_both_ends(recurse(hosts, "random", 500, "--wall", "--max-depth", 12))
    for frames in at_bottom("alloc", "--native"):
        assert frames.count("[truncated]") == 1 and len(frames) <= 13


def test_cut_allocation_stacks_are_reported_without_cpu_samples(hosts):
    recurse(hosts, "random", 500, "--hz", 0, "--max-depth", 12)
    assert "truncated" in " ".join(report_json()["warnings"])


def test_the_unwinders_are_compared_on_the_whole_of_a_deep_stack(hosts):
    recurse(hosts, "random", 5000, "--hz", 0, "--unwinder", "compare")
    stacks = report_json()["unwinder_comparison"]
    assert stacks["compared"] >= 4 and stacks["different"] == 0


def test_a_plugin_that_knows_nothing_of_folding_keeps_both_ends(hosts):
    plugin = hosts.build(str(SOURCE / "examples" / "plugin" / "tiny_plugin.c"), "-shared", "-fPIC",
                         f"-I{SOURCE}/include", libs=(f"-L{BUILD}/lib", "-lrtprof-agent"))
    record("--plugin", plugin, hosts.build("deep_tiny.c", "-rdynamic"))
    stacks = [frames for frames in folded("cpu") if "innermost" in frames]
    assert {pair for pair in calls_in(stacks) if "outermost" in pair or "odd" in pair} == {
        ("main", "outermost"), ("outermost", "odd"), ("odd", "even"), ("even", "odd")}


def check_callers(stacks, is_cut):
    assert under(stacks, "often") == pytest.approx(3 * under(stacks, "seldom"), rel=0.01)
    assert under(stacks, "main") == sum(stacks.values()) > 0
    assert {"[truncated]" in frames for frames in stacks} == {is_cut}


@has_plugin("guile")
@pytest.mark.parametrize("recursion, depth", [
    ("by-itself", 100000), ("ping", 100000), ("through-c", 2000),
    ("by-itself", 200000), ("ping", 200000)])
def test_guile(recursion, depth):
    guile = ["guile", "--no-auto-compile", "-c"]
    run(*guile, f'(compile-file "{HOSTS}/languages/recursions.scm" #:output-file "deep.go" '
        "#:opts '(#:partial-eval? #f))")
    record("--wall", "--hz", 100, *guile,
           f'(load-compiled "deep.go") (main {recursion} {depth})')
    check_callers(at_bottom("alloc"), depth > 100000)
    asleep = {frames: ns for frames, ns in at_bottom("wall").items() if "usleep" in frames}
    assert under(asleep, "often") + under(asleep, "seldom") == sum(asleep.values()) > 0
    calls = calls_in(at_bottom("alloc"))
    assert ("often", recursion) in calls
    assert (("ping", "pong") in calls) == (("pong", "ping") in calls) == (recursion == "ping")
    assert not {("ping", "ping"), ("pong", "pong")} & calls
    assert not report_json()["lost_records"]


@needs("ecl")
@has_plugin("ecl")
@pytest.mark.parametrize("depth, is_cut", [(100000, False), (270000, True)])
def test_ecl(depth, is_cut):
    record("--hz", 100, "--alloc-interval", "256K", "ecl", "--norc", "--eval",
           f'(progn (load "{HOSTS}/languages/recursions.lisp") (main {depth}) (ext:quit 0))')
    check_callers(at_bottom("alloc"), is_cut)
    assert {("often", "ping"), ("ping", "pong"), ("pong", "ping")} <= calls_in(at_bottom("alloc"))
