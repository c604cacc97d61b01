"""However the program ends, its profile is whole, has its status, and is told of in time."""
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import (RT_RECORD, RT_REPORT, finish, folded, record, report_json, run, start, under,
                     wait_until)
from processes import recorder_pid, recorders, state_of


@pytest.fixture
def host(hosts):
    return hosts.build("endings.c")


@pytest.fixture
def static(hosts):
    return hosts.build("endings.c", "-static")


def record_and_copy(*arguments, **options):
    """Returns the status and the output. Both they and copy.msgpack are as on the command's return,
    since a file, unlike a pipe, does not wait for the recorder."""
    with open("log", "w") as log:
        process = start(RT_RECORD, *arguments, stdout=log, stderr=log, **options)
    status = process.wait(60)
    profile, output = Path("profile.msgpack").read_bytes(), Path("log").read_text()
    Path("copy.msgpack").write_bytes(profile)
    return status, output


@pytest.mark.parametrize("way, status", [("return", 3), ("_exit", 3), ("_Exit", 3), ("handler", 3),
                                         ("quick_exit", 3), ("daemon", 0), ("together", 3),
                                         ("pthread_exit", 0), ("busy", 3), ("vfork", 3),
                                         ("no_descriptors", 3), ("no_new_privileges", 3)])
def test_the_profile_is_whole_when_the_command_returns(host, way, status):
    returned, output = record_and_copy("sh", "-c", 'exec "$0" "$1"', host, way)
    assert returned == status and "rt-record: wrote" in output
    assert under(folded("alloc", "copy.msgpack"), "last_object") >= 50e6
    # The daemon may have added to the file since.
    wait_until(lambda: way != "daemon" or not recorders())
    totals = report_json("profile.msgpack" if way == "daemon" else "copy.msgpack")
    assert totals["complete"] and totals["exit_status"] == status


def test_so_it_is_after_a_limit_has_ended_the_recording():
    status, output = record_and_copy("--duration", "10ms", "sh", "-c", "sleep 0.3; exit 3")
    assert status == 3 and "rt-record: wrote" in output
    assert report_json("copy.msgpack")["exit_status"] == 3


def test_a_snapshot_needs_no_descriptor_of_the_programs(host):
    record("--heap", "--collect-at-exit", host, "no_descriptors", status=3)
    assert not [text for text in report_json()["warnings"] if "snapshot" in text]
    assert run(RT_REPORT, "why").stdout


def test_the_closing_line_follows_the_programs_last_output(host):
    assert record_and_copy(host, "return")[1].startswith("unfinished linert-record: wrote")


@pytest.mark.parametrize("way", ["execv", "execvp", "execl", "execlp", "execle", "fexecve"])
def test_so_it_is_after_becoming_a_program_without_the_agent(host, static, way):
    name = static.name if way.endswith("p") else static
    status, output = record_and_copy(host, way, name, env={"PATH": str(static.parent)})
    assert status == 3 and "wrote" not in output.partition("unfinished line")[0]
    reason = "statically linked"
    totals = report_json("copy.msgpack")
    assert reason in output and reason in str(totals["warnings"]) and totals["complete"]
    assert under(folded("alloc", "copy.msgpack"), "last_object") >= 50e6


def test_a_static_program_is_explained_before_it_runs(static):
    Path("script").write_text(f"#! {static} return\n")
    Path("script").chmod(0o755)
    Path("profile.msgpack").write_text("precious")
    for command in ([static, "return"], ["./script"]):
        status, output = record_and_copy(*command)
        assert status == 3 and output.endswith("link it without -static\nunfinished line")
        wait_until(lambda: not recorders())
        assert Path("log").read_text() == output
        assert Path("profile.msgpack").read_text() == "precious"


def test_the_children_of_a_static_program_are_recorded(host, static):
    result = record(static, "execv", host, status=3)
    assert "statically linked" in result.stderr
    assert under(folded("alloc"), "last_object") >= 50e6 and report_json()["exit_status"] == 3


def test_programs_that_only_look_unfit_are_recorded_without_complaint(host):
    loader, = [word for word in run("ldd", host).stdout.split() if word.startswith("/")
               and "/ld-" in word]
    Path(shutil.copy(host, "own")).chmod(0o6755)
    for command in ([loader, host], ["./own"]):
        assert record(*command, "return", status=3).stderr == ""
        assert report_json()["allocated_bytes"] >= 50e6


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a second user")
def test_a_setuid_program_is_explained(host):
    os.chown(shutil.copy(host, "other"), 65534, -1)
    Path("other").chmod(0o4755)
    assert "setuid" in record("./other", "return", status=3).stderr


@pytest.mark.parametrize("way, status", [("syscall", 3), ("crash", 128 + signal.SIGSEGV)])
def test_an_end_that_is_not_announced_gets_its_status_from_the_kernel(host, way, status):
    process = start(RT_RECORD, host, way)
    wait_until(lambda: state_of(process.pid) == "Z")
    totals = report_json()
    assert totals["exit_status"] == status and totals["complete"] == (way != "crash")
    assert "wrote" in finish(process, None).stderr


def test_nothing_comes_after_the_prompt_on_a_terminal(host):
    ours, theirs = os.openpty()
    finish(start(RT_RECORD, host, "crash", stderr=theirs), -signal.SIGSEGV)
    wait_until(lambda: not recorders())
    os.write(theirs, b"$ ")
    assert os.read(ours, 1000) == b"$ "
    os.close(ours)
    os.close(theirs)


def start_with_stopped_recorder(host):
    process = start(RT_RECORD, host, "thread", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    wait_until(lambda: Path("profile.msgpack").exists() and os.path.getsize("profile.msgpack")
               and len(os.listdir(f"/proc/{process.pid}/task")) > 1)
    recorder = recorder_pid()
    os.kill(recorder, signal.SIGSTOP)
    return process, recorder


def test_rt_report_waits_for_a_recorder_that_is_finishing_but_not_for_a_running_one(host):
    process, recorder = start_with_stopped_recorder(host)
    try:
        assert "still being written" in run(RT_REPORT, "--format", "json", timeout=20).stdout
        process.kill()
        process.wait()
        reader = start(RT_REPORT, "--format", "json")
        with pytest.raises(subprocess.TimeoutExpired):
            reader.wait(0.5)
    finally:
        os.kill(recorder, signal.SIGCONT)
    assert "The program was killed" in finish(reader).stdout


def test_no_thread_runs_and_no_signal_counts_while_the_exit_waits(host):
    process, recorder = start_with_stopped_recorder(host)
    try:
        process.stdin.write("\n")
        process.stdin.flush()
        assert process.stdout.read(15) == "unfinished line"
        wait_until(lambda: any(os.readlink(fd).startswith("socket:") for fd in
                               Path(f"/proc/{process.pid}/task").glob("*/fd/*") if fd.exists()))
        Path("late").touch()
        process.terminate()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(0.7)
    finally:
        os.kill(recorder, signal.SIGCONT)
    finish(process, 3)
    assert report_json()["complete"]
