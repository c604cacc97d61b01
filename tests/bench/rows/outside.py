"""Sampling malloc in Macaulay2, beside heaptrack, which sees every call."""
import math
import re
import subprocess
from typing import Iterator

from figures import repeat, show
from programs import BUILT, HERE, RECORD, report_json
from turns import Words, round_on_each_processor

INTERVAL = 512 * 1024
UNITS = {"B": 1, "K": 1e3, "M": 1e6, "G": 1e9}


def macaulay2(rounds: int) -> Words:
    """Not its shell script, which heaptrack would follow in its place."""
    return ["M2-binary", "--script", HERE / "workloads/resolutions.m2", rounds]


def heaptrack_figures(work: Words) -> tuple[float, float]:
    """Bytes allocated, and those at the peak."""
    subprocess.run(["heaptrack", "-o", "peer", *map(str, work)], cwd=BUILT, check=True,
                   capture_output=True)
    text = subprocess.check_output(["heaptrack_print", "-H", "sizes", *BUILT.glob("peer.*")],
                                   cwd=BUILT, text=True)
    peak = re.findall(r"peak heap memory consumption: ([\d.]+)(\w)", text)[0]
    sizes = (line.split() for line in (BUILT / "sizes").read_text().splitlines())
    return sum(int(size) * int(count) for size, count in sizes), float(peak[0]) * UNITS[peak[1]]


def malloc(scale: float) -> None:
    """--malloc on Macaulay2"""
    work = macaulay2(max(round(10 * scale), 1))
    path = BUILT / "malloc.msgpack"
    subprocess.run([str(word) for word in [*RECORD, "--malloc", "-o", path, *work]], check=True,
                   capture_output=True)
    ours = report_json(path)
    for title, key, truth in zip(("allocated", "peak"), ("malloc_bytes", "malloc_peak_bytes"),
                                 heaptrack_figures(work)):
        show(f"{title}: rtprof, heaptrack", f"{ours[key] / 1e6:.1f} MB, {truth / 1e6:.1f} MB",
             f"within {2 * math.sqrt(truth * INTERVAL) / 1e6:.1f} MB")

    def measure() -> Iterator[list[float]]:
        for plain, recorded, peer in round_on_each_processor(
                work, [*RECORD, "--hz", 0, "--malloc", *work], ["heaptrack", *work]):
            yield [100 * (recorded.cpu / plain.cpu - 1), 100 * (peer.cpu / plain.cpu - 1),
                   (recorded.cpu - plain.cpu) / (peer.cpu - plain.cpu)]

    added, added_by_peer, ratio = repeat(measure, 50 * scale)
    show("CPU time added: rtprof", added.as_cost("%"))
    show("CPU time added: heaptrack", added_by_peer.text("%"))
    show("rtprof / heaptrack", ratio.as_cost(""), "0.1")
