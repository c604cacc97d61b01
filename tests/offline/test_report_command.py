"""rt-report's filters, callers, following, and manners towards terminals, pipes and files."""
import fcntl
import json
import os
import pty
import resource
import select
import struct
import termios
from pathlib import Path

import pytest

from harness import RT_REPORT, finish, folded, report, report_json, run, start
from synthetic import END, Frame, Profile, write_many

MEASURES = ["cpu", "wall", "alloc", "live", "gcprof"]
FILTERS = [
    ("--focus second", "second"), ("--focus re:^f.*t$", "first"), ("--ignore second", "first"),
    ("--thread first-thread", "first"), ("--process 222", "second"),
    ("--label job=second", "second"), ("--from 1s", "second"), ("--to 1s", "first")]


@pytest.fixture
def two_jobs():
    """Every measure has `first` in the first second and `second` in the third."""
    with Profile("profile.msgpack", wall=1) as profile:
        for name, pid, delay_us in (("first", 111, 1000), ("second", 222, 2000000)):
            stack = ["main", Frame(name, f"{name}.c")]
            context = {"thread": f"{name}-thread", "process": pid, "labels": {"job": name}}
            profile.cpu(stack, dt_us=delay_us, **context)
            profile.wall(stack, **context)
            profile.allocation(stack, 4096, **context)
            profile.collection(stack, **context)


class Terminal:
    """Runs rt-report with a terminal as its output."""

    def __init__(self, *arguments, columns=80, stream="stdout", **env):
        self.master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = start(RT_REPORT, *arguments, env={"TERM": "xterm", "NO_COLOR": "", **env},
                             **{stream: slave})
        os.close(slave)
        self.shown = b""

    def read(self, until=None):
        while not (until and until.encode() in self.shown):
            if not select.select([self.master], [], [], 60)[0]:
                self.process.kill()
                pytest.fail(f"hung after {self.shown}")
            try:
                self.shown += os.read(self.master, 65536)
            except OSError:
                assert not until, self.shown
                break
        return self.shown.decode(errors="replace")

    def finish(self, status=0):
        text = self.read()
        self.result = finish(self.process, status)
        os.close(self.master)
        return text


@pytest.mark.parametrize("view", MEASURES)
@pytest.mark.parametrize("options, kept", FILTERS)
def test_filters_in_every_measure(two_jobs, view, options, kept):
    assert set(folded(view)) == {("main", "first"), ("main", "second")}
    assert set(folded(view, *options.split())) == {("main", kept)}


@pytest.mark.parametrize("options, kept", FILTERS)
def test_filters_in_the_timeline(two_jobs, options, kept):
    threads = report_json("timeline", *options.split())["threads"]
    assert {tuple(row["stack"]) for each in threads for row in each["stretches"]} == {
        ("main", kept)}


@pytest.mark.parametrize("view, options", [
    ("why", "--thread --label"),
    ("calls", "--label --from --to"), ("memo", "--label --from --to"),
    ("--format xhprof", "--focus --ignore --label --from --to")])
def test_a_filter_that_cannot_apply_is_refused(two_jobs, view, options):
    for option in options.split():
        value = "job=first" if option == "--label" else "1s"
        assert option in run(RT_REPORT, *view.split(), option, value, status=2).stderr


def test_grouping_without_a_view_shows_the_groups(two_jobs):
    assert "thread=second-thread" in report("--by", "thread")


@pytest.mark.parametrize("view", ["summary", "lines", *MEASURES])
def test_filters_in_every_text_view(two_jobs, view):
    assert "second" in report(view).replace("seconds", "")
    text = report(view, "--label", "job=first").replace("seconds", "")
    assert "first" in text and "second" not in text


def test_filters_in_the_collector_view(two_jobs):
    """A pause holds up its whole process, so only time and process choose among collections."""
    for options in (["--process", "111"], ["--to", "1s"]):
        assert [row["pid"] for row in report_json("gc", *options)["series"]] == [111]
    assert [row["name"] for row in report_json("gc", "--label", "job=first")["blame"]] == ["first"]


@pytest.mark.parametrize("view", MEASURES)
def test_files_merge(two_jobs, view):
    stack = ["main", Frame("first", "first.c")]
    with Profile("other.msgpack", wall=1) as other:
        other.cpu(stack, process=333)
        other.wall(stack, process=333)
        other.allocation(stack, 4096, process=333)
        other.collection(stack, process=333)
    single = folded(view, "profile.msgpack")["main", "first"]
    assert folded(view, "profile.msgpack", "other.msgpack") == {
        ("main", "first"): 2 * single, ("main", "second"): single}


@pytest.mark.parametrize("view", ["summary", "cpu", "gc"])
@pytest.mark.parametrize("options, reason", [
    ("--focus third", "--focus 'third' matches no function"),
    ("--ignore third", "--ignore 'third' matches no function"),
    ("--thread third", "match no sample"), ("--label job=third", "match no sample"),
    ("--from 1h", "the recording lasts 2.0 s")])
def test_a_filter_that_matches_nothing_says_so(two_jobs, view, options, reason):
    result = run(RT_REPORT, view, *options.split())
    assert reason in result.stdout + result.stderr


@pytest.mark.parametrize("view, settings, option", [
    ("cpu", {"hz": 0}, "--hz"), ("wall", {}, "--wall"), ("live", {}, "--collect-at-exit"),
    ("alloc", {"alloc_interval": 0}, "--alloc-interval")])
def test_an_absent_measure_names_its_option(view, settings, option):
    Profile("profile.msgpack", **settings).close()
    assert f"record with rt-record {option}" in run(RT_REPORT, view).stderr


def test_callers_count_once_per_stack():
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", "parse", "walk", "walk", "leaf"], 700)
        profile.cpu(["main", "print", "walk", "print", "walk"], 200)
        profile.cpu(["walk"], 50)
        profile.cpu(["main", "other"], 9000)
    [walk] = report_json("--callers", "walk")["functions"]
    assert walk["cumulative"] == 950
    assert [(row["name"], row["cumulative"]) for row in walk["callers"]] == [
        ("parse", 700), ("print", 200), (None, 50)]
    assert "700 ns    <- app.c:1:parse" in report("--callers", "walk")
    assert "No function" in report("--callers", "absent")


@pytest.mark.parametrize("options", [
    "--fail-if alloc+5%", "--tree --callers main", "summary --tree", "why -o out.folded",
    "gc --callers main",
    "cpu --tree --format folded", "gc --base profile.msgpack", "--tree --base profile.msgpack",
    "--base profile.msgpack --format pprof", "cpu --at peak", "--follow -o out.txt",
    "--follow --base profile.msgpack --fail-if cpu+1%", "dump --focus main",
    "dump --format folded", "--from 2s --to 1s", "gc --at peak", "gc --by thread",
    "summary --by thread", "calls --format folded", "memo -o out.pprof"])
def test_conflicting_options_are_refused(two_jobs, options):
    result = run(RT_REPORT, *options.split(), status=2)
    assert not result.stdout and result.stderr.count("\n") == 1


def test_a_failed_report_keeps_the_old_file():
    write_many("profile.msgpack", 1000, 1000)
    Path("corrupt.msgpack").write_bytes(Path("profile.msgpack").read_bytes()[:2000] + b"\xc1" * 99)
    Path("out.txt").write_text("precious")
    for view in ("cpu", "dump"):
        run(RT_REPORT, view, "-o", "out.txt", "corrupt.msgpack", status=2)
    full = run(RT_REPORT, "cpu", "-o", "out.txt", status=2,
               preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "cannot write" in full.stderr
    assert Path("out.txt").read_text() == "precious"
    assert sorted(os.listdir()) == ["corrupt.msgpack", "out.txt", "profile.msgpack"]


def test_output_follows_links_keeps_modes_and_spares_inputs(two_jobs):
    Path("real.txt").touch(0o600)
    os.symlink("real.txt", "link.txt")
    report("cpu", "-o", "link.txt")
    assert Path("real.txt").read_text() == report("cpu") == report("cpu", "-o", "/dev/stdout")
    assert Path("real.txt").stat().st_mode & 0o777 == 0o600
    Profile("old.msgpack").close()
    for name in ("profile.msgpack", "old.msgpack"):
        assert "itself" in run(RT_REPORT, "--base", "old.msgpack", "-o", name, status=2).stderr


@pytest.mark.parametrize("options", ["cpu", "dump", "--format folded"])
def test_quiet_on_a_closed_pipe(options):
    write_many("profile.msgpack", 5000, 5000)
    reading, writing = os.pipe()
    os.close(reading)
    assert run(RT_REPORT, *options.split(), stdout=writing).stderr == ""
    os.close(writing)


@pytest.mark.parametrize("options", ["cpu", "cpu --tree", "--callers x", "cpu --base old.msgpack"])
def test_columns_fit_the_terminal(options):
    Profile("old.msgpack").close()
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", "x" * 200])
    text = Terminal(*options.split(), columns=64, NO_COLOR="1").finish()
    assert max(map(len, text.splitlines())) == 64
    assert "x" * 200 in report(*options.split())


def test_colour_only_on_a_willing_terminal(two_jobs):
    assert "\033[" in Terminal("--callers", "first").finish()
    assert "\033" not in Terminal("--callers", "first", NO_COLOR="1").finish()
    assert "\033" not in Terminal("--callers", "first", TERM="dumb").finish()
    assert "\033" not in report("--callers", "first")


def test_no_binary_output_to_a_terminal(two_jobs):
    terminal = Terminal("--format", "pprof")
    assert terminal.finish(status=2) == ""
    assert "-o FILE" in terminal.result.stderr


def test_long_work_shows_progress_and_erases_it():
    write_many("whole.msgpack", 200, 10)
    os.mkfifo("slow.msgpack")
    terminal = Terminal("cpu", "slow.msgpack", stream="stderr")
    with open("slow.msgpack", "wb") as pipe:
        terminal.read(until="Reading the profile")
        pipe.write(Path("whole.msgpack").read_bytes())
    assert terminal.finish().endswith("\r\033[K")


def test_follow_repaints_until_the_recording_ends():
    with Profile("profile.msgpack") as profile:
        for number in range(100):
            profile.cpu(["main", f"early_{number}"])
        profile.file.flush()
        terminal = Terminal("cpu", "--follow")
        assert terminal.read(until="Still recording").count("\n") < 24
        profile.cpu(["main", "late"], 10**9)
        profile.file.flush()
        terminal.read(until="late")
    assert "Still recording" not in terminal.finish().split("\033[H")[-1]


def test_follow_into_a_pipe_and_its_closing():
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main"])
        profile.file.flush()
        leaving, staying = (start(RT_REPORT, "--follow", "--format", "json") for _ in range(2))
        for watcher in (leaving, staying):
            assert json.loads(watcher.stdout.readline())["cpu_samples"] == 1
        leaving.stdout.close()
        assert leaving.wait(60) == 0
        profile.cpu(["main"])
    last = json.loads(finish(staying).stdout.splitlines()[-1])
    assert (last["cpu_samples"], last["complete"]) == (2, True)


def test_follow_goes_on_when_it_meets_a_rotation():
    interval = Profile("profile.msgpack")
    interval.write(END, 1000, {"complete": 1})
    interval.close(ended=False)
    with Profile("profile.msgpack.next") as last:
        last.cpu(["main"])
    watcher = start(RT_REPORT, "--follow", "--format", "json")
    assert json.loads(watcher.stdout.readline())["exit_status"] is None
    os.rename("profile.msgpack.next", "profile.msgpack")
    assert json.loads(finish(watcher).stdout)["exit_status"] == 0
