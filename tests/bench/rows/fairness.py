"""Whether brief threads and processes get the samples that they should."""
from typing import Iterator

from figures import repeat, show
from programs import BUILT, RECORD, build, report_json
from turns import one_round

PROFILE = BUILT / "halves.msgpack"


def fairness(scale: float) -> None:
    """two equal halves of brief threads and processes, beside a busy thread"""
    program = build("halves", "-pthread")

    def measure(kind: str, milliseconds: int) -> Iterator[list[float]]:
        run, = one_round([[*RECORD, "-o", PROFILE, program, kind, milliseconds, max(scale, 0.2)]])
        functions = report_json("cpu", "--top", "1000", PROFILE)["functions"]
        first, second = (sum(row["cumulative"] for row in functions if row["name"] == name)
                         for name in ("first_half", "second_half"))
        yield [100 * first / max(first + second, 1),
               100 * (first + second) / 1e9 / run.number(r"worked ([\d.]+)")]

    for kind in ("thread", "process"):
        for milliseconds in (1, 6, 50):
            share, seen = repeat(lambda: measure(kind, milliseconds), 10 * scale, fewest=8)
            show(f"{kind} of {milliseconds} ms: the first half", share.text("%"), "45 to 55%")
            show(f"{kind} of {milliseconds} ms: both, of their true time", seen.text("%"))
