"""Labels and annotations."""
import os

import pytest

from harness import about, by_root, facts, folded, record, report_json, run, under

ODD_TENANT = 'b;"\n'


def record_scenario(hosts, scenario, *options, flags=()):
    return facts(record(*options, "--", hosts.build("labels.c", *flags, api=True), scenario).stdout)


def paths_from(function, stacks):
    """The distinct paths from `function` down to `work`."""
    return {frames[frames.index(function):frames.index("work") + 1] for frames in stacks
            if function in frames and "work" in frames}


def test_labels_divide_time_allocation_and_waiting(hosts):
    truth = record_scenario(hosts, "tenants", "--wall", "--alloc-interval", "1")
    groups = by_root(folded("cpu", "--by", "tenant", "--focus", "work"))
    expected = {"tenant=ann": truth["ann"], 'tenant=b:"\\x0a': truth["load"],
                "tenant=[none]": truth["none"]}
    assert {name: ns / 1e9 for name, ns in groups.items()} == {
        name: about(seconds) for name, seconds in expected.items()}
    both = ("--label", f"tenant={ODD_TENANT}", "--label", "phase=load")
    assert under(folded("cpu", *both), "work") == groups['tenant=b:"\\x0a']
    assert not folded("cpu", "--label", "tenant=ann", "--label", "phase=load")
    assert under(folded("alloc", *both), "allocate") == pytest.approx(4e6, rel=0.05)
    asleep = under(folded("wall"), "sleep_for")
    assert under(folded("wall", *both), "sleep_for") == asleep > 0.15e9


def test_context_from_before_the_start_is_kept(hosts):
    run(hosts.build("labels.c", api=True), "before_start")
    early = folded("wall", "--label", "who=early")
    assert sum(ns for frames, ns in early.items()
               if frames[:2] == ("labelled_early", "waiting")) > 0.15e9
    assert under(folded("wall", "--label", "who=main"), "sleep_for") > 0.15e9


def test_a_forked_child_keeps_its_labels_and_can_change_them(hosts):
    record_scenario(hosts, "forks")
    assert set(by_root(folded("cpu", "--by", "side", "--focus", "work"))) == {
        "side=inherited", "side=child"}


def test_bad_arguments_are_refused_and_errno_is_kept(hosts):
    run(hosts.build("labels.c", api=True), "arguments")


def test_a_million_changes_take_steady_memory(hosts):
    truth = record_scenario(hosts, "repeats", "--hz", "100")
    # One word for each change would be 8 MB.
    assert truth["growth_kilobytes"] < 4000
    assert os.path.getsize("profile.msgpack") < 100000


def test_values_that_never_repeat_overflow_openly(hosts):
    record_scenario(hosts, "never_repeats")
    assert report_json()["lost_records"] == 0
    assert set(by_root(folded("cpu", "--by", "request", "--focus", "work"))) == {"request=[other]"}
    assert any("too many distinct labels" in text for text in report_json()["warnings"])


@pytest.mark.parametrize("flags", [(), ("-O0",)], ids=str)
def test_annotations_stand_below_their_function(hosts, flags):
    record_scenario(hosts, "nested", flags=flags)
    assert paths_from("nested", folded("cpu")) == {
        ("nested", "outer", "inner", "work"), ("nested", "outer", "closure", "annotated", "work"),
        ("nested", "work")}


def test_annotations_left_by_longjmp_end(hosts):
    record_scenario(hosts, "jumps")
    stacks = folded("cpu")
    assert paths_from("jumps", stacks) == {
        ("jumps", "kept", "abandon", "abandoned odd", "abandoned closure", "jump", "work"),
        ("jumps", "kept", "abandon", "abandoned even", "abandoned closure", "jump", "work"),
        ("jumps", "kept", *["afterwards"] * 6, "work")}
    collapsed = folded("cpu", "--collapse")
    assert ("jumps", "kept", "afterwards", "work") in paths_from("jumps", collapsed)
    assert sum(collapsed.values()) == sum(stacks.values())


@pytest.mark.parametrize("flags", [(), ("-O0",)], ids=str)
def test_annotations_left_by_an_exception_end(hosts, flags):
    record(hosts.build("annotations.cc", *flags, api=True))
    assert paths_from("main", folded("cpu")) == {
        ("main", "kept", "abandon", "abandoned", "closure", "fail", "work"),
        ("main", "kept", "work"), ("main", "work")}


def test_annotations_obey_the_outer_cut(hosts):
    run(hosts.build("labels.c", api=True), "cut")
    stacks = folded("cpu")
    assert {frames[:3] for frames in stacks if "work" in frames} == {("thunk", "inside", "work")}
    assert under(stacks, "inside") / 1e9 == about(0.25)


def test_samples_know_their_processor(hosts):
    processor = max(os.sched_getaffinity(0))
    record("--", "taskset", "-c", processor, hosts.build("labels.c", api=True), "nested")
    groups = by_root(folded("cpu", "--by", "cpu", "--focus", "work"))
    assert groups == {f"cpu={processor}": under(folded("cpu"), "work")}
    assert under(folded("cpu", "--label", f"cpu={processor}"), "work") == sum(groups.values())
    assert not folded("cpu", "--label", f"cpu={processor + 1}")
