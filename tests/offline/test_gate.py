"""--fail-if neither cries wolf nor waves through."""
import math
import random

import pytest

from harness import gate, report, report_json
from synthetic import END, Profile

SNAPSHOT, SNAPSHOT_END = 32, 36
MS = 10**6


def write_run(path, outcome):
    profile = Profile(path)
    profile.allocation(["main"], 1000)
    profile.totals(gc_allocated_bytes=1000)
    if outcome is not None:
        profile.write(END, 1000, {"complete": 1, "has_status": 1, **outcome})
    profile.close(ended=False)


@pytest.mark.parametrize("outcome, reason", [
    (None, "ends early"), ({"complete": 0}, "ends early"), ({"write_errno": 28}, "ends early"),
    ({"exit_status": 3}, "exit status 3"), ({"exit_status": 139, "signal": 11}, "signal 11"),
    ({"reached_limit": 1}, "--duration")])
def test_a_run_that_failed_or_was_cut_short_is_refused(outcome, reason):
    write_run("good.msgpack", {})
    write_run("bad.msgpack", outcome)
    assert "passed" in gate("alloc+5%", base="good.msgpack", new="good.msgpack", status=0)
    for which, base, new in (("base", "bad", "good"), ("new", "good", "bad")):
        message = gate("alloc+5%", base=f"{base}.msgpack", new=f"{new}.msgpack", status=2)
        assert reason in message and f"the {which} " in message


def test_lost_records_spoil_only_sampled_totals():
    write_run("old.msgpack", {})
    write_run("new.msgpack", {"lost_records": 5})
    assert "passed" in gate("alloc+5%", status=0)
    assert "lost records" in gate("alloc+5%", "--focus", "main", "--to", "500us", status=2)


def write_snapshot(path, marked_bytes, collection=2):
    """Too few samples to tell anything."""
    with Profile(path, alloc_interval=MS) as profile:
        profile.allocation(["main"], 16, MS)
        profile.collection(["main"])
        profile.collection(["main"])
        profile.write(SNAPSHOT, profile.process(), 3000, collection, 2, 1, marked_bytes, 0)
        profile.write(SNAPSHOT_END, profile.process())


def test_snapshots_make_live_data_exact():
    write_snapshot("old.msgpack", 1000000)
    write_snapshot("same.msgpack", 1040000)
    write_snapshot("new.msgpack", 1100000)
    write_snapshot("early.msgpack", 1100000, collection=1)
    assert "passed" in gate("live+5%", new="same.msgpack", status=0)
    assert "1.0 MB -> 1.1 MB (+10.0%, exact, from heap snapshots)" in gate("live+5%", status=1)
    assert "cannot tell" in gate("live+5%", new="early.msgpack", status=0)


def test_free_lists_do_not_fail_a_small_heap():
    write_snapshot("old.msgpack", 30000)
    write_snapshot("new.msgpack", 38000)
    assert "passed" in gate("live+5%", status=0)


def write_slowing(path, early, late):
    """The header says 1000 Hz, and the rate has slowed to 100 by the time that `late` runs."""
    with Profile(path) as profile:
        for _ in range(early):
            profile.cpu(["main", "early"], MS)
        for _ in range(late):
            profile.cpu(["main", "late"], 10 * MS, dt_us=10000)
        profile.totals(process_cpu_ns=(early + 10 * late) * MS)


def test_errors_follow_each_samples_own_weight():
    write_slowing("old.msgpack", 1000, 100)
    write_slowing("new.msgpack", 1200, 130)
    result = report_json("cpu", "--base", "old.msgpack", "new.msgpack")
    difference = result["difference"]["cpu"]
    errors = {row["name"]: row["standard_error"] for row in difference["functions"]}
    assert errors["early"] == round(math.sqrt(2200) * MS)
    assert errors["late"] == round(math.sqrt(230) * 10 * MS)
    assert difference["standard_error"] == round(math.sqrt(2200 + 230 * 100) * MS)
    changes = report("--base", "old.msgpack", "new.msgpack")
    assert "early" in changes and "late" not in changes
    assert result["warnings"] == []
    (thread,) = report_json("timeline", "new.msgpack")["threads"]
    assert len(thread["stretches"]) == 2


def test_identical_runs_with_slowing_samples_never_fail():
    """A function with 1 s of a longer run, so that its number of samples is a Poisson draw."""
    generator = random.Random(1)
    for run in range(21):
        write_slowing(f"{run}.msgpack", 500, sum(generator.random() < 0.01 for _ in range(10000)))
    for run in range(20):
        gate("cpu+0%", base=f"{run}.msgpack", new=f"{run + 1}.msgpack", status=0)


@pytest.mark.parametrize("limit, status", [("1MB", 1), ("1000kB", 1), ("1MiB", 0), ("1M", 0)])
def test_a_megabyte_is_read_as_it_is_printed(limit, status):
    for path, size in (("old.msgpack", 1), ("new.msgpack", 1020001)):
        with Profile(path) as profile:
            profile.allocation(["main"], size)
    gate(f"alloc+{limit}", status=status)


def test_an_exact_rise_names_its_likeliest_cause():
    for path, counts in (("old.msgpack", (150, 10)), ("new.msgpack", (165, 21))):
        with Profile(path, alloc_interval=MS) as profile:
            for name, count in zip(("read", "show"), counts):
                for _ in range(count):
                    profile.allocation(["main", name, "obtain"], 64, MS)
            profile.totals(gc_allocated_bytes=(150 + counts[1]) * MS)
    assert "show <- main  (likeliest" in report("--base", "old.msgpack", "new.msgpack")
