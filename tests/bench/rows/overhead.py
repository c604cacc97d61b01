"""What sampling costs a program that runs for long."""
import math

from figures import BATCHES, Estimate, batches, estimate, margin_of_sum, show
from programs import RECORD, WORKLOADS, Workload, build, empty_handler
from turns import Run, Words, all_at_once, one_round, pinned_rounds

# Left alone, the heap grows by chance, and with it the number of collections.
STEADY_HEAP: Words = ["env", "GC_INITIAL_HEAP_SIZE=32M", "GC_MARKERS=1"]
WARMING_STEPS = 10


def step_seconds(run: Run) -> list[float]:
    marks = run.step_cpu[WARMING_STEPS:]
    return [end - start for start, end in zip(marks, marks[1:])]


def lasting(workload: Workload, seconds: float) -> Words:
    """The command that takes about this much CPU time."""
    trial, = one_round([[*STEADY_HEAP, *workload(WARMING_STEPS + BATCHES)]])
    steps = step_seconds(trial)
    return workload(max(math.ceil(seconds * len(steps) / sum(steps)), 2 * WARMING_STEPS))


def weighted_sum(*terms: tuple[float, Run]) -> Estimate:
    """Of whole runs' CPU times. The margin comes from the same sum, taken step by step."""
    columns = [[weight * seconds for seconds in step_seconds(run)] for weight, run in terms]
    return Estimate(sum(weight * run.cpu for weight, run in terms),
                    margin_of_sum([sum(step) for step in zip(*columns)]))


def compare(plain: Run, control: Run, default: Run, floor: Run, fast: Run) -> dict[str, Estimate]:
    def added(run: Run) -> Estimate:
        percent = 200 / (plain.cpu + control.cpu)
        return weighted_sum((percent, run), (-percent / 2, plain), (-percent / 2, control))

    ratio = added(fast).mean / added(floor).mean
    # The ratio is off by as much as (fast - unprofiled) - ratio * (floor - unprofiled) is.
    error = weighted_sum((1, fast), (-ratio, floor), ((ratio - 1) / 2, plain),
                         ((ratio - 1) / 2, control))
    return {"default": added(default), "997 Hz": added(fast), "floor": added(floor),
            "ratio": Estimate(ratio, error.margin / abs(floor.cpu - (plain.cpu + control.cpu) / 2)),
            "control": weighted_sum((100 / plain.cpu, control), (-100 / plain.cpu, plain))}


def show_comparison(name: str, figures: dict[str, Estimate]) -> None:
    show(f"{name}: default recording", figures["default"].as_cost("%"), "1%")
    show(f"{name}: 997 Hz", figures["997 Hz"].as_cost("%"))
    show(f"{name}: an empty handler at 997 Hz", figures["floor"].as_cost("%"))
    show(f"{name}: 997 Hz / an empty handler", figures["ratio"].text(), "1.5")
    show(f"{name}: a check, two unprofiled runs differ by",
         f"{figures['control'].mean:+.2f}%, and should within {figures['control'].margin:.2f}%")


def minute(scale: float) -> None:
    """CPU time added to real programs over a minute"""
    prefixes = [[], [], RECORD, empty_handler(997), [*RECORD, "--hz", 997]]
    works = [lasting(prepare(), 60 * scale) for prepare in WORKLOADS.values()]
    rounds = pinned_rounds([[[*STEADY_HEAP, *prefix, *work] for prefix in prefixes]
                            for work in works], all_at_once)
    results = [compare(*runs) for runs in rounds]
    for name, figures, (plain, _, default, _, _) in zip(WORKLOADS, results, rounds):
        show_comparison(name, figures)
        show(f"{name}: seconds unprofiled; the recorder's",
             f"{plain.cpu:.1f}; about {default.cpu - default.step_cpu[-1]:.2f}")
    show_comparison("mean", {
        key: Estimate(sum(figures[key].mean for figures in results) / len(results),
                      math.hypot(*(figures[key].margin for figures in results)) / len(results))
        for key in results[0]})


def spin(scale: float) -> None:
    """time taken from a spinning program after its first 30 s"""
    program, steps = build("spin"), max(round(400 * scale), 2)
    plain, ours = (run.numbers(r"taken ([\d.]+)") for run in one_round(
        [[program, 0, steps], [*RECORD, program, 30 * scale, steps]]))
    taken = [100 * (recorded - unprofiled) for unprofiled, recorded in zip(plain, ours)]
    show("default recording", estimate(batches(taken)).as_cost("%"), "0.3%")
