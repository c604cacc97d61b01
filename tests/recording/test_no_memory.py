"""Whichever allocation fails in the recorder, the program runs as ever, and the profile is right or
says what it lacks."""
import pytest

from counting import INSTRUMENT
from harness import RT_RECORD, RT_REPORT, folded, record, report_json, run
from no_memory import CALLERS, OUTPUT, check_each_failure, check_report_is_right_or_refused

pytestmark = pytest.mark.unsanitized

EVERYTHING = ["--hz", 0, "--alloc-interval", 1, "--heap", "--collect-at-exit", "--calls=trace"]


@pytest.fixture
def job(hosts):
    return hosts.build("small_job.c", INSTRUMENT, api=True)


def findings():
    calls = {row["name"]: (row["calls"], row["file"], row["line"])
             for row in report_json("calls", OUTPUT)["functions"]}
    return (folded("alloc", "--label", "job=small", OUTPUT), calls,
            folded("live", "--focus", "keep", OUTPUT),
            report_json("why", OUTPUT)["holders"][0]["text"])


def test_a_recording_is_right_or_says_why_not(hosts, job):
    command = (RT_RECORD, "-q", "-o", OUTPUT, *EVERYTHING, job)
    run(*command)
    right = findings()
    assert right[1]["keep"][0] == 20 and right[3] == "global kept"

    def is_acceptable(result):
        if result.returncode == 125:
            return result.stdout == "" and "memory" in result.stderr.lower()
        if (result.returncode, result.stdout) != (0, "done\n"):
            return False
        summary = run(RT_REPORT, "--format", "json", OUTPUT, status=None)
        said = result.stderr + summary.stderr
        if "memory" in said.lower() or "ulimit -v" in said:
            return True
        # libdw may end its process instead of returning an error, which is like a killed recorder.
        if "libdw" in CALLERS.read_text() and ("cut off" in said or "is empty" in said):
            return True
        try:
            return findings() == right
        except AssertionError:
            return False

    assert check_each_failure(hosts, command, is_acceptable) > 100


@pytest.mark.parametrize("arguments", [
    "why", "why keep --format json", "--format html", "--format chrome"])
def test_a_report_of_a_snapshot_and_a_trace_is_right_or_refused(hosts, job, arguments):
    record(*EVERYTHING, job)
    check_report_is_right_or_refused(hosts, *arguments.split())
