"""What one recording, or one interval, leaves to the next."""
import fcntl
import os
import resource
import signal
import stat
import struct
import time
from pathlib import Path

import pytest

from harness import (RT_RECORD, finish, folded, record, records, report_json, start, under,
                     wait_until)
from processes import recorder_pid
from service import OUTPUT, finished_files, serving, wait_for_rotations, wait_for_text


def run_briefly(hosts, *options):
    Path("stop").touch()
    return record(*options, hosts.build("service.c"))


def test_a_restart_keeps_the_interval_of_the_crash(hosts):
    with serving(hosts, "--rotate", "60s", "--keep", 3, status=-signal.SIGSEGV) as service:
        wait_for_text(b"serve_request")
        service.send_signal(signal.SIGSEGV)
        service.wait(timeout=60)
    run_briefly(hosts, "--rotate", "60s", "--keep", 3)
    crash, = finished_files()
    assert under(folded("alloc", crash), "serve_request") > 0 and not report_json(crash)["complete"]
    began = time.gmtime(records(crash)[0]["start_unix_ns"] // 10**9)
    assert crash.name.startswith(time.strftime("profile.%Y%m%dT%H%M%S.", began))
    assert under(folded("alloc"), "serve_request") == 0 and report_json()["complete"]
    for _ in range(2):
        run_briefly(hosts, "--rotate", "60s", "--keep", 3)
    assert len(finished_files()) == 2 and not crash.exists()


def test_a_restart_after_a_kill_in_mid_rotation_keeps_one_copy(hosts):
    run_briefly(hosts, "--rotate", "60s")
    run_briefly(hosts, "--rotate", "60s")
    first, = finished_files()
    content = first.read_bytes()
    OUTPUT.unlink()
    os.link(first, OUTPUT)
    Path("profile.msgpack.next").touch()
    run_briefly(hosts, "--rotate", "60s")
    assert sorted(Path().glob("profile*")) == [first, OUTPUT] and first.read_bytes() == content


def test_a_second_recording_takes_no_file_from_one_that_rotates(hosts):
    with serving(hosts, "--rotate", "200ms"):
        wait_for_rotations(1)
        assert "another recording" in record("true", status=125).stderr
    assert all(report_json(path)["complete"] for path in [*finished_files(), OUTPUT])


@pytest.mark.parametrize("mode, umask", [(0o600, 0o022), (0o664, 0o077)])
def test_every_interval_has_the_outputs_mode_and_group(hosts, mode, umask):
    run_briefly(hosts)
    Path("stop").unlink()
    group = 4242 if os.geteuid() == 0 else max([os.getegid(), *os.getgroups()])
    os.chown(OUTPUT, -1, group)
    OUTPUT.chmod(mode)
    with serving(hosts, "--rotate", "100ms", umask=umask):
        wait_for_rotations(3)
    assert {(stat.S_IMODE(path.stat().st_mode), path.stat().st_gid)
            for path in [*finished_files(), OUTPUT]} == {(mode, group)}


def test_every_interval_has_the_outputs_access_list(hosts):
    name, anyone = "system.posix_acl_access", 0xffffffff
    owner, one_user, group, mask, others = (1, 6, anyone), (2, 4, 4242), (4, 0, anyone), (
        16, 4, anyone), (32, 0, anyone)
    access = struct.pack("<I" + 5 * "HHI", 2, *owner, *one_user, *group, *mask, *others)
    OUTPUT.touch()
    os.setxattr(OUTPUT, name, access)
    with serving(hosts, "--rotate", "100ms"):
        wait_for_rotations(2)
    assert {os.getxattr(path, name) for path in [*finished_files(), OUTPUT]} == {access}


@pytest.mark.parametrize("room_returns", [False, True])
def test_a_full_disk_leaves_no_file_that_fails_a_merge(hosts, room_returns):
    def limit_files(size):
        resource.prlimit(recorder_pid(), resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with serving(hosts, "--rotate", "100ms") as service:
        wait_for_rotations(1)
        limit_files(20)
        wait_until(lambda: not OUTPUT.exists())
        time.sleep(0.3)
        if room_returns:
            limit_files(resource.RLIM_INFINITY)
            wait_for_rotations(1)
    merged = report_json(*sorted(Path().glob("profile*")))
    assert merged["allocated_bytes"] > 0 and "incomplete" in service.result.stderr
    assert any("Intervals are missing" in text for text in merged["warnings"]) == room_returns


def test_no_recorder_stays_behind_for_the_process_of_a_snapshot(hosts):
    """One that waits for daemons keeps the lock for a second after the profile's end."""
    for _ in range(5):
        run_briefly(hosts, "--heap", "--collect-at-exit")
        ended = time.monotonic()
        with open(OUTPUT, "rb") as output:
            fcntl.flock(output, fcntl.LOCK_EX)
        assert time.monotonic() - ended < 0.8


def test_a_wait_for_the_lock_is_not_the_programs_time(hosts):
    Path("stop").touch()
    host = hosts.build("service.c")
    with open(OUTPUT, "wb") as earlier:
        fcntl.flock(earlier, fcntl.LOCK_EX)
        process = start(RT_RECORD, host)
        time.sleep(0.5)
        released_ns = time.time_ns()
    finish(process)
    assert records()[0]["start_unix_ns"] >= released_ns
