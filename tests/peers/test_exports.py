"""The pprof and speedscope exports, as their own tools and schemas read them."""
import json
import re
from collections import Counter
from pathlib import Path

import jsonschema
import pytest

from harness import BUILD, folded, needs, report, report_json, run
from service import OUTPUT, serving, wait_for_text
from synthetic import Frame, Profile

SCHEMA = BUILD / "speedscope-schema.json"


@pytest.fixture
def recording(hosts):
    with serving(hosts):
        wait_for_text(b"serve_request")
    return report_json()


def pprof(view, *options):
    report(view, "-o", "out.pb.gz")
    result = run("go", "tool", "pprof", *options, "out.pb.gz")
    assert result.stderr == ""
    return result.stdout


def pprof_top(view, unit, *options):
    """The sample type, the total, and each function's own value."""
    text = pprof(view, "-top", "-nodefraction=0", f"-unit={unit}", *options)
    rows = re.findall(rf"^ *(\d+)(?:{unit})? +\S+% +\S+% +\S+ +\S+% +(.*?)(?: \(.*inline\))?$",
                      text, re.MULTILINE)
    return (re.search(r"Type: (\w+)", text)[1], int(re.search(r"of (\d+)\w* total", text)[1]),
            {name: int(value) for value, name in rows if int(value)})


def by_leaf(stacks):
    sums = Counter()
    for frames, value in stacks.items():
        sums[frames[-1]] += value
    return dict(sums)


@needs("go")
def test_pprof_totals_equal_ours(recording):
    assert pprof_top("cpu", "ns") == ("cpu", round(recording["cpu_seconds"] * 1e9),
                                      by_leaf(folded("cpu")))
    assert pprof_top("cpu", "ns", "-sample_index=samples")[1] == recording["cpu_samples"]
    for view, kind, key in [("alloc", "alloc_space", "allocated_bytes"),
                            ("live", "inuse_space", "live_bytes")]:
        shown, total, functions = pprof_top(view, "B")
        assert (shown, total) == (kind, recording[key])
        assert functions == pytest.approx(by_leaf(folded(view)), abs=10)
    assert pprof_top("gcprof", "count")[:2] == ("collections", recording["collections"])


@needs("go")
def test_pprof_has_lines_inlining_labels_and_the_program_first():
    inlined = (Frame("outer", "a.c", 10), Frame("<lambda>", "b.h", 20))
    with Profile(OUTPUT) as profile:
        profile.wall([Frame("start", module="/lib/libc.so.6"), inlined, inlined], 5,
                     thread="worker", labels={"route": "/cart"})
    raw = pprof("wall", "-raw")
    assert "samples/count wall/nanoseconds[dflt]" in raw
    assert re.search(r"1 +5: 1 1 2 \n +pid:\[100\] route:\[/cart\] thread:\[worker\]", raw)
    assert re.search(r"1: 0x\w+ M=1 <lambda> b.h:20.*\n +outer a.c:10", raw)
    assert re.search(r"Mappings\n1: \S+ /opt/app +\[FN\]\[FL\]\[LN\]\[IN\]\n2: \S+ /lib/libc", raw)
    assert pprof_top("wall", "ns")[2] == {"<lambda>": 5}


@needs("go")
def test_pprof_heap_types_are_scaled_and_in_the_usual_order():
    with Profile(OUTPUT, alloc_interval=1000) as profile:
        objects = [profile.allocation(["main", f"site{n}"], 10, 1000) for n in range(100)]
        profile.collection(["main"])
        profile.deaths(objects[:50])
        profile.collection(["main"])
    # Each stands for 1 / (1 - exp(-10 / 1000)) = 100.50083 objects.
    assert [pprof_top("alloc", "B", f"-sample_index={index}")[:2] for index in range(4)] == [
        ("alloc_objects", 10050), ("alloc_space", 100501), ("inuse_objects", 5025),
        ("inuse_space", 50250)]


@pytest.mark.skipif(not SCHEMA.exists(), reason="run tools/speedscope-schema first")
def test_speedscope_fits_its_schema(recording):
    with Profile("empty.msgpack"):
        pass
    for arguments in [["empty.msgpack"], ["live", OUTPUT], [OUTPUT]]:
        exported = json.loads(report("--format", "speedscope", *arguments))
        jsonschema.validate(exported, json.loads(SCHEMA.read_text()))
    exported["profiles"][0]["unit"] = "furlongs"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(exported, json.loads(SCHEMA.read_text()))


def test_speedscope_has_every_measure_with_our_stacks(recording):
    report("-o", "out.speedscope.json")
    exported = json.loads(Path("out.speedscope.json").read_text())
    names = [frame["name"] for frame in exported["shared"]["frames"]]
    views = {"CPU time": "cpu", "Allocated": "alloc", "Live": "live", "Collections": "gcprof"}
    assert [profile["name"] for profile in exported["profiles"]] == list(views)
    for profile in exported["profiles"]:
        stacks = Counter()
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True):
            stacks[tuple(names[index] for index in stack)] += weight
        assert dict(stacks) == pytest.approx(folded(views[profile["name"]]), abs=2)
        assert profile["endValue"] == sum(profile["weights"])
    assert exported["profiles"][1]["endValue"] == recording["allocated_bytes"]
