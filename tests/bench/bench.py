"""Measures rtprof beside its peers. docs/performance.md has the results and explains each row."""
import argparse
import time
from typing import Callable

from programs import BUILT
from rows.attach import attach
from rows.exact import allocation, calls
from rows.fairness import fairness
from rows.footprint import footprint, startup
from rows.heap_types import types
from rows.interpreted import interpreted
from rows.nix_frames import nix_frames
from rows.outside import malloc
from rows.overhead import minute, spin
from rows.page import page
from rows.patching import patched
from rows.reports import report, snapshot
from rows.sample import sample

ROWS: dict[str, Callable[[float], None]] = {
    row.__name__: row for row in (minute, spin, calls, allocation, malloc, fairness, snapshot,
                                  sample, footprint, startup, patched, report, types, nix_frames,
                                  page, interpreted, attach)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(ROWS)}; all")
    parser.add_argument("--scale", type=float, default=1,
                        help="multiplies every size and duration: 0.03 for a trial (1)")
    options = parser.parse_args()
    if not options.scale >= 0.001 or set(options.rows) - set(ROWS):
        parser.error(f"give a scale of at least 0.001, and rows out of: {', '.join(ROWS)}")
    BUILT.mkdir(exist_ok=True)
    for name in options.rows or ROWS:
        print(f"{name}: {ROWS[name].__doc__} (± 95% confidence interval)", flush=True)
        start = time.monotonic()
        ROWS[name](options.scale)
        print(f"  ({time.monotonic() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
