"""--base and --fail-if."""
import pytest

from harness import folded, gate, report, report_json
from synthetic import Frame, Profile


def write_samples(path, count, ended=True):
    """That many samples of 1 ms in both kinds of time, and of 1 kB both allocated and live."""
    profile = Profile(path, alloc_interval=1000, wall=1)
    for _ in range(count):
        profile.cpu(["main", "work"])
        profile.allocation(["main", "work"], 1, 1000)
    profile.collection(["main"])
    profile.close(ended)


@pytest.fixture
def rebuilt():
    """Every function has another file, line and module in the new build."""
    with Profile("old.msgpack") as old:
        old.allocation(["main", "same"], 5000)
        old.allocation(["main", "grows", "grows"], 1000)
        old.allocation(["main", "gone"], 300)
    main, same, grows, fresh = (Frame(name, "moved.c", 9, 0, "/opt/new")
                                for name in ("main", "same", "grows", "fresh"))
    with Profile("new.msgpack") as new:
        new.allocation([main, same], 5000)
        new.allocation([main, grows, grows], 8000)
        new.allocation([main, fresh], 20)


def test_functions_are_matched_by_name(rebuilt):
    difference = report_json("alloc", "--base", "old.msgpack", "new.msgpack")["difference"]["alloc"]
    assert difference["total"] == {"before": 6300, "after": 13020, "change": 6720}
    assert [(row["name"], row["self"]["change"], row["cumulative"]["change"])
            for row in difference["functions"]] == [
        ("grows", 7000, 7000), ("gone", -300, -300), ("fresh", 20, 20), ("main", 0, 6720)]


def test_folded_difference_is_signed(rebuilt):
    assert folded("alloc", "--base", "old.msgpack", "new.msgpack") == {
        ("main", "grows", "grows"): 7000, ("main", "gone"): -300, ("main", "fresh"): 20}


@pytest.mark.parametrize("view", ["summary", "alloc"])
def test_text_difference(rebuilt, view):
    text = report(view, "--base", "old.msgpack", "new.msgpack")
    assert "+7.0 kB" in next(line for line in text.splitlines() if "grows" in line)
    assert "+106.7%" in text and "same" not in text


def test_filters_apply_to_both_sides(rebuilt):
    assert folded("alloc", "--ignore", "grows", "--base", "old.msgpack", "new.msgpack") == {
        ("main", "gone"): -300, ("main", "fresh"): 20}


# Against 1000 samples and +5%, three standard errors reach from 914 to 1193 samples.
@pytest.mark.parametrize("measure", ["cpu", "wall", "alloc", "live"])
@pytest.mark.parametrize("count, status, verdict", [
    (905, 0, "passed"), (925, 0, "cannot tell"), (1185, 0, "cannot tell"), (1200, 1, "FAILED")])
def test_sampled_totals_fail_only_beyond_noise(measure, count, status, verdict):
    write_samples("old.msgpack", 1000)
    write_samples("new.msgpack", count)
    assert f"{measure}+5%: {verdict}:" in gate(f"{measure}+5%", status=status)


def test_several_rules_and_absolute_limits():
    write_samples("old.msgpack", 100)
    write_samples("new.msgpack", 1000)
    verdicts = gate("cpu+2s,alloc+100K", "--fail-if", "live+5000%", status=1)
    for verdict in ("cpu+2s: passed", "alloc+100K: FAILED", "live+5000%: passed"):
        assert verdict in verdicts


def test_a_rule_needs_its_measure(rebuilt):
    assert "rt-record --wall" in gate("wall+5%", status=2)


@pytest.mark.parametrize("rule", ["alloc", "alloc+", "alloc+5", "alloc-5%", "heap+5%", "cpu+5MB",
                                  "alloc+1.2.3%", "alloc+5%,", "alloc+nan%", ""])
def test_bad_rules(rebuilt, rule):
    assert "as in alloc+5%" in gate(rule, status=2)
