"""statprof, gcprof and the rest of the C API."""
import re
from pathlib import Path

import pytest

from harness import SOURCE, about, facts, folded, record, records, report_json, run, under
from synthetic import COLLECTION

HEADING = "%     cumulative   self\ntime   seconds     seconds  procedure\n"


@pytest.fixture
def host(hosts):
    return hosts.build("api.c", api=True)


def roots(view, path):
    return {stack[0] for stack in folded(view, path)}


def check_gcprof(output):
    advanced = facts(output)["collections"]
    assert advanced >= 60 and facts(output)["calls"] == 3
    assert f"Sample count: {advanced:.0f}\n" in output
    assert folded("gcprof", "allocations.msgpack") == {("churn",): advanced}
    assert roots("alloc", "allocations.msgpack") <= {"churn"}
    header, *rest = records("allocations.msgpack")
    assert header["magic"] == "rtprof"
    assert sum(entry[0] == COLLECTION for entry in rest) == advanced


def test_gcprof_has_one_stack_per_collection(host):
    check_gcprof(run(host, "gcprof").stdout)


def test_under_rt_record_both_profiles_are_made(host):
    output = record(host, "gcprof").stdout
    check_gcprof(output)
    outer = folded("gcprof", "profile.msgpack")
    assert sum(n for stack, n in outer.items() if {"main", "churn"} <= set(stack)) == \
        facts(output)["collections"]


def test_both_recordings_sample_time(host):
    record(host, "statprof")
    for path in ("profile.msgpack", "samples.msgpack"):
        assert under(folded("cpu", path), "compute") / 1e9 == about(0.15, 0.15)


def test_statprof_prints_the_table_and_cuts_at_a_thunk_that_tail_calls(host):
    output = run(host, "statprof").stdout
    assert output.startswith(HEADING)
    assert re.search(r"^ *\d+\.\d\d +0\.\d{2,3} +0\.\d{2,3}  api\.c:\d+:compute$", output, re.M)
    assert re.search(r"---\nSample count: \d+\nTotal time: 0\.\d\d seconds \(0\.00 seconds in GC\)",
                     output)
    assert roots("cpu", "samples.msgpack") == {"tail_calls"}
    assert report_json("samples.msgpack")["complete"]


def test_a_void_thunk(host):
    run(host, "void")
    assert roots("cpu", "samples.msgpack") == {"returns_nothing"}


def test_other_threads_start_at_their_routine(host):
    run(host, "thread")
    assert {stack[0] for stack in folded("cpu") if "compute" in stack} == {"helper_thread"}


@pytest.mark.parametrize("arguments, env, reason", [
    (["statprof", "0"], {}, "hz is 0"),
    (["no-loop"], {}, "loop is 0"),
    (["statprof"], {"RTPROF_OUTPUT": "missing/out"}, "No such file"),
    (["nested"], {"RTPROF_REPORT": "none"}, "active"),
])
def test_when_profiling_cannot_start_the_thunk_runs_once(host, arguments, env, reason):
    result = run(host, *arguments, env=env)
    assert result.stdout == "calls 1\n"
    assert len(result.stderr.splitlines()) == 1 and reason in result.stderr


@pytest.mark.parametrize("way", ["longjmp", "pthread_exit"])
def test_leaving_the_thunk_keeps_the_profile_and_the_profiler(host, way):
    result = run(host, way, env={"RTPROF_OUTPUT": "call-%n.msgpack", "RTPROF_REPORT": "stderr"})
    assert result.stdout == "calls 2\n" and result.stderr.count(HEADING) == 2
    assert roots("cpu", "call-1.msgpack") == {"leaves"}
    assert roots("cpu", "call-2.msgpack") == {"compute"}


def test_exit_inside_the_thunk(host):
    assert HEADING in run(host, "exit", status=7, env={"RTPROF_OUTPUT": "%p.out"}).stdout
    (path,) = Path().glob("[0-9]*.out")
    assert report_json(path)["complete"] and roots("cpu", path) == {"leaves"}


def test_cplusplus(hosts):
    output = run(hosts.build("api.cc", api=True), env={"RTPROF_OUTPUT": "%n.msgpack"}).stdout
    assert facts(output)["caught"] == 1
    assert roots("cpu", "1.msgpack") == {"throws"}
    assert under(folded("cpu", "2.msgpack"), "shapes::measure<double>") > 0


def test_queries_and_the_remainder_of_the_timer(hosts):
    result = run(hosts.build("queries.c", api=True, libs=("-lgc", "-lm")))
    assert HEADING in result.stderr and Path("closure.msgpack").exists()
    stacks = folded("cpu", "samples.msgpack")
    assert under(stacks, "outside") == 0
    assert under(stacks, "inside") / 1e9 == about(facts(result.stdout)["inside"], 0.15)


def test_the_library_page_names_real_functions_and_its_example_runs(hosts):
    page = (SOURCE / "docs/man/rtprof.3").read_text()
    headers = "".join(path.read_text() for path in SOURCE.glob("include/rtprof*/*.h"))
    headers += (SOURCE / "include/rtprof.h").read_text()
    assert all(name in headers for name in re.findall(r"rtprof_\w+", page))
    Path("example.c").write_text(page.split(".EX\n")[1].split(".EE")[0].replace("\\&", ""))
    assert "work" in run(hosts.build(str(Path("example.c").resolve()), api=True)).stdout
