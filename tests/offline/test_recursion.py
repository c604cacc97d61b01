"""Deep stacks in trees and in the Chrome trace."""
import pytest

from chrome_trace import read_trace
from harness import folded, report, report_json
from synthetic import Profile

CALL_TRACE = 65


def tree():
    rows = [(row["depth"], row["name"], row["cumulative"]) for row in report_json("--tree")["tree"]]
    assert report("--tree").count("app.c") == len(rows)
    return rows


@pytest.mark.parametrize("cycle", [["map"], ["eval", "apply"], ["a", "b", "b", "c", "d"]])
def test_a_tree_shows_a_recursion_once(cycle):
    with Profile("profile.msgpack") as profile:
        for turns in (1, 2, 3, 500):
            profile.cpu(["main", *cycle * turns, "leaf"], 1)
    path = ["main", *dict.fromkeys(cycle), "leaf"]
    assert tree() == [(depth, name, 4) for depth, name in enumerate(path)]
    assert folded("cpu", "--collapse") == {tuple(path): 4}
    assert len(folded("cpu")) == 4
    assert report_json("timeline", "--collapse")["threads"][0]["stretches"][-1]["stack"] == path


def test_a_function_that_is_merely_called_twice_keeps_what_lies_between():
    path = ["main", "for-each", "outer", "for-each", "inner"]
    with Profile("profile.msgpack") as profile:
        profile.cpu(path, 1)
    assert tree() == [(depth, name, 1) for depth, name in enumerate(path)]


def deepest_slice():
    return max((each.path for each in read_trace()[0]["main"]), key=len)


@pytest.mark.parametrize("depth", [511, 512, 3000])
@pytest.mark.parametrize("is_traced", [False, True])
def test_the_trace_keeps_both_ends_within_perfettos_levels(depth, is_traced):
    names = [f"f{level}" for level in range(depth)]
    with Profile("profile.msgpack") as profile:
        if is_traced:
            profile.calls(names[:1])
            calls = [3 * profile.location(name) for name in names]
            kinds = calls + [call + 1 for call in reversed(calls)]
            profile.write(CALL_TRACE, profile.thread(), [n for kind in kinds for n in (1000, kind)])
        else:
            profile.cpu(names)
    expected = names if depth <= 511 else [*names[:255], "[truncated]", *names[-255:]]
    assert list(deepest_slice()) == expected


def test_the_trace_folds_a_deep_recursion():
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", *["even", "odd"] * 15000, "leaf"])
    assert deepest_slice() == ("main", "even", "odd", "leaf")
