"""The numbers must be right: profiles against what the hosts measured themselves."""
import shutil

import pytest

from collectors import check_sites
from harness import (RT_RECORD, TICK, about, facts, folded, record, report, report_json, run,
                     sampling_error, under)


@pytest.mark.parametrize("interval", [512 * 1024, 16 * 1024])
def test_each_site_gets_its_bytes(hosts, interval):
    output = record("--seed", 7, "--alloc-interval", interval, "--ring-size", "32M",
                    hosts.build("sites.c"), 3000000).stdout
    stacks = check_sites(output, interval)
    assert not any(stack[-1].startswith(("GC_", "libgc")) for stack in stacks)


def test_interval_one_records_every_byte(hosts):
    output = record("--alloc-interval", 1, hosts.build("sites.c"), 100000).stdout
    stacks = folded("alloc")
    assert {site: under(stacks, site) for site in facts(output)} == facts(output)
    assert report_json()["lost_records"] == 0


@pytest.mark.parametrize("interval, rounds", [(1, 2000), (1000, 20000), (32768, 1000000),
                                              (524288, 3000000)])
def test_lists_of_one_size_from_gc_malloc_many_are_told_apart(hosts, interval, rounds):
    output = record("--seed", 3, "--alloc-interval", interval, "--ring-size", "32M",
                    hosts.build("two_lists.c"), rounds).stdout
    stacks = folded("alloc")
    assert len(facts(output)) == 4
    for site, truth in facts(output).items():
        error = sampling_error(truth, interval) if interval > 1 else 0
        assert abs(under(stacks, site) - truth) <= error, site


def test_a_seed_repeats_the_samples(hosts):
    def sample(seed):
        record("--hz", 0, "--seed", seed, hosts.build("sites.c"), 100000, env={"GC_DONT_GC": "1"})
        return folded("alloc")
    assert sample(5) == sample(5) != sample(6)


def check_times(result, period):
    stacks = folded("cpu")
    assert facts(result.stdout)
    for function, seconds in facts(result.stdout).items():
        # Samples come at a fixed period, so one phase is off by a few of them at most, and by
        # what a virtual machine's neighbours take.
        within = min(0.05 + 5 * period / seconds, 0.15)
        assert under(stacks, function) / 1e9 == about(seconds, within), function
    return stacks


def test_each_function_gets_its_time_at_the_rate_asked_for(hosts):
    check_times(record("--hz", 1000, hosts.build("times.c")), TICK)
    totals = report_json()
    denied = any("Perf events are denied" in warning for warning in totals["warnings"])
    assert denied or totals["cpu_samples"] / totals["cpu_seconds"] >= 950
    assert totals["truncated_stacks"] == 0


def test_without_perf_events_times_are_right_and_the_rate_is_reported(hosts):
    result = run(hosts.build("deny_perf.c"), RT_RECORD, "--hz", 1000, hosts.build("times.c"))
    check_times(result, 0.01)
    assert "Perf events are denied here: it reached" in report()


def test_time_in_system_calls_counts(hosts):
    check_times(record(hosts.build("times.c"), "kernel"), 2 * TICK)


def test_threads_get_their_own_time_and_start_at_their_routine(hosts):
    stacks = check_times(record(hosts.build("times.c"), "threads"), TICK)
    for name in ("left", "right"):
        assert {stack[0] for stack in stacks if name in stack} == {name}


def test_threads_that_end_before_a_tick_add_up(hosts):
    truth = facts(record(hosts.build("times.c"), "brief").stdout)["brief"]
    stacks = folded("cpu")
    # On a shared processor many in a row can fall between ticks, and their time has no stack.
    sampled, unsampled = (under(stacks, name) / 1e9 for name in ("brief", "[unsampled thread]"))
    assert sampled + unsampled == about(truth) and sampled > truth / 4


def test_marker_threads_count(hosts):
    truth = facts(record(hosts.build("times.c"), "markers").stdout)["markers"]
    marking = {frames: ns for frames, ns in folded("cpu").items() if "[gc marker]" in frames}
    assert under(marking, "mark_in_parallel") / 1e9 == pytest.approx(truth, rel=0.05)
    assert sum(folded("cpu", "--thread", "GC-marker").values()) == sum(marking.values())


def test_recursion_counts_once(hosts):
    check_times(record(hosts.build("times.c"), 300), TICK)
    view = report_json("cpu")
    assert max(function["cumulative"] for function in view["functions"]) <= view["total"]


def test_a_slow_handler_backs_off_and_keeps_the_weights(hosts):
    result = record("--hz", 20000, "--unwinder", "libunwind", hosts.build("times.c"), 100)
    truth = facts(result.stdout)["recurse"]
    assert under(folded("cpu"), "recurse") / 1e9 == about(truth, 0.15)
    assert "it reached" in report()


def test_the_cached_unwinder_agrees_with_libunwind(hosts):
    record("--unwinder", "compare", "--alloc-interval", "64K",
           hosts.build("hostile/loader_and_throw.cc"))
    totals = report_json()
    counts = totals["unwinder_comparison"]
    # libunwind cannot pass code without tables, such as the _init of each library that is loaded.
    unexplained = counts["different"] - totals["recovered_stacks"]
    assert counts["compared"] > 100 and unexplained <= counts["compared"] / 200


def test_a_library_loaded_at_the_address_of_another_has_its_own_names(hosts):
    libraries = [hosts.build("library.c", "-shared", "-fPIC", f"-DNAME={name}")
                 for name in ("alpha", "omega")]
    output = record(hosts.build("loads_libraries.c", libs=()), libraries[0], "alpha",
                    libraries[1], "omega", libraries[1], "omega").stdout
    assert len(set(output.split())) < 3
    stacks = folded("alloc")
    for name, truth in (("alpha", 56e6), ("omega", 112e6)):
        assert abs(under(stacks, name) - truth) < sampling_error(truth, 512 * 1024)


def test_names_outlive_the_program(hosts):
    shutil.copy(hosts.build("times.c"), "program")
    record("./program", 10)
    shutil.copy(hosts.build("sites.c"), "program")
    assert "times.c:" in report("cpu") and under(folded("cpu"), "recurse") > 0


def test_stripped_code_is_named_by_the_start_of_its_function(hosts):
    program = hosts.build("times.c")
    symbols = (line.split() for line in run("nm", program).stdout.splitlines())
    start = next(int(words[0], 16) for words in symbols if words[-1] == "recurse")
    run("strip", program, "-o", "bare")
    record("./bare", 10)
    view = report_json("cpu")
    assert view["functions"][0]["name"] == f"bare+{start:#x}"
    assert any("no symbols" in warning for warning in view["warnings"])


@pytest.mark.parametrize("flags", [(), ("-no-pie", "-fno-pie"), ("-O0",)])
def test_inlined_functions_have_their_own_frames(hosts, flags):
    record(hosts.build("times.c", *flags), 3)
    stacks = folded("cpu")
    assert max(stacks, key=stacks.get)[-6:] == ("main", *["recurse"] * 4, "burn")
