"""The manual pages and bash completion cover everything in --help."""
import re
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, run

MANUAL = SOURCE / "docs/man"
COMMANDS = ["rt-record", "rt-report"]


def in_help(command, pattern):
    return re.findall(pattern, run(BUILD / "bin" / command, "--help").stdout, re.MULTILINE)


def options(command):
    return in_help(command, r"^ +(?:-\w, )?(--[\w-]+)")


def views():
    return re.findall(r"^  (\w+)", in_help("rt-report", r"^Views:\n((?:.+\n)+)")[0], re.MULTILINE)


def formats():
    return in_help("rt-report", r"^Formats:(.*(?:\n .*)*)")[0].split()


def entries(page, section):
    """The heads of a section's entries."""
    text = (MANUAL / page).read_text().replace("\\-", "-")
    body = text.split(f".SH {section}\n")[1].split("\n.SH ")[0]
    return re.findall(r'^\.TP\n\.B[IR]? "?(?:-\w, )?([\w-]+)', body, re.MULTILINE)


def completions(*words):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        read -r _ _ function _ < <(complete -p "${1##*/}")
        "$function" "$1"; printf '%s\\n' "${COMPREPLY[@]}" """
    result = run("bash", "-c", script, "bash", BUILD / "lib/completions" / words[0],
                 BUILD / "bin" / words[0], *words[1:])
    assert result.stderr == ""
    return sorted(filter(None, result.stdout.splitlines()))


@pytest.mark.parametrize("command", COMMANDS)
def test_the_pages_and_completion_have_exactly_the_options(command):
    assert len(options(command)) > 15
    assert sorted(entries(f"{command}.1", "OPTIONS")) == sorted(options(command))
    assert completions(command, "-") == sorted(options(command))


def test_the_pages_and_completion_have_exactly_the_views_and_formats():
    assert sorted(entries("rt-report.1", "VIEWS")) == sorted(views())
    assert completions("rt-report", "") == sorted(views())
    assert sorted(entries("rt-report.1", "FORMATS")) == sorted(formats())
    assert completions("rt-report", "--format", "") == sorted(formats())
    table = (SOURCE / "docs/exports.md").read_text()
    assert all(f"\n| `{name}` | `." in table for name in formats())


def test_completion_knows_what_comes_next():
    Path("sub dir").mkdir()
    for name in ("a run.msgpack", "a note.txt"):
        Path(name).touch()
    assert completions("rt-report", "--top", "3", "a") == ["a run.msgpack", "alloc"]
    assert completions("rt-report", "cpu", "a") == ["a run.msgpack"]
    assert completions("rt-report", "--format", "=", "sp") == ["speedscope"]
    assert completions("rt-report", "--debug-dir", "") == ["sub dir"]
    assert completions("rt-record", "-o", "a") == ["a note.txt", "a run.msgpack"]
    assert completions("rt-record", "--hz", "") == []
    assert completions("rt-record", "--calls", "=", "tr") == ["trace"]
    assert "bash" in completions("rt-record", "--hz", "99", "--calls", "bas")
    assert "bash" in completions("rt-record", "--", "bas")
    assert completions("rt-record", "-q", "cat", "--h") == []
