"""What a sample costs in interpreted Scheme, beside one in the same program compiled."""
from typing import Iterator

from figures import repeat, show
from programs import BUILT, HERE, RECORD, guile, report_json
from turns import Words, one_round

PROFILE = BUILT / "interpreted.msgpack"


def sample_us(work: Words) -> float:
    """Both runs are recorded, so that only the samples are in the difference."""
    prefix: Words = ["env", "GC_MARKERS=1", *RECORD]
    without, sampled = one_round([[*prefix, "--hz", 0, *work],
                                  [*prefix, "-o", PROFILE, "--hz", 10000, *work]])
    return 1e6 * (sampled.cpu - without.cpu) / int(report_json(PROFILE)["cpu_samples"])


def interpreted(scale: float) -> None:
    """the cost of a sample in Guile's evaluator"""
    compiled = guile()(max(round(30 * scale), 1))
    evaluated: Words = ["guile", "--no-auto-compile", "-c",
                        f"(primitive-load (cadr (command-line))) (main {max(round(scale), 1)})",
                        HERE / "workloads/formulas.scm"]

    def measure() -> Iterator[list[float]]:
        costs = [sample_us(compiled), sample_us(evaluated)]
        yield [*costs, costs[1] / costs[0]]

    in_compiled, in_evaluator, ratio = repeat(measure, 60 * scale, fewest=4)
    show("compiled", in_compiled.text(" µs"))
    show("interpreted", in_evaluator.text(" µs"))
    show("interpreted / compiled", ratio.text(), "1.5")
