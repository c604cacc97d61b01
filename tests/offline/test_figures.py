"""Figures that must agree with each other, and with the arithmetic of a known run."""
import gzip
import re
from pathlib import Path

import pytest

from harness import RT_REPORT, report, report_json, run
from synthetic import END, RESIDENT, Frame, Profile

MB = 10**6
MARK = Frame("GC_mark_from", "", 0, roles=3)


def test_the_paused_share_is_of_the_processes_that_run_side_by_side():
    """Four workers, each paused for 4 ms in every 10."""
    with Profile("profile.msgpack") as profile:
        for _ in range(100):
            for pid in range(101, 105):
                profile.collection(["work"], process=pid, pause_ns=4 * MB, dt_us=2500)
    assert report_json()["paused_share"] == pytest.approx(0.4, abs=0.005)
    assert "paused (40%)" in report() and "(40% of 4.0 s, summed over" in report("gc")


@pytest.mark.parametrize("limit", [{"duration_ns": 100 * MB}, {"max_samples": 10}])
def test_the_paused_share_is_of_the_time_before_the_limit(limit):
    profile = Profile("profile.msgpack", **limit)
    for _ in range(10):
        profile.collection(["main"], pause_ns=8 * MB, dt_us=10000)
    profile.write(END, 5 * MB, {"complete": 1, "reached_limit": 1})
    profile.close(ended=False)
    assert "paused (80%)" in report() and "stopped at its limit" in report()
    assert report_json()["wall_seconds"] == 5.1


def test_time_in_the_collector_is_a_part_of_the_total():
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main"], 600 * MB)
        profile.cpu(["main", MARK], 300 * MB)
        profile.collection(["main"], pause_ns=2000 * MB, dt_us=3 * MB)
    assert "Total time: 0.90 seconds (0.30 seconds in GC)\n" in report("cpu")
    assert "Total time: 0.90 seconds\nPaused for GC: 2.00 seconds of wall" in report("gcprof")


def write_small_heap(caps_live):
    with Profile("profile.msgpack", alloc_interval=MB, caps_live=caps_live) as profile:
        profile.allocation(["main", "keep"], 16, MB)
        profile.collection(["main"], heap_bytes=300000, unmapped_bytes=100000)


def test_a_profile_from_the_first_release_keeps_its_live_total():
    write_small_heap(caps_live=0)
    assert report_json("live")["live_bytes"] == pytest.approx(MB, rel=1e-4)


def test_live_bytes_never_exceed_the_heap():
    write_small_heap(caps_live=1)
    live = report_json("live")
    assert {live["live_bytes"], live["total"], live["sites"][0]["live_bytes"],
            live["described"][0]["live_bytes"], *live["described"][0]["history"]["live_bytes"],
            report_json("gc")["series"][0]["live_bytes"]} == {200000}


def write_leak(base_samples, leaks):
    with Profile("profile.msgpack", alloc_interval=MB) as profile:
        for _ in range(base_samples):
            profile.allocation(["main", "load"], 16, MB, dt_us=0)
        for count in leaks:
            for _ in range(count):
                profile.allocation(["main", "leak"], 16, MB, dt_us=0)
            profile.collection(["main"], dt_us=MB)


@pytest.mark.parametrize("base_samples, leaks, is_growing", [
    (1000, [1] * 12, True), (0, [0] * 48 + [1] * 12, True), (100, [5] * 30 + [0] * 30, False)],
    ids=["beside a large heap", "beginning late", "a plateau"])
def test_a_steady_leak_is_growing_on_every_screen(base_samples, leaks, is_growing):
    write_leak(base_samples, leaks)
    summary = report_json()
    assert summary["growing"] == report_json("live")["growing"] == is_growing
    assert [site["name"] for site in summary["sites"]["live"] if site["growing"]] == (
        ["leak"] if is_growing else [])
    assert ("live and growing" in report()) == is_growing


def test_gcprof_leads_with_shares_of_the_bytes():
    """Two equal allocators, of which the second happens to trigger every collection."""
    with Profile("profile.msgpack") as profile:
        for _ in range(50):
            for name in ("iota", "square"):
                profile.allocation(["main", name, "obtain"], 1000)
            profile.collection(["main", "square", "obtain"])
    shares, triggers = (
        {row[3].split(":")[-1]: float(row[0]) for row in map(str.split, table.splitlines())
         if len(row) == 4 and "app.c" in row[3]} for table in report("gcprof").split("\n\n"))
    assert shares == {"iota": 50, "square": 50, "main": 0}
    assert triggers == {"obtain": 100, "square": 0, "main": 0}


@pytest.mark.parametrize("weight_ns", [10**4, 10**6, 10**8])
def test_no_row_is_all_zeros(weight_ns):
    with Profile("profile.msgpack") as profile:
        profile.cpu(["_start", "main", "work"], 980 * weight_ns)
        profile.cpu(["_start", "main", "lesser"], 20 * weight_ns)
        profile.cpu(["_start", "main", "exit", "slight"], 1000)
    text = report("cpu")
    rows = [line.split() for line in text.splitlines() if "app.c" in line]
    assert [row[3] for row in rows] == ["app.c:1:work", "app.c:1:lesser", "app.c:1:main"]
    assert all(float(row[1]) > 0 for row in rows) and "(3 more; see --top)" in text
    assert "slight" in report("cpu", "--top", "10")


def test_the_first_screen_keeps_its_columns():
    long = Frame("a_function_with_a_very_long_name_" * 3, "a_source_with_a_long_name.c", 1234567)
    with Profile("profile.msgpack") as profile:
        for _ in range(12):
            profile.allocation(["main", long, "some_long_wrapper_around_malloc"], MB)
            profile.collection(["main"])
    screen = report()
    assert re.search(r"^Allocates 100% a_func.*:1234567$", screen, re.M)
    assert " growing\n" in screen and max(map(len, screen.splitlines())) <= 80


def test_a_callee_is_left_out_rather_than_cut():
    build = Frame("String::Builder#initialize", "/usr/lib/crystal/string/builder.cr")
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", Frame("Receipts::Archive#initialize", "orders.cr", 25), build])
        profile.cpu(["main", Frame("show", "orders.cr", 30), build])
    screen = report()
    assert re.search(r"50% Receipts::Archive#initialize +orders.cr:25$", screen, re.M)
    assert re.search(r"50% String::Builder#initialize <- show +orders.cr:30$", screen, re.M)


def test_a_file_cut_before_its_totals_still_says_what_was_allocated():
    with Profile("profile.msgpack") as profile:
        profile.allocation(["main"], 5 * 10**6)
        profile.collection(["main"])
        profile.close(ended=False)
    assert "5.0 MB allocated" in report()
    assert "Total allocated: 5.0 MB\n" in report("alloc")


def test_a_process_that_was_attached_to_has_its_older_memory_on_the_first_screen():
    """Its resident size is recorded once, before any collection tells of its heap."""
    with Profile("profile.msgpack", attached=1) as profile:
        profile.write(RESIDENT, 0, profile.process(), 100 * MB, 0)
        profile.allocation(["main"], 2 * MB)
        profile.collection(["main"], heap_bytes=90 * MB, free_bytes=20 * MB)
    assert "2.0 MB of it live\nPeak RSS  100 MB: 70 MB live, 20 MB heap free, 10 MB" in report()


def test_a_gzipped_profile_just_opens():
    with Profile("profile.msgpack") as profile:
        for number in range(3000):
            profile.cpu(["main", f"function_{number}"])
    packed = gzip.compress(Path("profile.msgpack").read_bytes())
    Path("whole.gz").write_bytes(packed)
    Path("cut.gz").write_bytes(packed[:len(packed) // 2])
    Path("corrupt.gz").write_bytes(packed[:-8] + bytes(8))
    for view in ("cpu", "dump"):
        assert report(view, "whole.gz") == report(view)
    cut = report_json("cut.gz")
    assert not cut["complete"] and 1000 < cut["cpu_samples"] < 2000
    assert "gzip data is corrupt" in run(RT_REPORT, "corrupt.gz", status=2).stderr
