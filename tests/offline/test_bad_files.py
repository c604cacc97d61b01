"""Profiles are untrusted: cut, foreign or corrupt files, hostile names, and very deep stacks."""
import gzip
import json
import os
import random
import re
import resource
import struct
from html.parser import HTMLParser
from pathlib import Path

import msgpack
import pytest

import synthetic
from catalogue import FORMATS, VIEWS
from harness import RT_REPORT, SANITIZED, folded, report, report_json, run
from pyroscope import read_pprof
from synthetic import Frame, Profile

FILE = Path("profile.msgpack")
HUGE = struct.pack(">I", 0xfffffff0)
NAMES = ["semi;colon", "new\nline", "quo\"te's\\", "</script><img src=x onerror=alert(1)>", "<!--",
         "<lambda>", "\x1b[31mred\x1b]0;title\x07", "\u009b31m", "#hash", "(1) paren", "a==>b",
         "trailing 123", "%s%n", "é\u2028☃", "nul\0byte", b"bad\xff\xc0\xaf\xed\xa0\x80"]


def confine():
    """A gigabyte, as `ulimit -v 1000000`, and a second of CPU time, which load does not change."""
    # AddressSanitizer reserves terabytes of addresses.
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (1024000000, 1024000000))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


def small_profile():
    with Profile(FILE) as profile:
        profile.cpu(["main", ("parse", "peek")], labels={"route": "/"})
        profile.deaths([profile.allocation(["main", "grow"], 4096)])
        profile.collection(["main"], pause_ns=1000)
        profile.cpu(["main"])
    return FILE.read_bytes()


def record(*fields):
    return msgpack.packb(list(fields))


def test_a_cut_file_gives_the_records_before_the_cut():
    """Around every record's end; tests/unit/file_test.c cuts at every byte."""
    whole = small_profile()
    unpacker = msgpack.Unpacker()
    unpacker.feed(whole)
    ends = [(unpacker.tell(), entry) for entry in unpacker]
    for cut in sorted({end + step for end, _ in ends for step in (-1, 0)} - {len(whole)}):
        FILE.write_bytes(whole[:cut])
        if cut < ends[0][0]:
            assert "cut off" in run(RT_REPORT, FILE, status=2).stderr
            continue
        result = report_json(FILE)
        assert result["cpu_samples"] == sum(end <= cut and entry[0] == synthetic.CPU
                                            for end, entry in ends[1:])
        assert not result["complete"] and "cut off" in result["warnings"][0]


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"), (b"hello, world\n", "not an rtprof"), (b"\x7fELF\2\1\1", "not an rtprof"),
    (gzip.compress(b"pprof", mtime=0), "not an rtprof"), (bytes(4096), "not an rtprof"),
    (msgpack.packb({"magic": "other", "version": 1}), "not an rtprof"),
    (msgpack.packb({"magic": "rtprof", "version": 2}), "upgrade"),
    (b"\xdf" + HUGE, "not an rtprof"), (b"\x91" * 100000, "not an rtprof"),
], ids=lambda value: value if isinstance(value, str) else len(value))
def test_an_empty_foreign_or_newer_file_is_refused(content, cause):
    FILE.write_bytes(content)
    for view in VIEWS:
        result = run(RT_REPORT, view, FILE, status=2, preexec_fn=confine)
        assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout


CORRUPTIONS = {
    "huge array": b"\xdd" + HUGE,
    "huge map": b"\x93\x10\x01\xdf" + HUGE,
    "huge string": b"\x93\x07\x63\xdb" + HUGE,
    "huge bytes": b"\x92\x63\xc6" + HUGE,
    "huge extension": b"\x92\x63\xc9" + HUGE + b"\x01",
    "many large arrays": b"\xdc\xff\xff" * 64,
    "deep nesting": b"\x91" * 100000,
    "not msgpack": b"\xc1",
    "not a record": msgpack.packb("text"),
    "huge id": record(synthetic.STRING, 2**32 - 2, "x"),
    "unknown stack": record(synthetic.CPU, 0, 1, 2**31),
    "unknown context": record(synthetic.CPU, 0, 99, 1),
    "stack in a circle": record(synthetic.STACK, 4, 4, 1),
    "location without lines": record(synthetic.LOCATION, 4, 1, 0, []),
    "text for a number": record(synthetic.ALLOCATION, 0, 1, 1, "large", 1),
    "missing fields": record(synthetic.COLLECTION, 0, 1, 1),
    "time before the start": record(synthetic.CPU, -2**62, 1, 1),
    "unknown object": record(synthetic.DEATHS, 1, 0, [2**40]),
}


@pytest.mark.parametrize("damage", CORRUPTIONS)
def test_a_corrupt_file_is_refused_at_once_in_bounded_memory(damage):
    good = small_profile()
    FILE.write_bytes(good + CORRUPTIONS[damage])
    # A hole, so that a reader that believed a length would have gigabytes to read.
    os.truncate(FILE, 5 << 30)
    said = run(RT_REPORT, FILE, status=2, preexec_fn=confine).stderr
    FILE.unlink()
    assert f"corrupt at byte {len(good)}:" in said and said.count("\n") == 1


def test_random_damage_gives_a_report_or_a_refusal():
    good = small_profile()
    generator = random.Random(1)
    statuses = set()
    for _ in range(150):
        damaged = bytearray(good)
        damaged[generator.randrange(len(good))] = generator.choice([0, 1, 2, 0x7f, 0xcf, 0xff])
        FILE.write_bytes(damaged)
        view, form = generator.choice([(generator.choice(VIEWS), "text"),
                                       ("summary", generator.choice(FORMATS))])
        statuses.add(run(RT_REPORT, view, "--format", form, FILE, status=None,
                         preexec_fn=confine).returncode)
    assert statuses == {0, 2}


def test_unknown_records_and_fields_are_skipped():
    FILE.write_bytes(small_profile() + record(9999, {"from": ["the", "future"]})
                     + record(synthetic.CPU, 0, 1, 1, 5, "more"))
    assert report_json(FILE)["cpu_samples"] == 3


def write_stacks(stacks, text="app"):
    with Profile(FILE, command=text, wall=1) as profile:
        for frames, name in stacks:
            context = {"thread": name, "labels": {name: name}}
            profile.cpu(frames, **context)
            profile.wall(frames, **context)
            profile.allocation(frames, 64, **context)
            profile.collection(frames, pause_ns=1000, **context)
            profile.calls(frames, thread=name)
            profile.write(synthetic.WARNING, name)


def exported(*arguments):
    report(*arguments, "-o", "out", FILE)
    return Path("out").read_bytes()


def lacks_data(result):
    """Views of calls or of the object graph may refuse a profile that was recorded without."""
    assert result.returncode == 0 or (result.returncode == 2 and "record" in result.stderr)
    return result.returncode != 0


def as_text(output):
    """Strict UTF-8, in which nothing can steer a terminal."""
    text = output.decode("utf-8")
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)
    return text


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.names = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.names.append(tag)


@pytest.fixture
def shown_names():
    """Writes every hostile name everywhere, and gives the names as reports are to spell them."""
    write_stacks([([Frame(name, name, module=name)] * 2, name) for name in NAMES],
                 "".join(NAMES[:-1]))
    escapes = re.compile("[\x00-\x1f\x7f-\x9f\udc80-\udcff]")
    return {escapes.sub(lambda found: "".join(f"\\x{byte:02x}" for byte in found[0].encode(
        errors="surrogateescape")), os.fsdecode(name)) for name in NAMES}


@pytest.mark.parametrize("view", VIEWS)
def test_hostile_names_stay_text_in_every_view(shown_names, view):
    for form in ("text", "json"):
        result = run(RT_REPORT, view, "--format", form, "-o", "out", FILE, status=None)
        as_text(result.stderr.encode())
        if lacks_data(result):
            continue
        text = as_text(Path("out").read_bytes())
        assert "new\nline" not in text
        if form == "json":
            assert all(json.loads(line) for line in text.rstrip("\n").split("\n"))


@pytest.mark.parametrize("form", FORMATS)
def test_hostile_names_stay_text_in_every_format(shown_names, form):
    output = exported("cpu", "--format", form)
    if form == "pprof":
        samples = read_pprof(gzip.decompress(output))[2]
        assert {sample.frames for sample in samples} == {(name, name) for name in shown_names}
        return
    text = as_text(output)
    assert "new\nline" not in text and "new\\x0aline" in text.replace("\\\\", "\\")
    if form == "folded":
        lines = text.rstrip("\n").split("\n")
        assert len(lines) == len(NAMES)
        assert all(re.fullmatch("[^#;][^;]*;[^;]+ 1000000", line) for line in lines)
    elif form == "callgrind":
        names = re.findall(r"^c?fn=\(\d+\) (.*)$", text, re.MULTILINE)
        assert shown_names <= {re.sub(r"'\d+$", "", name) for name in names}
    elif form == "html":
        write_stacks([(["tame"], "tame")])
        assert Tags(text).names == Tags(exported("--format", form).decode()).names
    elif form == "speedscope":
        assert shown_names <= {frame["name"] for frame in json.loads(text)["shared"]["frames"]}
    elif form == "xhprof-php":
        assert all(output[found.end() + int(found[1]):].startswith(b'";')
                   for found in re.finditer(rb's:(\d+):"', output))
    elif text.startswith(("{", "[")):
        assert json.loads(text)


DEEP = ["root", *(f"level_{number % 7}" for number in range(29998)), "innermost"]


def small_stack():
    """Too small for anything that recurses once a frame."""
    resource.setrlimit(resource.RLIMIT_STACK, (512 << 10, 512 << 10))


@pytest.fixture(scope="module")
def deep_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("deep") / "deep.msgpack"
    with Profile(path) as profile:
        stack = profile.stack(DEEP)
        profile.cpu(stack)
        profile.allocation(stack, 64)
        profile.collection(stack)
        profile.calls(DEEP)
    return path


@pytest.mark.parametrize("form", FORMATS)
def test_a_stack_30000_deep_exports_in_every_format(deep_file, form):
    run(RT_REPORT, "cpu", "--format", form, "-o", "out", deep_file, preexec_fn=small_stack)
    output = Path("out").read_bytes()
    if form == "pprof":
        assert read_pprof(gzip.decompress(output))[2][0].frames == tuple(DEEP)
    elif form == "folded":
        assert folded("cpu", deep_file) == {tuple(DEEP): 1000000}
    elif form == "speedscope":
        assert len(json.loads(output)["profiles"][0]["samples"][0]) == len(DEEP)
    else:
        assert b"innermost" in output and len(output) < 20 << 20


@pytest.mark.parametrize("arguments", [*VIEWS, "cpu --tree", "alloc --tree --format json",
                                       "cpu --callers level_3"])
def test_a_stack_30000_deep_is_shown_in_bounded_space(deep_file, arguments):
    result = run(RT_REPORT, *arguments.split(), deep_file, status=None, preexec_fn=small_stack)
    assert lacks_data(result) or 0 < len(result.stdout) < 20 << 20
