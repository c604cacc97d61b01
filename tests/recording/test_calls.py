"""Exact calls: the counts are known from arithmetic, and the costs from the hosts' own clocks."""
import json
import re
import signal
from collections import Counter
from pathlib import Path

import msgpack
import pytest

from collectors import STATIC
from counting import INSTRUMENT, Calls
from harness import (HOSTS, RT_REPORT, facts, folded, needs, record, records, report, report_json,
                     run)
from synthetic import CALLS

FIB_10, FIB_20, FIB_25, FIB_29 = 177, 21891, 242785, 1664079
CALL_TRACE = 65
BUILDS = [(), ("-O0",), ("-fno-omit-frame-pointer", "-no-pie", "-fno-plt")]


@pytest.fixture
def host(hosts):
    return hosts.build("calls.c", INSTRUMENT)


@pytest.fixture
def api_host(hosts):
    return hosts.build("calls_api.c", INSTRUMENT, api=True)


def fib_levels(n):
    """How many calls fib(n) makes at each depth of recursion."""
    levels, arguments = [], Counter([n])
    while arguments:
        levels.append(sum(arguments.values()))
        below = Counter()
        for argument, count in arguments.items():
            if argument >= 2:
                below.update({argument - 1: count, argument - 2: count})
        arguments = below
    return levels


@pytest.mark.parametrize("flags", BUILDS)
def test_every_pair_is_exact(hosts, flags):
    record("--calls", hosts.build("calls.c", INSTRUMENT, *flags), "plain")
    calls = Calls()
    expected = {("main()", "main"): 1, ("main", "plain"): 1, ("plain", "inlined"): 3,
                ("inlined", "leaf"): 3}
    names = ["plain", "fib"] + [f"fib@{level}" for level in range(1, 25)]
    expected.update(zip(zip(names, names[1:]), fib_levels(25)))
    assert calls.pairs == expected
    assert calls.counts["fib"] == FIB_25
    assert calls.report["repaired_exits"] == calls.report["missed_calls"] == 0
    assert calls.functions["fib"]["wall_ns"] <= calls.functions["main"]["wall_ns"]
    assert re.search(rf" {FIB_25} .*:fib$", report("cpu"), re.M)
    assert re.search(rf"^ *{FIB_25} .* fib +calls\.c:\d+$", report("calls"), re.M)


def test_threads_count_apart(host):
    record("--calls", host, "threads")
    calls = Calls()
    assert calls.counts["fib"] == 100 * FIB_20
    assert calls.callers("worker") == {"main()": 100}
    assert Calls("--thread", "worker").counts == {"worker": 100, "fib": 100 * FIB_20}


@pytest.mark.parametrize("flags", BUILDS)
def test_longjmp_over_five_frames_is_repaired(hosts, flags):
    record("--calls", hosts.build("calls.c", INSTRUMENT, *flags), "jumps")
    calls = Calls()
    assert calls.counts == {"main": 1, "jumps": 1, "descend": 500, "large_frame": 50, "fib": FIB_25}
    assert calls.callers("descend") == {"jumps": 100}
    assert calls.callers("large_frame") == {"jumps": 50}
    assert calls.callers("fib") == {"jumps": 1}
    assert calls.report["repaired_exits"] == 500
    assert any("500 calls were left" in warning for warning in calls.report["warnings"])


@pytest.mark.parametrize("compiler", ["c++", pytest.param("clang++", marks=needs("clang++"))])
def test_exceptions_caught_and_uncaught(compiler):
    run(compiler, "-O2", "-g", INSTRUMENT, HOSTS / "calls_throw.cc", "-o", "throw")
    record("--calls", "./throw", status=-signal.SIGABRT)
    pairs = {tuple(re.sub(r"\((int)?\)", "", name) if name != "main()" else name for name in pair):
             count for pair, count in Calls().pairs.items()}
    assert pairs["main", "descend"] == pairs["descend@3", "descend@4"] == 101
    assert pairs["main", "recover"] == 100


@pytest.mark.parametrize("way, status", [("exit", 0), ("exec", 0), ("kill", -signal.SIGKILL)])
def test_counts_survive_any_end_with_a_thread_running(host, way, status):
    truth = facts(record("--calls", host, "ending", way, status=status).stdout)
    calls = Calls()
    assert calls.counts["fib"] == FIB_25
    assert calls.pairs["spin", "leaf"] >= truth["spun"]
    assert 0.05 <= calls.functions["main"]["wall_ns"] / 1e9 <= calls.report["wall_seconds"] + 0.01


def test_a_forked_child_counts_its_own(host):
    record("--calls", host, "forks")
    assert Calls().counts["fib"] == 3 * FIB_20


@pytest.mark.parametrize("interval, libs", [
    ("512K", ("-lgc",)), ("0", ("-lgc",)), ("512K", STATIC)])
def test_costs(hosts, interval, libs):
    host = hosts.build("calls.c", INSTRUMENT, libs=libs)
    truth = facts(record("--calls=cpu,memory", "--alloc-interval", interval, host, "costs").stdout)
    rows = Calls().functions
    assert rows["allocate_small"]["allocated_bytes"] == truth["small"]
    assert rows["allocate_from_list"]["allocated_bytes"] == 1000 * 32
    assert rows["allocate_and_free"]["allocated_bytes"] == 1000 * truth["large"]
    assert rows["allocate_and_free"]["freed_bytes"] == 1000 * truth["large"]
    assert rows["costs"]["self"]["allocated_bytes"] == truth["large"]
    assert rows["keep_large"]["heap_change_bytes"] == pytest.approx(8 << 20, rel=0.1)
    assert rows["keep_large"]["peak_rise_bytes"] == pytest.approx(8 << 20, rel=0.1)
    assert 0.1 <= rows["nap"]["wall_ns"] / 1e9 <= truth["napped"] * 1.001
    assert rows["nap"]["cpu_ns"] < 0.01e9
    assert 0.05 <= rows["compute"]["cpu_ns"] / 1e9 <= truth["computed"] * 1.001


def test_rotated_files_add_up(host):
    Path("out").mkdir()
    record("--calls", "--rotate", "250ms", "--keep", "1000", "-o", "out/p.msgpack", host, "slowly")
    files = sorted(Path("out").iterdir())
    parts = [Calls(file).counts.get("fib", 0) for file in files]
    assert sum(parts) == 8 * FIB_20 and max(parts) < 8 * FIB_20
    together = Calls(*files)
    assert together.counts["main"] == 1
    assert together.functions["main"]["wall_ns"] >= together.functions["nap"]["wall_ns"] >= 0.8e9


@pytest.mark.parametrize("calls", ["--calls", "--calls=cpu"])
def test_counting_code_shows_as_the_profiler(host, calls):
    record(calls, "--hz", "5000", host, "busy")
    under_fib = {frames[frames.index("fib"):] for frames in folded("cpu") if "fib" in frames}
    assert {name for frames in under_fib for name in frames} == {"fib", "[profiler]"}


def test_deep_recursion_needs_few_pairs(host):
    record("--calls", host, "deep")
    calls = Calls()
    assert calls.counts["count_down"] == 20001
    assert calls.pairs["count_down@100", "count_down@100"] == 20001 - 101
    assert len(calls.pairs) == 104
    row = calls.functions["count_down"]
    assert row["self"]["wall_ns"] == row["wall_ns"]


def test_the_counters_tables_may_move_under_open_calls(hosts):
    """Between calls that take the short way, a chain of new functions makes every table grow."""
    count = 600
    Path("chain.c").write_text(
        "void leaf(void) {}\nvoid f0(void) {}\n" +
        "".join(f"void f{n}(void) {{ for (int i = 0; i < 4; i++) i == 2 ? f{n - 1}() : leaf(); }}\n"
                for n in range(1, count + 1)) +
        f"int main(void) {{ f{count}(); f{count}(); }}\n")
    record("--calls", hosts.build(str(Path("chain.c").resolve()), INSTRUMENT, "-O0"))
    expected = {("main()", "main"): 1, ("main", f"f{count}"): 2}
    for n in range(1, count + 1):
        expected.update({(f"f{n}", "leaf"): 6, (f"f{n}", f"f{n - 1}"): 2})
    assert Calls("--top", 3 * count, "profile.msgpack").pairs == expected


def test_named_functions_are_left_out(host):
    record("--calls", "--calls-skip", "fib,inlined", host, "plain")
    assert Calls().pairs == {("main()", "main"): 1, ("main", "plain"): 1, ("plain", "leaf"): 3}


def test_signal_handlers_are_counted_or_reported(host):
    truth = facts(record("--calls", host, "signals").stdout)
    calls = Calls()
    assert calls.counts["fib"] == truth["rounds"] * FIB_10 + FIB_25
    assert calls.counts.get("on_signal", 0) + calls.report["missed_calls"] == truth["signals"]
    assert calls.callers("plain") == {"signals": 1}
    assert calls.report["repaired_exits"] == 0


def test_counting_goes_on_after_a_jump_out_of_a_handler(host):
    record("--calls", host, "signals", "and-jump")
    calls = Calls()
    assert calls.pairs["fib@23", "fib@24"] == 2
    assert calls.counts["leaf"] == 3
    assert calls.functions["fib"]["wall_ns"] / 1e9 <= calls.report["wall_seconds"]


def test_a_jump_while_the_counters_stack_moves_spares_the_hosts_memory(hosts):
    host = hosts.build("calls_moved_stack.c", INSTRUMENT, "-rdynamic")
    # A perf event's page could take the place that the host is about to map.
    assert facts(record("--calls", "--hz", 0, host).stdout) == {"kept": 42}


def test_libraries_at_one_address_keep_their_names(hosts, host):
    libraries = [hosts.build("calls_library.c", INSTRUMENT, "-shared", "-fPIC", f"-DNAME={name}")
                 for name in ("first", "other")]
    record("--calls", host, "libraries", *libraries, libraries[0])
    calls = Calls()
    assert (calls.counts["first"], calls.counts["other"]) == (2, 1)


def test_the_programs_own_hooks_still_run(hosts):
    library = hosts.build("calls_library.c", "-shared", "-fPIC", "-DOWN_HOOKS")
    early = hosts.build("calls_library.c", INSTRUMENT, "-shared", "-fPIC", "-DAT_LOAD")
    host = hosts.build("calls.c", INSTRUMENT,
                       libs=("-Wl,--no-as-needed", str(library), str(early), "-lgc"))
    entries = facts(run(host, "plain").stdout)["own_entries"]
    assert facts(record(host, "plain").stdout)["own_entries"] == entries
    assert facts(record("--calls", host, "plain").stdout)["own_entries"] == entries
    before_the_recording = 2
    assert Calls().report["calls"] == entries - before_the_recording


def test_hooks_in_the_executable_are_explained(hosts):
    host = hosts.build("calls.c", "-DOWN_HOOKS", str(HOSTS / "calls_library.c"))
    record("--calls", host, "plain")
    assert any("has its own __cyg" in warning for warning in Calls().report["warnings"])


def test_without_instrumented_code_it_says_how_to_build(hosts):
    assert not record("--calls", hosts.build("calls.c", INSTRUMENT), "plain").stderr
    assert INSTRUMENT in record("--calls", hosts.build("calls.c"), "plain").stderr
    assert INSTRUMENT in report()
    assert INSTRUMENT in report("calls") and "Guile" in report("calls")
    assert INSTRUMENT in run(RT_REPORT, "--format", "xhprof", status=2).stderr


def traced_kinds(path="profile.msgpack"):
    """Entries, exits and repaired exits, straight from the file."""
    return Counter(code % 3 for row in records(path)[1:] if row[0] == CALL_TRACE
                   for code in row[2][1::2] if code)


def test_a_trace_has_every_entry_and_exit(host):
    record("--calls=trace", host, "jumps")
    calls = Calls().report["calls"]
    assert traced_kinds() == {0: calls, 1: calls - 500, 2: 500}


def test_the_trace_stops_at_its_cap_and_the_counts_go_on(host):
    record("--calls=trace", host, "beyond_the_cap")
    calls = Calls()
    traced = sum(traced_kinds().values())
    assert calls.counts["fib"] == FIB_29
    assert traced == 2088960
    assert traced + calls.report["untraced_events"] == 2 * calls.report["calls"]
    assert any("cap" in warning for warning in calls.report["warnings"])


def test_the_api_counts_only_the_thunk(api_host):
    output = run(api_host, "thunk").stdout
    assert len(re.findall(rf" {FIB_25} .*:fib$", output, re.M)) == 2
    assert Calls("samples.msgpack").counts == {"work": 1, "fib": FIB_25}


def test_the_api_counts_under_rt_record_too(api_host):
    record("--calls", api_host, "thunk")
    assert Calls("samples.msgpack").counts == {"work": 1, "fib": FIB_25}
    assert Calls().counts == {"main": 1, "work": 2, "fib": 2 * FIB_25}


def test_stretches_add_up(api_host):
    assert facts(run(api_host, "stretches").stdout)["fib"] == 50 * FIB_10
    assert traced_kinds("samples.msgpack") == {0: 50 * FIB_10, 1: 50 * FIB_10}


def test_a_runtimes_tail_calls_builtins_and_escapes(api_host):
    run(api_host, "runtime")
    calls = Calls("samples.msgpack")
    odd = 'a==>"b'
    escapes = ["top", "escape", "escape@1", "escape@2", "escape@3", "escape@4"]
    assert calls.pairs == {("main()", "top"): 1, ("top", "loop"): 1000, ("top", odd): 1,
                           (odd, "fib"): 1, ("top", "handler"): 1,
                           **dict.fromkeys(zip(escapes, escapes[1:]), 1)}
    assert calls.report["repaired_exits"] == 5
    assert (calls.functions["top"]["file"], calls.functions["top"]["line"]) == ("app.toy", 7)
    keys = json.loads(report("--format", "xhprof", "samples.msgpack"))
    assert len(keys) == len(calls.pairs) + 1
    assert all(key.count("==>") == 1 for key in keys if key != "main()")


def test_memo(api_host):
    truth = facts(record("--calls=memo", api_host, "memo").stdout)
    memo = report_json("memo")
    rows = {row["name"]: row for row in memo["functions"]}
    assert {name: row["repeats"] for name, row in rows.items()} == {
        "fresh_label": 990, "ends-in-tail-call": 999, "watched_fib": sum(fib_levels(15)) - 16}
    assert memo["changing_functions"] == 1
    assert memo["functions"][0]["name"] == "fresh_label"
    assert rows["fresh_label"]["saved_bytes"] == truth["repeated_bytes"]
    assert 0 < rows["watched_fib"]["saved_ns"] <= Calls().functions["watched_fib"]["wall_ns"]
    assert "fresh_label" in report("memo") and "next_ticket" not in report("memo")


def test_filters_in_memo(api_host):
    record("--calls=memo", api_host, "memo")

    def names(*options):
        return {row["name"] for row in report_json("memo", *options)["functions"]}

    assert names("--focus", "fresh") == {"fresh_label"}
    assert names("--ignore", "fresh") == {"ends-in-tail-call", "watched_fib"}
    assert names("--thread", "absent") == names("--process", "absent") == set()


def test_filters_in_calls(host):
    record("--calls", "--hz", 0, host, "plain")
    focused = Calls("--focus", "inlined")
    assert focused.counts == {"inlined": 3} and all("inlined" in pair for pair in focused.pairs)
    assert Calls("--ignore", "inlined").pairs.keys() == Calls().pairs.keys() - focused.pairs.keys()
    assert not any("match" in warning for warning in focused.report["warnings"])
    for option in ("--focus", "--thread", "--process"):
        nothing = Calls(option, "absent")
        assert not nothing.pairs
        assert any(option in warning for warning in nothing.report["warnings"])


@pytest.mark.parametrize("options, warns", [
    ("cpu --to 1h", True), ("cpu --focus fib", True), ("--format callgrind --ignore leaf", True),
    ("--format chrome --focus fib", True), ("cpu --process calls", False),
    ("alloc --focus fib", False)])
def test_calls_beside_filtered_samples_are_flagged(host, options, warns):
    record("--calls=trace", host, "plain")
    assert ("Exact calls are not filtered" in run(RT_REPORT, *options.split()).stderr) == warns


def test_memo_without_arguments_says_how_to_get_them(api_host):
    record("--calls", api_host, "memo")
    assert "--calls=memo" in report("memo")


@pytest.mark.parametrize("launch", [run, lambda *command: record("--calls", *command)])
def test_a_profiler_of_the_programs_own(api_host, launch):
    output = launch(api_host, "own_profiler").stdout
    entries = 2 * (FIB_25 + 1) + 1 + 6
    assert facts(output) == {"entries": entries, "exits": entries, "skipped": 5,
                             "fibs": 2 * FIB_25, "named": 1}
    assert "already running" in output


@pytest.mark.parametrize("kind, field, value", [
    (CALLS, 1, 999), (CALLS, 3, 0), (CALLS, 3, 10**6), (CALLS, 5, 101),
    (CALLS, 9, [-1]), (CALLS, 10, "text"), (CALL_TRACE, 1, 999)])
def test_a_damaged_record_is_refused(host, kind, field, value):
    record("--calls=trace", host, "deep")
    rows = records()
    next(row for row in rows[1:] if row[0] == kind)[field] = value
    Path("bad.msgpack").write_bytes(b"".join(map(msgpack.packb, rows)))
    assert "out of range" in run(RT_REPORT, "calls", "bad.msgpack", status=2).stderr
