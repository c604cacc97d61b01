"""The perf events that the recorder keeps for a program, and the signal that they send it."""
import os
import signal
from pathlib import Path

import pytest

from harness import (RT_RECORD, about, facts, finish, folded, record, report, report_json, run,
                     start, under)
from processes import recorder_pid


@pytest.fixture
def host(hosts):
    return hosts.build("perf_events.c", api=True)


def check_rate(function, hz, path="profile.msgpack"):
    if "Perf events are denied" not in report(path):
        totals = report_json("--focus", function, path)
        assert totals["cpu_samples"] / totals["cpu_seconds"] == pytest.approx(hz, rel=0.15)


def check_time(function, output, path="profile.msgpack"):
    assert under(folded("cpu", path), function) / 1e9 == about(facts(output)[function])


def test_a_thread_in_another_pid_namespace_reaches_the_rate(host):
    check_time("work", record(host, "thread_in_namespace").stdout)
    check_rate("work", 997)


def test_a_killed_recorder_leaves_the_program_and_its_own_recording_right(host):
    process = start(RT_RECORD, "-q", host, "waits_between")
    try:
        first_lines = process.stdout.readline() + process.stdout.readline()
        os.kill(recorder_pid(), signal.SIGKILL)
    finally:
        Path("go").touch()
    output = first_lines + finish(process).stdout
    for function in ("before", "after"):
        check_time(function, output, "samples.msgpack")
        check_rate(function, 2000, "samples.msgpack")
    assert under(folded("cpu", "profile.msgpack"), "after") == 0


def test_two_recordings_each_keep_their_rate(host):
    Path("go").touch()
    output = record(host, "waits_between").stdout
    for path, hz in ("profile.msgpack", 997), ("samples.msgpack", 2000):
        check_time("after", output, path)
        check_rate("after", hz, path)


def test_a_stop_leaves_no_stray_signal_for_the_hosts_handler(host):
    assert run(host, "stops").stdout == "signals 15\n"
    totals = report_json("samples.msgpack")
    assert (totals["cpu_samples"] / totals["cpu_seconds"] > 1000
            or "Perf events are denied" in report("samples.msgpack"))


def test_time_with_the_signal_briefly_blocked_is_not_lost(host):
    truth = facts(record(host, "masks_briefly").stdout)["masks_briefly"]
    assert sum(folded("cpu").values()) / 1e9 == about(truth)


@pytest.mark.parametrize("filtered", ["program", "recorder"])
def test_a_filter_that_kills_for_perf_events_harms_nobody(hosts, host, filtered):
    kill = [hosts.build("deny_perf.c", "-DVERDICT=SECCOMP_RET_KILL_PROCESS")]
    before, after = (kill, []) if filtered == "recorder" else ([], kill)
    check_time("work", run(*before, RT_RECORD, "-q", *after, host, "work").stdout)
    assert filtered == "program" or "Perf events are denied" in report()


def test_a_handler_that_calls_the_one_it_found_runs_once(hosts):
    library = hosts.build("chains_handler.c", "-DLIBRARY", "-shared", "-fPIC")
    assert record(hosts.build("chains_handler.c"), library, timeout=20).stdout == "calls 2\n"


def test_threads_that_cannot_be_listed_are_reported(hosts):
    run(hosts.build("deny_perf.c", "-DCALL=SYS_close_range"),
        hosts.build("early_thread.c", api=True), timeout=20)
    assert "could not be listed" in report("samples.msgpack")
