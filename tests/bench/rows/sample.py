"""What one CPU sample costs, beside other profilers."""
from typing import Iterator

from figures import repeat, show
from programs import BUILT, RECORD, build, empty_handler, report_json
from turns import Words, one_round

PROFILE = BUILT / "sample.msgpack"
NAMES = ("an empty handler", "rtprof", "gperftools", "perf with DWARF")
# At a higher rate its handler outlasts its period on deep stacks, and the program never ends.
GPERFTOOLS: Words = ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=out",
                     "CPUPROFILE_REALTIME=1", "CPUPROFILE_FREQUENCY=1000"]
PERF: Words = ["perf", "record", "-e", "task-clock:u", "-F", 4000, "--call-graph", "dwarf", "-N",
               "-o", "out"]


def sample(scale: float) -> None:
    """the cost of one CPU sample"""
    program, floor_prefix = build("deep"), empty_handler(10000)

    def measure(work: Words) -> Iterator[list[float]]:
        plain, floor, ours, gperftools, perf = one_round([
            [*prefix, *work] for prefix in
            ([], floor_prefix, [*RECORD, "-o", PROFILE, "--hz", 10000], GPERFTOOLS, PERF)])
        totals = report_json(PROFILE)
        costs = [1e6 * (run.cpu - plain.cpu) / samples for run, samples in (
            (floor, floor.number(r"signals (\d+)")), (ours, totals["cpu_samples"]),
            (gperftools, gperftools.number(r"bytes = (\d+)/")),
            (perf, perf.number(r"(\d+) samples")))]
        yield [*costs, costs[1] / costs[0]]

    for depth in (30, 200):
        *costs, ratio = repeat(lambda: measure([program, depth, max(round(40 * scale), 1)]),
                               20 * scale, fewest=4)
        for name, cost in zip(NAMES, costs):
            show(f"depth {depth}: {name}", cost.text(" µs"))
        show(f"depth {depth}: rtprof / an empty handler", ratio.text())
