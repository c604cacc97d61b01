"""The callgrind export, as Valgrind's callgrind_annotate reads it."""
import re

import pytest

from counting import COVERAGE
from harness import folded, needs, record, report, report_json, run, under


def annotate(*options):
    """Each figure that callgrind_annotate prints for the totals and the functions, by event."""
    result = run("callgrind_annotate", "--threshold=100", *options, "out.callgrind")
    assert result.stderr == "" and "WARNING" not in result.stdout
    events = re.search(r"Events shown: +(.*)", result.stdout)[1].split()
    rows = {}
    for line in re.sub(r"\( *[\d.]+%\)", "", result.stdout.split("-- Auto")[0]).splitlines():
        words = line.split()
        if len(words) > len(events) and all(re.fullmatch(r"[\d,]+|\.", word)
                                            for word in words[:len(events)]):
            figures = [int(word.replace(",", "").replace(".", "0")) for word in words[:len(events)]]
            rows[words[len(events)].split(":")[-1]] = dict(zip(events, figures))
    return rows


@needs("callgrind_annotate")
def test_callgrind_of_a_sampled_profile(hosts):
    record("--alloc-interval", "64K", hosts.build("object_fates.c"), "blame")
    report("-o", "out.callgrind")
    ours, theirs = report_json(), annotate()
    assert theirs["PROGRAM"]["CPU_ns"] == pytest.approx(ours["cpu_seconds"] * 1e9, rel=1e-6)
    assert theirs["PROGRAM"]["Allocated_bytes"] == pytest.approx(ours["allocated_bytes"], abs=5)
    assert theirs["PROGRAM"]["Live_bytes"] == pytest.approx(ours["live_bytes"], abs=5)
    assert theirs["PROGRAM"]["Collections"] == ours["collections"]
    stacks = folded("alloc")
    assert theirs["churn"]["Allocated_bytes"] == pytest.approx(under(stacks, "churn"), abs=5)
    assert annotate("--inclusive=yes")["scene_blame"]["Allocated_bytes"] == pytest.approx(
        under(stacks, "scene_blame"), abs=5)


@needs("callgrind_annotate")
def test_callgrind_of_exact_counts(hosts):
    record("--calls=lines", hosts.build("loop_nest.c", *COVERAGE, "-finstrument-functions",
                                        api=True))
    report("-o", "out.callgrind")
    runs = sum(line["executions"] for line in report_json("lines")["lines"])
    assert annotate()["PROGRAM"]["Line_runs"] == runs
    # By default it annotates only the files in which the few CPU samples happened to fall.
    listing = run("callgrind_annotate", "--sort=Line_runs", "out.callgrind").stdout
    assert re.search(r"=> .*:classify \(200x\)", listing)
    run(hosts.build("line_runtime.c", api=True))
    report("-o", "out.callgrind", "twice.msgpack")
    assert annotate("--sort=Instructions")["PROGRAM"]["Instructions"] == 2 * 3008
