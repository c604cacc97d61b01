"""build-aux/check-layers, on tiny trees that each have one fault."""
import subprocess
from pathlib import Path

import pytest

from harness import SOURCE

CHECKER = SOURCE / "build-aux" / "check-layers"


def calling(name, *callees):
    """A function that calls others without including anything."""
    return "".join(f"void {callee}(void);\n" for callee in callees) + \
        f"void {name}(void) {{ {' '.join(f'{callee}();' for callee in callees)} }}\n"


def including(*headers):
    return "".join(f'#include "{header}"\n' for header in headers)


@pytest.fixture
def check(tmp_path):
    def run(files, *folders, prefix="", status=1, unbuilt=()):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        for source in (Path(name) for name in files if name.endswith(".c") and name not in unbuilt):
            output = tmp_path / "build" / source.parent / f"{prefix}{source.stem}.o"
            output.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["cc", "-c", "-I.", source, "-o", output], cwd=tmp_path, check=True)
        result = subprocess.run([CHECKER, "--source", tmp_path, tmp_path / "build", *folders],
                                capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (status, ""), result.stdout
        return result.stdout.splitlines()
    return run


def test_a_tree_that_goes_one_way_passes(check):
    assert check({
        "base/text.h": "", "base/text.c": including("base/text.h") + calling("text"),
        "arch/stack.h": including("arch/x86_64/stack.h"), "arch/x86_64/stack.h": "#define rsp 7",
        "arch/x86_64/stack.c": including("arch/stack.h") + '__asm__("");',
        "runtime/ring.h": "", "runtime/state.c": calling("state", "text"),
        "runtime/handler/ring.c": including("runtime/ring.h") + calling("ring", "state"),
        "runtime/send.c": "/* #include \"gcprof/hooks.h\", in %rsp */\n" + calling("send", "ring"),
        "gcprof/hooks.h": including("runtime/ring.h", "base/text.h", "arch/stack.h"),
        "reports/page.h": '__asm__(".pushsection .rodata\\n.incbin \\"page\\"\\n.popsection");',
        "tests/host.h": including("gcprof/hooks.h") + '__asm__("nop");'}, status=0) == []


@pytest.mark.parametrize("user, used", [
    ("runtime/handler/thread.h", "gcprof/sampler.h"), ("gcprof/hooks.h", "statprof/clock.h"),
    ("analysis/load.h", "protocol/ring.h"), ("library/run.h", "agent/probes.h"),
    ("library/run.h", "runtime/handler/state.h"), ("languages/guile/stack.h", "library/session.h"),
    ("include/rtprof.h", "base/text.h"), ("runtime/unwind.h", "arch/x86_64/call.h")])
def test_an_include_against_the_layers(check, user, used):
    assert check({user: including(used), used: ""}) == [f"{user}: may not include {used}"]


def test_an_include_by_a_relative_path(check):
    assert check({"base/text.h": including("../tools/main.h"), "tools/main.h": ""}) == [
        "base/text.h: may not include tools/main.h"]


def test_a_folder_outside_the_table(check):
    assert "extras/a.h: its folder is not in the table" in check({"extras/a.h": ""})[0]


def test_a_circle_among_subfolders(check):
    assert check({"runtime/hooks/a.h": including("runtime/process/b.h"), "runtime/process/b.h": "",
                  "runtime/process/handler/c.c": calling("c", "d"),
                  "runtime/hooks/d.c": calling("d")}) == [
        "a circle among folders: runtime/hooks runtime/process",
        "    runtime/hooks/a.h -> runtime/process/b.h: #include",
        "    runtime/process/handler/c.c -> runtime/hooks/d.c: d"]


def test_a_circle_among_folders_through_different_subfolders(check):
    assert check({"runtime/a/a.c": calling("a", "b"), "gcprof/b/b.c": calling("b"),
                  "gcprof/c/c.c": calling("c", "d"), "runtime/d/d.c": calling("d")})[0] == (
        "a circle among folders: gcprof runtime")


def test_a_circle_among_headers(check):
    assert "a circle among headers: base/a.h base/b.h" in check(
        {"base/a.h": including("base/b.h"), "base/b.h": including("base/a.h")})


def test_a_circle_among_source_files_by_includes(check):
    assert check({"base/a.c": including("base/b.h") + calling("a"), "base/a.h": "",
                  "base/b.c": including("base/a.h") + calling("b"), "base/b.h": ""}) == [
        "a circle among source files: base/a base/b",
        "    base/a.c -> base/b.h: #include", "    base/b.c -> base/a.h: #include"]


@pytest.mark.parametrize("prefix", ["", "lib_plugin_so-"])
def test_a_circle_among_source_files_by_symbols(check, prefix):
    assert check({"base/a.c": calling("a", "b", "b2"), "base/b.c": calling("b", "c") + "int b2;",
                  "base/c.c": calling("c", "a"), "base/d.c": calling("d", "a")}, prefix=prefix) == [
        "a circle among source files: base/a base/b base/c", "    base/a.c -> base/b.c: b b2",
        "    base/b.c -> base/c.c: c", "    base/c.c -> base/a.c: a"]


def test_two_programs_may_use_one_name(check):
    check({"tools/push/main.c": calling("push", "parse"), "tools/push/options.c": calling("parse"),
           "tools/record/main.c": calling("record", "parse"),
           "tools/record/options.c": calling("parse") + calling("other", "push")}, status=0)


@pytest.mark.parametrize("code, what", [
    ('__asm__ volatile(\n"pause");', "assembly"), ("int n = REG_RSP;", "a register"),
    ("long n = saved.rip;", "a register"), ("int n = UNW_X86_64_RBP;", "a register"),
    ("int n = R_X86_64_JUMP_SLOT;", "a relocation type"),
    ("long n = __builtin_ia32_rdtsc();", "an instruction")])
def test_one_processors_code_outside_arch(check, code, what):
    [line] = check({"runtime/a.h": f"/* Two\n * lines. */\n{code}", "arch/x86_64/a.h": code})
    assert line.startswith(f"runtime/a.h:3: {what} belongs in arch/")


def test_a_file_that_was_not_built_cannot_pass(check):
    assert "base/a.c: no object" in check({"base/a.c": calling("a")}, unbuilt=["base/a.c"])[0]


def test_folders_narrow_the_output(check):
    files = {"base/a.c": calling("a", "b"), "base/b.c": calling("b", "a"),
             "formats/c.h": including("tools/d.h"), "tools/d.h": ""}
    assert check(files, "formats") == ["formats/c.h: may not include tools/d.h"]
    assert check(files, "base/")[0] == "a circle among source files: base/a base/b"
    assert check(files, "tools", status=0) == []
