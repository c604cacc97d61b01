"""rt-record as a command: errors, exit statuses, signals, and recordings that meet trouble."""
import os
import resource
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from harness import (BUILD, RT_RECORD, facts, finish, folded, record, records, report, report_json,
                     run, start, under, wait_until)
from processes import recorder_pid
from synthetic import TOTALS

SAMPLE_TYPES = range(1, 5)
NOBODY = 65534


@pytest.fixture
def host(hosts):
    return hosts.build("lifetimes.c")


@pytest.mark.parametrize("arguments, status, text", [
    (["--hz", "fast", "touch", "ran"], 125, "--hz takes a whole number from 0 to 20000"),
    (["--hz", "20001", "touch", "ran"], 125, "20000"),
    (["--alloc-interval", "-1", "touch", "ran"], 125, "512K"),
    (["--haep", "touch", "ran"], 125, "did you mean --heap?"),
    (["--threads", "re:(", "touch", "ran"], 125, "regular expression"),
    (["-o", "missing/out", "touch", "ran"], 125, "No such file"),
    (["-o", ".", "touch", "ran"], 125, "Is a directory"),
    (["-o", "/dev/full", "touch", "ran"], 125, "No space"),
    (["--hz"], 125, "needs a value"),
    ([], 125, "no program"),
    (["./absent"], 127, "not found"),
    (["./profile.msgpack"], 126, "Permission denied"),
])
def test_a_mistake_gets_one_line_and_costs_nothing(arguments, status, text):
    Path("profile.msgpack").write_text("precious")
    result = run(RT_RECORD, *arguments, status=status)
    assert len(result.stderr.splitlines()) == 1 and text in result.stderr
    assert os.listdir() == ["profile.msgpack"] and Path("profile.msgpack").read_text() == "precious"


@pytest.mark.parametrize("size", ["512K", "512k", "512KiB", "524.288kB", "0.5M", "524288"])
def test_sizes_read_as_people_type_them(size):
    record(f"--alloc-interval={size}", "true")
    assert records()[0]["settings"]["alloc_interval"] == 524288


def test_the_program_keeps_its_streams_and_status():
    Path("in").write_text("text")
    with open("in") as stdin:
        result = record("sh", "-c", "cat; echo note >&2; exit 3", stdin=stdin, status=3)
    assert result.stdout == "text" and result.stderr.startswith("note\n")
    assert "no usable libgc" in result.stderr
    assert report_json()["exit_status"] == 3


def test_a_static_program_runs_and_is_explained(hosts):
    result = record(hosts.build("times.c", "-static"), 1)
    assert "recurse" in result.stdout and "statically linked" in result.stderr
    assert len(result.stderr.splitlines()) == 1 and not os.listdir()


def test_shell_wrappers_are_followed_into_one_file(hosts):
    record("--alloc-interval", "64K", "sh", "-c", '"$0" 100000 & "$1" 5; wait',
           hosts.build("sites.c"), hosts.build("times.c"))
    assert under(folded("alloc"), "first") > 0 and under(folded("cpu"), "recurse") > 0
    assert under(folded("cpu", "--process", r"re:^\S*/sites"), "recurse") == 0
    assert under(folded("alloc", "--process", r"re:^\S*/sites"), "first") > 0


def test_awkward_paths(hosts):
    prefix = Path("pré fix: here")
    for part in ("bin", "lib"):
        shutil.copytree(BUILD / part, prefix / part, symlinks=True)
    program = shutil.copy(hosts.build("times.c"), prefix / "my prog:é")
    run(prefix / "bin/rt-record", "-o", prefix / "out: é", program, 1)
    assert under(folded("cpu", prefix / "out: é"), "recurse") > 0


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_a_killed_program_loses_nothing(host, number):
    record(host, int(number), status=-number)
    assert under(folded("alloc"), "last_object") >= 50e6
    totals = report_json()
    assert not totals["complete"] and totals["lost_records"] == 0


def start_waiting(host, *options):
    process = start(RT_RECORD, "-q", *options, host, "waits")
    return process, int(process.stdout.readline())


@pytest.mark.parametrize("number, to_group, status", [
    (signal.SIGINT, True, signal.SIGINT + 1),
    (signal.SIGINT, False, signal.SIGINT + 1),
    (signal.SIGTERM, False, -signal.SIGTERM),
])
def test_signals_reach_the_program_and_the_profile_is_written(host, number, to_group, status):
    process, _ = start_waiting(host)
    (os.killpg if to_group else os.kill)(process.pid, number)
    finish(process, status)
    assert under(folded("cpu"), "work") > 0.15e9


def test_a_killed_recorder_leaves_a_readable_file_and_the_program_runs_on(host):
    process, _ = start_waiting(host, "--ring-size", "64K", "--alloc-interval", "1")
    wait_until(lambda: under(folded("alloc"), "work") >= 100000 * 112)
    os.kill(recorder_pid(), signal.SIGKILL)
    Path("go").touch()
    finish(process)
    totals = report_json()
    assert not totals["complete"] and "cut off" in totals["warnings"][0]


def check_every_record_is_accounted_for():
    totals = report_json()
    written = sum(entry[0] in SAMPLE_TYPES for entry in records()[1:])
    assert totals["lost_records"] > 0 and written > 0
    assert totals["attempted_records"] == written + totals["lost_records"]
    assert "records were lost" in report()


def counted_by_the_agent():
    return sum(entry[2].get("attempted_records", 0) for entry in records()[1:]
               if entry[0] == TOTALS)


@pytest.mark.parametrize("source, argument", [
    ("sites.c", 6000000), ("times.c", "threads"), ("times.c", "brief"), ("times.c", 30000)])
def test_the_default_ring_loses_nothing(hosts, source, argument):
    record(hosts.build(source), argument)
    written = sum(entry[0] in SAMPLE_TYPES for entry in records()[1:])
    totals = report_json()
    assert totals["lost_records"] == 0 and totals["attempted_records"] == written > 30


def test_a_small_ring_counts_its_losses(hosts):
    record("--ring-size", "8K", "--alloc-interval", "4K", hosts.build("sites.c"))
    check_every_record_is_accounted_for()
    assert counted_by_the_agent() == report_json()["attempted_records"]


def test_a_stopped_recorder_does_not_stop_the_program(host):
    process, _ = start_waiting(host, "--ring-size", "64K", "--alloc-interval", "1")
    os.kill(recorder_pid(), signal.SIGSTOP)
    Path("go").touch()
    assert process.stdout.readline() == "finished\n"
    os.kill(recorder_pid(), signal.SIGCONT)
    finish(process)
    check_every_record_is_accounted_for()
    assert counted_by_the_agent() == report_json()["attempted_records"]


def test_a_full_disk_keeps_the_start_and_counts_the_rest(hosts):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300000, 300000))
    result = record("--alloc-interval", "1", hosts.build("sites.c"), 20000,
                    preexec_fn=limit_file_size)
    assert "first " in result.stdout and "profile is incomplete" in result.stderr
    check_every_record_is_accounted_for()
    assert report_json()["attempted_records"] > 110000 and not report_json()["complete"]


def test_a_daemon_is_recorded_after_rt_record_returns(host):
    record(host, "daemon")
    Path("go").touch()
    wait_until(lambda: under(folded("cpu"), "in_daemon") > 0.15e9 and report_json()["complete"])


def test_memory_follows_the_threads_and_processes_alive(host):
    process = start(RT_RECORD, host, "crowd", stdin=subprocess.PIPE)
    process.stdin.write(f"{recorder_pid()}\n")
    kilobytes = facts(finish(process, timeout=300).stdout)
    assert report_json()["processes"] == 2001
    # The ring is 4 MB, and fills as the run goes on.
    assert kilobytes["host3"] - kilobytes["host1"] < 6000
    assert kilobytes["recorder3"] - kilobytes["recorder1"] < 6000


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_another_user_is_refused_but_a_descendant_may_change_user(host):
    process, pid = start_waiting(host)
    variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
    name = dict(entry.split("=", 1) for entry in variables if entry)["RTPROF_RECORDER"]
    child = os.fork()
    if child == 0:
        os.setuid(NOBODY)
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
            connection.connect("\0" + name)
            os._exit(len(connection.recv(1)))
    assert os.waitpid(child, 0)[1] == 0
    Path("go").touch()
    finish(process)
    assert any("was refused" in warning for warning in report_json()["warnings"])

    # The child's ancestry can be looked up only while it lives, which is until its input ends.
    script = f"import os; os.setuid({NOBODY}); os.wait() if os.fork() else os.read(0, 1)"
    output = Path("changed.msgpack")
    output.touch()
    process = start(RT_RECORD, "-o", output, "/usr/bin/python3", "-c", script,
                    stdin=subprocess.PIPE)
    wait_until(lambda: output.stat().st_size and report_json(output)["processes"] == 2)
    finish(process)
