"""Runs commands beside each other, so that their CPU times compare.

A virtual machine's speed changes by tens of percent within a tenth of a second, which drowns a
small overhead. So a program prints STEP after each few hundredths of a second of work, and is then
stopped, with every process that it started, until the others have done the same step. The changes
hit them all alike. Commands that print no steps simply run to their end.
"""
import json
import os
import queue
import re
import select
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Sequence

from descendants import cpu_seconds, descendants, signal_all

STOPWATCH = Path(__file__).with_name("stopwatch.py")
STEP = b"step done"
KEPT_OUTPUT_BYTES = 1 << 16
STALL_SECONDS = 0.5

Words = Sequence[Any]


@dataclass
class Run:
    wall: float  # until the command's own process ended
    cpu: float  # of every process
    peak_bytes: int
    output: str  # its end
    step_cpu: list[float]  # of the busiest process, at the end of each step

    def numbers(self, pattern: str) -> list[float]:
        found = [float(text) for text in re.findall(pattern, self.output)]
        if not found:
            raise RuntimeError(f"no {pattern!r} in:\n{self.output[-2000:]}")
        return found

    def number(self, pattern: str) -> float:
        return self.numbers(pattern)[-1]


class Runner:
    """One command under a stopwatch, in an empty folder. It starts when it is first resumed."""

    process: subprocess.Popen[bytes]

    def __init__(self, words: Words, cleanup: ExitStack) -> None:
        self.words = [str(word) for word in words]
        self.cleanup = cleanup
        self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        self.is_started = False
        self.stopped: list[int] = []  # the busiest first
        self.output = b""
        self.step_cpu: list[float] = []
        self.run: Run | None = None

    def resume(self, only_busiest: bool = False) -> None:
        if not self.is_started:
            self.is_started = True
            self.process = self.cleanup.enter_context(subprocess.Popen(
                [sys.executable, "-S", STOPWATCH, "cost.json", *self.words], cwd=self.folder,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
            self.cleanup.callback(self.process.terminate)
        count = 1 if only_busiest else len(self.stopped)
        signal_all(self.stopped[:count], signal.SIGCONT)
        del self.stopped[:count]

    def fileno(self) -> int:
        assert self.process.stdout
        return self.process.stdout.fileno()

    def read(self) -> bool:
        """Waits for output. Returns whether the step, or the whole command, has ended."""
        text = os.read(self.fileno(), KEPT_OUTPUT_BYTES)
        steps = (self.output[1 - len(STEP):] + text).count(STEP)
        self.output = (self.output + text)[-KEPT_OUTPUT_BYTES:]
        if steps:
            self.stopped = descendants(self.process.pid)
            signal_all(self.stopped, signal.SIGSTOP)
            self.stopped.sort(key=cpu_seconds, reverse=True)
            self.step_cpu += [sum(map(cpu_seconds, self.stopped[:1]))] * steps
        elif not text:
            self.finish()
        return steps > 0 or not text

    def finish(self) -> None:
        output = self.output.decode(errors="replace")
        if self.process.wait() != 0:
            raise RuntimeError(f"{self.words[:20]} failed or timed out:\n{output[-2000:]}")
        cost = json.loads((self.folder / "cost.json").read_text())
        self.run = Run(cost["wall"], cost["cpu"], cost["peak_bytes"], output, self.step_cpu)


def one_by_one(runners: list[Runner]) -> None:
    """A step in which each command has the processor to itself."""
    for runner in runners:
        runner.resume()
        while not runner.read():
            pass


def all_at_once(runners: list[Runner]) -> None:
    """A step in which the kernel switches among the commands every few milliseconds, which leaves
    a tenth of the variance. A recorder wakes by the wall clock, so beside N commands it would wake
    N times too often: it runs in every Nth step, and when its program seems to wait for it."""
    for runner in runners:
        runner.resume(only_busiest=len(runner.step_cpu) % len(runners) != 0)
    while runners:
        ready = select.select(runners, [], [], STALL_SECONDS)[0]
        for runner in [] if ready else runners:
            runner.resume()
        runners = [runner for runner in runners if not (runner in ready and runner.read())]


Step = Callable[[list[Runner]], None]


def one_round(commands: Sequence[Words], step: Step = one_by_one) -> list[Run]:
    """Runs the commands step by step, on the processors that this thread may use."""
    with ExitStack() as cleanup:
        runners = [Runner(words, cleanup) for words in commands]
        while running := [runner for runner in runners if not runner.run]:
            fewest = min(len(runner.step_cpu) for runner in running)
            step([runner for runner in running if len(runner.step_cpu) == fewest])
    return [runner.run for runner in runners if runner.run]


def pinned_rounds(rounds: Sequence[Sequence[Words]], step: Step = one_by_one) -> list[list[Run]]:
    """Runs rounds beside each other, each on one processor."""
    free: "queue.Queue[int]" = queue.Queue()
    for processor in os.sched_getaffinity(0):
        free.put(processor)
    with ThreadPoolExecutor(free.qsize(),
                            initializer=lambda: os.sched_setaffinity(0, [free.get()])) as pool:
        return list(pool.map(lambda commands: one_round(commands, step), rounds))


def round_on_each_processor(*commands: Words, step: Step = one_by_one) -> list[list[Run]]:
    return pinned_rounds([commands] * len(os.sched_getaffinity(0)), step)
