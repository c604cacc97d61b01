"""rt-report --by."""
from harness import RT_REPORT, by_root, folded, run
from synthetic import Profile


def test_grouping_keeps_every_total():
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", "a"], 1, thread="one", process=7)
        profile.cpu(["main", "a"], 20, thread="two", process=7)
        profile.cpu(["main", "b"], 300, thread="two", process=8)
        profile.allocation(["main", "a"], 16, labels={"type": "pair"})
        profile.allocation(["main", "a"], 64, labels={"type": "vector"})
        profile.collection(["main"])
    assert folded("cpu", "--by", "process") == {
        ("process=app (7)", "main", "a"): 21, ("process=app (8)", "main", "b"): 300}
    threads = by_root(folded("cpu", "--by", "thread"))
    assert {name.split()[0]: ns for name, ns in threads.items()} == {
        "thread=one": 1, "thread=two": 320}
    assert folded("alloc", "--by", "type") == {
        ("type=pair", "main", "a"): 16, ("type=vector", "main", "a"): 64}
    assert sum(folded("cpu", "--thread", "re:^t.o$").values()) == 320
    assert "No sample has a label 'tpye'" in run(RT_REPORT, "cpu", "--by", "tpye").stderr
    assert "without a value" in run(RT_REPORT, "cpu", "--by", "type=pair", status=2).stderr
