"""Whichever allocation fails, rt-report writes the right report, or none and says why."""
import pytest

from catalogue import FORMATS, VIEWS
from harness import RT_REPORT
from no_memory import check_each_failure, check_report_is_right_or_refused
from synthetic import WARNING, Frame, Profile

pytestmark = pytest.mark.unsanitized

# These need what only a recording has; tests/recording/test_no_memory.py covers them.
RECORDED_VIEWS = {"why", "memo"}
# No anchor in the expression: glibc's regcomp frees twice when it cannot copy one.
OPTIONS = [
    "cpu --tree", "--callers parse", "--by thread", "--by route", "live --at peak",
    "alloc --type hoard", "lines app.c",
    "cpu --focus re:pa.se --ignore print --label route=/ --thread main --from 1ms --collapse",
    "--base profile.msgpack --fail-if cpu+5%", "cpu --base profile.msgpack --format folded",
    "--base profile.msgpack --format html", "profile.msgpack profile.msgpack"]


@pytest.fixture(autouse=True)
def every_measure(in_scratch_directory):
    with open("app.c", "w") as source:
        source.write("one\ntwo\n")
    with Profile("profile.msgpack", wall=1) as profile:
        for number in range(12):
            stack = ["main", ("parse", Frame(f"peek_{number}", line=2)), "parse"]
            context = {"thread": ["main", "worker"][number % 2], "labels": {"route": "/"}}
            profile.cpu(stack, **context)
            profile.wall(["main", "print"], **context)
            profile.allocation(["main", "hoard"], 10**6, **context)
            profile.deaths([profile.allocation(stack, 4096, **context)])
            profile.collection(stack, pause_ns=1000, heap_bytes=10**7, **context)
            profile.calls(stack)
        profile.write(WARNING, "A warning.")


@pytest.mark.parametrize("arguments", [
    *(f"{view} --format {form}" for view in VIEWS if view not in RECORDED_VIEWS
      for form in ("text", "json")),
    *(f"--format {form}" for form in FORMATS if form not in ("text", "json")), *OPTIONS])
def test_a_report_is_right_or_refused(hosts, arguments):
    check_report_is_right_or_refused(hosts, *arguments.split())


def test_the_sweep_makes_allocations_fail(hosts):
    statuses = set()
    count = check_each_failure(hosts, (RT_REPORT, "cpu"),
                               lambda result: not statuses.add(result.returncode))
    assert count > 30 and 2 in statuses
