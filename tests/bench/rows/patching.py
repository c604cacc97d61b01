"""What patched entries cost a program that does nothing but allocate."""
from figures import batches, estimate, show
from programs import RECORD, build
from rows.overhead import STEADY_HEAP, step_seconds
from turns import Run, all_at_once, round_on_each_processor

OBJECTS_PER_STEP = 3_200_000


def patched(scale: float) -> None:
    """CPU time added to a loop that only allocates, from a static collector"""
    work = [build("allocate", "-l:libgc.a"), "gc", "loop", max(round(300 * scale), 45),
            OBJECTS_PER_STEP]
    unclocked = [*RECORD, "--hz", 0]
    prefixes = [[], [], [*unclocked, "--alloc-interval", "1000G"], unclocked]
    rounds = round_on_each_processor(*([*STEADY_HEAP, *prefix, *work] for prefix in prefixes),
                                     step=all_at_once)

    def added(runs: list[Run], index: int) -> list[float]:
        plain, other = step_seconds(runs[0]), step_seconds(runs[index])
        mean = sum(plain) / len(plain)
        return batches([100 * (after - before) / mean for before, after in zip(plain, other)])

    for index, name, goal in ((2, "patched entries, with no sample due", "1%"),
                              (3, "and with allocation samples", ""),
                              (1, "a check, a second unprofiled run", "")):
        costs = [cost for runs in rounds for cost in added(runs, index)]
        show(name, estimate(costs).as_cost("%"), goal)
