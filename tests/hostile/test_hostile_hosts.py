"""The host must not notice: each hostile host behaves the same at 10 kHz as unprofiled."""
import os

import pytest

from collectors import STATIC
from counting import INSTRUMENT, Calls
from harness import API_FLAGS, HOSTS, PATIENCE, folded, record, report_json, run, under

ROUNDS = int(os.environ.get("RTPROF_SOAK_ROUNDS", "1"))
SOURCES = sorted(path.name for path in (HOSTS / "hostile").glob("*.c*"))
HARD = ["--hz", 10000 if PATIENCE == 1 else 1000,  # an emulator is over ten times slower
        "--alloc-interval", "16K"]
MODES = ["", "--wall", "--heap --collect-at-exit", "--calls", "--malloc"]


def build(hosts, source, *flags):
    return hosts.build(f"hostile/{source}", *flags, api=source == "starts_and_stops.c")


def check_the_probes_ran(source, mode):
    totals = report_json()
    assert totals["cpu_samples"] and totals["allocation_samples"]
    if mode == "--wall":
        assert report_json("wall")["samples"]
    elif "--heap" in mode and source == "thread_churn.c":
        # Its cancelled threads leave the collector disabled, with or without the profiler.
        assert "the collector was disabled" in " ".join(totals["warnings"])
    elif "--heap" in mode:
        assert report_json("why")["snapshot"]["collection"]
    elif mode == "--calls":
        assert report_json("calls")["calls"]
    elif mode == "--malloc":
        assert "patched" not in " ".join(totals["warnings"])


def check_unchanged(host, source, mode):
    expected = run(host).stdout
    assert expected
    for _ in range(ROUNDS):
        assert record(*HARD, *mode.split(), "--", host, timeout=60).stdout == expected
        assert report_json()["complete"]
        if source != "scribbles.c":
            check_the_probes_ran(source, mode)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("source", SOURCES)
def test_output_is_unchanged(hosts, source, mode):
    host = build(hosts, source, *([INSTRUMENT] if mode == "--calls" else []))
    check_unchanged(host, source, mode)


# One mode has every hook but that on GC_malloc_kind; a soak has time for the others.
@pytest.mark.parametrize("mode", MODES if ROUNDS > 1 else ["--heap --collect-at-exit"])
@pytest.mark.parametrize("source", SOURCES)
def test_output_is_unchanged_with_a_static_collector(hosts, source, mode):
    host = hosts.build(f"hostile/{source}", *([INSTRUMENT] if mode == "--calls" else []),
                       libs=(*STATIC, *(API_FLAGS if source == "starts_and_stops.c" else [])))
    check_unchanged(host, source, mode)


def test_thousands_of_starts_and_stops(hosts):
    assert run(build(hosts, "starts_and_stops.c"), env={"STARTS": "3000"}).stdout.startswith("0 ")


def test_a_handler_may_install_itself_during_a_start_or_stop(hosts):
    assert run(hosts.build("rearms.c", api=True), timeout=60).stdout == "done\n"


@pytest.mark.parametrize("source, view, function", [
    ("forks.c", "cpu", "in_child"),
    ("forks.c", "alloc", "in_child"),
    ("closes_descriptors.c", "cpu", "after_closing"),
    ("finalizers.c", "alloc", "after_escapes"),
    ("small_stacks.c", "cpu", "in_fiber"),
    ("own_signals.c", "cpu", "main"),
    ("own_signals.c", "gcprof", "main"),
    ("blocks_signals.c", "cpu", "[unsampled thread]"),
    ("thread_churn.c", "alloc", "allocate_late"),
])
def test_the_profile_goes_on(hosts, source, view, function):
    record(*HARD, build(hosts, source))
    assert under(folded(view), function) > 0


def test_fiber_stacks_end_at_their_function(hosts):
    record(*HARD, build(hosts, "small_stacks.c"))
    assert {stack[0] for stack in folded("cpu") if "in_fiber" in stack} == {"in_fiber"}


def test_calls_at_the_end_of_a_stack_are_counted_or_reported(hosts):
    record("--calls", build(hosts, "small_stacks.c", INSTRUMENT))
    calls = Calls()
    assert calls.counts["spin"] == 3 * 8 and calls.report["missed_calls"] == 10


def test_each_exec_is_a_process_of_its_own(hosts):
    record(*HARD, build(hosts, "execs.c"))
    assert report_json()["processes"] == 7
