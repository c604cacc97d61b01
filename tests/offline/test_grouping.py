"""rt-report --by."""
from harness import RT_REPORT, by_root, folded, run
from synthetic import Frame, Profile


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


def test_grouping_by_file_makes_stacks_of_files():
    main, helper, primitive = Frame("main", "a.nix"), Frame("helper", "b.nix"), Frame("map", "")
    with Profile("profile.msgpack") as profile:
        profile.cpu([main], 1)
        profile.cpu([main, main, helper], 20)
        profile.cpu([main, helper, primitive], 300)
        profile.cpu([helper, primitive, main], 4000)
        profile.cpu([primitive], 50000)
    assert folded("cpu", "--by", "file") == {
        ("file=a.nix",): 1, ("file=a.nix", "file=b.nix"): 320, ("file=b.nix", "file=a.nix"): 4000,
        ("file=[none]",): 50000}
    with Profile("profile.msgpack") as profile:
        profile.cpu([main], 1, labels={"file": "upload.png"})
    assert by_root(folded("cpu", "--by", "file")) == {"file=upload.png": 1}
