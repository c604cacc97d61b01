"""Wall time, against the clocks of the profiled threads themselves."""
import pytest

from harness import HOSTS, about, facts, folded, needs, record, report_json, run, under

BUILDS = [("-fomit-frame-pointer",), ("-fno-omit-frame-pointer",), ("-O0",)]


def wall_of(hosts, scenario, *flags):
    truth = facts(record("--wall", "--", hosts.build("wall.c", *flags), scenario).stdout)
    return truth, folded("wall")


@pytest.mark.parametrize("flags", BUILDS[:2], ids=str)
def test_computing_and_sleeping_threads_each_show_their_second(hosts, flags):
    truth, stacks = wall_of(hosts, "two_threads", *flags)
    for root, function in [("computer", "compute"), ("sleeper", "doze")]:
        whole = sum(value for frames, value in stacks.items() if frames[:2] == (root, function))
        assert whole / 1e9 == about(truth[function], 0.05)
        by_name = report_json("wall", "--thread", root)["total"]
        assert by_name / 1e9 == about(truth[function], 0.05)
    assert under(stacks, "two_threads") / 1e9 == pytest.approx(max(truth.values()), rel=0.1)
    assert under(folded("cpu"), "doze") < 0.02e9


@pytest.mark.parametrize("flags", BUILDS, ids=str)
def test_stale_frames_in_variables_do_not_mislead(hosts, flags):
    _, stacks = wall_of(hosts, "stale_frames", *flags)
    for function, seconds in [("with_buffer", 0.2), ("with_alloca", 0.1)]:
        assert under(stacks, function) / 1e9 > 0.7 * seconds
        for frames in (frames for frames in stacks if function in frames):
            assert frames[frames.index(function) - 1] == "stale_frames" and "main" in frames


def test_waits_shorter_than_a_period_add_up(hosts):
    truth, stacks = wall_of(hosts, "alternate")
    assert sum(stacks.values()) / 1e9 == about(truth["wall"])
    assert under(stacks, "doze") / 1e9 > 0.5 * truth["asked"]


@pytest.mark.parametrize("mode", [(), ("--wall",), ("--wall", "--hz", "10000"), ("--hz", "10000"),
                                  ("--hz", "100"), ("--wall", "--alloc-interval", "1")], ids=str)
def test_no_mode_adds_eintr(hosts, mode):
    record(*mode, "--", hosts.build("wall.c"), "interruptions")
    assert report_json()["cpu_samples"] > 0


def test_the_monitor_lets_the_process_end_with_its_last_thread(hosts):
    truth, stacks = wall_of(hosts, "main_exits_first")
    assert truth["goodbye"] == 1
    assert under(stacks, "outlive") / 1e9 == pytest.approx(truth["doze"], rel=0.15)
    assert sum(stacks.values()) / 1e9 < 1.5 * truth["doze"]


def test_a_forked_child_has_its_own_monitor(hosts):
    truth, stacks = wall_of(hosts, "forks")
    assert under(stacks, "in_child") / 1e9 == pytest.approx(truth["in_child"], rel=0.15)


def test_the_monitor_takes_none_of_the_hosts_descriptors(hosts):
    record("--wall", hosts.build("wall.c"), "descriptors")
    assert under(folded("wall"), "keep_blocking") > 0.1e9


def test_stacks_may_be_unmapped_as_soon_as_a_thread_wakes(hosts):
    _, stacks = wall_of(hosts, "vanishing_stacks")
    assert under(stacks, "on_fiber") > 0.2e9


def test_time_is_kept_and_explained_when_stacks_cannot_be_read(hosts):
    truth, stacks = wall_of(hosts, "not_dumpable")
    assert sum(stacks.values()) / 1e9 > 0.95 * truth["doze"]
    assert any("PR_SET_DUMPABLE" in text for text in report_json()["warnings"])


@needs("guile")
def test_guile_sleeps_with_a_whole_stack():
    record("--wall", "--", "guile", "-c", "(usleep 300000)")
    stacks = folded("wall", "--native")
    asleep = sum(value for frames, value in stacks.items()
                 if "scm_usleep" in frames and "scm_boot_guile" in frames)
    assert asleep > 0.25e9


@needs("guile")
def test_guile_threads_may_move_their_stacks_as_soon_as_they_wake():
    run("guile", "-c",
        f'(compile-file "{HOSTS}/languages/moving_stacks.scm" #:output-file "moving.go")')
    record("--wall", "--", "guile", "-c", '(load-compiled "moving.go")')
    assert under(folded("wall", "--native"), "scm_usleep") > 0
