"""Heap snapshots and `rt-report why`, against sizes that the hosts count themselves."""
import contextlib
import random
import resource
import subprocess
from pathlib import Path

import msgpack
import pytest

from collectors import STATIC
from harness import (API_FLAGS, BUILD, RT_RECORD, RT_REPORT, SOURCE, facts, finish, needs, record,
                     records, report, report_json, run, start)
from synthetic import TOTALS

AT_EXIT = ("--heap", "--collect-at-exit", "--alloc-interval", "64K")
HEAP_OBJECTS, SNAPSHOT_END = 33, 36


@pytest.fixture
def shapes(hosts):
    return hosts.build("heap_shapes.c")


@pytest.fixture
def life(hosts):
    return hosts.build("heap_life.c", api=True)


def holders_by_site():
    return {holder["sites"][0]["function"]: holder
            for holder in report_json("why")["holders"] if holder["retained_bytes"] > 500e3}


def test_the_global_behind_a_leak_comes_first(shapes):
    truth = facts(record(*AT_EXIT, shapes, "leak", 64).stdout)
    why = report_json("why")
    first = why["holders"][0]
    assert (first["root"]["kind"], first["root"]["name"]) == ("global", "leaked")
    assert first["retained_bytes"] == truth["leak"]
    assert [site["function"] for site in first["sites"]] == ["leak"]
    assert why["snapshot"]["reached_share"] > 0.99
    assert "% of marked bytes" in report("why")
    assert b"private-contents" not in Path("profile.msgpack").read_bytes()


def test_every_kind_of_root(shapes):
    truth = facts(record(*AT_EXIT, shapes, "roots").stdout)
    holders = holders_by_site()
    assert {site: holder["root"]["kind"] for site, holder in holders.items()} == {
        "leak": "global", "for_sharing": "global", "for_stack": "stack", "for_range": "range",
        "for_uncollectable": "uncollectable", "for_interior": "global", "for_typed": "global",
        "for_procedure": "global"}
    for site, holder in holders.items():
        assert holder["retained_bytes"] == pytest.approx(truth[site], rel=0.01)
        assert holder["shared"] == (site == "for_sharing")


def test_paths_are_collapsed_and_doubtful_hops_flagged(shapes):
    record(*AT_EXIT, shapes, "roots")
    paths = {path["function"]: path for path in report_json("why", "re:^(for_|leak)")["paths"]}
    assert len(paths) == 8
    for site, path in paths.items():
        assert len(path["hops"]) <= 5 and sum(hop["objects"] for hop in path["hops"]) > 100
        assert path["hops"][0]["stack_word"] == (site == "for_stack")
        assert sum(hop["interior_pointers"] for hop in path["hops"]) == (site == "for_interior")
    assert "[interior pointer]" in report("why", "for_interior")
    assert "No sampled object" in report("why", "no_such_function")


def test_a_dominator_inside_a_holder(shapes):
    record(*AT_EXIT, shapes, "table", 80000)
    why = report_json("why")
    assert why["dominators"][0]["root"]["name"] == "table"
    assert why["dominators"][0]["retained_objects"] == 80001


def test_heap_keeps_one_snapshot_near_the_peak(shapes):
    truth = facts(record("--heap", shapes, "peak", 16).stdout)
    why = report_json("why")
    assert why["snapshots"] == 1 and why["snapshot"]["cause"] == "growth"
    assert why["holders"][0]["retained_bytes"] > 0.75 * truth["leak"]


def test_collecting_at_exit_keeps_the_peak_too(shapes):
    # The helper's heap lies between the two of the process that matters.
    output = record(*AT_EXIT, "sh", "-c", '"$0" leak 4 >/dev/null; "$0" peak 16; sleep 0.3', shapes)
    truth = facts(output.stdout)
    at_exit, peak = report_json("why"), report_json("why", "--at", "peak")
    assert at_exit["snapshot"]["cause"] == "exit"
    assert at_exit["snapshot"]["marked_bytes"] < truth["leak"] / 10
    assert peak["snapshot"]["pid"] == at_exit["snapshot"]["pid"]
    assert peak["holders"][0]["retained_bytes"] > 0.75 * truth["leak"]
    assert at_exit["peak_marked_bytes"] == peak["snapshot"]["marked_bytes"]
    assert "much larger" in report("why") and "much larger" not in report("why", "--at", "peak")


def test_a_heap_that_is_largest_at_exit_has_one_snapshot(shapes):
    record(*AT_EXIT, shapes, "leak", 16)
    why = report_json("why", "--at", "peak")
    assert why["snapshots"] == 1 and why["snapshot"]["cause"] == "exit"


def test_an_incremental_collector_says_what_may_be_missing(shapes):
    env = {"GC_ENABLE_INCREMENTAL": "1"}
    truth = facts(record(*AT_EXIT, shapes, "roots", env=env).stdout)
    holders = holders_by_site()
    assert holders["for_stack"]["root"]["kind"] == "stack"
    for site in ("leak", "for_uncollectable", "for_typed"):
        assert holders[site]["retained_bytes"] == pytest.approx(truth[site], rel=0.02)
    assert any("the snapshot" in warning for warning in report_json("why")["warnings"])


def objects_in_list(why):
    """A stale word, such as the loader's pointer to its unmapped cache, may share the tail."""
    return sum(holder["retained_objects"] for holder in why["holders"]
               if holder["text"] == "global kept" or holder["text"].endswith("(shared)"))


def test_snapshots_from_the_api(life):
    run(life, "ask")
    why = report_json("why", "samples.msgpack")
    assert why["snapshots"] == 2 and objects_in_list(why) == 200000
    before = f"{why['snapshot']['seconds'] - 1e-5:.6f}"
    earlier = report_json("why", "--to", before, "samples.msgpack")
    assert objects_in_list(earlier) == 100000


def test_an_exec_hands_on_no_snapshot_process(life):
    """The new program would get a SIGCHLD, and a zombie that it never started."""
    run(life, "exec")
    record(life, "exec")
    assert report_json("why")["holders"][0]["retained_objects"] > 990000


@pytest.mark.parametrize("collector", [("-lgc",), STATIC], ids=["shared", "static"])
def test_a_running_server_is_asked(hosts, collector):
    life = hosts.build("heap_life.c", libs=(*collector, *API_FLAGS))
    recorder = start(RT_RECORD, "-q", life, "serve", stdin=subprocess.PIPE)
    assert recorder.stdout.readline() == "ready\n"
    pid = recorder.pid
    client = start(RT_RECORD, "--snapshot", pid)
    while client.poll() is None:
        print(file=recorder.stdin, flush=True)
        assert recorder.stdout.readline() == "ready\n"
        with contextlib.suppress(subprocess.TimeoutExpired):
            client.wait(0.05)
    finish(client)
    assert report_json("why")["holders"][0]["root"]["name"] == "kept"
    finish(recorder)


def test_finalizers_weak_links_and_wait_are_as_unprofiled(life):
    plain = run(life, "finalize").stdout
    profiled = record(*AT_EXIT, life, "finalize").stdout
    assert profiled.endswith("\n") and report_json("why")["snapshot"]["cause"] == "exit"
    for count in ("finalized", "cleared"):
        # A few stale words on the stack differ from run to run.
        assert facts(profiled)[count] >= facts(plain)[count] - 5 > 900


@pytest.mark.parametrize("mode, remedy", [("no-memory", "ulimit -v"), ("no-file", "ulimit -f"),
                                          ("no-descriptor", "ulimit -n")])
def test_a_failed_snapshot_is_reported_and_the_program_goes_on(life, mode, remedy):
    assert record(life, mode).stdout == "went on\n"
    assert remedy in run(RT_REPORT, "why", status=2).stderr
    assert report_json()["complete"]


def test_a_snapshot_without_room_leaves_the_rest_of_the_profile(shapes):
    def limit_recorder():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
    record(*AT_EXIT, "sh", "-c", 'ulimit -f unlimited; exec "$0" table 500000', shapes,
           preexec_fn=limit_recorder)
    totals = report_json()
    assert totals["complete"] and any("ulimit -f" in text for text in totals["warnings"])


def test_without_a_snapshot_the_option_is_named(shapes):
    record(shapes, "leak", 1)
    for form in ("text", "json"):
        assert "--heap" in run(RT_REPORT, "why", "--format", form, status=2).stderr


def test_damaged_snapshots_are_refused_or_read(shapes):
    record(*AT_EXIT, shapes, "table", 2000)
    whole = records()
    Path("cut.msgpack").write_bytes(b"".join(
        msgpack.packb(entry) for entry in whole if entry != [SNAPSHOT_END, 1]))
    assert "cut off" in run(RT_REPORT, "why", "cut.msgpack", status=2).stderr
    chunk = next(entry for entry in whole[1:] if entry[0] == HEAP_OBJECTS)
    original, generator, refused = chunk[1], random.Random(1), 0
    for _ in range(40):
        chunk[1] = bytearray(original)
        chunk[1][generator.randrange(len(original))] = generator.randrange(256)
        Path("bad.msgpack").write_bytes(b"".join(map(msgpack.packb, whole)))
        status = run(RT_REPORT, "why", "bad.msgpack", status=None).returncode
        assert status in (0, 2)
        refused += status == 2
    assert refused


@needs("guile")
@pytest.mark.skipif(not (BUILD / "lib/rtprof/guile.so").exists(), reason="no Guile plugin")
def test_a_guile_root_is_named_by_its_variable():
    record(*AT_EXIT, "guile", "-c", "(define hoard (map (lambda (n) (make-vector 999 n)) "
           "(iota 2000)))")
    why = report_json("why")
    assert why["holders"][0]["text"] == "variable hoard"
    assert why["holders"][0]["retained_bytes"] > 2000 * 8000
    assert why["snapshot"]["reached_share"] > 0.99


def test_a_shared_object_goes_by_the_name_of_its_root(shapes):
    record(*AT_EXIT, shapes, "roots")
    holder = holders_by_site()["for_sharing"]
    assert holder["text"] == f"global {holder['root']['name']} (shared)"
    assert holder["text"] in report("why")


@pytest.mark.parametrize("place, is_static, collects", [
    ("thread", False, True), ("idle-handler", False, True), ("locked", False, False),
    ("alternate-stack", False, False), ("allocator", False, False), ("allocator", True, False)])
def test_collecting_at_exit_never_hangs_the_host(hosts, place, is_static, collects):
    host = hosts.build("heap_exits.c", libs=STATIC if is_static else ("-lgc",))
    record(*AT_EXIT, host, place)
    assert collects != any("no collection at exit" in text for text in report_json()["warnings"])
    assert not collects or report_json("why")["snapshot"]["cause"] == "exit"


def test_the_chosen_snapshot_does_not_depend_on_the_order_of_processes(life, shapes):
    run(life, "shrink")
    shrinking = report_json("why", "samples.msgpack")["snapshot"]
    record(*AT_EXIT, shapes, "leak", 1)
    assert shrinking["marked_bytes"] < report_json("why")["snapshot"]["marked_bytes"]
    files = ["samples.msgpack", "profile.msgpack"]
    for order in (files, files[::-1]):
        chosen = report_json("why", *order)["snapshot"]
        assert (chosen["pid"], chosen["objects"]) == (shrinking["pid"], shrinking["objects"])


def test_the_guide_finds_the_leak_and_its_fix_works(hosts):
    example = str(SOURCE / "examples" / "sessions.c")
    record(*AT_EXIT, hosts.build(example))
    leaking = report_json("why")
    assert leaking["holders"][0]["text"] == "global listeners"
    record(*AT_EXIT, hosts.build(example, "-DFIXED"))
    assert report_json("why")["snapshot"]["marked_bytes"] < leaking["snapshot"]["marked_bytes"] / 10


def test_the_time_of_snapshots_is_counted(hosts):
    record("--heap", hosts.build("heap_shapes.c"), "leak", 64)
    assert sum(fields[2].get("snapshot_cpu_ns", 0)
               for fields in records()[1:] if fields[0] == TOTALS) > 0


def path_functions(*options):
    return {path["function"] for path in report_json("why", "--top", 1000, *options)["paths"]}


def test_focus_and_ignore_choose_the_objects_whose_paths_are_shown(hosts):
    record("--heap", "--collect-at-exit", "--alloc-interval", "64K",
           hosts.build("heap_shapes.c"), "roots")
    everything = path_functions("re:.")
    one = max(everything, key=len)
    assert len(everything) > 2
    assert path_functions("--focus", one) == path_functions(one) == {one}
    assert path_functions("--ignore", one) == everything - {one}
    assert path_functions(one, "--ignore", one) == set()
    assert f"from {one}" in report("why", "--focus", one)
    assert "passes the filters" in report("why", one, "--ignore", one)
    assert '"holders":' in report("--format", "html", "--focus", one)
