"""The CPU clocks: their rate over a process's life, and their fairness to every kind of thread."""
import math
import re

import pytest

from harness import about, facts, folded, record, report, report_json, run, under


def rate_in(function):
    totals = report_json("--focus", function)
    return totals["cpu_samples"] / totals["cpu_seconds"]


def check_times(result):
    stacks = folded("cpu")
    assert facts(result.stdout)
    for function, seconds in facts(result.stdout).items():
        assert under(stacks, function) / 1e9 == about(seconds), function
    return stacks


def test_the_default_rate_slows_down_and_times_stay_right(hosts):
    check_times(record(hosts.build("clocks.c"), "ageing"))
    assert rate_in("young") > 900 or "Perf events are denied" in report()
    assert rate_in("old") == pytest.approx(100, rel=0.15)


def test_a_rate_that_was_asked_for_is_kept(hosts):
    check_times(record("--hz", 100, hosts.build("clocks.c"), "middle_age"))
    assert rate_in("middling") == pytest.approx(100, rel=0.15)


@pytest.mark.parametrize("kind, milliseconds, count, options", [
    ("thread", 1, 6000, []),
    ("thread", 6, 1000, ["--hz", 997]),
    ("thread", 6, 2400, ["--hz", 100]),
    ("thread", 50, 40, []),
    ("process", 1, 6000, []),
    ("process", 6, 1000, []),
    ("process", 50, 40, []),
])
def test_equal_halves_of_short_lives_read_as_equal(hosts, kind, milliseconds, count, options):
    # The busy thread would soon slow the default rate, and leave too few samples to judge by.
    rate = options or (["--hz", 997] if kind == "thread" else [])
    record(*rate, hosts.build("halves.c"), kind, milliseconds, count)
    stacks = folded("cpu")
    first, second = under(stacks, "first"), under(stacks, "second")
    # Four standard errors of a fair coin's share, since each life begins at a random phase.
    tolerance = 4 * 0.5 / math.sqrt(report_json("--focus", "request")["cpu_samples"])
    assert tolerance <= 0.06 or "Perf events are denied" in report(), "too few samples to judge by"
    assert first / (first + second) == pytest.approx(0.5, abs=tolerance)
    assert (first + second) / 1e9 == about(milliseconds * count / 1000, 0.15)


def test_threads_of_c11_and_of_timers_are_sampled_from_their_routine(hosts):
    stacks = check_times(record(hosts.build("clocks.c"), "other_threads"))
    for name in ("in_c11", "in_timer"):
        assert {stack[0] for stack in stacks if name in stack} == {name}


def test_short_threads_that_block_the_signal_are_counted_apart(hosts):
    truth = facts(record(hosts.build("clocks.c"), "blocked_threads").stdout)["blocked"]
    assert under(folded("cpu"), "[unsampled thread]") / 1e9 == about(truth)


def test_the_cost_of_a_fork_is_the_forks(hosts):
    truth = facts(record(hosts.build("clocks.c"), "forks").stdout)["fork"]
    in_fork = {stack: value for stack, value in folded("cpu").items() if stack[-1] == "fork"}
    assert sum(in_fork.values()) / 1e9 == about(truth, 0.15)


def test_a_snapshots_cost_is_the_profilers(hosts):
    record("--hz", 5000, "--heap", hosts.build("clocks.c"), "snapshots")
    stacks = folded("cpu")
    assert under(stacks, "[profiler]") > 0
    assert all(stack[-1] == "[profiler]" for stack in stacks if "[profiler]" in stack)
    assert not any(name in stack[-1] for stack in stacks for name in ("sigmask", "clone"))


def test_statprofs_total_is_right_at_a_low_rate(hosts):
    output = run(hosts.build("slow_rate.c", api=True)).stdout
    assert "Sample count: 1\n" in output
    total = float(re.search(r"Total time: ([\d.]+)", output)[1])
    assert total == about(facts(output)["work"], 0.05)


def test_threads_get_no_malloc_arena_from_the_agent(hosts):
    host = hosts.build("idle_threads.c")
    assert record(host).stdout == run(host).stdout == "arenas 1\n"


def test_a_set_of_labels_larger_than_the_ring_holds_up_no_sample(hosts):
    check_times(record("--ring-size", 4096, "--hz", 50, hosts.build("large_labels.c", api=True)))
    assert any("does not fit the ring" in warning for warning in report_json()["warnings"])
