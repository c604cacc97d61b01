"""rt-record -p: what it records in a running process, and what it leaves there."""
import os
import select
import signal
import time
from pathlib import Path

import pytest

from attaching import (attach, children, detach, has_left, holdings, maps, may_trace, record_for,
                       running, status)
from harness import (BUILD, RT_RECORD, SOURCE, finish, folded, record, report, report_json,
                     sampling_error, start, under, wait_until)
from processes import state_of

pytestmark = may_trace
INTERVAL = 64 * 1024


@pytest.fixture
def host(hosts):
    return hosts.build("running.c")


def check_three_to_one(view, period):
    stacks = folded(view)
    three, one = under(stacks, "three_parts"), under(stacks, "one_part")
    assert one > 20 * period
    assert abs(one - (three + one) / 4) <= sampling_error((three + one) / 4, period)


def test_a_thread_that_was_there_gets_its_true_shares(host):
    with running(host, "busy") as process:
        record_for(process.pid, 0.8, "--alloc-interval", INTERVAL)
    totals = report_json()
    check_three_to_one("alloc", INTERVAL)
    check_three_to_one("cpu", sum(folded("cpu").values()) / totals["cpu_samples"])
    counted = totals["gc_allocated_bytes"]
    assert abs(totals["allocated_bytes"] - counted) <= sampling_error(counted, INTERVAL)
    assert totals["complete"] and totals["collections"]
    assert "early" in report("cpu", "--by", "thread")
    assert "no allocating site" in " ".join(totals["warnings"])
    assert totals["resident"]["live_bytes"] > 8e6


def slots(pid):
    """Whether any module but ours holds an address in the agent, in the pages of its slots."""
    rows = [line.split(maxsplit=5) for line in maps(pid).splitlines()]
    ranges = [([int(word, 16) for word in row[0].split("-")], row[1], row[5])
              for row in rows if len(row) == 6]
    code, = (span for span, access, name in ranges if "memfd:rtprof " in name and "x" in access)
    found = []
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for (low, high), access, name in ranges:
            if "x" not in access and ("libgc" in name or name.endswith("/running")):
                words = memoryview(os.pread(memory.fileno(), high - low, low)).cast("Q")
                found += [word for word in words if code[0] <= word < code[1]]
    return found


def test_it_leaves_and_comes_again(host):
    with running(host, "busy") as process:
        before = holdings(process.pid)
        for options in ([], ["--wall"], ["--heap"], ["--calls"], ["--malloc"]):
            recorder = attach(process.pid, *options)
            assert slots(process.pid) and holdings(process.pid) != before
            wait_until(lambda: report_json()["cpu_samples"])
            detach(recorder)
            wait_until(lambda: has_left(process.pid))
            assert not slots(process.pid) and holdings(process.pid) == before


def test_a_limit_ends_it(host):
    with running(host, "busy") as process:
        record("-p", process.pid, "--duration", "0.2s")
        assert report_json()["complete"] and process.poll() is None
        record("-p", process.pid, "--max-samples", 20)
        assert report_json()["cpu_samples"] == 20


def test_so_does_the_end_of_the_process(host):
    with running(host, "busy") as process:
        recorder = attach(process.pid, "--heap", "--collect-at-exit")
    finish(recorder)
    assert report_json()["complete"]
    assert report_json("why")["holders"][0]["root"]["name"] == "hoard"


def test_so_does_an_exec(host):
    with running("sh", "-c", 'echo ready; read line; exec "$0" idle', host) as process:
        recorder = attach(process.pid)
        print(file=process.stdin, flush=True)
        assert "became another program" in finish(recorder).stderr
        assert process.stdout.readline() == "ready\n" and has_left(process.pid)


def test_so_does_a_filter_that_would_kill_for_our_threads(host):
    with running(host, "confine") as process:
        recorder = attach(process.pid)
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "ready\n"
        finish(recorder)
    assert "allow exit" in " ".join(report_json()["warnings"])


def test_a_child_is_not_recorded_but_can_be_attached_to(host):
    with running(host, "fork") as process:
        recorder = attach(process.pid)
        print(file=process.stdin, flush=True)
        assert process.stdout.readline() == "ready\n"
        detach(recorder)
        child, = children(process.pid)
        assert report_json()["processes"] == 1 and has_left(child)
        record_for(child, 0.1)
        assert under(folded("cpu"), "three_parts") and under(folded("alloc"), "three_parts")
        assert not slots(child)


def test_the_time_begins_with_a_safe_moment(host):
    with running(host, "handler") as process:
        recorder = start(RT_RECORD, "-p", process.pid, "--wall", "--duration", "0.2s")
        time.sleep(0.5)
        print(file=process.stdin, flush=True)
        finish(recorder)
    assert under(folded("wall"), "main")


def test_files_are_rotated(host):
    with running(host, "busy") as process:
        recorder = attach(process.pid, "--rotate", "0.1s")
        wait_until(lambda: len(list(Path().glob("profile*.msgpack"))) > 2)
        detach(recorder)
    for path in Path().glob("profile*.msgpack"):
        assert "no allocating site" in " ".join(report_json(path)["warnings"])


def test_wall_time_shows_where_idle_threads_wait(host):
    with running(host, "idle") as process:
        record("-p", process.pid, "--wall", "--duration", "0.3s")
    stacks = folded("wall")
    assert under(stacks, "waiter") > 2 * under(stacks, "main") > 0


def test_our_threads_keep_no_process_alive(host):
    with running(host, "first_ends") as process:
        wait_until(lambda: state_of(process.pid) == "Z")
        recorder = attach(process.pid)
    finish(recorder)


def test_a_sleep_goes_on_with_the_time_that_it_had_left(host):
    """The kernel resumes it by a call of its own, and not by the same one again."""
    process = start("sleep", 1000)
    try:
        call = Path(f"/proc/{process.pid}/syscall")
        wait_until(lambda: "nanosleep" in Path(f"/proc/{process.pid}/wchan").read_text())
        first = call.read_text().split()[0]
        detach(attach(process.pid))
        wait_until(lambda: call.read_text().split()[0] not in (first, "running"))
    finally:
        process.kill()
        finish(process, -signal.SIGKILL)


def test_a_signal_ends_the_wait_at_whichever_step_it_comes(hosts, host):
    library = hosts.build("upsets_tracing.c", "-shared", "-fPIC", libs=())
    with running(host, "signals") as process:
        for step in range(1, 16):
            wait_until(lambda: state_of(process.pid) == "S")
            record("-p", process.pid, "--duration", "1ms",
                   env={"LD_PRELOAD": str(library), "SIGNALLED_RESUME": str(step)})
            os.remove("signalled")
            assert select.select([process.stdout], [], [], 30)[0], step
            assert process.stdout.readline() == "ready\n"


@pytest.mark.parametrize("way", ["calculate", "idle", "sleep"])
def test_the_thread_goes_back_by_itself_when_its_tracer_dies(hosts, host, way):
    library = hosts.build("upsets_tracing.c", "-shared", "-fPIC", libs=())
    with running(host, way) as process:
        before = holdings(process.pid), status(process.pid, "SigBlk")
        for step in range(1, 17):
            result = record("-p", process.pid, "--duration", "1ms", status=None,
                            env={"LD_PRELOAD": str(library), "FATAL_RESUME": str(step)})
            assert "helper was killed" in result.stderr or step > 1
            wait_until(lambda: (holdings(process.pid), status(process.pid, "SigBlk")) == before)
        record("-p", process.pid, "--duration", "1ms")


def test_the_agent_stops_by_itself_when_rt_record_is_killed(host):
    with running(host, "busy") as process:
        before = holdings(process.pid)
        recorder = attach(process.pid, "--wall")
        wait_until(lambda: report_json()["cpu_samples"] > 50)
        recorder.kill()
        finish(recorder, -signal.SIGKILL)
        wait_until(lambda: has_left(process.pid))
        assert not slots(process.pid) and holdings(process.pid) == before
        assert not report_json()["complete"]


def test_a_recording_that_has_reached_its_limit_is_replaced(host):
    with running(RT_RECORD, "-q", "-o", "first", "--duration", "1ms", host, "busy") as process:
        wait_until(lambda: not record("-p", process.pid, "--duration=1ms", status=None).returncode)
        record_for(process.pid, 0.1)
        assert under(folded("cpu"), "three_parts") and under(folded("alloc"), "three_parts")


def test_a_plugin_is_carried_in_once(hosts):
    example = SOURCE / "examples" / "plugin"
    plugin = hosts.build(str(example / "tiny_plugin.c"), "-shared", "-fPIC", f"-I{SOURCE}/include",
                         libs=(f"-L{BUILD}/lib", "-lrtprof-agent"))
    with running(hosts.build("running.c"), "idle") as process:
        for _ in range(2):
            record("-p", process.pid, "--duration", "1ms", "--plugin", plugin)
            assert "link that with -rdynamic" in " ".join(report_json()["warnings"])
        assert len({line.split()[4] for line in maps(process.pid).splitlines()
                    if "tiny_plugin" in line}) == 1


def test_a_program_that_is_just_starting(host):
    process = start(host, "idle", stdin=-1)
    record("-p", process.pid, "--duration", "1ms")
    assert finish(process).stdout == "ready\ndone\n"
