"""rt-record --snapshot on any running process."""
import os
from pathlib import Path

import pytest

from attaching import attach, detach, has_left, holdings, may_trace, running, snapshot
from harness import RT_RECORD, RT_REPORT, report_json, run, wait_until

pytestmark = may_trace
HOARD, ON_STACK = 8000 * 1024, 4000 * 1024


@pytest.fixture
def host(hosts):
    return hosts.build("running.c")


def holders(*arguments):
    """Each root's own row. An object that it shares with another has a row under its name too."""
    return {row["root"]["name"]: row for row in report_json("why", *arguments)["holders"]
            if not row["shared"]}


def check_idle_heap(*arguments):
    found = holders(*arguments)
    on_stack, = (row for name, row in found.items() if "holder" in name)
    assert found["hoard"]["retained_bytes"] == HOARD and on_stack["root"]["kind"] == "stack"
    assert on_stack["retained_bytes"] == pytest.approx(ON_STACK, abs=2048)


def test_an_idle_process_neither_wakes_nor_collects(host):
    with running(host, "idle") as process:
        before = holdings(process.pid)
        for name in ("first", "second"):
            assert f"rt-report why {name}" in snapshot(process.pid, "-o", name).stderr
            check_idle_heap(name)
        wait_until(lambda: has_left(process.pid))
        assert holdings(process.pid) == before
    assert sorted(os.listdir()) == ["first", "second"]
    assert "no allocating site" in run(RT_REPORT, "types", "first").stderr
    screen = run(RT_REPORT, "first").stdout
    marked = report_json("why", "first")["snapshot"]["marked_bytes"]
    assert f"Snapshot  {marked / 1e6:.0f} MB live\n" in screen and "why | types first" in screen


@pytest.mark.parametrize("way", ["busy", "churn"])
def test_a_busy_process(host, way):
    with running(host, way) as process:
        for _ in range(3):
            snapshot(process.pid)
            assert holders()["hoard"]["retained_bytes"] == HOARD


def test_a_recorded_process_that_is_idle(host):
    with running(RT_RECORD, "-q", "--alloc-interval", "64K", host, "idle") as process:
        snapshot(process.pid)
        check_idle_heap()
        snapshot(process.pid, "-o", "copy")
        check_idle_heap("copy")
        assert report_json("copy")["complete"] and not report_json()["complete"]
        assert "make_list" in str(holders("copy")["hoard"])
        assert "another recording" in snapshot(process.pid, "-o", "profile.msgpack",
                                               status=125).stderr


def test_no_sample_wakes_a_thread_that_a_snapshot_has_stopped(hosts):
    """A tick hits about one in a thousand on its way back to sleep."""
    with running(RT_RECORD, "-q", "--hz", 997, hosts.build("sleepers.c")) as process:
        for _ in range(12):
            snapshot(process.pid)


def test_a_copy_that_fails_leaves_the_earlier_file(host):
    Path("copy").write_text("earlier")
    with running(RT_RECORD, "-q", "-o", "/dev/null", host, "busy") as process:
        assert "could not be copied" in snapshot(process.pid, "-o", "copy", status=125).stderr
    assert Path("copy").read_text() == "earlier"


def test_a_process_that_is_attached_to(host):
    with running(host, "idle") as process:
        recorder = attach(process.pid)
        snapshot(process.pid)
        detach(recorder)
    check_idle_heap()


def test_a_process_without_a_collector(hosts):
    Path("profile.msgpack").write_text("earlier")
    with running(hosts.build("plain_waiter.c", libs=())) as process:
        assert "check that it uses libgc" in snapshot(process.pid, status=125).stderr
    assert Path("profile.msgpack").read_text() == "earlier"
