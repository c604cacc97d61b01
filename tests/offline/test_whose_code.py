"""Who takes the blame: wrappers, library code, --hide and --own."""
import pytest

from harness import RT_REPORT, folded, report, report_json, run
from synthetic import Frame, Profile

COLLECTOR, LIBRARY, UNNAMED, LANGUAGE = 1, 2, 4, 16
GC_MALLOC = Frame("GC_malloc", "", 0, COLLECTOR | LIBRARY, "/usr/lib/libgc.so.1")


def blamed(sites, value):
    """By the function that takes the blame."""
    sums = {}
    for site in sites:
        caller = site.get("caller")
        name = caller["name"] if isinstance(caller, dict) else caller or site["name"]
        sums[name] = sums.get(name, 0) + site[value]
    return sums


def first_screen(measure, *options):
    return blamed(report_json("--top", "20", *options)["sites"][measure], "self")


@pytest.mark.parametrize("layers", [
    ["obtain"], [f"layer{depth}" for depth in range(12)], [("obtain", "inlined", "raw")],
    ["cons", "rt_alloc"]], ids=["one", "twelve", "inlined", "constructor"])
def test_callers_of_a_wrapper_take_the_blame_in_every_view(layers):
    truth = {"make_rows": 6000, "make_names": 2000}
    with Profile("profile.msgpack") as profile:
        for name, size in truth.items():
            profile.allocation(["main", name, *layers, GC_MALLOC], size)
        profile.collection(["main", "make_names", *layers, GC_MALLOC], pause_ns=1000)
    assert first_screen("alloc") == first_screen("live") == truth
    assert blamed(report_json("live")["sites"], "live_bytes") == truth
    gc = report_json("gc")
    assert blamed(gc["blame"], "collections") == {"make_rows": 0.75, "make_names": 0.25}
    assert gc["series"][0]["allocated_most"]["caller"] == "make_rows"
    assert gc["series"][0]["trigger"]["caller"] == "make_names"


def test_the_first_screen_names_no_wrapper_but_what_a_library_makes():
    malloc, copy = (Frame(name, "/usr/lib/rt/rt.c") for name in ("gc_malloc", "copy_string"))
    with Profile("profile.msgpack") as profile:
        profile.allocation(["main", "make_rows", "obtain"], 400)
        profile.allocation(["main", "make_names", "obtain"], 300)
        profile.allocation([Frame("in_buffer", "/usr/lib/rt/io.c"), malloc], 200)
        profile.allocation(["main", "remember", copy], 100)
    assert [(site["name"], site.get("caller", {}).get("name"))
            for site in report_json()["sites"]["alloc"]] == [
        ("make_rows", None), ("make_names", None), ("in_buffer", None), ("copy_string", "remember")]


def test_a_wrapper_is_known_whatever_the_filter():
    with Profile("profile.msgpack") as profile:
        profile.allocation(["main", "make_rows", "obtain"], 100)
        profile.allocation(["main", "make_names", "obtain"], 50)
    assert first_screen("alloc", "--focus", "make_rows") == {"make_rows": 100}


@pytest.mark.parametrize("name, culprit", [
    ("xmalloc", "parse"), ("gc_allocator<int>::allocate", "parse"), ("make_node", "make_node"),
    ("allocate_slots", "allocate_slots")])
def test_with_one_caller_only_the_name_tells(name, culprit):
    with Profile("profile.msgpack") as profile:
        profile.allocation(["main", "parse", name], 100)
    assert first_screen("alloc") == {culprit: 100}


def test_a_function_that_allocates_in_many_ways_is_no_wrapper():
    with Profile("profile.msgpack") as profile:
        for caller in ("audit", "serve"):
            for line in (10, 11):
                profile.allocation(["main", caller, Frame("make_order", line=line)], 100)
    assert first_screen("alloc") == {"make_order": 400}


def test_a_tail_call_is_no_second_caller():
    with Profile("profile.msgpack") as profile:
        profile.allocation(["main", "repeat", "grow"], 100)
        profile.allocation(["main", "grow"], 100)
    assert first_screen("alloc") == {"grow": 200}


def test_a_library_that_calls_back_is_no_wrapper():
    each = Frame("for-each", "srfi.scm", 1, LIBRARY)
    with Profile("profile.msgpack") as profile:
        for caller in ("audit", "serve"):
            profile.allocation(["main", caller, each, "remember"], 100)
    assert first_screen("alloc") == {"remember": 200}


def test_a_difference_names_who_doubled_behind_a_wrapper():
    """The wrapper's own change is within noise, and so is that of the two others."""
    for path, counts in (("old.msgpack", (2000, 2000, 100)), ("new.msgpack", (2010, 1990, 200))):
        with Profile(path, alloc_interval=10**6) as profile:
            for name, count in zip(("read", "sort", "show"), counts):
                for _ in range(count):
                    profile.allocation(["main", name, "obtain"], 64, 10**6)
    changes = report("--base", "old.msgpack", "new.msgpack").split("procedure")[1]
    assert changes.split() == ["alloc", "+100", "MB", "app.c:1:show", "<-", "main"]
    difference = report_json("alloc", "--base", "old.msgpack", "new.msgpack")["difference"]["alloc"]
    assert [difference[key][0]["name"] for key in ("functions", "sites")] == ["obtain", "show"]


def test_both_sides_of_a_difference_agree_on_wrappers():
    with Profile("old.msgpack") as old:
        old.allocation(["main", "read", "obtain"], 1000)
    with Profile("new.msgpack") as new:
        new.allocation(["main", "read", "obtain"], 1000)
        new.allocation(["main", "show", "obtain"], 30)
    difference = report_json("alloc", "--base", "old.msgpack", "new.msgpack")["difference"]
    sites = difference["alloc"]["sites"]
    assert {row["name"]: row["self"]["change"] for row in sites} == {"show": 30, "main": 0}


@pytest.mark.parametrize("source", ["/usr/lib/crystal/lib/int.cr", "/usr/include/c++/12/vector",
                                    "/opt/crystal/src/int.cr", "/home/me/app/vendor/json.c"])
def test_library_code_in_the_program_is_known_by_its_source(source):
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", Frame("score", "/usr/src/app/orders.c"), Frame("modulo", source)])
    assert first_screen("cpu") == {"score": 10**6}


def test_an_installed_launcher_does_not_take_the_blame():
    with Profile("profile.msgpack") as profile:
        profile.allocation([Frame("main", "/usr/bin/guild", 50, LANGUAGE),
                            Frame("adjoin", "cps/intmap.scm", 9, LANGUAGE | LIBRARY),
                            Frame("vector-copy", "", 0, LANGUAGE | LIBRARY)], 100)
    assert first_screen("alloc") == {"adjoin": 100}


def test_a_function_ranks_with_the_libraries_that_it_calls():
    libc = {"file": "", "roles": LIBRARY, "module": "/usr/lib/libc.so.6"}
    with Profile("profile.msgpack") as profile:
        for number in range(10):
            profile.cpu(["main", "render", Frame(f"helper{number}", **libc)])
        profile.cpu(["main", "parse"], 3 * 10**6)
        profile.cpu(["main", "parse", GC_MALLOC], 10**6)
        profile.cpu(["main", "render", GC_MALLOC, Frame("memset", **libc)], 10**6)
    assert list(first_screen("cpu").items()) == [
        ("render", 10**7), ("parse", 3 * 10**6), ("[collector]", 2 * 10**6)]


@pytest.fixture
def layered():
    with Profile("profile.msgpack") as profile:
        for leaf, weight in (("lookup", 3), ("insert", 1)):
            profile.cpu([Frame("main", "/src/lookup-tool/main.c"),
                         Frame("check", "/src/lookup-tool/types/check.c"),
                         Frame(leaf, "/src/lookup-tool/table.c")], weight)


@pytest.mark.parametrize("options, stacks", [
    (["--hide", "lookup"], {("main", "check"): 3, ("main", "check", "insert"): 1}),
    (["--hide", "table.c"], {("main", "check"): 4}),
    (["--hide", "types/", "--hide", "re:^ins"], {("main", "lookup"): 3, ("main",): 1})])
def test_hide_drops_frames_and_keeps_their_samples(layered, options, stacks):
    assert folded("cpu", *options) == stacks


def test_own_says_whose_code_to_blame(layered):
    assert first_screen("cpu") == {"lookup": 3, "insert": 1}
    assert first_screen("cpu", "--own", "types/") == {"check": 4}


@pytest.mark.parametrize("option", ["--hide", "--own"])
def test_patterns_without_effect_are_told(layered, option):
    assert f"{option} 'nothing' matches no" in report(option, "nothing")
    assert "is empty" in run(RT_REPORT, option, "", status=2).stderr
    assert "drop the options" in run(RT_REPORT, "dump", option, "main", status=2).stderr


@pytest.mark.parametrize("view", ["summary", "alloc", "live"])
def test_a_stripped_program_that_only_allocates_gets_advice(view):
    with Profile("profile.msgpack") as profile:
        bare = Frame("app+0x10", "", 0, UNNAMED, "/home/me/app")
        profile.cpu([bare, GC_MALLOC])
        profile.allocation([bare, GC_MALLOC], 100)
    result = run(RT_REPORT, view)
    assert "100% of the allocation is in code of app" in result.stdout + result.stderr
