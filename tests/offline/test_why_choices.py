"""What `rt-report why` says when it has no snapshot."""
from harness import RT_REPORT, run
from synthetic import Profile


def complaint():
    return run(RT_REPORT, "why", status=2).stderr


def test_a_rotated_file_without_a_snapshot_points_to_the_earlier_ones():
    with Profile("profile.msgpack", heap=1) as profile:
        profile.collections = 40
        profile.collection(["main"])
    assert "earlier files" in complaint() and "did not collect" not in complaint()


def test_an_unfinished_file_points_to_a_snapshot_on_request():
    with Profile("profile.msgpack", heap=1) as profile:
        profile.collection(["main"])
        profile.close(ended=False)
    assert "--snapshot PID" in complaint()


def test_a_file_that_was_recorded_without_heap_says_so():
    Profile("profile.msgpack").close()
    assert "record with rt-record --heap" in complaint()
