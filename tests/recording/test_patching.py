"""Patched entries: beside running threads, when refused, and in a collector that comes late."""
import pytest

from collectors import INTERVAL, STATIC
from harness import (API_FLAGS, RT_RECORD, facts, folded, record, report_json, run, sampling_error,
                     under)


def warnings(*files):
    return " ".join(report_json(*files)["warnings"])


@pytest.fixture
def running(hosts):
    return hosts.build("patched_while_running.c", libs=(*STATIC, *API_FLAGS))


def test_entries_come_and_go_under_busy_threads(running):
    run(running, "busy")
    assert report_json("samples.msgpack")["allocation_samples"]
    assert "patched" not in warnings("samples.msgpack")


def test_a_sample_in_a_detour_belongs_to_the_patched_function(running):
    run(running, "sampled")
    stacks = folded("cpu", "--native", "samples.msgpack")
    assert under(stacks, "GC_free")
    assert not under(stacks, "[unknown code]")
    assert not report_json("samples.msgpack")["recovered_stacks"]


@pytest.mark.parametrize("state, is_refused", [("parked", False), ("stuck", True)])
def test_a_thread_among_the_first_instructions_is_waited_for(running, state, is_refused):
    run(running, state)
    assert is_refused == ("other threads were clear" in warnings("samples.msgpack"))


def test_where_code_may_not_change_the_report_says_so(hosts):
    sandbox = hosts.build("deny_perf.c", "-DCALL=SYS_mprotect", "-DTHIRD_HAS=PROT_EXEC", libs=())
    program = hosts.build("sites.c", libs=STATIC)
    assert run(sandbox, RT_RECORD, "-q", program).stdout == run(program).stdout
    assert "forbids changing code" in warnings() and report_json()["collections"]
    run(sandbox, RT_RECORD, "-q", hosts.build("sites.c"))
    assert "patched" not in warnings()


def test_a_stripped_collector_is_named_as_the_reason(hosts):
    record(hosts.build("sites.c", "-s", libs=STATIC))
    assert "sites holds a collector whose symbols were stripped" in warnings()
    assert "-rdynamic" in warnings()


def test_a_missing_function_is_named_as_the_reason(hosts):
    run("objcopy", "--strip-symbol=GC_is_marked", hosts.build("sites.c", libs=STATIC), "program")
    record("./program")
    assert "The collector in program has no symbol GC_is_marked" in warnings()


@pytest.mark.parametrize("own, loads", [((), 1), ((), 3), (("-DHAS_COLLECTOR", "-lgc"), 1)])
def test_a_plugin_that_enrols_itself_is_seen_from_its_start(hosts, own, loads):
    plugin = hosts.build("enrolling_plugin.c", "-DPLUGIN", "-shared", "-fPIC")
    program = hosts.build("enrolling_plugin.c", "-rdynamic", libs=own)
    truth = facts(record("--alloc-interval", INTERVAL, program, *[plugin] * loads,
                         env={"GC_MARKERS": "1"}).stdout)["job"]
    assert abs(under(folded("alloc"), "job") - truth) <= sampling_error(truth, INTERVAL)


def test_a_plugins_own_collector_is_not_confused_with_the_programs(hosts):
    plugin = hosts.build("enrolling_plugin.c", "-DPLUGIN", "-shared", "-fPIC")
    program = hosts.build("enrolling_plugin.c", "-DHAS_COLLECTOR",
                          "-Wl,--export-dynamic-symbol=enrolled", libs=STATIC)
    # Its GC_free would crash in the other collector.
    record(program, plugin, env={"GC_MARKERS": "1"})
    assert "second collector" in warnings()
