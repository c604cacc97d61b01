"""Real compilers' functions of one name stay apart, and one that only moves stays the same."""
import re
from pathlib import Path

import pytest

from blocks import leaves_by_blocks, record_blocks, stacks_in_blocks
from harness import API_FLAGS, HOSTS, needs, record, report, report_json, run

SOURCE = HOSTS / "names" / "namesakes.cc"


def build(compiler, *flags, source=SOURCE):
    for folder in "net", "disk":
        run("cc", "-O2", *flags, f"-I{HOSTS}", "-c", HOSTS / "names" / folder / "util.c",
            "-o", f"{folder}.o")
    run(compiler, "-O2", *flags, f"-I{HOSTS}", source, "net.o", "disk.o", "-o", "app", "-lgc")


def line_of(text):
    return 1 + SOURCE.read_text().split(text)[0].count("\n")


@pytest.mark.parametrize("compiler", ["g++", pytest.param("clang++", marks=needs("clang++"))])
def test_each_has_the_shortest_name_that_differs(compiler):
    build(compiler, "-g")
    record_blocks("./app")
    names = leaves_by_blocks()
    assert names == {
        1: "Codec::put(int)", 2: "Codec::put(char const*)", 3: "Index::rebuild",
        4: f"load::lambda@namesakes.cc:{line_of('GRAB(4)')}",
        5: f"load::lambda@namesakes.cc:{line_of('GRAB(5)')}", 6: "save::lambda",
        7: "Cache<..int..>::fill", 8: "Cache<..double..>::fill",
        9: "helper@net/util.c", 10: "helper@disk/util.c"}
    for blocks, name in names.items():
        assert leaves_by_blocks("--focus", name) == {blocks: name}
    assert "disk/util.c:3:helper" in report("alloc")


def test_they_stay_apart_without_debug_information():
    build("g++")
    record_blocks("./app")
    names = leaves_by_blocks()
    assert sorted(names) == list(range(1, 11))
    assert (names[1], names[9], names[10]) == ("Codec::put(int)", "helper@util.c",
                                               "helper@util.c#2")


def test_nothing_changes_when_native_code_only_moves():
    build("g++", "-g")
    record("--alloc-interval", "1", "-o", "old.msgpack", "./app")
    Path("new").mkdir()
    moved = Path("new/namesakes.cc")
    moved.write_text("\n" + SOURCE.read_text().replace("APART void save", "\n\nAPART void save"))
    build("g++", "-g", source=moved)
    record_blocks("./app")
    changes = report_json("alloc", "--base", "old.msgpack")["difference"]["alloc"]["functions"]
    assert [each["name"] for each in changes if abs(each["self"]["change"]) > 10000] == []


SCHEME = """
(use-modules (rnrs bytevectors))
(define kept #f)
(define-syntax-rule (grab blocks) (set! kept (make-bytevector (* blocks 65536))))
(define (call . thunks) (for-each (lambda (thunk) (thunk)) thunks))
(set! call call)
(call (lambda () (grab 1) 0) (lambda () (grab 2) 0))
(call (lambda () (grab 3) 0))
(call (lambda () (grab 4) 0))
"""
TOP_LEVEL = "lambda@app.scm:10:1"  # it takes the position of the last form


def record_scheme(text, output):
    Path("app.scm").write_text(text)
    run("guile", "--no-auto-compile", "-c", '(compile-file "app.scm" #:output-file "app.go")')
    record("--alloc-interval", "1", "-o", output, "--", "guile", "--no-auto-compile", "-c",
           '(load-compiled "app.go")')


def bytes_of_lambdas(*options):
    data = report_json("alloc", "--top", "1000", *options)
    functions = (data["difference"]["alloc"] if "--base" in options else data)["functions"]
    return {each["name"]: each["cumulative"] for each in functions
            if re.match(r"lambda@app\.scm:([7-9]|1\d)", each["name"])}


@needs("guile")
def test_scheme_lambdas_of_one_line_differ_and_may_move():
    record_scheme(SCHEME, "old.msgpack")
    column = SCHEME.splitlines()[6].rindex("(lambda") + 1
    assert {name: size >> 16 for name, size in bytes_of_lambdas("old.msgpack").items()}.items() >= {
        "lambda@app.scm:7": 1, f"lambda@app.scm:7:{column}": 2, "lambda@app.scm:8": 3,
        "lambda@app.scm:9": 4}.items()
    record_scheme("; each moves to its neighbour's line\n" + SCHEME.replace("grab 3", "grab 8"),
                  "new.msgpack")
    changes = bytes_of_lambdas("--base", "old.msgpack", "new.msgpack")
    assert {name: round(total["change"] / 65536) for name, total in changes.items()
            if abs(total["change"]) > 10000} == {"lambda@app.scm:9": 5, TOP_LEVEL: 5}


def test_the_api_finds_one_by_either_name():
    build("g++", "-g")
    record_blocks("./app")
    run("cc", f"-I{HOSTS}", HOSTS / "names" / "finds.c", "-o", "finds", *API_FLAGS, "-lgc")
    found = run("./finds", "Codec::put(int)", "helper@net/util.c", "helper", "Codec::put").stdout
    assert found.splitlines() == ["1 Codec::put(int)", "9 helper@net/util.c",
                                  "10 helper@disk/util.c", "2 Codec::put(char const*)"]


LISP = """
(defvar *kept*)
(defmacro grab (blocks) `(setf *kept* (make-array (* ,blocks 65536) :element-type 'base-char)))
(defun call (job) (funcall job) 0)
(declaim (notinline call))
(defun one () (flet ((job () (grab 1) 0)) (call #'job)))
(defun two () (flet ((job () (grab 2) 0)) (call #'job)))
"""


@needs("ecl")
def test_local_lisp_functions_of_one_name_differ():
    Path("app.lisp").write_text(LISP)
    run("ecl", "--norc", "--eval", '(ext:quit (if (compile-file "app.lisp") 0 1))')
    record_blocks("ecl", "--norc", "--load", "app.fas", "--eval", "(progn (one) (two) (ext:quit))")
    jobs = {name: blocks for frames, blocks in stacks_in_blocks().items()
            for name in frames if name.startswith("job")}
    assert sorted(jobs.values()) == [1, 2]
