"""Names from split or compressed debug information, for stubs, and for symbols without a size."""
import os
import re
from pathlib import Path

import pytest

from blocks import record_blocks, stacks_in_blocks
from harness import HOSTS, about, facts, folded, needs, record, report_json, run, under

INLINED = {("main", "stage", "outer", "inner"): 3, ("main", "stage", "outer"): 5,
           ("main", "stage"): 7, ("main", "use_net", "helper"): 9}
CLANG = needs("clang")


def build(compiler, *flags):
    for source in "net/util.c", "inlined.c":
        run(compiler, "-O2", "-g", *flags, f"-I{HOSTS}", "-c", HOSTS / "names" / source)
    run(compiler, *flags, "util.o", "inlined.o", "-o", "app", "-lgc")


def from_main():
    return {frames[frames.index("main"):]: blocks for frames, blocks in stacks_in_blocks().items()}


def warnings_about(words):
    return [text for text in report_json("alloc")["warnings"] if words in text]


def assert_all_is_named():
    assert from_main() == INLINED
    inner = next(each for each in report_json("alloc")["functions"] if each["name"] == "inner")
    source = Path(inner["file"]).read_text().splitlines()
    assert "void inner(" in source[inner["line"] - 1]
    assert not warnings_about("debug information")


@pytest.mark.parametrize("compiler, version, packer", [
    ("gcc", 4, None), ("gcc", 5, None), ("gcc", 4, "dwp"),
    pytest.param("clang", 5, None, marks=CLANG), pytest.param("clang", 4, "dwp", marks=CLANG),
    pytest.param("clang", 5, "llvm-dwp", marks=[CLANG, needs("llvm-dwp")])])
def test_split_dwarf_is_read(compiler, version, packer):
    build(compiler, "-gsplit-dwarf", f"-gdwarf-{version}")
    if packer:
        run(packer, "-o", "app.dwp", "util.dwo", "inlined.dwo")
        os.remove("util.dwo")
        os.remove("inlined.dwo")
    record_blocks("./app")
    assert_all_is_named()


def test_a_missing_part_is_named_in_a_warning():
    build("gcc", "-gsplit-dwarf")
    os.remove("inlined.dwo")
    record_blocks("./app")
    assert from_main()["main", "stage"] == 15
    assert warnings_about("inlined.dwo is missing")


def test_zstd_is_read_or_said_to_be_unreadable():
    build("gcc", "-Wl,--compress-debug-sections=zstd")
    record_blocks("./app")
    if warnings_about("compressed with zstd"):
        assert from_main()["main", "stage"] == 15
        run("objcopy", "--compress-debug-sections=zlib", "app")
        record_blocks("./app")
    assert_all_is_named()


def test_corrupt_debug_information_is_said_to_be_so():
    build("gcc")
    Path("noise").write_bytes(b"\xee" * 1000)
    run("objcopy", "--update-section", ".debug_info=noise", "app")
    record_blocks("./app")
    assert from_main()["main", "stage"] == 15
    assert warnings_about("debug information of app cannot be read")


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_program_started_through_the_loader(build_id):
    build("gcc", f"-Wl,--build-id={build_id}")
    loader = re.search(r"interpreter: (.*)]", run("readelf", "-l", "app").stdout).group(1)
    record_blocks(loader, "./app")
    assert_all_is_named()


@pytest.mark.parametrize("flags", [[], ["-fcf-protection", "-Wl,-z,ibtplt"]], ids=["plain", "ibt"])
def test_stubs_and_symbols_without_a_size(hosts, flags):
    program = hosts.build("names/stubs.c", *flags)
    result = record(program)
    stacks = folded("cpu")
    assert under(stacks, "unsized") / 1e9 == about(facts(result.stdout)["unsized"], 0.15)
    leaves = {frames[-1] for frames in stacks}
    assert not [name for name in leaves if name.startswith("stubs+")]
    in_objdump = set(re.findall(r"<(\w+@plt)>:", run("objdump", "-d", program).stdout))
    stubs = {frames[-1] for frames in stacks if frames[-2:-1] == ("main",) and "@plt" in frames[-1]}
    assert stubs & {"GC_get_version@plt", "GC_get_gc_no@plt"} and stubs <= in_objdump
