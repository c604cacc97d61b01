"""Programs that exit or fork at an awkward moment."""
import pytest

from collectors import STATIC
from harness import facts, record, report_json, run


@pytest.mark.parametrize("scenario, is_static", [
    ("unlocked", False), ("unlocked", True), ("under_lock", True), ("in_callback", False),
    ("in_callback", True), ("locked_by_hand", False), ("locked_by_another", False),
    ("unthreaded_in_sweep", True)])
def test_collecting_at_exit_does_not_wait_for_a_held_lock(hosts, scenario, is_static):
    host = hosts.build("lock_at_exit.c", libs=STATIC if is_static else ("-lgc",))
    record("--heap", "--collect-at-exit", host, scenario, timeout=30)
    skips = [text for text in report_json()["warnings"] if "no collection at exit" in text]
    assert len(skips) == (scenario != "unlocked")
    assert skips or report_json("why")["snapshot"]["cause"] == "exit"


@pytest.mark.parametrize("scenario", ["under_lock", "in_callback", "locked_by_another"])
def test_the_api_ends_its_profile_at_exit_without_the_lock(hosts, scenario):
    run(hosts.build("lock_at_exit.c", "-DUNDER_API", api=True), scenario, timeout=30)
    assert report_json("samples.msgpack")["complete"]


def test_a_child_is_told_why_its_parents_file_is_taken(hosts):
    child = run(hosts.build("fork_after_stop.c", api=True))
    assert facts(child.stdout) == {"worked": 1}
    for words in ("not profiling", "samples.msgpack", "parent process", "rtprof_reset", "%p"):
        assert words in child.stderr


@pytest.mark.parametrize("arguments, output", [(["reset"], ""), ([], "%p.msgpack")])
def test_either_remedy_lets_the_child_profile(hosts, arguments, output):
    child = run(hosts.build("fork_after_stop.c", api=True), *arguments,
                env={"RTPROF_OUTPUT": output})
    assert child.stderr == "" and "Sample count" in child.stdout
