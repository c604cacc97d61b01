"""Other builds of the collector, and real programs."""
import os
from pathlib import Path

import pytest

from collectors import INTERVAL, STATIC, bound_collector, check_host
from harness import (API_FLAGS, HOSTS, facts, folded, needs, record, report_json, run,
                     sampling_error, under)


@pytest.mark.parametrize("libs", [("-lgc", *API_FLAGS), (*API_FLAGS, "-lgc")])
def test_linked_in_either_order(hosts, libs):
    check_host(hosts.build("sites.c", "-Wl,--no-as-needed", libs=libs))


@pytest.mark.parametrize("flags", [("-fno-plt", "-Wl,-z,now"), ("-no-pie", "-fno-pie")])
def test_other_ways_of_linking(hosts, flags):
    check_host(hosts.build("sites.c", *flags))


def test_incremental_mode(hosts):
    check_host(hosts.build("sites.c"), env={"INCREMENTAL": "1"})


def test_static(hosts):
    check_host(hosts.build("sites.c", libs=STATIC))
    output = run(hosts.build("api.c", libs=(*STATIC, *API_FLAGS)), "gcprof").stdout
    assert folded("gcprof", "allocations.msgpack") == {("churn",): facts(output)["collections"]}


def test_a_collector_that_binds_its_own_calls(hosts):
    check_host(hosts.build("sites.c"), env=bound_collector())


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
    assert under(folded("alloc"), "builtins.genList") > 0


@needs("w3m")
def test_w3m():
    Path("page.html").write_text("<table><tr><td>one<td>two words</table>" * 4000)
    check_real_program("w3m", "-dump", "page.html", env={"HOME": os.getcwd()})
