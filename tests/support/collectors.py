"""Other builds of the collector, and what must hold with each."""
import os
import struct
from pathlib import Path

import pytest

from harness import facts, folded, record, report_json, run, sampling_error, under

INTERVAL = 64 * 1024
STATIC = ("-l:libgc.a",)
ROOT_KINDS = {"for_global": "global", "for_range": "range", "for_thread": "stack",
              "for_uncollectable": "uncollectable", "for_fiber": "stack",
              "for_pushed_object": "range", "for_procedure": "global",
              "for_marked_objects": "marked"}


def check_sites(output, interval):
    stacks = folded("alloc")
    truths = facts(output)
    assert len(truths) == 10
    for site, truth in truths.items():
        assert abs(under(stacks, site) - truth) <= sampling_error(truth, interval), site
    totals = report_json()
    counted = totals["gc_allocated_bytes"]
    assert abs(totals["allocated_bytes"] - counted) <= sampling_error(counted, interval)
    return stacks


def check_host(program, **options):
    result = record("--seed", 3, "--alloc-interval", INTERVAL, program, **options)
    check_sites(result.stdout, INTERVAL)
    assert report_json()["collections"] == facts(result.stderr)["collections"] > 3


def check_every_way(program, has_names, **options):
    interval = 4096
    truths = facts(record("--seed", 3, "--alloc-interval", interval, program, "ways",
                          **options).stdout)
    totals, stacks = report_json(), folded("alloc")
    counted = totals["gc_allocated_bytes"]
    assert len(truths) == 23 and totals["collections"] > 3
    assert not [text for text in totals["warnings"] if "hooks saw" in text or "patched" in text]
    assert abs(totals["allocated_bytes"] - counted) <= sampling_error(counted, interval)
    for way, truth in truths.items() if has_names else ():
        assert abs(under(stacks, way) - truth) <= sampling_error(truth, interval), way


def check_every_root(program, has_names, *arguments, **options):
    truths = facts(record("--heap", "--collect-at-exit", "--alloc-interval", INTERVAL, program,
                          "roots", *arguments, **options).stdout)
    why = report_json("why")
    assert why["snapshot"]["reached_share"] > 0.99
    assert not [text for text in why["warnings"] if "snapshot" in text]
    holders = why["holders"][:len(ROOT_KINDS)]
    assert holders[0]["root"]["name"] == "cache"
    for (site, kind), holder in zip(ROOT_KINDS.items(), holders):
        assert holder["root"]["kind"] == kind, site
        assert holder["retained_bytes"] == pytest.approx(truths[site], rel=0.01), site
        assert not has_names or holder["sites"][0]["function"] == site
    held = sum(truths[site] for site in ROOT_KINDS)
    assert abs(sum(folded("live").values()) - held) <= sampling_error(held, INTERVAL)
    # The worker begins in the collector, as a marker does.
    assert not has_names or under(folded("cpu"), "hold_on_stack") > truths["worker_seconds"] / 2e-9


def check_any_collector(program, has_names=True, **options):
    """For any_collector.c. Stripped, it has names only for what it exports."""
    check_every_way(program, has_names, **options)
    check_every_root(program, has_names, **options)
    check_every_root(program, has_names, "no interior pointers", **options)


def bound_collector(library=None):
    """The environment for a collector that binds its own calls. Debian's archive is not
    position-independent enough for a shared library, so this takes the shared one and turns its
    slots for its own functions into plain relative relocations, as the linker would have."""
    relative = 8
    library = library or Path(run("cc", "-print-file-name=libgc.so.1").stdout.strip())
    image = library.read_bytes()
    functions = {line.split()[2] for line in run("nm", "-D", library).stdout.splitlines()
                 if " T " in line}
    for line in run("readelf", "-rW", library).stdout.splitlines():
        words = line.split()
        if len(words) > 4 and words[2].endswith(("_JUMP_SLOT", "_GLOB_DAT")) \
                and words[4] in functions:
            offset, info, value = (int(words[i], 16) for i in (0, 1, 3))
            image = image.replace(struct.pack("<QQq", offset, info, 0),
                                  struct.pack("<QQq", offset, relative, value))
    assert image != library.read_bytes()
    Path(library.name).write_bytes(image)
    return {"LD_LIBRARY_PATH": os.getcwd(), "LD_BIND_NOW": "1"}
