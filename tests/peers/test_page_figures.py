"""The page's figures are rt-report's, for the whole run and for ranges."""
import random
from pathlib import Path

import pytest

from harness import record, report_json
from page import HOME, RIGHT
from synthetic import CARRIED, DEATHS, Frame, Profile

LIBRARY, COLLECTOR = 2, 3
BLOCKED = 16
MALLOC, MALLOC_FREE = 112, 114
MS = 10**6
VIEWS = {"cpu": ["cpu"], "wall": ["wall"], "alloc": ["alloc"], "live": ["live"],
         "gcprof": ["gcprof"], "malloc": ["alloc", "--malloc"], "malloc_live": ["live", "--malloc"]}
TOTALS = {"CPU time": ("cpu_seconds", 1e9), "Live": ("live_bytes", 1),
          "Paused for GC": ("pause_seconds", 1e9), "Longest pause": ("longest_pause_seconds", 1e9),
          "Malloc": ("malloc_bytes", 1), "Unfreed": ("malloc_live_bytes", 1)}


def near(value):
    """The page holds whole bytes, where a sample stands for a fraction more."""
    return pytest.approx(value, rel=1e-4, abs=1)


class Workload:
    """Two processes with threads that work and wait, recursion, libraries, objects that die, move
    or are freed, a heap that the samples overrun, and malloc."""

    def __init__(self, profile):
        self.profile, self.random, self.now_us = profile, random.Random(1), 0
        self.objects, self.blocks, self.block_count = {100: [], 200: []}, [], 0

    def stack(self):
        own = [Frame(f"own_{self.random.randrange(4)}", line=self.random.randint(1, 3))
               for _ in range(self.random.randint(1, 4))]
        leaves = [[], [Frame("copy", roles=LIBRARY)], [Frame("sort", roles=LIBRARY)],
                  [Frame("GC_malloc", "", roles=COLLECTOR, module="/lib/libgc.so")]]
        return ["main", *own, *self.random.choice(leaves)]

    def options(self, process):
        self.now_us += (dt_us := self.random.randint(1, 900))
        return {"dt_us": dt_us, "process": process, "thread": self.random.choice(["main", "pool"])}

    def allocate(self, process):
        self.objects[process].append(self.profile.allocation(
            self.stack(), self.random.randint(16, 90000), 65536, **self.options(process),
            labels={"type": self.random.choice(["pair", "string"])}))

    def take(self, items):
        return items.pop(self.random.randrange(len(items)))

    def step(self, process):
        profile, objects, draw = self.profile, self.objects[process], self.random.random()
        weight_ns = self.random.randint(MS // 2, 2 * MS)
        if draw < 0.3:
            profile.cpu(self.stack(), weight_ns, **self.options(process))
        elif draw < 0.4:
            profile.wall(self.stack(), weight_ns, flags=BLOCKED, **self.options(process))
            profile.wall(["helper", "read"], weight_ns, thread="idle", flags=BLOCKED, dt_us=0)
        elif draw < 0.7 or not objects:
            self.allocate(process)
        elif draw < 0.74:
            profile.write(DEATHS, profile.process(process), 1, [self.take(objects)])
        elif draw < 0.78:
            moved = self.take(objects)
            self.allocate(process)
            profile.write(DEATHS, profile.process(process), 1, [moved],
                          self.random.choice([0, objects[-1]]))
        elif draw < 0.8:
            profile.deaths([self.take(objects) for _ in range(len(objects) // 3)], process)
            profile.collection(self.stack(), pause_ns=weight_ns, longest_pause_ns=weight_ns - 9,
                               heap_bytes=self.random.randint(2, 9) * MS, **self.options(process))
        elif draw < 0.92 or not self.blocks:
            profile.write(MALLOC, self.now_us + 1, profile.context(process=process),
                          profile.stack(self.stack()), self.random.randint(16, 90000), 65536)
            self.block_count += 1
            self.blocks.append(self.block_count)
        else:
            profile.write(MALLOC_FREE, self.now_us + 1, self.take(self.blocks))


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    path = tmp_path_factory.mktemp("busy") / "busy.msgpack"
    with Profile(path, alloc_interval=65536, caps_live=1, wall=1, malloc=1) as profile:
        workload = Workload(profile)
        for number in range(6000):
            workload.step(200 if 2000 < number < 5000 and number % 2 else 100)
    return path


@pytest.fixture(scope="module")
def recorded(hosts, tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "recorded.msgpack"
    record("--wall", "--alloc-interval", "32K", "-o", path,
           hosts.build("growing_twice.c", api=True))
    return path


def site_name(leaf, caller):
    return f"{leaf} <- {caller}" if caller else leaf


def check_summary(page, arguments):
    summary, figures = report_json(*arguments), page.figures()
    for title, (key, scale) in TOTALS.items():
        assert figures.get(title, [0])[0] == near(scale * (summary.get(key) or 0)), title
    counted = not summary["filtered"] and summary["gc_allocated_bytes"]
    assert figures["Allocated"][0] == near(counted or summary["allocated_bytes"])
    assert figures["CPU time"][1].startswith(f"{summary['cpu_samples']:,} sample")
    assert figures["Longest pause"][1].startswith(f"of {summary['collections']:,} collection")
    assert figures["Paused for GC"][1] == f"{100 * summary['paused_share']:.1f}% of the time"
    for measure in set(VIEWS) - {"gcprof"}:
        assert dict(page.sites(measure)) == {
            site_name(site["name"], site.get("caller", {}).get("name")): near(site["self"])
            for site in summary["sites"][measure]}, measure


def check_panels(page, arguments):
    blame = report_json("gc", *arguments)["blame"]
    assert {row[0]: row[1:4] for row in page.rows("#collector")} == {
        site_name(row["name"], row["caller"]).replace("<-", "←"):
        near([row["pause_seconds"] * 1e9, row["allocated_bytes"], row["triggered"]])
        for row in blame}
    for panel, view in (("#growth", "live"), ("#unfreed", "malloc_live")):
        assert {row[0]: row[1] for row in page.rows(panel)} == {
            site_name(row["name"], row["caller"]).replace("<-", "←"): near(row["live_bytes"])
            for row in report_json(*VIEWS[view], *arguments)["sites"] if row["samples"]}


def check_functions(page, link, arguments, view):
    page.go(f"{link}&view={view}&idle=1")
    page.run("const more = document.querySelector('#more-functions');"
             "while (!more.hidden) more.click()")
    functions = report_json(*VIEWS[view], *arguments)["functions"]
    assert {row[0]: row[1:3] for row in page.rows()} == {
        row["name"]: near([row["self"], row["cumulative"]]) for row in functions}, view


def check_range(page, arguments, views, start=None, end=None, peak=()):
    bounds = {key: value for key, value in (("from", start), ("to", end)) if value}
    link = "#" + "&".join(f"{key}={value}" for key, value in bounds.items())
    arguments = [*arguments, "--top", 100, *(f"--{key}={value}s" for key, value in bounds.items())]
    page.go(link)
    if not peak:
        check_summary(page, arguments)
        check_panels(page, arguments)
    for view in views:
        check_functions(page, link, [*arguments, *peak], view)
    return link, arguments


def test_every_measure_in_ranges(page, busy):
    page.open("--top", 100, busy)
    for start, end in ((None, None), (None, 0.4), (0.61237, 1.4), (1.9, None), (1.0, 1.008)):
        check_range(page, [busy], VIEWS, start, end)


def test_one_function_and_types_in_a_range(page, busy):
    page.open(busy, link="#from=0.5&to=1.5&function=own_1")
    arguments = ["--from=0.5s", "--to=1.5s", busy]
    functions = report_json("cpu", "--callers", "re:.", *arguments)["functions"]
    calls = {(caller["name"], row["name"]): caller["cumulative"]
             for row in functions for caller in row["callers"]}
    assert dict(page.rows("#callers")) == {a: ns for (a, b), ns in calls.items() if b == "own_1"}
    assert dict(page.rows("#callees")) == {b: ns for (a, b), ns in calls.items() if a == "own_1"}
    assert {row[0]: row[1:4] for row in page.rows("#types")} == {
        row["name"]: near([row["live_bytes"], row["live_objects"], row["allocated_bytes"]])
        for row in report_json("types", *arguments)["types"]}
    page.press("pair", "#types")
    assert page.rows()[0][1] == near(
        report_json("live", "--type", "pair", *arguments)["functions"][0]["self"])


def test_ranges_under_options(page, busy):
    page.open("--top", 100, "--at", "peak", busy)
    check_range(page, [busy], ["live", "malloc_live"], 0.3, 1.7, peak=["--at", "peak"])
    filters = ["--thread", "pool", "--ignore", "own_3", "--native", busy]
    page.open("--top", 100, *filters)
    check_range(page, filters, ["cpu", "live"], 0.3, 1.7)
    page.open("--by", "process", busy)
    check_functions(page, "#from=1&to=2", ["--by", "process", "--from=1s", "--to=2s", busy], "live")


def test_a_real_recording(page, recorded):
    page.open("--top", 100, recorded)
    seconds = report_json(recorded)["wall_seconds"]
    for start, end in ((None, None), (round(0.3 * seconds, 3), round(0.8 * seconds, 3))):
        check_range(page, [recorded], ["cpu", "wall", "alloc", "live"], start, end)


def test_a_page_of_a_range_names_it(page, busy, recorded):
    arguments = ["--from", "1s", "--to", "1.5s", "--top", 100, busy]
    page.open(*arguments)
    check_summary(page, arguments)
    assert page.text("#range-name") == "1 s to 1.5 s" and page.figures()["Range"][0] == 500 * MS
    page.open("--to", "1us", recorded)
    assert "2 heap snapshots" in page.text("#retention") and "--heap" not in page.text("main")


def test_rotated_files_follow_each_other(page):
    for number, path in enumerate(("a.msgpack", "b.msgpack")):
        with Profile(path, start_unix_ns=(1700000000 + number) * 10**9) as profile:
            if number:
                profile.write(CARRIED, profile.context(), profile.stack(["early"]), 1000, 1, 1)
            profile.allocation(["late" if number else "early"], 1000, dt_us=400000)
            profile.collection(["main"], dt_us=599000)
    page.open("live", "a.msgpack", "b.msgpack")
    for link, live in (("#", ["early", "late"]), ("#to=1.5", ["early"]), ("#from=1.1", ["late"])):
        page.go(link)
        assert sorted(row[:2] for row in page.rows()) == [[name, 1000] for name in live]


def test_types_paths_and_growth_between_snapshots(page, recorded):
    page.open(recorded)
    types = report_json("types", "--base", "first", recorded)["types"][0]
    assert page.rows("#types p + *")[0][:4] == [
        types[key] for key in ("name", "live_bytes", "live_objects", "retained_bytes")]
    assert page.rows("#types h3 + *")[0][:3] == [
        types[key] for key in ("name", "change_bytes", "change_objects")]
    growth = report_json("why", "--base", "first", recorded)["growth"][0]
    holder = report_json("why", recorded)["holders"][0]
    assert page.each("#retention details[open] summary", """[
        Number(e.querySelector("data").value), e.lastChild.textContent]""")[:2] == [
        [growth["change_bytes"], "global ledger"], [holder["retained_bytes"], "global ledger"]]
    assert holder["typical_path"] in page.texts("#retention .name")
    assert "(shared): other roots" in page.text("#retention")
    page.click("#retention details[open] button")
    assert page.rows()[0][0] == "add_entry"
    page.open("why", "add_entry", recorded)
    assert "chain of" in page.text("#retention")


def test_charts_of_heap_pauses_and_growth(page):
    with Profile("profile.msgpack") as profile:
        for number in range(1, 31):
            profile.allocation(["main", "hoard"], MS)
            profile.collection(["main", "churn"], longest_pause_ns=number * MS, dt_us=99000,
                               heap_bytes=2 * number * MS, resident_bytes=(number < 30) * 70 * MS)
    page.open()
    heap, pauses = page.texts("#collector figcaption")
    assert "70 MB resident" in heap and "58 MB heap" in heap and "29 MB live" in heap
    assert "30 ms paused" in pauses and "churn" in pauses
    page.type(HOME, RIGHT, into="[aria-label=Pauses]")
    assert "2.0 ms paused" in page.texts("#collector figcaption")[1]
    assert page.rows("#growth")[0][:3] == ["hoard", 30 * MS, "+10 MB/s"]
    assert page.figures()["Live"] == (30 * MS, "and growing")
    assert page.texts("#sites .badge") == ["growing"]


def test_many_collections_keep_their_peaks_and_sums(page):
    with Profile("profile.msgpack") as profile:
        stack = profile.stack(["main"])
        for number in range(110000):
            pause_ns = 9000 if number == 12345 else 1000
            profile.collection(stack, pause_ns=pause_ns, longest_pause_ns=pause_ns, dt_us=20,
                               heap_bytes=7 * MS if number == 23456 else MS)
    page.open(link="#from=0.1&to=1.1")
    assert Path("report.html").stat().st_size < 300000
    assert page.figures()["Paused for GC"][0] == 50008000
    assert page.figures()["Longest pause"] == (9000, "of 50,000 collections")
    assert "8.0 MB" in page.texts("#collector svg text")
