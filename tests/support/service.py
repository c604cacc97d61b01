"""Runs tests/hosts/service.c under rt-record for as long as a test needs, however slow the machine.
"""
from contextlib import contextmanager
from pathlib import Path

from harness import RT_RECORD, finish, start, wait_until

KEPT_BYTES = 8 << 20
INTERVAL_BYTES = 16 << 10
OUTPUT = Path("profile.msgpack")


def wait_for_text(text):
    wait_until(lambda: OUTPUT.exists() and text in OUTPUT.read_bytes())


def finished_files():
    return sorted(Path().glob("profile.2*Z.msgpack"))


def wait_for_rotations(count):
    seen = set(finished_files())
    count += len(seen)
    wait_until(lambda: seen.update(finished_files()) or len(seen) >= count)


@contextmanager
def serving(hosts, *options, arguments=(), status=0, **how):
    """Gives the process; afterwards its `result` has the output."""
    process = start(RT_RECORD, "--alloc-interval", INTERVAL_BYTES, *options, "--",
                    hosts.build("service.c"), *arguments, **how)
    try:
        yield process
    finally:
        Path("stop").touch()
        process.result = finish(process, status)
