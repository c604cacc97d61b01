"""Memory outside the collector, against what the host asked each allocator for."""
import json
from pathlib import Path

import pytest

from attaching import may_trace, record_for, running
from harness import (RT_RECORD, RT_REPORT, facts, folded, needs, record, report, report_json, run,
                     sampling_error, under)

HELD = 100e6  # by the host's modes `peak` and `leak`
INTERVAL = 64 * 1024
MALLOC = ("--malloc", "--seed", 1, "--alloc-interval", INTERVAL)
EXACT = ("--malloc", "--alloc-interval", 1)
ALLOCATORS = {"glibc": (), "tcmalloc": ("-l:libtcmalloc_minimal.so.4",),
              "jemalloc": ("-ljemalloc",),
              "jemalloc, static": ("-l:libjemalloc_pic.a", "-lm"),
              "jemalloc, unexported": ("-l:libjemalloc_pic.a", "-lm", "-static-libstdc++")}


def host(hosts, allocator="glibc"):
    return hosts.build("mallocs.cc", "-std=c++17", libs=("-lgc", *ALLOCATORS[allocator]))


def is_near(value, truth):
    return abs(value - truth) < sampling_error(truth, INTERVAL)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_way_to_allocate_counts_once_and_every_free_is_seen(hosts, allocator):
    program = host(hosts, allocator)
    output = record(*EXACT, program, "ways", 300).stdout
    assert output == run(program, "ways", 300).stdout and len(facts(output)) == 7
    allocated, live = folded("alloc", "--malloc"), folded("live", "--malloc")
    assert {site: under(allocated, site) for site in facts(output)} == facts(output)
    assert {site: under(live, site) for site in facts(output) if under(live, site)} == {
        "kept": 8 * 300}
    assert under(allocated, "by_collector") == 0 < under(folded("alloc"), "by_collector")
    assert under(folded("alloc"), "by_malloc") == 0
    assert "patched" not in " ".join(report_json()["warnings"])


def test_an_allocator_beside_its_callers_keeps_their_registers(hosts):
    program = hosts.build("own_allocator.c", libs=())
    assert record(*EXACT, program, timeout=20).stdout == run(program).stdout
    stacks = folded("alloc", "--malloc")
    assert [size for frames, size in stacks.items() if frames[-1] == "churn"] == [2000 * 40]


def test_a_block_outlives_a_failed_realloc(hosts):
    record(*EXACT, host(hosts), "resize")
    live = folded("live", "--malloc")
    assert (under(live, "not_resized"), under(live, "resized_in_place")) == (800, 999)


def test_blocks_are_followed_across_fork_and_exec(hosts):
    record(*EXACT, host(hosts), "family")
    allocated = folded("alloc", "--malloc")
    assert [under(allocated, site) for site in ("fill", "by_calloc", "not_resized")] == [
        200000, 300, 800]
    assert under(folded("live", "--malloc"), "fill") == 200000


@may_trace
def test_a_running_process_can_be_sampled_again_and_again(hosts):
    with running(host(hosts), "serve") as process:
        for _ in range(2):
            record_for(process.pid, 0.2, "--malloc")
            allocated = folded("alloc", "--malloc")
            assert under(allocated, "by_realloc") > 0 and under(allocated, "by_new") > 0
            assert report_json("live", "--malloc")["total"] < 2e6


def test_samples_are_unbiased(hosts):
    output = record(*MALLOC, host(hosts), "ways", 300000).stdout
    stacks = folded("alloc", "--malloc")
    assert [site for site, truth in facts(output).items()
            if is_near(under(stacks, site), truth)] == list(facts(output))


def test_the_peak_is_told_from_the_end_and_accounts_for_resident_memory(hosts):
    record(*MALLOC, host(hosts), "peak")
    summary = report_json()
    assert is_near(summary["malloc_peak_bytes"], HELD) and summary["malloc_live_bytes"] < 1e6
    assert is_near(under(folded("live", "--malloc", "--at", "peak"), "fill"), HELD)
    before_frees = f"{summary['wall_seconds'] - 0.2:.3f}s"
    resident = summary["resident"]
    assert is_near(resident["malloc_bytes"], HELD) and resident["other_bytes"] < HELD / 4
    parts = ("live_bytes", "heap_rest_bytes", "malloc_bytes", "other_bytes")
    assert sum(resident[part] for part in parts) == pytest.approx(resident["bytes"], abs=4)
    assert under(folded("live", "--malloc", "--from", before_frees), "fill") == 0
    assert is_near(under(folded("live", "--malloc", "--to", f"{resident['seconds']:.3f}s"), "fill"),
                   resident["malloc_bytes"])
    screen = report()
    assert "record with --malloc" not in screen and "Mallocs" in screen
    assert len(screen.splitlines()) <= 24 and max(map(len, screen.splitlines())) <= 80


def test_the_option_is_suggested_only_when_much_is_unexplained(hosts):
    record(host(hosts), "peak")
    assert "may be malloc's; record with --malloc" in report()
    assert "record with rt-record --malloc" in run(RT_REPORT, "alloc", "--malloc").stderr
    record(hosts.build("object_fates.c"), "leak")
    assert "Peak RSS" in report() and "--malloc" not in report()


def test_a_leak_grows_and_counts_once_over_rotated_files(hosts):
    record(*MALLOC, "--rotate", "200ms", host(hosts), "leak")
    files = sorted(Path().glob("profile*.msgpack"))
    view = report_json("live", "--malloc", *files)
    assert len(files) > 2 and is_near(view["total"], HELD) and is_near(view["malloc_bytes"], HELD)
    assert view["sites"][0]["name"] == "fill" and view["sites"][0]["growing"]


def test_exports_and_gates_have_it(hosts):
    record(*MALLOC, "-o", "old.msgpack", host(hosts), "ways", 10000)
    record(*MALLOC, host(hosts), "leak")
    total = report_json()["malloc_bytes"]
    profiles = json.loads(report("--format", "speedscope"))["profiles"]
    assert {"name": "Allocated through malloc", "endValue": total} in [
        {key: profile[key] for key in ("name", "endValue")} for profile in profiles]
    assert "Malloc_live_bytes" in report("--format", "callgrind")
    assert is_near(max(line["malloc_live_bytes"] for line in report_json("lines")["lines"]), HELD)
    run(RT_REPORT, "--base", "old.msgpack", "--fail-if", "malloc_live+10M", status=1)


@needs("guile")
def test_blocks_have_the_frames_of_the_language(tmp_path):
    Path("buffers.scm").write_text("""
        (use-modules (system foreign))
        (define malloc (pointer->procedure '* (dynamic-func "malloc" (dynamic-link)) (list size_t)))
        (define (reserve) (list (malloc 1000000)))
        (set! reserve reserve)
        (do ((i 0 (+ i 1))) ((= i 100)) (reserve))""")
    record(*MALLOC, "guile", "buffers.scm", env={"XDG_CACHE_HOME": str(tmp_path)})
    assert is_near(under(folded("live", "--malloc"), "reserve"), 100e6)


def test_options_that_make_no_sense_are_refused():
    refusal = run(RT_RECORD, "--malloc", "--alloc-interval", 0, "true", status=None)
    assert refusal.returncode and "drop --alloc-interval 0" in refusal.stderr
    assert "alloc and live views" in run(RT_REPORT, "gc", "--malloc", "x.msgpack", status=2).stderr
