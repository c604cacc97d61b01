"""Programs built with a sanitizer start, are profiled, and get the same verdict."""
import platform

import pytest

from harness import (RT_RECORD, finish, folded, report_json, run, sampling_error, start, under,
                     wait_until)
from processes import state_of

# Older runtimes cannot cope with as much address randomisation as newer kernels use.
FIXED_ADDRESSES = ["setarch", platform.machine(), "-R"]


@pytest.fixture
def host(hosts):
    return hosts.build("sanitized.c", "-fsanitize=address")


def record_unrandomised(*arguments, **options):
    return run(*FIXED_ADDRESSES, RT_RECORD, "-q", "--alloc-interval", "64K", *arguments, **options)


@pytest.mark.parametrize("prefix", [[], ["sh", "-c", 'ASAN_OPTIONS=detect_leaks=1 "$0"; exit $?']])
def test_as_the_first_process_or_a_child(host, prefix):
    assert record_unrandomised(*prefix, host).stderr == ""
    assert under(folded("cpu"), "work") > 0.15e9
    assert under(folded("alloc"), "work") == pytest.approx(
        11.2e6, abs=sampling_error(11.2e6, 64 << 10))


def test_the_profile_has_the_status_that_the_leak_checker_chose(host):
    process = start(*FIXED_ADDRESSES, RT_RECORD, host, "leak")
    wait_until(lambda: state_of(process.pid) == "Z")
    assert report_json()["exit_status"] == 23
    assert finish(process, 23).stderr.count("leak of") == 1


@pytest.mark.parametrize("options", [[], ["--wall"]])
def test_thread_sanitizer_finds_the_programs_race_and_no_other(hosts, options):
    host = hosts.build("racing.c", "-fsanitize=thread", libs=())
    assert "Sanitizer" not in record_unrandomised(*options, host).stderr
    assert under(folded("cpu"), "work") > 0.25e9
    # Some versions report the read and the write of one line apart.
    complaints = record_unrandomised(*options, host, "race", status=66).stderr.splitlines()
    (race,) = {line for line in complaints if line.startswith("SUMMARY")}
    assert race.endswith(" in work")
