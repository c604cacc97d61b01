"""What large reports take."""
import subprocess
import tempfile
from typing import Iterator

from figures import repeat, show
from harness import API_FLAGS, RT_REPORT
from programs import RECORD, build
from synthetic import write_many
from turns import one_round


def report(scale: float) -> None:
    """rt-report cpu on a million samples over 100,000 distinct stacks"""
    with tempfile.TemporaryDirectory() as scratch:
        small, large, export = (f"{scratch}/{name}" for name in ("small", "large", "pb.gz"))
        for path, samples in ((small, 1e6), (large, 1e7)):
            write_many(path, round(samples * scale), round(1e5 * scale))
        subprocess.run([RT_REPORT, "cpu", "--format", "pprof", "-o", export, small], check=True)

        def measure() -> Iterator[list[float]]:
            ours, *others = one_round([[RT_REPORT, "cpu", "--top", 20, small],
                                       ["go", "tool", "pprof", "-top", "-nodecount=20", export],
                                       [RT_REPORT, "cpu", "--top", 20, large]])
            yield [ours.wall, ours.peak_bytes / 1e6, *(other.wall / ours.wall for other in others),
                   *(other.peak_bytes / ours.peak_bytes for other in others)]

        seconds, megabytes, *ratios = repeat(measure, 30 * scale, fewest=4)
    show("rtprof", f"{seconds.text(' s')}, {megabytes.mean:.0f} MB")
    for index, title in enumerate(("go tool pprof", "ten times the samples")):
        show(f"{title} / rtprof: time", ratios[index].text())
        show(f"{title} / rtprof: memory", ratios[2 + index].text())


def snapshot(scale: float) -> None:
    """a heap snapshot, and rt-report why on it"""
    program = build("heap", *API_FLAGS)

    def measure(shape: str, count: int, path: str) -> Iterator[list[float]]:
        host, why = one_round([[*RECORD, "-o", path, program, shape, count],
                               [RT_REPORT, "why", path]])
        yield [host.number(r"snapshot ([\d.]+)") / host.number(r"collection ([\d.]+)"), why.wall,
               why.peak_bytes / count]

    for shape, full_count, goals in (("list", 5e6, ("", "")), ("graph", 5e6, ("2 s", "40")),
                                     ("list", 5e7, ("", ""))):
        count = round(full_count * scale)
        with tempfile.TemporaryDirectory() as scratch:
            pause, seconds, size = repeat(lambda: measure(shape, count, f"{scratch}/heap"),
                                          35 * scale, fewest=3)
        show(f"{shape} of {count:,}: pause / a collection's", pause.text())
        show(f"{shape} of {count:,}: why", seconds.text(" s"), goals[0])
        show(f"{shape} of {count:,}: why, bytes an object", f"{size.mean:.0f}", goals[1])
