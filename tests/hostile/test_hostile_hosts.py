"""The host must not notice: each hostile host behaves the same at 10 kHz as unprofiled."""
import os

import pytest

from harness import HOSTS, folded, record, report_json, run, under

ROUNDS = int(os.environ.get("RTPROF_SOAK_ROUNDS", "2"))
SOURCES = sorted(path.name for path in (HOSTS / "hostile").glob("*.c*"))
HARD = ["--hz", "10000", "--alloc-interval", "16K"]
# Every round takes the next of these, so that a soak covers the optional probes too.
EXTRAS = [[], ["--wall"], [], ["--heap"], []]


def build(hosts, source):
    return hosts.build(f"hostile/{source}", api=source == "starts_and_stops.c")


@pytest.mark.parametrize("source", SOURCES)
def test_output_is_unchanged(hosts, source):
    host = build(hosts, source)
    expected = run(host).stdout
    assert expected
    for round_number in range(ROUNDS):
        extra = EXTRAS[round_number % len(EXTRAS)]
        assert record(*HARD, *extra, "--", host, timeout=60).stdout == expected
        totals = report_json()
        assert totals["complete"]
        assert source == "scribbles.c" or totals["cpu_samples"] and totals["allocation_samples"]


def test_thousands_of_starts_and_stops(hosts):
    assert run(build(hosts, "starts_and_stops.c"), env={"STARTS": "3000"}).stdout.startswith("0 ")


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


def test_each_exec_is_a_process_of_its_own(hosts):
    record(*HARD, build(hosts, "execs.c"))
    assert report_json()["processes"] == 6
