"""--rotate and --keep: files that stand alone, with the right totals, in bounded disk."""
import json
import os
import resource
import signal
from pathlib import Path

import pytest

from harness import (RT_REPORT, facts, finish, folded, record, records, report, report_json,
                     sampling_error, start, under, wait_until)
from processes import recorder_pid
from service import (INTERVAL_BYTES, KEPT_BYTES, OUTPUT, finished_files, serving,
                     wait_for_rotations, wait_for_text)
from synthetic import PROCESS, TOTALS


def counter(path, name):
    return sum(entry[2].get(name, 0) for entry in records(path)[1:] if entry[0] == TOTALS)


def assert_stands_alone(path):
    assert report_json(path)["complete"]
    assert under(folded("live", path), "keep_for_good") == pytest.approx(
        KEPT_BYTES, abs=sampling_error(KEPT_BYTES, INTERVAL_BYTES))


def test_keep_leaves_the_newest_files_and_each_has_the_live_data(hosts):
    with serving(hosts, "--rotate", "200ms", "--keep", 3) as service:
        wait_for_rotations(5)
    assert sorted(Path().glob("profile*")) == [*finished_files(), OUTPUT]
    assert len(finished_files()) == 2
    for path in [*finished_files(), OUTPUT]:
        assert_stands_alone(path)
        assert under(folded("alloc", path), "keep_for_good") == 0
    assert [report_json(path)["exit_status"] for path in [*finished_files(), OUTPUT]] == [
        None, None, 0]
    assert "intervals" in service.result.stderr


def test_the_totals_of_the_intervals_add_up_to_the_programs_own(hosts):
    with serving(hosts, "--rotate", "400ms") as service:
        wait_for_rotations(4)
    truth = facts(service.result.stdout)
    files = [*finished_files(), OUTPUT]
    reports = [report_json(path) for path in files]
    assert sum(each["gc_allocated_bytes"] for each in reports) == pytest.approx(
        truth["allocated_bytes"], rel=0.02)
    assert sum(counter(path, "process_cpu_ns") for path in files) / 1e9 == pytest.approx(
        truth["cpu_seconds"], abs=0.05)
    for path, each in zip(files, reports):
        assert counter(path, "process_cpu_ns") / 1e9 == pytest.approx(each["cpu_seconds"], abs=0.05)
        assert each["allocated_bytes"] == pytest.approx(
            each["gc_allocated_bytes"],
            abs=sampling_error(each["gc_allocated_bytes"], INTERVAL_BYTES) + (1 << 20))
        assert not [text for text in each["warnings"] if "charged" in text or "lost" in text]
    starts = [records(path)[0]["start_unix_ns"] for path in files]
    assert starts == sorted(starts)


def test_a_file_that_fills_up_is_incomplete_and_the_next_starts_afresh(hosts):
    def limit_files(size):
        resource.prlimit(recorder_pid(), resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with serving(hosts, "--rotate", "200ms") as service:
        wait_for_rotations(1)
        limit_files(1000)
        wait_for_rotations(2)
        cut = finished_files()[-1]
        limit_files(resource.RLIM_INFINITY)
        wait_for_rotations(2)
    assert not report_json(cut)["complete"]
    assert service.result.stderr.count("incomplete") == 1
    assert_stands_alone(OUTPUT)


def test_a_daemon_is_rotated_in_the_background(hosts):
    with serving(hosts, "--rotate", "200ms", "--keep", 3, arguments=["daemon"]) as service:
        service.wait(timeout=60)
        wait_for_rotations(4)
    wait_until(lambda: "cpu_seconds" in Path("daemon.txt").read_text())
    wait_until(lambda: report_json(OUTPUT)["complete"])
    assert len(finished_files()) == 2
    for path in [*finished_files(), OUTPUT]:
        assert_stands_alone(path)


def test_only_the_interval_of_a_kill_is_incomplete(hosts):
    with serving(hosts, "--rotate", "200ms", status=-signal.SIGKILL) as service:
        wait_for_rotations(2)
        os.kill(next(entry[2] for entry in records(finished_files()[0])[1:]
                     if entry[0] == PROCESS), signal.SIGKILL)
        service.wait(timeout=60)
    assert all(report_json(path)["complete"] for path in finished_files())
    assert not report_json(OUTPUT)["complete"]


def test_keep_counts_an_earlier_runs_files_and_touches_no_others(hosts):
    earlier = Path("profile.20200101T000000.000Z.msgpack")
    others = [Path(name) for name in ("profile.20200101.msgpack", "other" + earlier.name[7:],
                                      earlier.name + ".saved")]
    for path in [earlier, *others]:
        path.touch()
    with serving(hosts, "--rotate", "100ms", "--keep", 2):
        wait_for_rotations(2)
    assert not earlier.exists()
    assert all(path.exists() for path in others)


def test_the_file_grows_on_while_the_next_cannot_be_made(hosts):
    obstacle = Path("profile.msgpack.next")
    obstacle.mkdir()
    with serving(hosts, "--rotate", "100ms") as service:
        wait_for_text(b"several intervals")
        wait_for_text(b"serve_request")
        obstacle.rmdir()
        wait_for_rotations(1)
    assert service.result.stderr.count("unrotated") == 1
    assert_stands_alone(finished_files()[0])


def test_rotation_stops_with_the_recording(hosts):
    with serving(hosts, "--rotate", "100ms", "--keep", 2, "--max-samples", 50):
        wait_for_text(b"reached_limit\x01")
    assert report_json(*finished_files(), OUTPUT)["cpu_samples"] > 0


def test_an_output_that_cannot_be_renamed_is_refused():
    os.mkfifo("pipe")
    assert "not a plain file" in record("--rotate", "1s", "-o", "pipe", "true", status=125).stderr


def test_following_lasts_as_long_as_the_program(hosts):
    with serving(hosts, "--rotate", "100ms", "--keep", 3):
        wait_for_rotations(1)
        watcher = start(RT_REPORT, "--follow", "--format", "json", OUTPUT)
        for _ in range(2):
            assert json.loads(watcher.stdout.readline())["exit_status"] is None
    assert json.loads(finish(watcher).stdout.splitlines()[-1])["exit_status"] == 0


def test_a_snapshot_in_a_later_interval_names_older_objects(hosts):
    with serving(hosts, "--rotate", "200ms", "--heap", "--collect-at-exit"):
        wait_for_rotations(2)
    paths = report("why", "keep_for_good", OUTPUT)
    assert "from keep_for_good" in paths and "global kept" in paths
