"""A stop function can end a collection without any closing event."""
import pytest

from harness import facts, record, records, report_json

COLLECTION, LONGEST_PAUSE = 4, 6


@pytest.mark.parametrize("incremental", [{}, {"GC_ENABLE_INCREMENTAL": "1"}], ids=bool)
@pytest.mark.parametrize("calls", [1, 3])
def test_the_programs_own_time_is_no_pause(hosts, calls, incremental):
    output = record("--collect-at-exit", hosts.build("abandons.c"), calls, env=incremental).stdout
    pauses = [row[LONGEST_PAUSE] / 1e9 for row in records()[1:] if row[0] == COLLECTION]
    # The first is GC_INIT's, and the last is at exit: the host times neither.
    assert 0 < max(pauses[1:-1]) <= facts(output)["longest"] + 1e-6
    assert not any("no collection at exit" in text for text in report_json()["warnings"])
