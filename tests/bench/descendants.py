"""Finds, signals and times the processes below a process."""
import os
import time
from contextlib import suppress
from pathlib import Path


def descendants(pid: int) -> list[int]:
    children: list[int] = []
    with suppress(FileNotFoundError, ProcessLookupError):  # it may end at any moment
        for thread in os.listdir(f"/proc/{pid}/task"):
            children += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_bytes().split())
    return children + [below for child in children for below in descendants(child)]


def signal_all(pids: list[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def cpu_seconds(pid: int) -> float:
    """Python lacks clock_getcpuclockid, so this is Linux's own encoding of a process's clock."""
    try:
        return time.clock_gettime(~pid << 3 | 2)
    except OSError:
        return 0
