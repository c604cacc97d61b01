"""A profile names the bytes that ran, or shows an address, whatever happens to a library's file."""
import os
import subprocess
from pathlib import Path

import pytest

from blocks import EVERY_OBJECT, stacks_in_blocks
from harness import (HOSTS, RT_RECORD, finish, record, records, report_json, run, start,
                     wait_until)

BUILD_IDS = pytest.mark.parametrize("build_id", ["sha1", "none"])
TOO_LARGE_TO_COPY = 20 << 20
# Root could open a deleted file through the kernel's link, which other users cannot.
AS_ANY_USER = [] if os.getuid() else ["setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"]
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
TRUTH = {1: "first_work", 2: "other_work", 11: "run_again", 12: "run_again"}


def plugins(build_id, first_size=1):
    for name, blocks, size in ("first_work", 1, first_size), ("other_work", 2, 1):
        run("cc", "-O2", "-g", "-shared", "-fPIC", f"-I{HOSTS}", f"-DNAME={name}",
            f"-DBLOCKS={blocks}", f"-DPADDING_BYTES={size}", f"-Wl,--build-id={build_id}",
            HOSTS / "names" / "plugin.c", "-o", f"{name}.so", "-lgc")
    return "first_work.so", "other_work.so"


def leaves():
    """The name under which each object was allocated, by its size in blocks."""
    rows = records()[1:]
    tables = {kind: {row[1]: row[2:] for row in rows if row[0] == kind} for kind in (7, 9, 10, 11)}
    strings, functions, locations, stacks = tables.values()

    def leaf(stack):
        parent, location = stacks[stack]
        function = functions[locations[location][2][0]]
        return leaf(parent) if function[5] & 1 else strings[function[0]][0]
    return {row[4] >> 16: leaf(row[3]) for row in rows if row[0] == 3 and row[4] >> 16}


def assert_no_wrong_name():
    names = leaves()
    assert sorted(names) == sorted(TRUTH)
    for blocks, name in names.items():
        assert name == TRUTH[blocks] or name.startswith("plugin.so+0x")
    if names != TRUTH:
        assert any("plugin.so" in text for text in report_json("alloc")["warnings"])


def record_in_step(host, how, *files):
    """Lets the program go on only when the recorder has named the plugin's first allocation."""
    program = start(*AS_ANY_USER, RT_RECORD, "-q", *EVERY_OBJECT, host, how, *files,
                    stdin=subprocess.PIPE)
    for blocks in 1, 2:
        assert program.stdout.readline() == "ran\n"
        wait_until(lambda: os.path.exists("profile.msgpack") and blocks in leaves())
        program.stdin.write("\n")
        program.stdin.flush()
    finish(program)


@BUILD_IDS
@pytest.mark.parametrize("how", ["overwrite", "replace", "delete"])
def test_no_name_is_wrong_when_the_program_is_faster_than_the_recorder(hosts, how, build_id):
    record(*EVERY_OBJECT, hosts.build("names/reloads.c"), how, *plugins(build_id))
    assert_no_wrong_name()


@BUILD_IDS
def test_a_small_library_keeps_its_names_when_it_is_overwritten(hosts, build_id):
    record_in_step(hosts.build("names/reloads.c"), "overwrite", *plugins(build_id))
    assert leaves() == TRUTH


@BUILD_IDS
def test_the_recorder_survives_a_large_library_that_shrinks(hosts, build_id):
    record_in_step(hosts.build("names/reloads.c"), "overwrite",
                   *plugins(build_id, TOO_LARGE_TO_COPY))
    assert_no_wrong_name()
    assert (leaves()[1], leaves()[2]) == (TRUTH[1], TRUTH[2])
    assert report_json()["complete"]


def test_a_library_that_is_replaced_before_its_first_sample(hosts):
    record_in_step(hosts.build("names/reloads.c"), "replace", *plugins("none"))
    assert_no_wrong_name()


@pytest.mark.skipif(os.getuid() != 0 and YAMA.exists() and int(YAMA.read_text()) > 0,
                    reason="the recorder may not read the program's memory here")
def test_a_library_that_is_deleted_at_once_keeps_its_exported_names(hosts):
    record_in_step(hosts.build("names/reloads.c"), "delete", *plugins("sha1"))
    assert_no_wrong_name()
    assert (leaves()[11], leaves()[12]) == ("run_again", "run_again")
    assert any("run" in frames for frames in stacks_in_blocks())
