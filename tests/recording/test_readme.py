"""The README's commands, taken from the README, work and print what it shows."""
import os
import re
from pathlib import Path

import pytest

from attaching import may_trace
from harness import BUILD, SOURCE, needs, run
from nix import nix_env

BLOCKS = re.findall(r"^```(\w*)\n(.*?)^```", (SOURCE / "README.md").read_text(),
                    re.MULTILINE | re.DOTALL)


def blocks(language):
    return [text for kind, text in BLOCKS if kind == language]


def run_in_one_shell(commands):
    """Returns what each printed. They run in order, so `$!` means what it does to a reader."""
    Path("examples").symlink_to(SOURCE / "examples")
    script = "trap 'kill $(jobs -p) 2>/dev/null' EXIT\n" + "".join(
        f"{{ {command}\n}} >{number}.out || {{ echo command {number} failed; exit 1; }}\n"
        for number, command in enumerate(commands))
    run("bash", "-c", script, env=nix_env(PATH=f"{BUILD}/bin:{os.environ['PATH']}",
                                          NIX_REMOTE="dummy://", XDG_CACHE_HOME=os.getcwd()))
    return [Path(f"{number}.out").read_text() for number in range(len(commands))]


def words(line):
    """Without the figures and their units, which differ from run to run."""
    return re.sub(r"(?<![\w:])\d[\d.]*(%| [kMG]?B\b| [mu]?s\b)?", "", line).split()


def is_shortened(shown, printed):
    rest = iter(words(printed))
    return all(word in rest for word in words(shown))


def test_every_block_is_one_that_is_run_here():
    assert [kind for kind, _ in BLOCKS] == ["sh", "console", "sh"]


@may_trace
@pytest.mark.skipif(not (BUILD / "lib/rtprof/guile.so").exists(), reason="built without Guile")
def test_attaching_prints_what_is_shown():
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks("console")[0], re.MULTILINE)
    outputs = run_in_one_shell([command for command, _ in steps])
    assert sum(len(shown.split()) for _, shown in steps) > 50
    for (command, shown), output in zip(steps, outputs):
        for line in filter(None, shown.splitlines()):
            assert any(is_shortened(line, printed) for printed in output.splitlines()), \
                f"{command}\ndid not print\n{line}\nbut\n{output}"


@needs("nix-instantiate")
def test_recording_makes_a_page():
    run_in_one_shell(blocks("sh")[1].splitlines())
    assert "entry{text}" in Path("report.html").read_text()


def test_setting_up():
    """The suite is cut to one test, and the package, which takes minutes, is not built."""
    demo, test, package = (line.partition("#")[0].strip() for line in blocks("sh")[0].splitlines())
    assert ":count_word" in run("bash", "-c", demo, cwd=SOURCE, timeout=900).stdout

    one_test = run(*test.split(), "offline/test_manual_links.py", "-k", "anchors", cwd=SOURCE)
    assert one_test.stdout.endswith("\n1 passed, 0 failed, 0 skipped\n")

    command, folder, name = re.fullmatch(
        r"tools/dev (\w+) && sudo apt install \./(\S+)/(\w+)_\*\.deb", package).groups()
    assert re.search(rf"^  {command} .*\.deb.* in {folder}$",
                     run(SOURCE / "tools/dev", "--help").stdout, re.MULTILINE)
    assert f"\nPackage: {name}\n" in (SOURCE / "tools/debian/control").read_text()
