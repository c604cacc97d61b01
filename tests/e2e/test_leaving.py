"""Programs that exit or fork at an awkward moment."""
import pytest

from harness import record, report_json
from test_collectors import static_libs


@pytest.mark.parametrize("scenario, is_static", [
    ("unlocked", False), ("unlocked", True), ("under_lock", True), ("in_callback", False),
    ("in_callback", True), ("locked_by_hand", False), ("locked_by_another", False)])
def test_collecting_at_exit_does_not_wait_for_a_held_lock(hosts, scenario, is_static):
    host = hosts.build("lock_at_exit.c", libs=static_libs() if is_static else ("-lgc",))
    record("--heap", "--collect-at-exit", host, scenario, timeout=30)
    skips = [text for text in report_json()["warnings"] if "no collection at exit" in text]
    assert len(skips) == (scenario != "unlocked")
    assert skips or report_json("why")["snapshot"]["cause"] == "exit"
