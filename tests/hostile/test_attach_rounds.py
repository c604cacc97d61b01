"""Attaching and leaving at random moments, also by being killed, changes nothing in a host.

A soak makes 1,000 rounds of the one and 200 of the other.
"""
import math
import os
import random
import select
import subprocess
import time

import pytest

from attaching import has_left, holdings, may_trace, running, status, thread_names
from collectors import STATIC
from harness import HOSTS, RT_RECORD, finish, start, wait_until

pytestmark = may_trace
IS_SOAK = "RTPROF_SOAK_ROUNDS" in os.environ
# One records itself, which rt-record refuses to join. The other writes to where the ring was.
SOURCES = sorted(path.name for path in (HOSTS / "hostile").glob("*.c*")
                 if path.name not in ("starts_and_stops.c", "scribbles.c"))
ROUNDS = math.ceil(1000 / len(SOURCES)) if IS_SOAK else 2
KILLED_ROUNDS = math.ceil(200 / len(SOURCES)) if IS_SOAK else 1
HARD = ["--hz", "10000", "--alloc-interval", "16K"]
MODES = [[], [], ["--wall"], ["--heap"]]
EXCUSES = {"execs.c": "another program", "blocks_signals.c": "signalfd"}


class Rounds:
    """Visits at random moments. Those count that meet the host at its work."""

    def __init__(self, seed, excuse=None):
        self.chance = random.Random(seed)
        self.excuse = excuse
        self.entry_seconds = 0.02  # as the last one took
        self.counted = 0

    def begin(self, process, is_held):
        """A host that is held back starts while rt-record enters, since some are very brief."""
        duration = f"{self.chance.randint(1, 30)}ms"
        recorder = start(RT_RECORD, "-p", process.pid, *HARD, *self.chance.choice(MODES),
                         "--duration", duration)
        if is_held:
            has_spoken(recorder, self.chance.uniform(0, self.entry_seconds))
            release(process)
        return recorder

    def whole(self, process, is_held=False):
        began = time.monotonic()
        recorder = self.begin(process, is_held)
        assert has_spoken(recorder, 60)
        line = recorder.stderr.readline()
        self.entry_seconds = 1.5 * (time.monotonic() - began)
        is_at_work = not has_spoken(process)
        result = finish(recorder, status=None)
        assert not result.returncode or (self.excuse and self.excuse in line), line + result.stderr
        self.counted += is_at_work and not result.returncode

    def killed(self, process, is_held=False):
        """Half are killed while they enter, and half while they record or leave."""
        recorder = self.begin(process, is_held)
        if self.chance.random() < 0.5:
            assert has_spoken(recorder, 60)
        time.sleep(self.chance.uniform(0, 0.015))
        recorder.kill()
        is_at_work = not has_spoken(process)
        self.counted += finish(recorder, status=None).returncode < 0 and is_at_work


def release(process):
    print(file=process.stdin, flush=True)


def has_spoken(process, seconds=0):
    """On stderr. A host does when it has finished."""
    return bool(select.select([process.stderr], [], [], seconds)[0])


def outcome(host, disturb):
    process = start(host, stdin=subprocess.PIPE)
    try:
        disturb(process)
        assert has_spoken(process, 60) and process.stderr.readline() == "finished\n"
        wait_until(lambda: has_left(process.pid) and status(process.pid, "TracerPid") == "0")
        held = holdings(process.pid)
    finally:
        result = finish(process, timeout=60)
    return result.stdout, held


def check_rounds(hosts, source, kind, wanted, **how):
    host = hosts.build(f"hostile/{source}", "-x", "c", HOSTS / "lingers.c", "-x", "none", **how)
    expected = outcome(host, release)
    rounds = Rounds(source, EXCUSES.get(source))

    def disturb(process):
        kind(rounds, process, is_held=True)
        while rounds.counted < wanted and not has_spoken(process, rounds.chance.uniform(0, 0.01)):
            kind(rounds, process)

    for _ in range(50 + 20 * wanted):
        assert outcome(host, disturb) == expected
        if rounds.counted >= wanted:
            return
    pytest.fail("too few rounds met the host at its work")


@pytest.mark.parametrize("kind, wanted", [(Rounds.whole, ROUNDS), (Rounds.killed, KILLED_ROUNDS)],
                         ids=["whole", "killed"])
@pytest.mark.parametrize("source", SOURCES)
def test_output_and_holdings_are_unchanged(hosts, source, kind, wanted):
    check_rounds(hosts, source, kind, wanted)


@pytest.mark.parametrize("libs", [("-lgc",), STATIC], ids=["shared", "static"])
def test_a_callback_that_is_set_while_rtprof_comes_or_goes_is_kept(hosts, libs):
    check_rounds(hosts, "swaps_callbacks.c", Rounds.whole, 10 * ROUNDS, libs=libs)


def kilobytes(pid, field):
    return int(status(pid, field).split()[0])


def test_memory_stays_steady(hosts):
    """The first visits load the agent, and make libc keep stacks and arenas for our threads. It
    takes more of them to touch the pages of the unwinder's cache, whose size is fixed."""
    rounds = Rounds(1)

    def visit(count):
        for _ in range(count):
            rounds.chance.choice([rounds.whole, rounds.killed])(process)
            # A thread of ours that has only just begun still has the host's name.
            wait_until(lambda: thread_names(process.pid) == ["running"] and has_left(process.pid))
        return kilobytes(process.pid, "VmSize"), kilobytes(process.pid, "RssAnon")

    with running(hosts.build("running.c"), "calculate") as process:
        before = holdings(process.pid)
        size, resident = visit(150 if IS_SOAK else 12)
        later_size, later_resident = visit(300 if IS_SOAK else 12)
        assert holdings(process.pid) == before
        assert later_size - size < 100 and (later_resident - resident < 100 or not IS_SOAK)
