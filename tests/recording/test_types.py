"""Types, named holders and growth in heap snapshots, against numbers that the hosts fix."""
import random
import re
import shutil
import urllib.request
from contextlib import suppress
from pathlib import Path

import msgpack
import pytest

from harness import (BUILD, HOSTS, RT_RECORD, RT_REPORT, facts, finish, folded, needs, record,
                     records, report, report_json, run, sampling_error, start)
from no_memory import check_report_is_right_or_refused

AT_EXIT = ("--hz", 0, "--heap", "--collect-at-exit")
INTERVAL = 4096
HEAP_ROOT, HEAP_TYPES, HEAP_TYPE_NAME = 34, 37, 38


def needs_plugin(name):
    return pytest.mark.skipif(not (BUILD / "lib" / "rtprof" / name).exists(), reason=f"no {name}")


def types(*options):
    return {row["name"]: row for row in report_json("types", *options)["types"]}


def holders(*options):
    return {row["text"]: row for row in report_json("why", "--top", 50, *options)["holders"]}


def holder_of(name, *options):
    return report_json("why", "--type", f"re:^{name}$", *options)["holders"][0]


@pytest.fixture(scope="module")
def toy_run(hosts, tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "toy.msgpack"
    # In a full heap, an estimate of live bytes that chance puts above its size is scaled down.
    return path, facts(record("--hz", 0, "--alloc-interval", INTERVAL, "-o", path,
                              hosts.build("toy_runtime.c", api=True),
                              env={"GC_INITIAL_HEAP_SIZE": "8M"}).stdout)


@pytest.fixture
def toy(toy_run):
    return toy_run[0]


@pytest.fixture
def sizes(toy_run):
    return toy_run[1]


def test_every_object_has_one_type(toy, sizes):
    whole, rows = report_json("types", toy), types(toy)
    assert whole["exact"]
    assert sum(row["live_bytes"] for row in rows.values()) == whole["snapshot"]["marked_bytes"]
    assert sum(row["live_objects"] for row in rows.values()) == whole["snapshot"]["objects"]
    assert (rows["Note"]["live_objects"], rows["Note"]["live_bytes"]) == (3500, sizes["notes"])
    data = rows["Note data"]
    assert (data["live_objects"], data["live_bytes"]) == (3500, sizes["data"])


def test_a_list_of_one_type_is_retained_once(toy, sizes):
    assert types(toy)["Note"]["retained_bytes"] == sizes["notes"] + sizes["data"]


def test_allocated_bytes_have_the_snapshots_types(toy, sizes):
    for name, truth in (("Note", sizes["notes"]), ("Note data", sizes["data"])):
        allocated = types(toy)[name]["allocated_bytes"]
        assert abs(allocated - truth) < sampling_error(truth, INTERVAL)
        for view in ("alloc", "live"):
            stacks = folded(view, "--type", f"re:^{name}$", toy)
            assert {frames[-1] for frames in stacks} <= {"add_notes", "add"}
            assert sum(stacks.values()) == pytest.approx(allocated, rel=0.001)


def test_a_type_without_a_name_is_called_after_its_site_and_says_so(toy):
    name, = (name for name, row in types(toy).items() if row["named_by"] == "guess")
    assert name.startswith("type 7 from add") and types(toy)[name]["live_objects"] == 3000
    assert f"{name} (guessed)" in report("types", toy)
    assert folded("alloc", "--type", name, toy)


def test_a_named_slot_takes_its_pointer_from_the_object(toy):
    found = holders(toy)
    assert found["option history"]["retained_objects"] == 2000
    assert found["option history"]["typical_path"].startswith("history → Note ×")
    assert found["global settings"]["retained_objects"] == 1


def test_parked_stacks_are_counted_by_where_they_wait_and_not_flagged(toy):
    parked = {row["root"]["parked_in"]: row for row in holders(toy).values()
              if row["root"]["word"] == "fiber"}
    assert {place: row["root"]["count"] for place, row in parked.items()} == {
        "wait_for_mail": 20, "wait_for_time": 10}
    assert parked["wait_for_mail"]["retained_objects"] == 20
    text = report("why", "wait_for_mail", toy)
    assert "20 fibers named worker, parked in wait_for_mail toy_runtime.c:" in text
    assert "[" not in text


@pytest.mark.parametrize("base", ["first", "itself"])
def test_growth_between_the_snapshots_of_one_file(toy, sizes, base):
    notes, data = (sizes[name] - sizes[f"first_{name}"] for name in ("notes", "data"))
    options = ("--base", toy if base == "itself" else base, toy)
    first, second, *_ = report_json("types", *options)["types"]
    assert (first["name"], first["change_objects"]) == ("Note data", 500)
    assert (second["name"], second["change_bytes"]) == ("Note", notes)
    grown = report_json("why", *options)["growth"][0]
    assert (grown["text"], grown["change_bytes"]) == ("global notes", notes + data)
    assert grown["type"] == "Note data" and grown["file"].endswith("toy_runtime.c")
    assert report_json("why", "--type", "re:e$", *options)["growth"][0]["change_objects"] == 500
    assert "global notes → Note ×" in report("why", *options)


def test_what_no_root_reaches_has_a_row(toy):
    kept = [entry for entry in records(toy)
            if not (isinstance(entry, list) and entry[:3] == [HEAP_ROOT, 0, "nameless"])]
    Path("profile.msgpack").write_bytes(b"".join(map(msgpack.packb, kept)))
    why = report_json("why")
    snapshot = why["snapshot"]
    assert why["unreached_bytes"] == snapshot["marked_bytes"] - snapshot["reached_bytes"]
    assert why["unreached_bytes"] > 0
    assert re.search(r"\d  no root that was seen +100% add ", report("why"))
    assert any(row["root"] is None for row in holders("--type", "type 7").values())


def test_a_snapshot_from_before_types_gives_way_to_the_typed_samples(toy):
    header, *entries = records(toy)
    Path("profile.msgpack").write_bytes(b"".join(map(msgpack.packb, [header, *(
        entry[:6] if entry[0] == HEAP_ROOT else entry for entry in entries
        if entry[0] not in (HEAP_TYPES, HEAP_TYPE_NAME))])))
    assert not report_json("types")["exact"] and types()["Note"]["live_bytes"] > 0
    assert holders()["global notes"]["retained_objects"] == 5000
    assert "Only one snapshot" in run(RT_REPORT, "why", "--base", "profile.msgpack", toy).stderr
    assert "Only one snapshot" not in run(RT_REPORT, "why", "--base", "first", toy).stderr


def test_damaged_types_are_refused_or_read(toy):
    whole = records(toy)

    def status(entries):
        Path("bad.msgpack").write_bytes(b"".join(map(msgpack.packb, entries)))
        return run(RT_REPORT, "types", "--base", "first", "bad.msgpack", status=None).returncode

    assert status(whole) == 0
    assert status([whole[0], *(entry for entry in whole[1:] if entry[0] != HEAP_TYPE_NAME)]) == 2
    chunk = next(entry for entry in whole[1:] if entry[0] == HEAP_TYPES)
    original, generator, statuses = chunk[1], random.Random(1), set()
    for _ in range(20):
        chunk[1] = bytearray(original)
        chunk[1][generator.randrange(len(original))] = generator.randrange(256)
        statuses.add(status(whole))
    assert 2 in statuses and statuses <= {0, 2}


@pytest.mark.unsanitized
@pytest.mark.parametrize("arguments", [
    "types --top 2", "why --type Note --base first --format json"])
def test_without_memory_a_report_is_right_or_refused(hosts, arguments):
    record("--hz", 0, "--alloc-interval", "256K", hosts.build("toy_runtime.c", api=True))
    check_report_is_right_or_refused(hosts, *arguments.split())


def test_without_a_plugin_types_are_sizes_with_their_functions(hosts):
    host = hosts.build("heap_shapes.c")
    truth = facts(record(*AT_EXIT, "--alloc-interval", "16K", host, "leak", 8).stdout)["leak"]
    exact = report_json("types")["types"][0]
    assert exact["named_by"] == "size" and exact["name"].endswith(" B from leak")
    assert truth / 2 < exact["live_bytes"] <= truth + 4096
    assert holder_of(exact["name"])["text"] == "global leaked"
    assert "no earlier snapshot" in run(RT_REPORT, "why", "--base", "first", status=2).stderr
    record("--collect-at-exit", "--alloc-interval", "16K", "-o", "sampled.msgpack", host, "leak", 8)
    estimate = types("sampled.msgpack")[exact["name"]]
    assert estimate["retained_bytes"] is None and "Estimated" in report("types", "sampled.msgpack")
    assert abs(estimate["live_bytes"] - exact["live_bytes"]) < sampling_error(truth, 16384)
    assert "--heap" in run(RT_REPORT, "why", "--base", "sampled.msgpack", "profile.msgpack",
                           status=2).stderr


def compile_scheme(guile, source):
    run(guile, "--no-auto-compile", "-c",
        f'(compile-file "{source}" #:output-file "host.go")')
    return [guile, "--no-auto-compile", "-c", '(load-compiled "host.go")']


def check_census(programs, own_types, expected_holders):
    """`programs` keep 1000 and 3000 objects of each type. The runtime has its own objects of the
    built-in types, so those are counted under their holders."""
    record(*AT_EXIT, "-o", "old.msgpack", *programs[0])
    record(*AT_EXIT, "-o", "new.msgpack", *programs[1])
    both = ("--base", "old.msgpack", "new.msgpack")
    rows = types(*both)
    for name, count in own_types.items():
        assert (rows[name]["live_objects"], rows[name]["change_objects"]) == (count, 2000), name
    found = {(row["text"], kind["name"]): kind["objects"]
             for row in holders("--type", "re:.", "new.msgpack").values() for kind in row["types"]}
    assert {(text, name): count for (text, name), count in found.items()
            if text in expected_holders and count >= 1000 and not name.endswith(" data")} == {
        (text, name): count for text, counts in expected_holders.items()
        for name, count in counts.items()}
    assert {row["text"] for row in report_json("why", *both)["growth"]
            if row["change_objects"] >= 2000} == set(expected_holders)


@pytest.mark.parametrize("guile", [
    pytest.param("guile-3.0", marks=needs_plugin("guile.so")),
    pytest.param("guile-2.2", marks=needs_plugin("guile-2.2.so"))])
def test_guile_counts_are_exact_and_holders_named(guile):
    program = compile_scheme(guile, HOSTS / "languages" / "census.scm")
    check_census([[*program, count] for count in (1000, 3000)],
                 {"<order>": 3000, "<größe>": 3000, "<shape>": 3000},
                 {"variable orders": {"<order>": 3000, "string": 3000},
                  "parameter sizes": {"<größe>": 3000}, "fluid shapes": {"<shape>": 3000},
                  "fluid blobs": {"bytevector": 3000}, "fluid tables": {"hash-table": 3000}})


@needs("ecl")
@needs_plugin("ecl.so")
def test_ecl_counts_are_exact_and_holders_named():
    shutil.copy(HOSTS / "languages" / "census.lisp", ".")
    check_census([["ecl", "--norc", "--load", "census.lisp", "--eval", f"(main {count})"]
                  for count in (1000, 3000)],
                 {"order": 3000, "shape": 3001},  # a class keeps a prototype
                 {"special variable *orders*": {"order": 3000, "string": 3000},
                  "special variable *shapes*": {"shape": 3000},
                  "special variable *decoys*": {"vector": 3001},
                  "special variable *bound*": {"cons": 3000, "double-float": 3000},
                  "function keep-tables": {"hash-table": 3000, "double-float": 3000}})


@needs_plugin("guile.so")
def test_any_number_of_fluids_have_their_names():
    record(*AT_EXIT, "guile-3.0", "--no-auto-compile", "-c", """
        (do ((i 0 (1+ i))) ((= i 20000))
          (let ((fluid (make-fluid #f)))
            (module-define! (current-module) (string->symbol (format #f "f~a" i)) fluid)
            (fluid-set! fluid (make-vector (if (zero? (modulo i 1000)) 100000 1) #f))))""")
    assert {f"fluid f{i}" for i in range(0, 20000, 1000)} <= set(holders())


@needs("ecl")
@needs_plugin("ecl.so")
def test_any_number_of_special_bindings_have_their_names():
    record(*AT_EXIT, "ecl", "--norc", "--eval", """
        (let ((others (loop for i below 20000 collect (intern (format nil "*V~a*" i)))))
          (dolist (other others) (progv (list other) '(1)))
          (progv '(*last*) (list (make-array 500000)) (ext:exit 0)))""")
    assert "special variable *last*" in holders()


@needs_plugin("guile.so")
def test_a_leak_in_a_guile_web_server_is_found_in_two_commands():
    example = HOSTS / "languages" / "receipts.scm"
    server = start(RT_RECORD, "-q", "--heap", *compile_scheme("guile-3.0", example))
    address = f"http://127.0.0.1:{int(server.stdout.readline())}"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(800):
        with opener.open(f"{address}/pay") as response:
            response.read()
    with suppress(OSError):
        opener.open(f"{address}/quit")
    finish(server)
    source = example.read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if text.endswith("; the leak"))
    text = report("why")
    first_row = text.split("allocated by\n")[1].splitlines()[0]
    assert "variable receipt-cache  " in first_row
    assert first_row.endswith(f"receipts.scm:{line}")
    assert "  receipt-cache → hash-table → pair → <receipt> → string\n" in text
    assert re.search(r"\d+ string data .* \d+ <receipt> ", text)
    assert " <receipt>" in report("types")
    assert re.search(f"which hold about .* receipts.scm:{line}", report("why", "--type", "receipt"))
