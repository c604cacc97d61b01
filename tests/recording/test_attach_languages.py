"""Each runtime, attached to while it is idle and while it is busy, against its run under rt-record.
"""
import contextlib
import math
import os
import shutil
import signal

import pytest

from attaching import attach, cpu_seconds, detach, may_trace, record_for, snapshot
from harness import (HOSTS, RT_RECORD, finish, folded, needs, report_json, run, start, under,
                     wait_until)

pytestmark = may_trace
SECONDS = 0.4
OPTIONS = ["--alloc-interval", "32K"]
COLLECTING = {"[gc mark]", "[gc marker]", "[gc sweep]"}


def guile():
    run("guile", "-c", '(compile-file "parts.scm" #:output-file "parts.go")')
    return ["guile", "-c", '(load-compiled "parts.go")']


def ecl():
    return ["ecl", "--norc", "--load", "parts.lisp"]


def nix():
    return ["env", "GC_INITIAL_HEAP_SIZE=32M", "nix-instantiate", "--eval", "--readonly-mode",
            "--store", "dummy://", "parts.nix"]


def crystal():
    shutil.copy(run("cc", "-print-file-name=libgc.a").stdout.strip(), ".")
    run("crystal", "build", "parts.cr", "--link-flags", f"-L{os.getcwd()}", timeout=300,
        env={"CRYSTAL_CACHE_DIR": os.path.abspath("cache")})
    assert "libgc.so" not in run("ldd", "parts").stdout
    return ["./parts"]


@contextlib.contextmanager
def idle(*command):
    """Gives the process, and the pipe at whose end it begins to work."""
    process = start(*command)
    try:
        with open("go", "w") as pipe:
            yield process, pipe
        assert process.poll() is None, process.stderr.read()
    finally:
        process.kill()
        finish(process, -signal.SIGKILL)


def let_work(process, pipe):
    pipe.close()
    goal = cpu_seconds(process.pid) + SECONDS
    wait_until(lambda: cpu_seconds(process.pid) >= goal)


def shares(path, three, one):
    """The smaller function's share of the two, and its variance, in time and in bytes.

    That variance is for independent samples. So a round of the hosts lasts many periods of the
    clock, and collections are left out: they are few, and can all fall to one function.
    """
    totals = report_json(path)
    for view, samples in (("cpu", "cpu_samples"), ("alloc", "allocation_samples")):
        stacks = folded(view, path)
        own = {frames: value for frames, value in stacks.items() if COLLECTING.isdisjoint(frames)}
        both = under(own, three) + under(own, one)
        count = totals[samples] * both / sum(stacks.values())
        assert count > 40, (path, view, stacks)
        yield under(own, one) / both, 0.25 * 0.75 / count


@pytest.mark.parametrize("prepare, three, one, holder", [
    pytest.param(guile, "three-parts", "one-part", "hoard", marks=needs("guile")),
    pytest.param(ecl, "three-parts", "one-part", "*hoard*", marks=needs("ecl")),
    pytest.param(nix, "threeParts", "onePart", "", marks=needs("nix-instantiate")),
    pytest.param(crystal, "three_parts", "one_part", "hoard", marks=needs("crystal")),
], ids=["guile", "ecl", "nix", "crystal"])
def test_the_shares_are_those_under_rt_record(prepare, three, one, holder):
    shutil.copytree(HOSTS / "attached", ".", dirs_exist_ok=True)
    os.mkfifo("go")
    command = prepare()
    with idle(RT_RECORD, "-q", *OPTIONS, "-o", "started", *command) as (process, pipe):
        let_work(process, pipe)
    with idle(*command) as (process, pipe):
        snapshot(process.pid, "-o", "heap")
        recorder = attach(process.pid, *OPTIONS, "-o", "idle")
        let_work(process, pipe)
        detach(recorder)
        record_for(process.pid, SECONDS, *OPTIONS, "-o", "busy")
        snapshot(process.pid, "-o", "busy-heap")
    for path in ("heap", "busy-heap"):
        largest = report_json("why", path)["holders"][0]
        assert largest["retained_bytes"] > 3e6 and holder in largest["root"]["name"].lower()
    expected = list(shares("started", three, one))
    for path in ("idle", "busy"):
        for (share, variance), (truth, its_variance) in zip(shares(path, three, one), expected):
            assert abs(share - truth) <= 5 * math.sqrt(variance + its_variance), path
