"""rt-report gc, against the raw records and what the host saw."""
import math
import os
from pathlib import Path

import pytest

from collectors import STATIC
from harness import facts, needs, record, records, report, report_json, run
from synthetic import COLLECTION


@pytest.fixture
def blamed(hosts):
    truth = facts(record("--alloc-interval", "16K", "--seed", 1, hosts.build("object_fates.c"),
                         "blame").stdout)
    return truth, report_json("gc")


def test_blame_follows_bytes_and_not_the_trigger(blamed):
    _, gc = blamed
    blame = {site["name"]: site for site in gc["blame"]}
    assert blame["trigger"]["triggered"] == 20 and blame["trigger"]["collections"] == 0
    assert blame["churn"]["triggered"] == 0
    assert blame["churn"]["collections"] == pytest.approx(15, abs=0.7)
    assert blame["fill_table"]["collections"] == pytest.approx(5, abs=0.7)
    assert gc["series"][-1]["allocated_most"]["name"] == "churn"
    assert gc["series"][-1]["trigger"]["name"] == "trigger"
    explained = sum(point["pause_seconds"] for point in gc["series"] if point["allocated_most"])
    assert sum(site["pause_seconds"] for site in gc["blame"]) == pytest.approx(explained, rel=1e-4)


def test_percentiles_and_phases_agree_with_the_records(blamed):
    _, gc = blamed
    pauses = sorted(row[6] / 1e9 for row in records()[1:] if row[0] == COLLECTION)
    assert len(pauses) == gc["collections"] == len(gc["series"])
    for percent, seconds in gc["pause_percentile_seconds"].items():
        assert seconds == pytest.approx(pauses[math.ceil(len(pauses) * int(percent) / 100) - 1])
    assert sum(gc["phase_seconds"].values()) == pytest.approx(gc["pause_seconds"], rel=1e-4)
    assert gc["phase_seconds"]["mark"] > 0


def test_memory_over_time(hosts):
    # Every allocation, since the live megabyte would otherwise be a few samples.
    truth = facts(record("--alloc-interval", 1, hosts.build("object_fates.c"), "blame").stdout)
    gc = report_json("gc")
    last = gc["series"][-1]
    assert last["heap_bytes"] == truth["heap"]
    assert last["live_bytes"] == pytest.approx(1024000, rel=0.02)
    assert last["reclaimed_share"] == pytest.approx(0.8, abs=0.12)
    resident = [point for point in gc["series"][5:] if point["resident_bytes"]]
    assert resident
    for point in resident:
        parts = [point[f"resident_{part}_bytes"] for part in ("live", "free", "outside")]
        assert min(parts) > 0 and sum(parts) == pytest.approx(point["resident_bytes"], abs=2)
    assert "outside the collector" in report("gc")


@pytest.mark.parametrize("is_static", [False, True], ids=["shared", "static"])
def test_warnings_have_stacks_and_still_reach_the_host(hosts, is_static):
    program = hosts.build("object_fates.c", libs=STATIC if is_static else ("-lgc",))
    seen = facts(record(program, "warnings").stdout)["warnings"]
    assert seen == facts(run(program, "warnings").stdout)["warnings"] > 0
    warnings = report_json("gc")["collector_warnings"]
    assert sum(warning["count"] for warning in warnings) == seen
    assert all(warning["stack"][-1] == "ask_too_much" for warning in warnings)
    assert "Out of Memory! Heap size: 0 MiB." in report("gc")
    assert "rt-report gc" in report()


def test_repeated_large_blocks(hosts):
    result = record(hosts.build("object_fates.c"), "large",
                    env={"GC_LARGE_ALLOC_WARN_INTERVAL": "1"})
    [warning] = report_json("gc")["collector_warnings"]
    assert warning["text"].startswith("Repeated allocation of very large block")
    assert warning["stack"][-1] == "large_block"
    assert warning["count"] == result.stderr.count("Repeated allocation")


@needs("guile")
def test_guile_keeps_its_own_warning_procedure():
    command = ("guile", "-c", "(catch #t (lambda () (make-vector 100000000 0)) (lambda _ #t))")
    env = {"GC_MAXIMUM_HEAP_SIZE": "50M"}
    assert record(*command, env=env).stderr == run(*command, env=env).stderr
    assert any("Out of Memory" in warning["text"]
               for warning in report_json("gc")["collector_warnings"])


@needs("ecl")
def test_ecl_still_recovers_from_a_full_heap():
    result = record("ecl", "--norc", "--eval", """(progn (ext:set-limit 'ext:heap-size 60000000)
        (handler-case (make-array 100000000) (serious-condition () (print :caught)))
        (ext:quit 0))""")
    assert "CAUGHT" in result.stdout and not result.stderr
    assert any("Out of Memory" in warning["text"] and "ecl_array_allocself" in warning["stack"]
               for warning in report_json("gc")["collector_warnings"])


@needs("w3m")
def test_w3m_still_chains_to_the_procedure_that_it_replaced():
    Path("page.html").write_text("<table><tr><td>one<td>two words</table>" * 4000)
    result = record("w3m", "-dump", "page.html", status=1,
                    env={"HOME": os.getcwd(), "GC_MAXIMUM_HEAP_SIZE": "3M"})
    counts = [warning["count"] for warning in report_json("gc")["collector_warnings"]]
    assert sum(counts) == result.stderr.count("GC Warning") > 0


def test_the_agents_data_is_no_root(hosts):
    host = hosts.build("roots_seen.c")
    alone, recorded = (set(start(host).stdout.splitlines()) for start in (run, record))
    assert any("libc.so" in line for line in alone) and alone <= recorded
    assert [line.split()[0] for line in recorded
            if "rtprof-agent" in line or "libunwind-x86" in line] == ["8"]


def test_the_state_of_a_programs_own_profiler_stays_alive(hosts):
    assert facts(record(hosts.build("kept_state.c", api=True)).stdout) == {"survived": 1}
