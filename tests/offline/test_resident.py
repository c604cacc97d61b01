"""The account of resident memory in a process that was attached to."""
from harness import report_json
from synthetic import Profile

RESIDENT = 115
MB = 10**6


def test_a_reading_from_before_the_first_collection_is_shared_out_by_that():
    with Profile("profile.msgpack", attached=1) as profile:
        profile.write(RESIDENT, 500, profile.process(), 20 * MB, 0)
        for free_bytes in (7 * MB, 2 * MB):
            profile.collection(["main"], heap_bytes=15 * MB, free_bytes=free_bytes)
    resident = report_json()["resident"]
    assert [resident[key] for key in ("bytes", "live_bytes", "heap_rest_bytes", "other_bytes")] == [
        20 * MB, 8 * MB, 7 * MB, 5 * MB]
