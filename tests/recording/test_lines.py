"""rt-report lines, against counts worked out in the hosts' comments."""
import os
import re
from pathlib import Path

import pytest

from counting import COVERAGE
from harness import (API_FLAGS, HOSTS, RT_REPORT, facts, folded, needs, record, report, report_json,
                     run, under)


def expected_runs(source):
    lines = enumerate((HOSTS / source).read_text().splitlines(), 1)
    return {number: int(match[1]) for number, text in lines
            if (match := re.search(r"/\* runs (\d+) \*/", text))}


def counted(source, key, *arguments):
    return {line["line"]: line[key] for line in report_json("lines", source, *arguments)["lines"]}


def assert_runs_as_worked_out(source, *arguments):
    expected = expected_runs(source)
    runs = counted(source, "executions", *arguments)
    assert expected and {number: runs.get(number, 0) for number in expected} == expected


@pytest.mark.parametrize("option, ending, status", [("--calls=lines", "return", 0),
                                                    ("--calls", "exec", 0),
                                                    ("--calls=lines", "kill", -9)])
def test_a_loop_nest_with_threads_and_a_child(hosts, option, ending, status):
    record(option, hosts.build("loop_nest.c", *COVERAGE, api=True), ending, status=status)
    assert_runs_as_worked_out("loop_nest.c")


@pytest.mark.parametrize("flags", [("-fno-plt",), ("-no-pie", "-fcf-protection")])
def test_other_ways_to_call_the_counter(hosts, flags):
    record("--calls=lines", hosts.build("loop_nest.c", *COVERAGE, *flags, api=True))
    assert_runs_as_worked_out("loop_nest.c")


@needs("clang")
def test_clang():
    run("clang", "-c", "-g", "-fsanitize-coverage=trace-pc,no-prune", HOSTS / "loop_nest.c")
    run("cc", "loop_nest.o", *API_FLAGS, "-lgc")
    record("--calls=lines", "./a.out")
    assert_runs_as_worked_out("loop_nest.c")


def test_a_library_that_takes_the_address_of_another(hosts):
    libraries = [hosts.build("line_plugins.c", *COVERAGE, "-shared", "-fPIC", f"-DROUNDS={rounds}",
                             api=True) for rounds in (3, 50)]
    record("--calls=lines", hosts.build("line_plugins.c", "-Wl,--no-as-needed", api=True),
           *libraries)
    assert_runs_as_worked_out("line_plugins.c")


def test_counts_add_up_over_rotated_files(hosts):
    record("--calls=lines", "--rotate", "100ms", hosts.build("loop_nest.c", *COVERAGE, api=True),
           "linger")
    files = sorted(Path().glob("profile*"))
    assert len(files) > 1
    assert_runs_as_worked_out("loop_nest.c", *files)


def test_nothing_is_counted_unasked(hosts):
    record(hosts.build("loop_nest.c", *COVERAGE, api=True))
    assert not any(counted("loop_nest.c", "executions").values())


def test_it_says_how_to_build_for_counting(hosts):
    record("--calls=lines", hosts.build("loop_nest.c"))
    assert "-fsanitize-coverage=trace-pc" in run(RT_REPORT, "lines").stderr


def test_a_runtime_counts_instructions_in_each_recording(hosts):
    program = hosts.build("line_runtime.c", api=True)
    assert facts(run(program).stdout)["wanted"] == 0
    assert facts(record("--calls=lines", program).stdout)["wanted"] == 1
    for file, times in (("once.msgpack", 1), ("twice.msgpack", 2), ("profile.msgpack", 4)):
        assert counted("toy.txt", "instructions", file) == {2: 7 * times, 3: 3000 * times, 5: times}


def test_finding_the_source(hosts):
    run(hosts.build("line_runtime.c", api=True))
    text = report("lines", "toy", "once.msgpack")
    assert "--source-dir" in text and re.search(r"3000 +3 +in start", text) and "\033" not in text
    Path("elsewhere").mkdir()
    Path("elsewhere/toy.txt").write_text("def start\n\tx = 1\n\tloop \033[2J\n")
    text = report("lines", "toy", "--source-dir", "elsewhere", "once.msgpack")
    assert re.search(r"3000 +3 {10}loop \\x1b", text) and "newer than the profile" in text
    assert list(counted("toy", "instructions", "--top", 1, "once.msgpack")) == [3]
    Path("toy.txt").write_text("a source file, and no profile\n")
    assert "in start" in report("lines", "toy.txt", "once.msgpack")
    Path("toy.txt").unlink()
    Path("scripts").mkdir()
    os.mkfifo("scripts/toy.txt")
    assert "not found" in report("lines", "toy", "once.msgpack", timeout=20)
    assert "matches" in report("lines", "no such name", "once.msgpack")
    run(RT_REPORT, "lines", "re:(", "once.msgpack", status=2)


def test_sampled_costs_land_on_their_lines(hosts):
    truth = facts(record("--alloc-interval", 1, hosts.build("object_fates.c"), "peak").stdout)
    lines = report_json("lines", "object_fates.c")["lines"]
    [allocating] = [line for line in lines if "*node = GC_MALLOC" in line["source"]]
    [calling] = [line for line in lines if "leak(MB)" in line["source"] and line["live_bytes"]]
    assert allocating["self_allocated_bytes"] == allocating["live_bytes"] == truth["leak"]
    assert (calling["self_allocated_bytes"], calling["allocated_bytes"]) == (0, truth["leak"])
    [in_main] = [line for line in lines if ".play()" in line["source"]]
    stacks = folded("cpu")
    assert under(stacks, "scene_peak") <= in_main["cpu_ns"]
    of_main = [line["cpu_ns"] for line in lines if line["function"] == "main"]
    assert sum(of_main) == under(stacks, "main")
