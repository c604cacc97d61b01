"""Secrets in a command line reach no file, page, export or server, unless that is asked for."""
import gzip
import subprocess
from pathlib import Path

import pytest

from harness import RT_RECORD, RT_REPORT, finish, record, records, run, start, wait_until
from processes import recorder_pid
from pushing import plain_environment, server_fixture  # noqa: F401
from scheme import guile_fixture, needs_module  # noqa: F401
from synthetic import PROCESS

SECRET = "hunter2"


def commands(path="profile.msgpack"):
    """The header's, and then each process's."""
    header, *rest = records(path)
    return [header["command"], *(entry[4] for entry in rest if entry[0] == PROCESS)]


@pytest.mark.parametrize("arguments, kept", [
    (["--token=hunter2", "--fast", "input", "."], "--token=... --fast input ."),
    (["--password", "hunter2", "-phunter2", "-v", "a b"], "--password ... a b"),
    (["https://me:hunter2@host/", "KEY=hunter2", "input/hunter2"], "..."),
    (["--token hunter2", "--token:hunter2", "-----hunter2", "", "--", "input"], "... -- input"),
    (["--key=" + "hunter2" * 1000], "--key=...")])
def test_only_names_of_options_and_of_files_are_kept(arguments, kept):
    Path("input").touch()
    Path("a b").touch()
    record("true", *arguments)
    assert commands() == [f"true {kept}"] * 2


def test_a_forked_child_does_not_look_at_the_files_again():
    Path("input").touch()
    record("sh", "-c", "rm input; (true); true", "input")
    assert [command for command in commands() if command.startswith("sh")] == ["sh ... input"] * 3


def test_the_recorder_does_not_show_them_in_its_own_command_line():
    process = start(RT_RECORD, "sh", "-c", "read line", SECRET, stdin=subprocess.PIPE)
    command_line = Path(f"/proc/{recorder_pid()}/cmdline")
    wait_until(lambda: SECRET not in command_line.read_text())
    assert "rt-record" in command_line.read_text()
    finish(process, 1)


def test_a_title_that_holds_the_arguments_is_cut():
    record("bash", "-c", 'exec -a "server --key hunter2" true')
    assert commands() == ["bash ...", "bash ...", "server ..."]


def test_no_output_has_the_arguments_of_the_program_or_of_a_child(hosts, server):
    Path("job.sh").write_text(f'({hosts.build("times.c")} 1 --password="$PASSWORD"; true); true')
    record("--push", server.url, "sh", "job.sh", f"--token={SECRET}", env={"PASSWORD": SECRET})
    assert commands()[0] == "sh job.sh --token=..." and commands()[-1].endswith("--password=...")
    for name in ("html", "json", "speedscope", "chrome", "callgrind", "folded", "text", "pprof"):
        run(RT_REPORT, "cpu", "--by", "process", "--format", name, "-o", f"report.{name}")
    Path("report.pprof").write_bytes(gzip.decompress(Path("report.pprof").read_bytes()))
    for path in Path().iterdir():
        assert SECRET.encode() not in path.read_bytes(), path
    wait_until(lambda: server.uploads)
    assert SECRET not in repr(server.uploads)


def test_they_are_kept_on_request():
    record("--keep-arguments", "sh", "-c", "exec true -p hunter2")
    assert commands() == ["sh -c exec true -p hunter2"] * 2 + ["true -p hunter2"]


@pytest.mark.parametrize("word, kept", [("hide", "... --token=..."),
                                        ("keep", "keep --token=hunter2")])
def test_the_c_api(hosts, word, kept):
    host = hosts.build("keeps_arguments.c", api=True)
    run(host, word, f"--token={SECRET}")
    assert commands("samples.msgpack") == [f"{host} {kept}"] * 2


@needs_module
@pytest.mark.parametrize("call", [
    "(statprof list {})", "(gcprof list {})",
    "(statprof-reset 0 10000 #f #f {}) (statprof-start) (statprof-stop)"])
@pytest.mark.parametrize("keeps", [False, True])
def test_the_scheme_api(guile, call, keeps):
    keywords = '#:output "out"' + " #:keep-arguments? #t" * keeps
    run("guile", "-c", "(use-modules (rtprof))" + call.format(keywords), SECRET,
        env=guile.environment)
    assert [SECRET in command for command in commands("out")] == [keeps] * 2
