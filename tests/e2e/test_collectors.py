"""Other builds of the collector, and real programs."""
import os
import shutil
import struct
from pathlib import Path

import pytest

from harness import (API_FLAGS, BUILD, HOSTS, facts, folded, needs, record, report, report_json,
                     run, sampling_error, under)
from test_accuracy import check_sites

INTERVAL = 64 * 1024


def check_host(program, **options):
    result = record("--seed", 3, "--alloc-interval", INTERVAL, program, **options)
    check_sites(result.stdout, INTERVAL)
    assert report_json()["collections"] == facts(result.stderr)["collections"] > 3


@pytest.mark.parametrize("libs", [("-lgc", *API_FLAGS), (*API_FLAGS, "-lgc")])
def test_linked_in_either_order(hosts, libs):
    check_host(hosts.build("sites.c", "-Wl,--no-as-needed", libs=libs))


@pytest.mark.parametrize("flags", [("-fno-plt", "-Wl,-z,now"), ("-no-pie", "-fno-pie")])
def test_other_ways_of_linking(hosts, flags):
    check_host(hosts.build("sites.c", *flags))


def test_incremental_mode(hosts):
    check_host(hosts.build("sites.c"), env={"INCREMENTAL": "1"})


def static_libs():
    lines = (BUILD / "rtprof-static.pc").read_text().splitlines()
    words = next(line for line in lines if line.startswith("Libs:")).split()[1:]
    return [word.replace("${libdir}", str(BUILD / "lib")) for word in words]


def test_static_through_wrap(hosts):
    check_host(hosts.build("sites.c", libs=static_libs()))
    output = run(hosts.build("api.c", API_FLAGS[0], libs=static_libs()), "gcprof").stdout
    assert folded("gcprof", "allocations.msgpack") == {("churn",): facts(output)["collections"]}


def test_static_without_wrap_says_what_it_cannot_see(hosts):
    assert "rtprof-static" in record(hosts.build("sites.c", libs=("-l:libgc.a",))).stderr
    record(hosts.build("sites.c", "-rdynamic", libs=("-l:libgc.a",)))
    warnings = " ".join(report_json()["warnings"])
    assert "The hooks saw about 0 B" in warnings or "only time is sampled" in warnings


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


def test_a_collector_that_binds_its_own_calls(hosts):
    check_host(hosts.build("sites.c"), env=bound_collector())


@needs("micromamba")
@pytest.mark.parametrize("version", ["8.2.12", "8.0.6"])
def test_conda_forge(hosts, version):
    prefix = BUILD / f"bdw-gc-{version}"
    if not (prefix / "lib/libgc.so.1").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "--override-channels",
            f"bdw-gc={version}", timeout=600)
    check_host(hosts.build("sites.c"), env={"LD_LIBRARY_PATH": str(prefix / "lib")})
    assert str(prefix) in report("dump")


def check_real_program(*command, **options):
    assert record("--alloc-interval", INTERVAL, *command, **options).stdout == \
        run(*command, **options).stdout
    totals = report_json()
    counted = totals["gc_allocated_bytes"]
    assert counted > 20e6 and totals["collections"] > 0
    tolerance = sampling_error(counted, INTERVAL) + counted / 50
    assert abs(totals["allocated_bytes"] - counted) < tolerance
    assert totals["truncated_stacks"] <= 2 + totals["cpu_samples"] / 30


@needs("crystal")
def test_crystal():
    run("crystal", "build", HOSTS / "fibers.cr", "-o", "fibers", timeout=600,
        env={"CRYSTAL_CACHE_DIR": os.path.abspath("cache")})
    check_real_program("./fibers")
    assert any("make_names" in frame for stack in folded("alloc") for frame in stack)


@needs("guile")
def test_guile():
    check_real_program("guile", "-c", "(do ((i 0 (+ i 1))) ((= i 300) (display i)) (iota 20000))")


@needs("nix-instantiate")
def test_nix():
    expression = "builtins.foldl' (a: b: a + b.x) 0 (builtins.genList (x: { inherit x; }) 500000)"
    check_real_program("nix-instantiate", "--eval", "--readonly-mode", "--store", "dummy://", "-E",
                       expression, env={"HOME": os.getcwd(), "NIX_STATE_DIR": os.getcwd()})
    assert under(folded("alloc"), "nix::ExprAttrs::eval") > 0


@needs("w3m")
def test_w3m():
    Path("page.html").write_text("<table><tr><td>one<td>two words</table>" * 4000)
    check_real_program("w3m", "-dump", "page.html", env={"HOME": os.getcwd()})
