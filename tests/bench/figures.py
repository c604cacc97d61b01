"""Turns measurements into figures with 95% confidence intervals, and prints them.

A figure is printed as such only if its interval is at most a third of it. A cost that cannot be
told from zero is printed as a bound, and anything else as a range that is marked as too wide.
"""
import math
import statistics
import time
from dataclasses import dataclass
from typing import Callable, Iterable, Sequence

FEWEST_ROUNDS = 6
BATCHES = 30


@dataclass
class Estimate:
    mean: float
    margin: float

    def is_narrow(self) -> bool:
        return 2 * self.margin <= abs(self.mean) / 3

    def rounded(self, value: float) -> str:
        """With the digits that the margin warrants."""
        precision = max(self.margin, abs(self.mean) / 1000, 1e-3)
        return f"{value:.{max(0, math.ceil(0.5 - math.log10(precision)))}f}"

    def text(self, unit: str = "") -> str:
        if self.is_narrow():
            return f"{self.rounded(self.mean)} ± {self.rounded(self.margin)}{unit}"
        return (f"{self.rounded(self.mean - self.margin)} to "
                f"{self.rounded(self.mean + self.margin)}{unit} (too wide to quote)")

    def as_cost(self, unit: str) -> str:
        if abs(self.mean) < self.margin:
            return f"under {self.rounded(self.mean + self.margin)}{unit}"
        return self.text(unit)


def student(degrees: int) -> float:
    """How many standard errors make the margin."""
    return 1.96 + 2.37 / degrees + 2.82 / degrees**2 + 5.5 / degrees**3


def estimate(values: Sequence[float]) -> Estimate:
    """The mean of independent values."""
    error = statistics.stdev(values) / math.sqrt(len(values))
    return Estimate(statistics.mean(values), student(len(values) - 1) * error)


def batches(values: Sequence[float]) -> list[float]:
    """Means of consecutive values. Neighbouring steps depend on each other, as when a collection
    falls into the next one; batches hardly do."""
    size = max(len(values) // BATCHES, 1)
    return [statistics.mean(values[start:start + size])
            for start in range(0, len(values) - size + 1, size)]


def margin_of_sum(values: Sequence[float]) -> float:
    """For the steps of one run. The noise is taken from the differences between neighbouring
    batches, since a trend, such as that of a falling rate, is not noise."""
    means = batches(values)
    variance = statistics.mean((a - b)**2 for a, b in zip(means, means[1:])) / 2
    return student(max(2 * len(means) // 3, 1)) * len(values) * math.sqrt(variance / len(means))


def repeat(measure: Callable[[], Iterable[Sequence[float]]], seconds: float,
           fewest: int = FEWEST_ROUNDS) -> list[Estimate]:
    """`measure` gives rows of numbers. Calls it until every column's mean is narrow, or the time
    is up."""
    deadline = time.monotonic() + seconds
    rows: list[Sequence[float]] = []
    while True:
        rows += measure()
        if len(rows) > 1:
            columns = [estimate(column) for column in zip(*rows)]
            is_enough = len(rows) >= fewest and all(column.is_narrow() for column in columns)
            if is_enough or time.monotonic() > deadline:
                return columns


def show(title: str, figure: str, goal: str = "") -> None:
    print(f"  {title:<56} {figure}{f'   [goal: {goal}]' if goal else ''}", flush=True)
