"""What it costs to see every call or every allocation, beside a peer in the same rounds."""
from typing import Iterator

from figures import repeat, show
from programs import BUILT, RECORD, build, report_json
from turns import Run, Words, all_at_once, one_round, round_on_each_processor

OBJECTS_A_STEP = 64000
EVERY_ALLOCATION: Words = [*RECORD, "--hz", 0, "--alloc-interval", 1]


def calls(scale: float) -> None:
    """counting one C call"""
    program, steps = build("fibonacci", "-finstrument-functions"), max(round(40 * scale), 1)

    def measure() -> Iterator[list[float]]:
        # uftrace gets less work, so that its steps take about as long as ours.
        for runs in round_on_each_processor(
                [program, 28, steps], [*RECORD, "--hz", 0, "--calls", program, 28, steps],
                ["uftrace", "record", "--no-libcall", program, 24, steps]):
            plain, ours, peer = (1e9 * run.cpu / run.number(r"calls (\d+)") for run in runs)
            yield [ours - plain, peer - plain, (peer - plain) / (ours - plain)]

    ours, peer, ratio = repeat(measure, 20 * scale, fewest=8)
    show("rtprof", ours.text(" ns"))
    show("uftrace", peer.text(" ns"))
    show("uftrace / rtprof", ratio.text(), "3.5")


def lost_records(work: Words) -> int:
    path = BUILT / "allocations.msgpack"
    one_round([[*EVERY_ALLOCATION, "-o", path, *work]])
    lost = int(report_json("alloc", path)["lost_records"])
    path.unlink()
    return lost


def added_ns(runs: list[Run], objects: int) -> list[float]:
    """For each pair of a plain run and a recorded one."""
    return [1e9 * (recorded.cpu - plain.cpu) / objects
            for plain, recorded in zip(runs[::2], runs[1::2])]


def allocation(scale: float) -> None:
    """a program that only allocates"""
    program, steps = build("allocate"), max(round(32 * scale), 1)

    def every(shape: str) -> Iterator[list[float]]:
        def commands(count: int) -> list[Words]:
            by_gc = [program, "gc", shape, count, OBJECTS_A_STEP]
            by_malloc = [program, "malloc", shape, count, OBJECTS_A_STEP]
            return [by_gc, [*EVERY_ALLOCATION, *by_gc], by_malloc, ["heaptrack", *by_malloc]]

        for runs, idle_runs in zip(round_on_each_processor(*commands(steps)),
                                   round_on_each_processor(*commands(0))):
            ours, peer = added_ns(runs, steps * OBJECTS_A_STEP)
            ours_fixed, peer_fixed = added_ns(idle_runs, steps * OBJECTS_A_STEP)
            yield [ours, peer, ours / peer, (ours - ours_fixed) / (peer - peer_fixed)]

    for shape, title in (("loop", "one stack"), ("tree", "changing stacks")):
        ours, peer, ratio, marginal = repeat(lambda: every(shape), 20 * scale)
        lost = lost_records([program, "gc", shape, steps, OBJECTS_A_STEP])
        show(f"every allocation, {title}: rtprof", f"{ours.text(' ns')}, {lost} lost")
        show(f"every allocation, {title}: heaptrack", peer.text(" ns"))
        show(f"every allocation, {title}: rtprof / heaptrack", ratio.text(), "0.33")
        show("the same without their start and finish", marginal.text())

    def sampled() -> Iterator[list[float]]:
        work = [program, "gc", "loop", 3 * steps, 25 * OBJECTS_A_STEP]
        for plain, ours in round_on_each_processor(work, [*RECORD, "--hz", 0, *work],
                                                   step=all_at_once):
            yield [100 * (ours.cpu / plain.cpu - 1)]

    added, = repeat(sampled, 15 * scale)
    show("default sampling: CPU time added", added.as_cost("%"))
