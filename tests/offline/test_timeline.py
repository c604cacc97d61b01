"""Samples in time order: the timeline view, and the Chrome trace."""
import pytest

from chrome_trace import read_trace, seconds_in
from harness import report, report_json
from synthetic import Profile

BLOCKED = 16


@pytest.fixture
def story():
    with Profile("profile.msgpack", wall=1) as profile:
        profile.cpu(["main", "parse"])
        profile.cpu(["main", "parse"])
        profile.cpu(["worker", '"\n</script>'], dt_us=0, thread="other", labels={"job": "7"})
        profile.wall(["main", "read"], 5000000, dt_us=5000, flags=BLOCKED)
        profile.collection(["main"], dt_us=0, pause_ns=300000, heap_bytes=4096)
        profile.cpu(["main", "parse"], dt_us=50000)


def test_timeline_joins_equal_neighbours_and_keeps_gaps(story):
    main, other = report_json("timeline")["threads"]
    assert [(each["start_ns"] / 1e6, each["end_ns"] / 1e6, each["state"], each["stack"])
            for each in main["stretches"]] == [
        (0, 2, "running", ["main", "parse"]), (2, 7, "blocked", ["main", "read"]),
        (56, 57, "running", ["main", "parse"])]
    assert other["name"] == "other" and other["stretches"][0]["labels"] == {"job": "7"}
    text = report("timeline", "--thread", "main", "--top", "2")
    rows = [line.split() for line in text.splitlines()]
    assert rows[3][0] == "0.0020" and rows[3][-4:] == ["blocked", "read", "<-", "main"]
    assert rows[4][:4] == ["...", "and", "1", "more;"]
    assert report("timeline", "--thread", "nobody") == "No samples recorded.\n"


def test_trace_has_nested_slices_and_tracks_for_the_collector(story):
    slices, counters = read_trace()
    assert [each[:3] for each in slices["main"]] == [
        (("main", "parse"), 0, 2000), (("main", "read"), 2000, 7000), (("main",), 0, 7000),
        (("main", "parse"), 56000, 57000), (("main",), 56000, 57000)]
    assert slices["main"][1].event["cat"] == "blocked"
    assert slices["other"][0].path == ("worker", '"\\x0a</script>')
    assert slices["other"][0].event["args"] == {"job": "7"}
    assert [each[:3] for each in slices["Collections"]] == [(("collection",), 6700, 7000)]
    assert counters["Heap size"] == [4096]
    assert not seconds_in(read_trace("cpu")[0]["main"], "read")


def test_the_share_of_pauses_is_that_of_the_chosen_time():
    with Profile("profile.msgpack") as profile:
        for _ in range(10):
            profile.collection(["main"], pause_ns=10**8, dt_us=10**6)
    window = ("--from", "2.5s", "--to", "4.5s")
    assert "2 collections, 200 ms paused (10% of 2.0 s)" in report("gc", *window)
    assert "200 ms paused (10%)" in report(*window)
    assert "(10% of 20 s)" in report("gc", "profile.msgpack", "profile.msgpack")
