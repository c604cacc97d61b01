"""No seccomp filter kills a program for a call of ours, and a harmless one costs nothing."""
import shutil
from pathlib import Path

import pytest

from harness import RT_RECORD, SOURCE, folded, record, report_json, run, start, under

OBJECT_BYTES = 20e6
TABLE = [f"-I{SOURCE}", SOURCE / "protocol" / "system_calls.c"]
HARMFUL = [("no_sockets", "socket"), ("traps_timers", "timer_create"), ("keeps_stdin", "close"),
           ("own", "rt_sigreturn")]


@pytest.fixture
def host(hosts):
    return hosts.build("confined.c", *TABLE)


def objects(function, *arguments):
    return under(folded("alloc", *arguments), function) // OBJECT_BYTES


def warnings(*arguments):
    return [text for text in report_json(*arguments)["warnings"] if "seccomp" in text]


def assert_whole_on_return(*command):
    with open("log", "w") as log:
        assert start(*command, stderr=log).wait(60) == 3, Path("log").read_text()
    shutil.copy("profile.msgpack", "copy.msgpack")
    totals = report_json("copy.msgpack")
    assert totals["complete"] and totals["exit_status"] == 3 and not warnings("copy.msgpack")
    assert objects("after", "copy.msgpack") == 3 and under(folded("cpu"), "after")


@pytest.mark.parametrize("way", ["prctl", "seccomp"])
@pytest.mark.parametrize("name, call", HARMFUL)
def test_a_harmful_filter_ends_the_recording_and_not_the_program(host, name, call, way):
    run(host, name, way, status=3)
    assert record(host, name, way, status=3).stderr.count(f"allow {call}\n") == 1
    warning, = warnings()
    assert call in warning and (objects("before"), objects("after")) == (1, 0)


@pytest.mark.parametrize("options", [["--wall"], ["--heap"], ["--calls"]])
def test_so_it_does_in_every_mode(host, options):
    record(*options, host, "own", "seccomp", status=3)
    assert warnings() and objects("before") == 1


def test_so_does_strict_mode(host):
    assert "strict mode" in record(host, "strict", status=3).stderr
    assert objects("before") == 1


def test_a_confined_child_is_reported_and_the_others_go_on(host):
    record("sh", "-c", '"$0" no_sockets prctl; test $? = 3 && "$0" none', host, status=3)
    assert warnings() and (objects("before"), objects("after")) == (2, 3)


@pytest.mark.parametrize("name", ["own", "no_sockets"])
def test_what_is_run_under_a_harmful_filter_does_not_start_recording(host, name):
    result = record(host, name, "seccomp", "true")
    assert result.stderr.count("\n") == 1 and report_json()["processes"] == 1


def test_nor_does_it_under_a_filter_that_a_static_program_set(hosts):
    static = hosts.build("confined.c", *TABLE, "-static")
    assert "did not see" in record(static, "own", "prctl", "true").stderr


@pytest.mark.parametrize("then", [[], ["env", "HOST", "none"]])
@pytest.mark.parametrize("name", ["no_internet", "fails_pidfd", "no_new_code"])
def test_a_harmless_filter_costs_nothing(host, name, then):
    assert_whole_on_return(RT_RECORD, host, name, "seccomp",
                           *[host if word == "HOST" else word for word in then])


@pytest.mark.parametrize("is_inherited", [True, False])
def test_a_filter_against_new_code_costs_only_the_patches(host, is_inherited):
    sandbox, recorder = (host, "no_new_code", "prctl"), (RT_RECORD, "--malloc")
    assert_whole_on_return(*(sandbox + recorder if is_inherited else recorder + sandbox),
                           "env", "-i", host, "none")
    assert "forbids changing code" in " ".join(report_json()["warnings"])


@pytest.mark.parametrize("name, call", HARMFUL[:3])
def test_under_an_inherited_harmful_filter_the_program_runs_unprofiled(host, name, call):
    result = run(host, name, "prctl", RT_RECORD, host, "none", status=3)
    assert result.stderr.count("\n") == 1 and "not profiled" in result.stderr
    assert result.stderr.endswith(f"allow {call}\n") and not Path("profile.msgpack").exists()


@pytest.mark.parametrize("name, options", [("agent", []), ("agent", ["--calls"]),
                                           ("wall", ["--wall"])])
def test_the_table_has_every_call_of_the_agent(host, name, options):
    assert_whole_on_return(RT_RECORD, *options, host, name, "seccomp")
    assert_whole_on_return(RT_RECORD, *options, host, name, "seccomp", host, "none")


@pytest.mark.parametrize("options", [[], ["--heap", "--wall", "--rotate", "1h"]])
def test_the_table_has_every_call_of_the_recorder(host, options):
    assert_whole_on_return(host, "all", "prctl", RT_RECORD, *options, host, "none")
    assert not [text for text in report_json()["warnings"] if "snapshot" in text]
