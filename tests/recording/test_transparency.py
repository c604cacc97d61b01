"""The caller deals with the program itself, and the program with its caller."""
import ctypes
import fcntl
import os
import resource
import select
import signal
import subprocess
from pathlib import Path

import pytest

from harness import RT_RECORD, finish, folded, report_json, run, start, under, wait_until
from processes import recorder_pid, recorders
from pushing import plain_environment, server_fixture  # noqa: F401

PR_SET_CHILD_SUBREAPER = 36


@pytest.fixture
def witness(hosts):
    return hosts.build("witness.c")


def ask(process, letter):
    process.stdin.write(letter)
    process.stdin.flush()
    return list(iter(process.stdout.readline, "done\n"))


def be_unusual():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGUSR2])
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    os.kill(os.getpid(), signal.SIGUSR2)
    signal.alarm(1000)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, 2000))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    assert ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0


def ignore_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


def is_at_end(fd):
    return bool(select.select([fd], [], [], 30)[0]) and os.read(fd, 1) == b""


def observe(command, prepare, last_signal):
    """All that the caller and the program can tell of each other."""
    reader, writer = os.pipe()
    with open("lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = start(*command, stdin=subprocess.PIPE, pass_fds=[writer, lock.fileno()],
                        preexec_fn=prepare, env={"DEBUGINFOD_URLS": "file:///none"})
    os.close(writer)
    seen = {"inheritance": ask(process, "i")}
    seen["is the caller's child"] = ask(process, "p") == [
        f"{process.pid} {os.getpid()} {process.pid} {process.pid}\n"]

    ask(process, "h")
    os.killpg(process.pid, signal.SIGTERM)
    os.killpg(process.pid, signal.SIGRTMIN)
    os.kill(process.pid, signal.SIGRTMIN)
    ask(process, "b")
    seen["signals"] = ask(process, "r")

    process.stdin.write("s")
    process.stdin.flush()
    seen["stop"] = os.waitpid(process.pid, os.WUNTRACED)[1]
    os.kill(process.pid, signal.SIGCONT)
    assert process.stdout.readline() == "done\n"

    ask(process, "c")
    seen["ends of file"] = [is_at_end(reader), is_at_end(process.stderr.fileno())]
    with open("lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    os.close(reader)

    if last_signal:
        os.kill(process.pid, last_signal)
    seen["status"] = finish(process, None).returncode
    return seen


@pytest.mark.parametrize("prepare, last_signal, pushes", [
    (None, 0, False), (ignore_children, signal.SIGINT, False), (be_unusual, signal.SIGABRT, False),
    (be_unusual, 0, True)])
def test_alone_and_recorded_are_the_same(witness, server, prepare, last_signal, pushes):
    alone = observe([witness], prepare, last_signal)
    assert alone["is the caller's child"] and alone["ends of file"] == [True, True]
    assert alone["signals"] == ["received 1 2\n"] and alone["status"] == (-last_signal or 7)
    options = ["--push", server.url] if pushes else []
    recorded = observe([RT_RECORD, *options, witness], prepare, last_signal)
    assert recorded.pop("inheritance") == alone.pop("inheritance")
    assert recorded == alone
    assert under(folded("cpu"), "obey") > 0.05e9


def test_process_1_meets_no_child_and_its_profile_is_whole(witness):
    namespace = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if run(*namespace, "true", status=None).returncode:
        pytest.skip("needs a process namespace")
    process = start(*namespace, RT_RECORD, witness, stdin=subprocess.PIPE)
    assert ask(process, "p")[0].startswith("1 0 ")
    assert "children 0\n" in ask(process, "i")
    assert "wrote" in finish(process, 7).stderr
    assert report_json()["complete"] and report_json()["exit_status"] == 7


def test_process_1_is_still_recorded_as_another_user(hosts):
    namespace = ["unshare", "--pid", "--fork", "--mount-proc"]
    if run(*namespace, "true", status=None).returncode:
        pytest.skip("needs root and a process namespace")
    run(*namespace, RT_RECORD, hosts.build("changes_user.c"))
    assert report_json()["complete"] and under(folded("cpu"), "in_worker") > 0.1e9


def test_the_recorder_outlasts_a_signal_to_every_process_of_a_service(witness):
    process = start(RT_RECORD, witness, stdin=subprocess.PIPE)
    ask(process, "h")
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
        os.kill(recorder_pid(), number)
    ask(process, "b")
    assert "wrote" in finish(process, 7).stderr
    assert report_json()["complete"] and under(folded("cpu"), "obey") > 0.05e9
    wait_until(lambda: not recorders())


def test_the_recorder_of_a_daemon_can_be_stopped(hosts):
    run(RT_RECORD, hosts.build("lifetimes.c"), "daemon")
    try:
        pid = recorder_pid()
        wait_until(lambda: not recorders() or os.kill(pid, signal.SIGTERM))
        assert not report_json()["complete"] and "cut off" not in str(report_json()["warnings"])
    finally:
        Path("go").touch()


def test_stderr_is_kept_while_a_shell_has_moved_it_aside():
    assert "wrote" in run(RT_RECORD, "sh", "-c", "{ sleep 0.5; } 2>/dev/null").stderr


def test_nothing_is_written_to_a_file_that_took_the_place_of_stderr():
    run(RT_RECORD, "sh", "-c", "exec 2>data")
    assert Path("data").read_text() == ""
