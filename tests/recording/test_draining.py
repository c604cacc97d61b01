"""The default ring loses nothing while the recorder is busy, blocked or asleep."""
import os
import shutil
from pathlib import Path

from harness import RT_RECORD, finish, folded, record, report_json, start, wait_until
from processes import recorder_pid
from service import OUTPUT, serving, wait_for_text

OBJECT_BYTES = 16 << 20
OBJECTS = 3000  # each is sampled with 7 kB of stack, so they fill the ring five times


def assert_nothing_lost(objects):
    assert report_json()["lost_records"] == 0
    assert sum(value for frames, value in folded("alloc").items()
               if any("shop::burst" in frame for frame in frames)) // OBJECT_BYTES == objects


def test_while_it_reads_the_lines_of_a_large_program(hosts):
    record(hosts.build("bursts.cc", "-DLINE_ROWS=1000000"), OBJECTS, 5000)
    assert_nothing_lost(OBJECTS)
    assert b"bursts.cc" in OUTPUT.read_bytes()


def test_when_a_burst_ends_a_quiet_time(hosts):
    record(hosts.build("bursts.cc"), OBJECTS, 1000)
    assert_nothing_lost(OBJECTS)


def record_into_a_full_pipe(hosts, *options):
    """Reads the output only once the program has done its work."""
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    filler = os.open("pipe", os.O_WRONLY | os.O_NONBLOCK)
    filled = os.write(filler, bytes(1 << 20))
    process = start(RT_RECORD, "-o", "pipe", *options, hosts.build("bursts.cc"), OBJECTS, 5000)
    assert process.stdout.readline().startswith("seconds")
    os.close(filler)
    os.set_blocking(reader, True)
    with open(reader, "rb") as pipe, open(OUTPUT, "wb") as file:
        pipe.read(filled)
        shutil.copyfileobj(pipe, file)
    finish(process)


def test_while_its_output_is_blocked(hosts):
    record_into_a_full_pipe(hosts)
    assert_nothing_lost(OBJECTS)


def test_the_backlog_is_bounded_and_the_rest_is_counted(hosts):
    record_into_a_full_pipe(hosts, "--ring-size", "256K")
    totals = report_json()
    kept = totals["allocated_bytes"] // OBJECT_BYTES
    assert 2 * (256 << 10) < kept * 7000 < 34 * (256 << 10)
    assert kept + totals["lost_records"] >= OBJECTS


def test_the_second_thread_sleeps_while_the_first_keeps_up(hosts):
    def wakeups():
        return int((second / "status").read_text().split("voluntary_ctxt_switches:")[1].split()[0])

    with serving(hosts):
        wait_for_text(b"serve_request")
        recorder = recorder_pid()
        second, = (task for task in Path(f"/proc/{recorder}/task").iterdir()
                   if task.name != str(recorder))
        before, size = wakeups(), OUTPUT.stat().st_size
        wait_until(lambda: OUTPUT.stat().st_size > size + 10000)
        can_wait = tuple(map(int, os.uname().release.split(".")[:2])) >= (5, 16)
        assert (wakeups() == before) == can_wait
