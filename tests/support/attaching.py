"""Starts programs that are then attached to, and looks at what is left in them."""
import contextlib
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import RT_RECORD, finish, run, start, wait_until

SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")
may_trace = pytest.mark.skipif(
    SCOPE.exists() and int(SCOPE.read_text()) > (2 if os.geteuid() == 0 else 0),
    reason="kernel.yama.ptrace_scope forbids attaching")


@contextlib.contextmanager
def running(*command, **options):
    """A program that prints "ready", and "done" once its input has ended."""
    process = start(*command, stdin=subprocess.PIPE, **options)
    try:
        assert process.stdout.readline() == "ready\n", process.stderr.read()
        yield process
        assert finish(process, timeout=60).stdout.endswith("done\n")
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def attach(pid, *options, prefix=(), command=RT_RECORD):
    """Returns rt-record once it is recording."""
    recorder = start(*prefix, command, "-p", pid, *options)
    line = recorder.stderr.readline()
    assert "recording process" in line, line
    return recorder


def detach(recorder):
    recorder.send_signal(signal.SIGINT)
    return finish(recorder)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def record_for(pid, seconds, *options, **how):
    """Until the process has used so much CPU time, however busy the machine is."""
    recorder = attach(pid, *options, **how)
    goal = cpu_seconds(pid) + seconds
    wait_until(lambda: cpu_seconds(pid) >= goal)
    return detach(recorder)


def snapshot(pid, *options, **how):
    return run(RT_RECORD, "--snapshot", pid, *options, **how)


def status(pid, field):
    return re.search(rf"^{field}:\s*(.*)", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def of_each_thread(pid, file):
    """A thread may end at any moment, and is then left out."""
    texts = []
    for tid in os.listdir(f"/proc/{pid}/task"):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            texts.append(Path(f"/proc/{pid}/task/{tid}/{file}").read_text().strip())
    return texts


def thread_names(pid):
    return sorted(of_each_thread(pid, "comm"))


def maps(pid):
    return Path(f"/proc/{pid}/maps").read_text()


def children(pid):
    return [int(word) for text in of_each_thread(pid, "children") for word in text.split()]


def has_left(pid):
    return "rtprof" not in thread_names(pid) and "rtprof-ring" not in maps(pid)


def holdings(pid):
    """What a visit must leave as it was. libc takes two signals with its first thread."""
    libcs_own = 3 << 31
    return {"threads": thread_names(pid),
            "descriptors": sorted(os.listdir(f"/proc/{pid}/fd")),
            "timers": Path(f"/proc/{pid}/timers").read_text(),
            "handlers": int(status(pid, "SigCgt"), 16) & ~libcs_own,
            "ignored": int(status(pid, "SigIgn"), 16) & ~libcs_own,
            "tracer": status(pid, "TracerPid"),
            "children": children(pid)}
