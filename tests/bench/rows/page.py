"""What a large page takes, in both browsers."""
import itertools
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

from browser import BROWSERS
from figures import repeat, show
from harness import RT_REPORT
from page import PAINTED, READY
from synthetic import CPU, STACK, Frame, Profile

# Each gives the milliseconds until the result is painted.
OPENED = f"{READY}.then(() => performance.now())"
TIMED = f"""const start = performance.now(); %s;
    return {PAINTED}.then(() => performance.now() - start)"""
SELECT = TIMED % """const field = document.getElementById(arguments[0]);
    field.value = arguments[1];
    field.dispatchEvent(new Event("change"))"""
ZOOM = TIMED % """document.querySelector(".frame[aria-level='3']").click()"""
ZOOM_OUT = TIMED % """document.getElementById("reset").click()"""


def write_profile(path: Path, samples: int, stacks: int) -> None:
    """Each stack adds up to six frames to an earlier one, so they are about 40 deep. Every sample
    has a weight and a time of its own, and no stack is hot, which leaves little to compress."""
    generator = random.Random(1)
    with Profile(path) as profile:
        locations = [profile.location(Frame(f"function_{number // 4}", line=number % 4 + 1))
                     for number in range(12000)]
        leaves = [profile.stack(["main"])]
        while len(leaves) < stacks:
            node = generator.choice(leaves)
            for location in generator.choices(locations, k=generator.randint(1, 6)):
                node = profile.define(STACK, node, location)
            leaves.append(node)
        context = profile.context()
        for leaf in itertools.chain(leaves, generator.choices(leaves, k=samples - stacks)):
            weight_ns = round(generator.gauss(1e6, 2e4))
            profile.write(CPU, weight_ns // 1000, context, leaf, weight_ns)
        profile.samples += samples


def page(scale: float) -> None:
    """the HTML page of a million samples over 100,000 distinct stacks"""
    with tempfile.TemporaryDirectory() as name:
        scratch, seconds = Path(name), 1000 * scale
        write_profile(scratch / "profile", round(1e6 * scale), round(1e5 * scale))
        subprocess.run([RT_REPORT, "-o", scratch / "page.html", scratch / "profile"], check=True)
        show("size", f"{(scratch / 'page.html').stat().st_size / 1e6:.1f} MB", "10 MB")
        for title, start in BROWSERS.items():
            (scratch / title).mkdir()
            browser = start(scratch / title)

            def measure() -> Iterator[list[float]]:
                browser.visit("about:blank")
                browser.visit((scratch / "page.html").as_uri())
                yield [browser.run(OPENED), browser.run(SELECT, "from", f"{0.1 * seconds:.3f}"),
                       browser.run(ZOOM), browser.run(ZOOM_OUT)]

            try:
                browser.resize(1280, 800)
                opening, *answers = repeat(measure, 25 * scale, fewest=4)
            finally:
                browser.quit()
            show(f"{title}: opening", opening.text(" ms"), "2000 ms")
            for action, answer in zip(("a range of nine tenths", "a zoom", "zooming out"), answers):
                show(f"{title}: {action}", answer.text(" ms"), "200 ms")
