"""Namesakes get the shortest names that differ, in every output; and are matched between builds."""
import gzip
import random
import re
from collections import namedtuple

import pytest

import synthetic
from harness import RT_REPORT, folded, report, report_json, run

LIBRARY, PLUMBING, LANGUAGE = 2, 8, 16
Function = namedtuple("Function", "name file line parameters roles module unit",
                      defaults=("app.cc", 1, "", 0, "/opt/app", ""))


def write(functions, path="profile.msgpack", build_id=""):
    """Function number N, counted from 1, is called by main and takes N ms; or as a dict says."""
    weights = functions if isinstance(functions, dict) else {
        each: number for number, each in enumerate(functions, 1)}
    with synthetic.Profile(path) as profile:
        root = profile.stack([synthetic.Frame("main", "main.c")])
        for each, weight in weights.items():
            text = profile.string
            module = profile.define(synthetic.MODULE, text(each.module), text(build_id), 0)
            function = profile.define(synthetic.FUNCTION, text(each.name), text(each.file),
                                      each.line, module, 0, each.roles, text(each.parameters),
                                      text(each.unit))
            location = profile.define(synthetic.LOCATION, module, function,
                                      (function, text(each.file), each.line))
            profile.cpu(profile.define(synthetic.STACK, root, location), weight * 10**6)


def names(*options):
    """In the order of their functions."""
    stacks = folded("cpu", *options)
    return [frames[-1] for frames in sorted(stacks, key=stacks.get)]


STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
VECTOR = f"std::vector<{STRING}, std::allocator<{STRING} > >"


@pytest.mark.parametrize("recorded, shown", [
    (f"{VECTOR}::push_back", "std::vector<>::push_back"),
    (f"{STRING}::append", "std::string::append"),
    ("std::max<int>", "std::max<int>"),
    (f"std::operator<< <{VECTOR} >", "std::operator<< <>"),
    (f"Less<{VECTOR} >::operator()", "Less<>::operator()"),
    (f"Pointer<{VECTOR} >::operator->", "Pointer<>::operator->"),
    (f"Wide<({STRING}::size)<(3), void (*)(int)>::operator>", "Wide<>::operator>"),
    ("(anonymous namespace)::Index::name[abi:cxx11]", "Index::name"),
    ("Job::run(int) const::{lambda(char)#2}::operator()(char) const::{lambda()#1}::operator()",
     "Job::run::lambda::lambda"),
    ("load()::$_12::operator()", "load::lambda"),
    ("apply<load()::<lambda(int)> >", "apply<load::lambda >"),
    ("core::fmt::write", "core::fmt::write"),
    ("*Array(Int32)@Array(T)#push<Int32, Int32, Int32>:Array::Buffer(Int32)",
     "Array(Int32)#push"),
    ("broken::<(" * 300,) * 2])
def test_cxx_names_are_shortened(recorded, shown):
    write([Function(recorded)])
    assert names() == [shown]
    assert names("--focus", recorded) == names("--focus", shown) == [shown]


NAMESAKES = {
    Function("Codec::put", line=2, parameters="(int)"): "Codec::put(int)",
    Function("Codec::put", line=3, parameters="(int) const"): "Codec::put(int) const",
    Function("Codec::put", line=4, parameters=f"(long, {VECTOR}&)"): "Codec::put(long..)",
    Function("Codec::put", line=5, parameters=f"({STRING} const&)"):
        "Codec::put(std::string const&)",
    Function(f"Table<{VECTOR}, int>::find", parameters="()"): "Table<..int>::find",
    Function(f"Table<{VECTOR}, char>::find", parameters="()"): "Table<..char>::find",
    Function("helper", "/src/net/util.c"): "helper@net/util.c",
    Function("helper", "/src/disk/util.c"): "helper@disk/util.c",
    Function("helper", "/src/parse.c"): "helper@parse.c",
    Function("step", "", 0, unit="a.c"): "step@a.c",
    Function("step", "", 0, module="/opt/libb.so"): "step@libb.so",
    Function("loop", "app.scm", 5, roles=LANGUAGE): "loop",
    Function("loop", "ice-9/boot-9.scm", 7, roles=LANGUAGE | LIBRARY): "loop@boot-9.scm:7",
    Function("loop", "ice-9/boot-9.scm", 9, roles=LANGUAGE | LIBRARY): "loop@boot-9.scm:9",
    Function("lambda@m.scm:3", "x/m.scm", 3, roles=LANGUAGE): "lambda@x/m.scm:3",
    Function("lambda@m.scm:3", "y/m.scm", 3, roles=LANGUAGE): "lambda@y/m.scm:3",
    Function("go()::{lambda()#1}::operator()", "", 0, "() const"): "go::lambda#1",
    Function("go()::{lambda()#2}::operator()", "", 0, "() const"): "go::lambda#2",
}


def test_namesakes_get_the_shortest_names_that_differ():
    write(list(NAMESAKES))
    assert names() == list(NAMESAKES.values())


@pytest.mark.parametrize("format", ["text", "json", "callgrind", "speedscope", "chrome", "html",
                                    "pprof"])
def test_every_format_has_those_names(format):
    write(list(NAMESAKES))
    run(RT_REPORT, "cpu", "--format", format, "-o", "out")
    with (gzip.open if format == "pprof" else open)("out", "rb") as file:
        text = re.sub(r"\\u00(..)", lambda code: chr(int(code[1], 16)),
                      file.read().decode("latin-1")).replace("\\/", "/")
    assert [name for name in NAMESAKES.values() if name not in text] == []


@pytest.mark.parametrize("pattern, found", [
    ("helper", ["helper@net/util.c", "helper@disk/util.c", "helper@parse.c"]),
    ("re:^step$", ["step@a.c", "step@libb.so"]), ("parse", []),
    ("helper@disk/util.c", ["helper@disk/util.c"]), ("loop@app.scm:5", ["loop"]),
    (r"re:put\(int\)$", ["Codec::put(int)"]), ("go::lambda#2", ["go::lambda#2"]),
    ("Table<..char>::find", ["Table<..char>::find"])])
def test_patterns_take_the_shown_or_the_shared_name(pattern, found):
    write(list(NAMESAKES))
    assert names("--focus", pattern) == found
    assert names("--ignore", pattern) == [name for name in names() if name not in found]
    callers = run(RT_REPORT, "cpu", "--callers", pattern, status=None).stdout
    assert all(name in callers for name in found)
    assert "disk/util.c" not in callers or "helper@disk/util.c" in found


def test_a_name_that_needs_two_readings_is_refused_on_a_pipe():
    write(list(NAMESAKES))
    result = run("sh", "-c", f"cat profile.msgpack | '{RT_REPORT}' cpu --focus go::lambda#2 "
                 "/dev/stdin", status=2)
    assert "save it to a file" in result.stderr


def test_any_names_at_all_end_up_distinct():
    generator = random.Random(1)
    pieces = ["f", "::", "<", ">", "(", ")", ",", "{lambda()#1}", "$_0", "operator", "@a.c", "#1",
              "x" * 30]

    def text():
        return "".join(generator.choices(pieces, k=generator.randint(0, 6)))
    functions = {Function("f" + text(), generator.choice(["a.c", "x/a.c", ""]), 0,
                          generator.choice(["", f"({text()})", text()])) for _ in range(3000)}
    write(sorted(functions))
    assert len(names()) == len(functions)


def test_one_function_has_one_name():
    write({Function("f", parameters="(int)"): 1, Function("f"): 2,
           Function("f", parameters="(int)", roles=PLUMBING): 4})
    assert folded("cpu", "--native") == {("main", "f"): 7 * 10**6}


def test_the_method_stays_visible_in_a_narrow_column():
    write([Function("a_long_namespace::another_long_namespace::SomeVeryLongClassName::method")])
    assert re.search(r"a_long\S*~::method", report())


def lambdas(weights, file="app.scm"):
    return {Function(f"lambda@app.scm:{line}", file, line, roles=LANGUAGE): weight
            for line, weight in weights.items()}


def named(**lines):
    return {Function(name, "app.scm", line, roles=LANGUAGE): 1 for name, line in lines.items()}


@pytest.mark.parametrize("before, after, changes", [
    (lambdas({4: 9}), lambdas({5: 9}), {}),
    (lambdas({10: 1, 12: 2, 14: 3}), lambdas({12: 1, 14: 2, 16: 8}), {"lambda@app.scm:16": 5}),
    (lambdas({10: 1, 20: 2, 33: 3}), lambdas({10: 1, 15: 7, 25: 2, 38: 3}),
     {"lambda@app.scm:15": 7}),
    ({**named(a=1, z=99), **lambdas({10: 5})}, {**named(a=1, z=99), **lambdas({50: 5})},
     {"lambda@app.scm:10": -5, "lambda@app.scm:50": 5}),
    ({**named(a=1, b=5), **lambdas({2: 3, 6: 9})}, {**named(b=1, a=5), **lambdas({2: 9, 6: 3})},
     {}),
    (lambdas({4: 9}, "/old/app.scm"), lambdas({7: 9}, "/new/app.scm"), {}),
    ({Function("f", "/old/x/u.c"): 1, Function("f", "/old/y/u.c"): 5},
     {Function("f", "/new/y/u.c", 8): 5}, {"f@x/u.c": -1}),
    ({Function("f", "a.cc", 1, "(int)"): 4}, {Function("f", "b.cc", 9, "(long)"): 6}, {"f": 2}),
    ({Function("f", line=1, parameters="(int)"): 1, Function("f", line=2, parameters="(char)"): 5},
     {Function("f", line=2, parameters="(int)"): 3, Function("f", line=1, parameters="(char)"): 5},
     {"f(int)": 2}),
], ids=["alone", "to-neighbours-lines", "one-added", "another-one", "swapped", "other-folder",
        "one-of-two-gone", "other-file", "overloads-swapped"])
def test_a_function_that_only_moved_is_the_same(before, after, changes):
    write(before, "old.msgpack")
    write(after)
    functions = report_json("cpu", "--base", "old.msgpack")["difference"]["cpu"]["functions"]
    assert {each["name"]: round(each["self"]["change"] / 10**6)
            for each in functions if each["self"]["change"]} == changes


def test_a_moved_function_is_one_in_merged_builds():
    write([Function("f", line=3)], "a.msgpack", build_id="aaaa")
    write([Function("f", line=8)], "b.msgpack", build_id="bbbb")
    assert folded("cpu", "a.msgpack", "b.msgpack") == {("main", "f"): 2 * 10**6}


@pytest.mark.parametrize("module, advice", [("/usr/bin/w3m", r"dbgsym|debug"),
                                            ("/home/me/app", "build it with -g")])
def test_a_stripped_program_gets_advice(module, advice):
    write([Function("app+0x10", "", 0, roles=4, module=module)])
    [warning] = [text for text in report_json("cpu")["warnings"] if "no symbols" in text]
    assert re.search(advice, warning)
    with open("/etc/os-release") as release:
        if "ID=debian" in release.read().split() and module.startswith("/usr"):
            assert "DEBUGINFOD_URLS=https://debuginfod.debian.net" in warning
