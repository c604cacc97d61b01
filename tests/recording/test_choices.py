"""Whom to sample, and for how long and how deep, through the API and through rt-record."""
import pytest

from harness import facts, folded, record, report_json, run, under

EVERYONE = {"run_caller", "run_alpha", "run_beta"}
HALF_A_PHASE_NS = 0.1e9


def choose(hosts, choice):
    """Runs a scenario of the API, or rt-record with a list of options."""
    host = hosts.build("choices.c", api=True)
    is_api = isinstance(choice, str)
    result = run(host, choice) if is_api else record("--wall", *choice, host, "plain")
    assert facts(result.stdout)["finished"] == 1


@pytest.mark.parametrize("choice, chosen", [
    ("all", EVERYONE), ("caller", {"run_caller"}), ("list", {"run_beta"}),
    ("pattern", {"run_alpha"}), ([], EVERYONE), (["--threads", "bet"], {"run_beta"})], ids=str)
def test_only_the_chosen_threads_are_sampled(hosts, choice, chosen):
    choose(hosts, choice)
    for stacks in (folded("cpu"), folded("wall", "--focus", "sleep_for")):
        assert {name for name in EVERYONE if under(stacks, name)} == chosen
        assert all(under(stacks, name) > HALF_A_PHASE_NS for name in chosen)


@pytest.mark.parametrize("choice", ["few", ["--max-samples", "20"]], ids=str)
def test_max_samples_stops_the_recording_and_not_the_program(hosts, choice):
    choose(hosts, choice)
    assert report_json("wall")["samples"] == 20


def test_duration_stops_the_recording_and_not_the_program(hosts):
    choose(hosts, ["--duration", "300ms"])
    assert folded("wall", "--to", "301ms") == folded("wall") != {}


@pytest.mark.parametrize("choice", ["shallow", ["--max-depth", "8"]], ids=str)
def test_max_depth_keeps_both_ends_of_running_and_blocked_stacks(hosts, choice):
    choose(hosts, choice)
    deep = {frames: ns for frames, ns in folded("wall").items()
            if {"burn", "clock_nanosleep"} & set(frames)}
    assert under(deep, "burn") and under(deep, "clock_nanosleep")
    for frames in deep:
        assert frames[0] in ("_start", "run_alpha", "run_beta") and frames.count("descend") <= 8


def test_wall_time_is_whole_without_cpu_samples(hosts):
    choose(hosts, "no_rate")
    stacks = folded("wall", "--thread", "alpha")
    assert under(stacks, "sleep_for") > HALF_A_PHASE_NS
    assert under(stacks, "[unsampled time]") > HALF_A_PHASE_NS


def test_a_stop_leaves_no_monitor_and_counts_no_more_time(hosts):
    truth = facts(run(hosts.build("choices.c", api=True), "restarts").stdout)
    stacks = folded("wall")
    assert sum(stacks.values()) / 1e9 > 0.9 * truth["slept"]
    assert under(stacks, "sleep_for") / 1e9 < truth["slept"] + 50 * 0.005
