"""What a recording takes in space, and in time to start."""
from typing import Iterator

from figures import repeat, show
from programs import BUILT, RECORD, build
from turns import Words, one_round


def footprint(scale: float) -> None:
    """file size, and memory added to the program"""
    deep = build("deep")

    def file_size(most_samples: int) -> int:
        path = BUILT / "size.msgpack"
        one_round([[*RECORD, "-o", path, "--hz", 10000, "--max-samples", most_samples,
                    deep, 30, 40]])
        return path.stat().st_size

    show("bytes per CPU sample", f"{(file_size(4000) - file_size(1000)) / 3000:.1f}")
    program, threads = build("threads", "-pthread"), max(round(100 * scale), 1)

    def added_bytes(count: int) -> float:
        plain, ours = one_round([[program, count], [*RECORD, program, count]])
        return ours.number(r"resident (\d+)") - plain.number(r"resident (\d+)")

    base = added_bytes(0)
    show("added to the program", f"{base / 1e6:.1f} MB")
    show("added per thread", f"{(added_bytes(threads) - base) / threads / 1e3:.0f} kB")


def startup(scale: float) -> None:
    """wall time added to a short program"""
    def measure(prefix: Words, work: Words) -> Iterator[list[float]]:
        plain, recorded = one_round([work, [*prefix, *work]])
        yield [1e3 * (recorded.wall - plain.wall)]

    recorders: list[tuple[str, Words, int]] = [("rtprof", RECORD, 20),
                                               ("perf", ["perf", "record", "-g", "-o", "out"], 3)]
    for work in (["true"], ["guile", "-c", "1"]):
        for name, prefix, fewest in recorders:
            added, = repeat(lambda: measure(prefix, work), 8 * scale, fewest)
            show(f"{' '.join(work)}: {name}", added.as_cost(" ms"))
