"""Attaching to a Nix that has parsed all its code."""
import os

from attaching import attach, cpu_seconds, detach, has_left, maps
from harness import finish, folded, needs, start, under, wait_until
from nix import EVALUATE, NIX, nix_env

pytestmark = needs("nix-instantiate")


def hooked_words(pid):
    """How many words in Nix's data and in malloc's heap point at the plugin's code, and how many
    at its copies of vtables, which follow a zero and Nix's type information."""
    rows = [line.split(maxsplit=5) + [""] for line in maps(pid).splitlines()]
    ranges = [(range(*(int(word, 16) for word in row[0].split("-"))), row[1], row[5])
              for row in rows]
    ours = [i for i, (_, _, name) in enumerate(ranges) if "nix.so" in name]
    code, = (ranges[i][0] for i in ours if "x" in ranges[i][1])
    variables = range(ranges[ours[-1]][0].start, ranges[ours[-1] + 1][0].stop)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        def words(start, size):
            return memoryview(os.pread(memory.fileno(), size, start)).cast("Q")
        theirs = [word for span, access, name in ranges
                  if "x" not in access and name.endswith(("[heap]", "/nix", "/libnixexpr.so"))
                  for word in words(span.start, len(span))]
        known = set(theirs) - {0}
        vtables = [word for word in theirs if word in variables and word + 64 in variables
                   and not words(word - 16, 8)[0] and words(word - 8, 8)[0] in known]
    return sum(word in code for word in theirs), len(vtables)


def work(process, seconds):
    goal = cpu_seconds(process.pid) + seconds
    wait_until(lambda: process.poll() is not None or cpu_seconds(process.pid) >= goal)


def test_earlier_code_has_frames_and_is_restored():
    process = start(*EVALUATE, NIX / "endless.nix", env=nix_env(GC_INITIAL_HEAP_SIZE="8M"))
    try:
        while process.stderr.readline() not in ("trace: 7168\n", ""):
            pass
        for _ in range(2):
            recorder = attach(process.pid)
            work(process, 0.5)
            slots, nodes = hooked_words(process.pid)
            detach(recorder)
            wait_until(lambda: has_left(process.pid))
            stacks = folded("cpu")
            for name in ("step", "step{total}", "builtins.foldl'", "lambda@leaves"):
                assert under(stacks, name) > 0.7 * sum(stacks.values()), name
            assert slots > 80 and nodes > 20
            assert hooked_words(process.pid) == (0, 0)
            work(process, 0.1)
    finally:
        process.kill()
    assert set(finish(process, status=-9).stderr.splitlines()) == {"trace: 7168"}
