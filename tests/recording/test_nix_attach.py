"""Attaching to a Nix that has parsed all its code."""
import os

from attaching import attach, cpu_seconds, detach, has_left, maps
from harness import finish, folded, needs, start, under, wait_until
from nix import EVALUATE, NIX, nix_env

pytestmark = needs("nix-instantiate")


def hooked_words(pid):
    """How many of the words in Nix's data and in malloc's heap lead to the plugin's code or to a
    vtable of its making."""
    rows = [line.split(maxsplit=5) for line in maps(pid).splitlines()]
    ranges = [(*(int(word, 16) for word in row[0].split("-")), row[1], row[5])
              for row in rows if len(row) == 6]
    code, = (range(low, high) for low, high, access, name in ranges
             if "nix.so" in name and "x" in access)
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        def words(low, high):
            return memoryview(os.pread(memory.fileno(), high - low, low)).cast("Q")
        theirs = [word for low, high, access, name in ranges
                  if "x" not in access and name.endswith(("[heap]", "/nix", "/libnixexpr.so"))
                  for word in words(low, high) if code.start <= word < code.stop + 0x10000]
        evals = {word: words(word + 32, word + 40)[0] for word in set(theirs)
                 if word >= code.stop and word % 8 == 0}
    return sum(word in code for word in theirs), sum(word in evals for word in theirs)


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
            for name in ("step", "step{total}", "builtins.foldl'", "lambda@total", "leaves"):
                assert under(stacks, name) > 0.7 * sum(stacks.values()), name
            slots_left, nodes_left = hooked_words(process.pid)
            print(slots, nodes, slots_left, nodes_left)
            assert slots > 80 and nodes > 20
            work(process, 0.1)
    finally:
        process.kill()
    assert set(finish(process, status=-9).stderr.splitlines()) == {"trace: 7168"}
