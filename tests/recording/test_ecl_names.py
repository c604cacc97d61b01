"""Lisp functions have their true names, as bytecode, from a compiled file and from the prompt."""
import shutil

import pytest

from harness import HOSTS, folded, record, report_json, run
from lisp import ecl, needs_ecl

pytestmark = needs_ecl

MEGABYTES = {"json::parse": 1, "xml::parse": 2, "string->list*": 3, "|Mixed case|": 4,
             "(setf thing)": 5, "area (circle t)": 6, "area (square integer)": 7,
             "area :around (circle t)": 8, "area ((eql :dot) t)": 9, "area :around (square t)": 10,
             "(setf size) (t circle)": 11, "print-object (circle t)": 12, "größe": 17,
             r"|a\|b::c|": 18, r"kind ((eql #\Space))": 19, r"kind ((eql #\|))": 20,
             "kind ((eql nil))": 21, "total + (integer)": 24}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lisp")
    shutil.copy(HOSTS / "languages/names.lisp", folder)
    run(*ecl('(compile-file "names.lisp")'), cwd=folder)
    return folder


def large_arrays():
    """The megabytes of each function that makes a large array, by its name in the report."""
    sizes = {}
    for frames, size in folded("alloc").items():
        maker = next((name for name in frames if name in ("make-array", "si:make-vector")), None)
        if size >= 1e6 and maker:
            caller = frames[frames.index(maker) - 1]
            sizes[caller] = sizes.get(caller, 0) + round(size / 1e6)
    return sizes


@pytest.mark.parametrize("file", ["names.lisp", "names.fas"])
def test_each_function_has_its_own_name_and_bytes(folder, file):
    record("--alloc-interval", "64K", *ecl(f'(load "{folder / file}")', "(names::run)"))
    sizes = large_arrays()
    lambdas = {name: size for name, size in sizes.items() if "lambda" in name}
    assert sorted(lambdas.values()) == [13, 14, 15, 16]
    assert {name: size for name, size in sizes.items() if name not in lambdas} == MEGABYTES
    if file.endswith(".lisp"):
        assert lambdas["(lambda () (take 13))"] == 13
    rows = report_json("alloc", "--top", 1000)["functions"]
    assert not [row for row in rows if "combined-method" in row["name"]]
    (row,) = (row for row in rows if row["name"] == "string->list*")
    lines = (folder / "names.lisp").read_text().splitlines()
    assert row["file"].endswith("names.lisp")
    assert lines[row["line"] - 1].startswith("(defun string->list* ")


def test_compiled_methods_that_read_alike_stay_apart(folder):
    record("--alloc-interval", "64K",
           *ecl(f'(load "{folder}/names.fas")', "(names::rate 1.5) (names::rate 2.5)"))
    assert sorted(large_arrays().values()) == [22, 23]


def test_a_package_is_shown_only_beside_a_namesake(folder):
    record("--alloc-interval", "64K",
           *ecl(f'(load "{folder}/names.fas")', "(dotimes (i 9) (xml::parse))"))
    assert list(large_arrays()) == ["parse"]


def test_a_method_that_is_defined_after_its_file_was_first_seen(folder):
    source = (folder / "names.lisp").read_text()
    with open("late.lisp", "w") as file:
        file.write(source.replace("(defclass circle", "(xml::parse) (defclass circle") + "(run)")
    run(*ecl('(compile-file "late.lisp")'))
    record("--alloc-interval", "64K", *ecl('(load "late.fas")'))
    assert large_arrays().items() >= {**MEGABYTES, "xml::parse": 4}.items()


def test_functions_that_are_compiled_at_the_prompt(folder):
    record("--alloc-interval", "64K", *ecl(
        f'(load "{folder}/names.lisp")', "(compile 'names::string->list*)",
        "(compile 'names::lambdas)", "(compile 'fresh '(lambda () (names::take 20)))",
        "(names::string->list*) (names::lambdas) (fresh)"))
    sizes = large_arrays()
    assert (sizes.pop("string->list*"), sizes.pop("fresh")) == (3, 20)
    assert sorted(sizes.values()) == [13, 14, 15, 16]
    assert all(name.startswith("(local :in lambdas)") for name in sizes)
    assert "deleted" not in str(report_json()["warnings"])


def test_a_function_that_is_loaded_again_or_compiled_stays_one(folder):
    loads = (f'(load "{folder}/names.{kind}") (funcall (intern "PARSE" "XML"))'
             for kind in ("lisp", "fas", "fas"))
    record("--alloc-interval", "64K", *ecl(*loads))
    assert large_arrays() == {"parse": 6}
