"""Runs commands beside each other, and turns the results into ratios with confidence intervals.

A virtual machine's speed drifts by ten percent from one second to the next, which drowns a small
overhead. So the commands of one round take turns on one processor, a tenth of a second each: the
drift hits them all alike, and their CPU times compare. Left to the scheduler, the turns would be so
short that switching, cold caches and the recorder's waking would cost more than in a real run.
"""
import json
import math
import os
import queue
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

import msgpack

STOPWATCH = Path(__file__).with_name("stopwatch.py")
END_RECORD = 18
CPU_RECORD = 1
TIMEOUT_SECONDS = 300
TURN_SECONDS = 0.1

Words = Sequence[Any]
Process = subprocess.Popen[bytes]


@dataclass
class Command:
    words: Words
    launcher: Words = ()  # prepares, and then runs its arguments; its own cost is not counted


@dataclass
class Run:
    wall: float
    cpu: float  # of every process, but for the recorder's one-off naming of symbols
    peak_bytes: int
    output: str
    outcome: dict[str, int]  # from the end record, if the command wrote profile.msgpack
    cpu_samples: int


def read_profile(path: Path) -> tuple[dict[str, int], int]:
    outcome: dict[str, int] = {}
    cpu_samples = 0
    if path.exists():
        with path.open("rb") as file:
            for record in msgpack.Unpacker(file):
                if isinstance(record, list):
                    cpu_samples += record[0] == CPU_RECORD
                    outcome = record[2] if record[0] == END_RECORD else outcome
    return outcome, cpu_samples


def collect(process: Process, folder: Path) -> Run:
    status = process.wait()
    output = folder.with_suffix(".txt").read_text(errors="replace")
    if status != 0:
        raise RuntimeError(f"{process.args!r} failed or timed out:\n{output[-2000:]}")
    cost = json.loads(folder.with_suffix(".json").read_text())
    outcome, cpu_samples = read_profile(folder / "profile.msgpack")
    return Run(cost["wall"], cost["cpu"] - outcome.get("naming_cpu_ns", 0) / 1e9,
               cost["peak_bytes"], output, outcome, cpu_samples)


def take_turns(processes: list[Process]) -> None:
    """Lets one process group run at a time, until only one is left."""
    try:
        while len(processes) > 1:
            current, *waiting = processes
            for process in waiting:
                os.killpg(process.pid, signal.SIGSTOP)
                os.kill(process.pid, signal.SIGCONT)  # `timeout` must go on, in case we are killed
            os.killpg(current.pid, signal.SIGCONT)
            time.sleep(TURN_SECONDS)
            processes = waiting + [current] if current.poll() is None else waiting
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGCONT)


def start(command: Command, folder: Path, processors: Sequence[int], peers: int) -> Process:
    folder.mkdir()
    words = ["timeout", "-s", "KILL", TIMEOUT_SECONDS, "taskset", "-c",
             ",".join(map(str, processors)), *command.launcher, sys.executable, "-S", STOPWATCH,
             folder.with_suffix(".json"), peers, *command.words]
    with folder.with_suffix(".txt").open("w") as output:
        return subprocess.Popen([str(word) for word in words], cwd=folder, start_new_session=True,
                                stdin=subprocess.DEVNULL, stdout=output, stderr=output)


def run_together(commands: Sequence[Command], processors: Sequence[int],
                 first: int = 0) -> list[Run]:
    """Each runs in an empty folder. `first` rotates the order of their turns."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(index)) for index in range(len(commands))]
        processes = [start(command, folder, processors, len(commands))
                     for command, folder in zip(commands, folders)]
        first %= len(processes)
        take_turns(processes[first:] + processes[:first])
        return [collect(process, folder) for process, folder in zip(processes, folders)]


def shared_rounds(count: int, *commands: Command) -> list[list[Run]]:
    """For CPU time: a round's commands take turns on a processor, beside other rounds."""
    free: "queue.Queue[int]" = queue.Queue()
    for processor in os.sched_getaffinity(0):
        free.put(processor)

    def one_round(number: int) -> list[Run]:
        processor = free.get()
        try:
            return run_together(commands, [processor], number)
        finally:
            free.put(processor)

    with ThreadPoolExecutor(free.qsize()) as pool:
        return list(pool.map(one_round, range(count)))


def alternating_rounds(count: int, *commands: Command) -> list[list[Run]]:
    """For wall time: the commands run one after another, each with the whole machine."""
    processors = sorted(os.sched_getaffinity(0))
    return [[run_together([command], processors)[0] for command in commands] for _ in range(count)]


def estimate(values: Sequence[float], unit: str = "", digits: int = 2) -> str:
    """The mean with its 95% confidence interval, by Student's t."""
    degrees = len(values) - 1
    quantile = 1.96 + 2.37 / degrees + 2.82 / degrees**2 + 5.5 / degrees**3
    margin = quantile * statistics.stdev(values) / math.sqrt(len(values))
    return f"{statistics.mean(values):.{digits}f} ± {margin:.{digits}f}{unit}"
