"""What attaching does to a running process."""
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from figures import estimate, repeat, show
from programs import BUILT, RECORD, build

Process = subprocess.Popen[bytes]


def tell(process: Process, letter: bytes) -> None:
    assert process.stdin
    process.stdin.write(letter)


def ask(process: Process, letter: bytes) -> float:
    assert process.stdout
    tell(process, letter)
    return float(process.stdout.readline())


@contextmanager
def running(program: Path, objects: int) -> Iterator[Process]:
    with subprocess.Popen([program, str(objects)], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          bufsize=0) as process:
        ask(process, b"c")
        yield process


def longest_gap(process: Process, option: str, *more: str) -> float:
    tell(process, b"g")
    subprocess.run([*map(str, RECORD), "-o", BUILT / "attached.msgpack", option, str(process.pid),
                    *more], check=True)
    return ask(process, b".")


def attach(scale: float) -> None:
    """entering a running process, what is left afterwards, and a snapshot from outside"""
    program = build("visited")
    gaps: list[float] = []

    def cost_after_visit(objects: int) -> Iterator[list[float]]:
        with running(program, objects) as plain, running(program, objects) as visited:
            gaps.append(1e3 * longest_gap(visited, "-p", "--duration", "20ms"))
            first, second, third, fourth = (ask(process, b"w")
                                            for process in (plain, visited, visited, plain))
            yield [100 * ((second + third) / (first + fourth) - 1)]

    # Each collection scans the static data of the agent, which only a tiny heap notices.
    for objects in (1000000, 1000):
        cost, = repeat(lambda: cost_after_visit(objects), 25 * scale, fewest=20)
        show(f"CPU time added after leaving, with {objects:,} objects", cost.as_cost("%"), "none")
    show("longest stop by a first attach",
         f"{estimate(gaps).text(' ms')}, at worst {max(gaps):.1f} ms", "under 50 ms")
    count = round(1e7 * scale)
    with running(program, count) as large:
        pause, = repeat(lambda: [[longest_gap(large, "--snapshot") / ask(large, b"c")]],
                        25 * scale, fewest=4)
    show(f"snapshot of {count:,} objects: pause / a collection's", pause.text(), "under 2")
