"""Other builds of the collector, and what must hold with each."""
import os
import struct
from pathlib import Path

from harness import BUILD, facts, folded, record, report_json, run, sampling_error, under

INTERVAL = 64 * 1024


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


def static_libs():
    lines = (BUILD / "rtprof-static.pc").read_text().splitlines()
    words = next(line for line in lines if line.startswith("Libs:")).split()[1:]
    return [word.replace("${libdir}", str(BUILD / "lib")) for word in words]


def bound_collector():
    """The environment for a collector that binds its own calls. Debian's archive is not
    position-independent enough for a shared library, so this takes the shared one and turns its
    slots for its own functions into plain relative relocations, as the linker would have."""
    jump_slot, relative = 7, 8
    library = Path(run("cc", "-print-file-name=libgc.so.1").stdout.strip())
    image = library.read_bytes()
    for line in run("readelf", "-rW", library).stdout.splitlines():
        words = line.split()
        if len(words) > 4 and words[2] == "R_X86_64_JUMP_SLOT" and words[4].startswith("GC_"):
            offset, info, value = (int(words[i], 16) for i in (0, 1, 3))
            assert info & 0xff == jump_slot
            image = image.replace(struct.pack("<QQq", offset, info, 0),
                                  struct.pack("<QQq", offset, relative, value))
    assert image != library.read_bytes()
    Path(library.name).write_bytes(image)
    return {"LD_LIBRARY_PATH": os.getcwd(), "LD_BIND_NOW": "1"}
