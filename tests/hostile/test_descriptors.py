"""Programs with more processes than the recorder has descriptors."""
import os
import resource
import signal
import time
from contextlib import contextmanager
from pathlib import Path

from harness import RT_RECORD, finish, folded, report_json, start, under, wait_until
from processes import recorder_pid, recorders

OBJECT_BYTES = 1 << 20
# Root's own capabilities would lift the limit on descriptors that are under way.
AS_ANY_USER = [] if os.geteuid() else ["setpriv", "--bounding-set=-sys_resource,-sys_admin"]


@contextmanager
def crowd(hosts, children, *arguments, descriptors):
    """Gives the process once half of its children run."""
    process = start(*AS_ANY_USER, "prlimit", f"--nofile={descriptors}", RT_RECORD, "-q",
                    "--alloc-interval", "4K", hosts.build("crowd.c"), children, *arguments)
    try:
        assert process.stdout.readline().startswith("started")
        yield process
    finally:
        for name in ("more", "end", "stop"):
            Path(name).touch()
        finish(process)
    wait_until(lambda: not recorders())


def start_the_rest(process):
    Path("more").touch()
    assert process.stdout.readline().startswith("started")


def rings_of(recorder):
    return Path(f"/proc/{recorder}/maps").read_text().count("rtprof-ring")


def cpu_seconds_of(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def assert_recorded(children):
    totals = report_json()
    assert totals["complete"] and totals["processes"] == children + 1
    assert under(folded("alloc"), "in_child") // OBJECT_BYTES == children


def test_every_child_is_recorded_and_its_end_is_noticed(hosts):
    with crowd(hosts, 200, descriptors=48) as process:
        start_the_rest(process)
        wait_until(lambda: rings_of(recorder_pid()) == 201)
        Path("end").touch()
        wait_until(lambda: rings_of(recorder_pid()) == 1)
    assert_recorded(200)


def test_without_any_descriptor_the_recorder_waits_and_loses_no_child(hosts):
    with crowd(hosts, 20, descriptors=256) as process:
        recorder = recorder_pid()
        wait_until(lambda: rings_of(recorder) == 11 and b"in_child" in
                   Path("profile.msgpack").read_bytes())
        resource.prlimit(recorder, resource.RLIMIT_NOFILE, (3, 256))
        start_the_rest(process)
        before = cpu_seconds_of(recorder)
        time.sleep(1)
        spent = cpu_seconds_of(recorder) - before
        rings = rings_of(recorder)
        resource.prlimit(recorder, resource.RLIMIT_NOFILE, (256, 256))
    assert spent < 0.1 and rings == 11
    assert_recorded(20)


def test_a_child_that_cannot_make_a_ring_is_reported(hosts):
    with crowd(hosts, 4, "starved", descriptors=256):
        pass
    assert_recorded(3)
    assert [text for text in report_json()["warnings"] if "child" in text and "ulimit -n" in text]


def test_a_ring_that_the_recorder_cannot_map_is_reported(hosts):
    with crowd(hosts, 6, descriptors=256) as process:
        recorder = recorder_pid()
        wait_until(lambda: rings_of(recorder) == 4 and b"in_child" in
                   Path("profile.msgpack").read_bytes())
        os.kill(recorder, signal.SIGSTOP)
        size = int(Path(f"/proc/{recorder}/statm").read_text().split()[0]) * resource.getpagesize()
        resource.prlimit(recorder, resource.RLIMIT_AS, (size + (3 << 20), resource.RLIM_INFINITY))
        os.kill(recorder, signal.SIGCONT)
        start_the_rest(process)
    assert_recorded(3)
    assert [text for text in report_json()["warnings"] if "missing (at least 3)" in text]
