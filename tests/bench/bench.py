"""Measures rtprof beside its peers. docs/performance.md has the results and explains each row."""
import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Callable

from harness import API_FLAGS, BUILD, RT_RECORD, RT_REPORT, SOURCE
from pairs import Command, Run, Words, alternating_rounds, estimate, shared_rounds

HERE = Path(__file__).resolve().parent
PROGRAMS = BUILD / "bench"
RECORD: Words = [RT_RECORD, "-q"]
FEW_ROUNDS = 6  # enough where the difference is large


def build(source: Path, name: str, *flags: str) -> Path:
    PROGRAMS.mkdir(exist_ok=True)
    subprocess.run(["cc", "-O2", "-g", "-D_GNU_SOURCE", f"-I{SOURCE}/tests/hosts", str(source),
                    "-o", str(PROGRAMS / name), *flags, "-Wl,--as-needed", "-lgc"], check=True)
    return PROGRAMS / name


def show(title: str, figure: str) -> None:
    print(f"  {title:<44} {figure}", flush=True)


def number_in(run: Run, pattern: str) -> float:
    match = re.search(pattern, run.output)
    if not match:
        raise RuntimeError(f"no {pattern!r} in:\n{run.output}")
    return float(match[1])


def empty_handler(hz: int) -> Words:
    """A prefix under which a program gets the clock's signals and ignores them: the floor."""
    library = build(HERE / "empty_handler.c", "empty_handler.so", "-shared", "-fPIC")
    return ["env", f"LD_PRELOAD={library}", f"EMPTY_HANDLER_HZ={hz}"]


def overhead(options: argparse.Namespace) -> None:
    """CPU time added by default recording, the recorder's included"""
    script = options.workloads / "run"
    works = {"sites": Command([build(SOURCE / "tests/hosts/sites.c", "sites"), 8000000])}
    if script.exists():
        works = {name: Command([], [script, name]) for name in options.names.split(",")}
    for name, work in works.items():
        rounds = shared_rounds(options.pairs, work, Command([*RECORD, *work.words], work.launcher),
                               Command([*empty_handler(997), *work.words], work.launcher))
        ours, floor = (estimate([100 * (row[column].cpu / row[0].cpu - 1) for row in rounds], " %")
                       for column in (1, 2))
        show(name, f"{ours}; an empty handler {floor}")


def sample(options: argparse.Namespace) -> None:
    """the cost of one CPU sample"""
    program = build(HERE / "deep.c", "deep")
    profiler: Words = ["env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=out",
                       "CPUPROFILE_REALTIME=1", "CPUPROFILE_FREQUENCY=250"]
    perf: Words = ["perf", "record", "-e", "task-clock:u", "-F", 2000, "--call-graph", "dwarf",
                   "-N", "-o", "out"]
    for depth in (30, 200):
        work = [program, depth]
        rounds = shared_rounds(options.pairs, Command(work),
                               Command([*empty_handler(10000), *work]),
                               Command([*RECORD, "--hz", 10000, *work]))
        floors = [1e6 * (floor.cpu - plain.cpu) / number_in(floor, r"signals (\d+)")
                  for plain, floor, _ in rounds]
        costs = [1e6 * (ours.cpu - plain.cpu) / ours.cpu_samples for plain, _, ours in rounds]
        show(f"depth {depth}: an empty handler", estimate(floors, " µs", 1))
        show(f"depth {depth}: rtprof", estimate(costs, " µs", 1))
        show(f"depth {depth}: rtprof / empty handler",
             estimate([cost / floor for cost, floor in zip(costs, floors)]))
        for name, prefix, count in (("gperftools", profiler, r"bytes = (\d+)/"),
                                    ("perf with DWARF", perf, r"(\d+) samples")):
            rounds = shared_rounds(FEW_ROUNDS, Command(work), Command([*prefix, *work]))
            show(f"depth {depth}: {name}",
                 estimate([1e6 * (peer.cpu - plain.cpu) / number_in(peer, count)
                           for plain, peer in rounds], " µs", 0))


def allocation(options: argparse.Namespace) -> None:
    """a loop that only allocates"""
    program = build(HERE / "allocate.c", "allocate")
    long, short = 150000000, 2000000
    rounds = shared_rounds(options.pairs, Command([program, long]),
                           Command([*RECORD, "--hz", 0, program, long]))
    show("sampling / unprofiled", estimate([ours.cpu / plain.cpu for plain, ours in rounds], "", 3))
    rounds = shared_rounds(options.pairs, Command([program, short]),
                           Command([*RECORD, "--hz", 0, "--alloc-interval", 1, program, short]))
    lost = sum(ours.outcome["lost_records"] for _, ours in rounds)
    show("every allocation: rtprof",
         estimate([1e9 * (ours.cpu - plain.cpu) / short for plain, ours in rounds], " ns", 0) +
         f", {lost} lost")
    by_malloc = [program, short, "malloc"]
    rounds = shared_rounds(options.pairs, Command(by_malloc), Command(["heaptrack", *by_malloc]))
    show("every allocation: heaptrack, on malloc",
         estimate([1e9 * (peer.cpu - plain.cpu) / short for plain, peer in rounds], " ns", 0))


def calls(options: argparse.Namespace) -> None:
    """counting one C call"""
    program = build(HERE / "fibonacci.c", "fibonacci", "-finstrument-functions")
    counters: list[tuple[str, Words, int]] = [
        ("rtprof", [*RECORD, "--hz", 0, "--calls"], 35),
        ("uftrace", ["uftrace", "record", "--no-libcall"], 31)]
    for name, prefix, argument in counters:
        work = [program, argument]
        rounds = shared_rounds(options.pairs, Command(work), Command([*prefix, *work]))
        show(name, estimate([1e9 * (counted.cpu - plain.cpu) / number_in(plain, r"calls (\d+)")
                             for plain, counted in rounds], " ns", 1))


def footprint(options: argparse.Namespace) -> None:
    """file size, and memory added to the host"""
    deep = build(HERE / "deep.c", "deep")

    def file_size(most_samples: int) -> int:
        path = PROGRAMS / "size.msgpack"
        subprocess.run([str(word) for word in (*RECORD, "-o", path, "--hz", 10000, "--max-samples",
                                               most_samples, deep, 30)], check=True)
        return path.stat().st_size

    show("bytes per CPU sample", f"{(file_size(4000) - file_size(1000)) / 3000:.1f}")
    program = build(HERE / "threads.c", "threads", "-pthread")

    def added_bytes(threads: int) -> float:
        (plain, ours), = alternating_rounds(1, Command([program, threads]),
                                            Command([*RECORD, program, threads]))
        return number_in(ours, r"resident (\d+)") - number_in(plain, r"resident (\d+)")

    base = added_bytes(0)
    show("added to the host", f"{base / 1e6:.1f} MB")
    show("added per thread", f"{(added_bytes(100) - base) / 100 / 1e3:.0f} kB")


def startup(options: argparse.Namespace) -> None:
    """wall time added to a short program"""
    recorders: list[tuple[str, Words, int]] = [
        ("rtprof", RECORD, options.pairs),
        ("perf", ["perf", "record", "-g", "-o", "out"], FEW_ROUNDS)]
    for work in (["true"], ["guile", "-c", "1"]):
        for name, prefix, count in recorders:
            rounds = alternating_rounds(count, Command(work), Command([*prefix, *work]))
            show(f"{' '.join(work)}: {name}",
                 estimate([1e3 * (ours.wall - plain.wall) for plain, ours in rounds], " ms", 1))


def report(options: argparse.Namespace) -> None:
    """rt-report cpu on 1 million samples over 100,000 distinct stacks"""
    pprof = ["go", "tool", "pprof"]
    with tempfile.TemporaryDirectory() as scratch:
        small, large, export = (f"{scratch}/{name}" for name in ("small", "large", "pb.gz"))
        for path, samples in ((small, "1000000"), (large, "10000000")):
            subprocess.run([sys.executable, f"{SOURCE}/tests/support/synthetic.py", path, samples,
                            "100000"], check=True)
        subprocess.run([RT_REPORT, "cpu", "--format", "pprof", "-o", export, small], check=True)
        rounds = alternating_rounds(FEW_ROUNDS, Command([RT_REPORT, "cpu", "--top", 20, small]),
                                    Command([*pprof, "-top", "-nodecount=20", export]),
                                    Command([RT_REPORT, "cpu", "--top", 20, large]))
    show("rtprof", estimate([ours.wall for ours, _, _ in rounds], " s") +
         f", {rounds[0][0].peak_bytes / 1e6:.0f} MB")
    for title, column in (("go tool pprof", 1), ("ten times the samples", 2)):
        show(f"{title} / rtprof: time",
             estimate([row[column].wall / row[0].wall for row in rounds]))
        show(f"{title} / rtprof: memory",
             estimate([row[column].peak_bytes / row[0].peak_bytes for row in rounds]))


def snapshot(options: argparse.Namespace) -> None:
    """a heap snapshot of 5 million objects, and rt-report why on it"""
    program = build(HERE / "heap.c", "heap", *API_FLAGS)
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/heap.msgpack"
        for shape, count in (("list", 5000000), ("graph", 5000000), ("list", 50000000)):
            rounds = alternating_rounds(3, Command([*RECORD, "-o", path, program, shape, count]),
                                        Command([RT_REPORT, "why", path]))
            show(f"{shape} of {count:,}: pause / a collection's",
                 estimate([number_in(host, r"snapshot ([\d.]+)") /
                           number_in(host, r"collection ([\d.]+)") for host, _ in rounds]))
            show(f"{shape} of {count:,}: why", estimate([why.wall for _, why in rounds], " s") +
                 f", {rounds[0][1].peak_bytes / count:.0f} bytes an object")


ROWS: dict[str, Callable[[argparse.Namespace], None]] = {
    row.__name__: row
    for row in (overhead, sample, allocation, calls, footprint, startup, report, snapshot)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; all")
    parser.add_argument("--pairs", type=int, default=30, help="rounds for small differences (30)")
    parser.add_argument("--workloads", type=lambda text: Path(text).resolve(),
                        default=SOURCE.parent / "shared/workloads",
                        help="a folder with a script `run NAME PREFIX...`; or else a test host")
    parser.add_argument("--names", default="guile,nix,ecl,w3m,poke", help="the workloads to run")
    options = parser.parse_args()
    if options.pairs < 2 or set(options.rows) - set(ROWS):
        parser.error(f"give at least 2 pairs, and rows out of: {', '.join(ROWS)}")
    for name in options.rows or ROWS:
        print(f"{name}: {ROWS[name].__doc__} (mean ± 95% confidence interval)", flush=True)
        ROWS[name](options)


if __name__ == "__main__":
    main()
