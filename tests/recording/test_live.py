"""rt-report live, against the bytes that the host itself counted."""
import glob

import pytest

from harness import (RT_REPORT, facts, folded, record, report, report_json, run, sampling_error,
                     under)

# A conservative collector may keep a few objects for a stale word on the stack.
STALE_BYTES = 5 * 1024


@pytest.fixture
def play(hosts):
    def record_scene(scene, interval, *options):
        program = hosts.build("object_fates.c")
        return facts(record("--alloc-interval", interval, "--seed", 1, *options, program,
                            scene).stdout)
    return record_scene


def sites(*arguments):
    return {site["name"]: site for site in report_json("live", *arguments)["sites"]}


def test_a_leak_stands_out_from_churn_and_freed_objects(play):
    truth = play("leak", "64K")
    stacks = folded("live")
    leak = under(stacks, "leak")
    assert leak == pytest.approx(truth["leak"], rel=0.15)
    assert sum(stacks.values()) - leak < 0.01 * truth["leak"]
    assert sites()["leak"]["survival_share"] > 0.99
    assert sites()["churn"]["survival_share"] < 0.001
    assert abs(sites()["leak"]["live_bytes"] - truth["leak"]) < sampling_error(truth["leak"], 65536)


def test_free_realloc_uncollectable_objects_and_finalizers(play):
    truth = play("fates", 1)
    stacks = folded("live")
    assert truth["finalized"] >= 195
    for kept in ("uncollectable", "after_realloc", "resurrected"):
        assert under(stacks, kept) == truth[kept]
    for freed in ("uncollectable_freed", "before_realloc", "freed_late"):
        assert under(folded("alloc"), freed) > 0
        assert under(stacks, freed) == 0
    assert under(stacks, "finalized_and_gone") <= STALE_BYTES
    assert report_json("live")["described"][0]["freed_since_bytes"] == truth["freed_late"]
    assert under(folded("live", "--at", "peak"), "freed_late") == truth["freed_late"]


def test_it_says_which_collection_it_describes(play):
    truth = play("peak", 1)
    [moment] = report_json("live")["described"]
    assert moment["collection"] == truth["last"]
    assert moment["allocated_since_bytes"] == pytest.approx(truth["since"], rel=0.02)
    assert f"collection {truth['last']:.0f} (the last)" in report("live")
    assert under(folded("live"), "churn") == 0
    assert sites()["leak"]["live_bytes"] == truth["leak"]
    assert 3 <= sites()["leak"]["age_collections"] <= truth["last"] - truth["peak"] - 1


def test_the_peak_and_a_window_of_time(play):
    truth = play("peak", 1)
    peak = report_json("live", "--at", "peak")
    assert peak["described"][0]["collection"] == truth["peak"]
    assert peak["live_bytes"] == truth["fill_table"]
    assert sites()["fill_table"]["live_bytes"] <= STALE_BYTES
    after_peak = f"{peak['described'][0]['seconds'] + 0.01:.6f}s"
    assert folded("live", "--to", after_peak) == folded("live", "--at", "peak")
    assert report_json("live", "--from", after_peak)["live_bytes"] == truth["leak"]


def test_only_the_leak_is_flagged_as_growing(play):
    play("cache", "16K")
    assert sites()["leak"]["growing"] and not sites()["fill_table"]["growing"]
    assert sites()["leak"]["age_collections"] == pytest.approx(50, abs=8)
    assert sites()["fill_table"]["age_collections"] == pytest.approx(4.5, abs=1)
    flagged = [line for line in report().splitlines() if line.endswith("growing")]
    assert len(flagged) == 2 and "live and growing" in flagged[0] and " leak " in flagged[1]
    assert not report_json("live", "--focus", "fill_table")["growing"]
    history = report_json("live")["described"][0]["history"]
    [series] = [site["live_bytes"] for site in history["sites"] if site["name"] == "leak"]
    assert 32 <= len(series) == len(history["seconds"]) <= 64
    assert series == sorted(series) and series[0] < series[-1]


def test_each_process_is_described_by_its_own_collection(play):
    truth = play("fork", 1)
    described = report_json("live")["described"]
    assert sorted(moment["live_bytes"] for moment in described) == [truth["leak"],
                                                                    truth["fill_table"]]
    one = described[0]
    assert report_json("live", "--process", one["pid"])["live_bytes"] == one["live_bytes"]


def test_separate_runs_add_up(play):
    first = play("peak", 1, "-o", "first.msgpack")
    second = play("fork", 1, "-o", "second.msgpack")
    both = report_json("live", "first.msgpack", "second.msgpack")["sites"]
    assert sum(site["live_bytes"] for site in both if site["name"] == "leak") == (first["leak"] +
                                                                                  second["leak"])


def test_rotated_files_count_an_object_once(play):
    truth = play("cache", 1, "--rotate", "100ms", "-o", "part.msgpack")
    files = sorted(glob.glob("part*"))
    assert len(files) >= 3
    for given in (files, files[::-1], files[-1:], [files[0], files[-1]]):
        assert sites(*given)["leak"]["live_bytes"] == truth["leak"]
        assert sites(*given)["leak"]["age_collections"] == pytest.approx(50.5, abs=3)
    assert sites(*files)["leak"]["growing"]
    assert sites("--at", "peak", *files)["leak"]["live_bytes"] == truth["leak"]


def test_it_names_the_remedy_when_it_knows_nothing(play):
    play("fates", 0)
    assert "--alloc-interval" in report("live")
    record("true")
    assert "--collect-at-exit" in run(RT_REPORT, "live").stdout
    assert report_json("live")["live_bytes"] is None
