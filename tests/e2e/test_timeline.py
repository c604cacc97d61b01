"""Samples in time order: the timeline view, and the Chrome trace."""
import json
from collections import defaultdict, namedtuple
from pathlib import Path

import pytest

from harness import facts, record, report, report_json
from synthetic import Profile

BLOCKED = 16
Slice = namedtuple("Slice", "path start end event")


def read_trace(*options):
    """Slices by track name, and counters by name. Checks the nesting as Perfetto needs it."""
    report("-o", "out.trace.json", *options)
    names, opened, latest = {}, defaultdict(list), defaultdict(float)
    slices, counters = defaultdict(list), defaultdict(list)
    for event in json.loads(Path("out.trace.json").read_text())["traceEvents"]:
        track = (event["pid"], event["tid"])
        if event["ph"] == "M" and event["name"] == "thread_name":
            names[track] = event["args"]["name"]
        elif event["ph"] == "C":
            (value,) = event["args"].values()
            counters[event["name"]].append(value)
        elif event["ph"] in "BE":
            assert event["ts"] >= latest[track]
            latest[track] = event["ts"]
            if event["ph"] == "B":
                opened[track].append(event)
                continue
            path = tuple(each["name"] for each in opened[track])
            begin = opened[track].pop()
            assert begin["name"] == event["name"]
            slices[names[track]].append(Slice(path, begin["ts"], event["ts"], begin))
    assert not any(opened.values())
    return slices, counters


def seconds_in(slices, function):
    return sum(each.end - each.start for each in slices if each.path[-1] == function) / 1e6


@pytest.fixture
def story():
    with Profile("profile.msgpack", wall=1) as profile:
        profile.cpu(["main", "parse"])
        profile.cpu(["main", "parse"])
        profile.cpu(["worker", '"\n</script>'], dt_us=0, thread="other", labels={"job": "7"})
        profile.wall(["main", "read"], 5000000, dt_us=5000, flags=BLOCKED)
        profile.collection(["main"], dt_us=0, pause_ns=300000, heap_bytes=4096)
        profile.cpu(["main", "parse"], dt_us=50000)


def test_timeline_joins_equal_neighbours_and_keeps_gaps(story):
    main, other = report_json("timeline")["threads"]
    assert [(each["start_ns"] / 1e6, each["end_ns"] / 1e6, each["state"], each["stack"])
            for each in main["stretches"]] == [
        (0, 2, "running", ["main", "parse"]), (2, 7, "blocked", ["main", "read"]),
        (56, 57, "running", ["main", "parse"])]
    assert other["name"] == "other" and other["stretches"][0]["labels"] == {"job": "7"}
    text = report("timeline", "--thread", "main", "--top", "2")
    rows = [line.split() for line in text.splitlines()]
    assert rows[3][0] == "0.0020" and rows[3][-4:] == ["blocked", "read", "<-", "main"]
    assert rows[4][:4] == ["...", "and", "1", "more;"]
    assert report("timeline", "--thread", "nobody") == "No samples recorded.\n"


def test_trace_has_nested_slices_and_tracks_for_the_collector(story):
    slices, counters = read_trace()
    assert [each[:3] for each in slices["main"]] == [
        (("main", "parse"), 0, 2000), (("main", "read"), 2000, 7000), (("main",), 0, 7000),
        (("main", "parse"), 56000, 57000), (("main",), 56000, 57000)]
    assert slices["main"][1].event["cat"] == "blocked"
    assert slices["other"][0].path == ("worker", '"\\x0a</script>')
    assert slices["other"][0].event["args"] == {"job": "7"}
    assert [each[:3] for each in slices["Collections"]] == [(("collection",), 6700, 7000)]
    assert counters["Heap size"] == [4096]
    assert not seconds_in(read_trace("cpu")[0]["main"], "read")


def test_a_very_deep_stack_exports():
    with Profile("profile.msgpack") as profile:
        profile.cpu(["f"] * 30000)
    events = json.loads(report("--format", "chrome"))["traceEvents"]
    assert sum(event["ph"] == "B" for event in events) == 30000


def test_trace_of_a_real_run_agrees_with_its_clocks_and_its_totals(hosts):
    truth = facts(record("--wall", "--", hosts.build("labels.c", api=True), "tenants").stdout)
    slices, counters = read_trace()
    assert seconds_in(slices["labels"], "work") > 0.8 * sum(truth.values())
    assert seconds_in(slices["labels"], "sleep_for") > 0.15
    totals = report_json()
    assert len(slices["Collections"]) == len(counters["Heap size"]) == totals["collections"] > 0
    assert seconds_in(slices["Collections"], "collection") == pytest.approx(
        totals["pause_seconds"], abs=1e-6 * totals["collections"])


def test_traced_calls_have_the_threads_own_track(hosts):
    host = hosts.build("labels.c", "-finstrument-functions", api=True)
    record("--calls=trace", "--", host, "nested")
    slices, _ = read_trace()
    assert [each.path[-2] for each in slices["labels"] if each.path[-1] == "work"] == [
        "nested", "annotated", "nested"]
    assert seconds_in(slices["labels"], "work") >= 0.15
    assert seconds_in(slices["labels (samples)"], "work") > 0.1


def test_the_share_of_pauses_is_that_of_the_chosen_time():
    with Profile("profile.msgpack") as profile:
        for _ in range(10):
            profile.collection(["main"], pause_ns=10**8, dt_us=10**6)
    window = ("--from", "2.5s", "--to", "4.5s")
    assert "2 collections, 200 ms paused (10% of 2.0 s)" in report("gc", *window)
    assert "200 ms paused (10%)" in report(*window)
    assert "(10% of 20 s)" in report("gc", "profile.msgpack", "profile.msgpack")
