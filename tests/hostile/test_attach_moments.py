"""Attaching at moments when a thread cannot be stopped, or does not come back."""
from pathlib import Path

import pytest

from attaching import has_left, may_trace, running, snapshot, status
from harness import record, wait_until

pytestmark = may_trace


@pytest.fixture
def host(hosts):
    return hosts.build("awkward.c", "-rdynamic")


def test_a_write_that_is_partly_done_is_not_cut_short(host):
    with running(host, "write") as process:
        wait_until(lambda: " 0x100000 " in Path(f"/proc/{process.pid}/syscall").read_text())
        record("-p", process.pid, "--duration", "1ms")
        assert "a write" in snapshot(process.pid, status=125).stderr
        assert process.stderr.read(1 << 20).count("\0") == 1 << 20


def test_a_thread_that_jumps_out_of_a_handler_is_let_go(host):
    with running(host, "jump") as process:
        assert "was let go" in record("-p", process.pid, status=125).stderr
        assert process.stdout.readline() == "ready\n" and status(process.pid, "TracerPid") == "0"
        wait_until(lambda: has_left(process.pid))


def test_a_thread_that_becomes_another_program_is_entered_anew(host):
    with running(host, "exec") as process:
        record("-p", process.pid, "--duration", "1ms")
        assert process.stdout.readline() == "ready\n"
