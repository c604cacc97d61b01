"""Reads the Chrome trace of profile.msgpack."""
import json
from collections import defaultdict, namedtuple
from pathlib import Path

from harness import report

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
