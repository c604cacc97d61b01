"""Naming a stripped program after the fact. The only debuginfod server is one on loopback."""
import ctypes.util
import http.server
import re
import shutil
import threading
from pathlib import Path

import pytest

from harness import HOSTS, RT_REPORT, folded, record, report_json, run, under
from synthetic import LOCATION, MODULE, STACK, Frame, Profile

COLLECTOR, UNNAMED, MARKER, PHASE = 1, 4, 32, 64


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path).stdout).group(1)


def by_build_id(program):
    return f".build-id/{build_id(program)[:2]}/{build_id(program)[2:]}.debug"


def extract(program, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", program, path)


def record_stripped(program, *strip_options):
    run("objcopy", "--strip-all", *strip_options, program, "app")
    record("--alloc-interval", "16K", "--", "./app")


def names(*options):
    return {name for frames in folded("cpu", *options) for name in frames}


@pytest.fixture(autouse=True)
def no_server(monkeypatch):
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)


@pytest.fixture
def program(hosts):
    return hosts.build("stripped.c", "-Wl,--build-id")


@pytest.mark.parametrize("layout", ["app.debug", "deep/er/any-name.sym", "build id", "unstripped"])
def test_every_layout_names_a_program_that_is_gone(program, layout):
    record_stripped(program)
    Path("app").unlink()
    assert "secret_work" not in names()
    extract(program, "debug/" + (by_build_id(program) if layout == "build id" else layout))
    if layout == "unstripped":
        shutil.copy(program, "debug/unstripped")
    stacks = folded("cpu", "--debug-dir", "debug")
    assert sum(stacks.values()) == sum(folded("cpu").values())
    assert sum(ns for frames, ns in stacks.items()
               if "main;secret_work;burn" in ";".join(frames)) > 0.07e9
    top = report_json("alloc", "--debug-dir", "debug")["functions"][0]
    lines = (HOSTS / "stripped.c").read_text().splitlines()
    assert top["name"] == "secret_allocation" and top["name"] in lines[top["line"] - 1]


def test_focus_and_ignore_see_the_new_names(program):
    record_stripped(program)
    extract(program, "debug/app.debug")
    stacks = folded("cpu", "--debug-dir", "debug")
    focused = folded("cpu", "--debug-dir", "debug", "--focus", "secret_work")
    others = folded("cpu", "--debug-dir", "debug", "--ignore", "secret_work")
    assert sum(focused.values()) == under(stacks, "secret_work") > 0
    assert {**focused, **others} == stacks


@pytest.mark.parametrize("option", ["--build-id", "--build-id=none"])
def test_the_recorder_follows_a_debug_link(hosts, option):
    program = hosts.build("stripped.c", f"-Wl,{option}")
    extract(program, ".debug/symbols")
    record_stripped(program, "--add-gnu-debuglink=.debug/symbols")
    assert {"secret_work", "burn"} <= names()


def test_a_linked_file_that_comes_later_needs_no_option(program):
    extract(program, "away/symbols")
    record_stripped(program, "--add-gnu-debuglink=away/symbols")
    assert "secret_work" not in names()
    shutil.move("away", ".debug")
    assert "secret_work" in names()


def test_files_that_do_not_match_are_refused_with_the_reason(hosts, program):
    record_stripped(program)
    assert "cannot read --debug-dir" in run(RT_REPORT, "--debug-dir", "debug", status=2).stderr
    Path("debug").mkdir()
    Path("debug/app").write_bytes(program.read_bytes()[:900])
    assert "debug has no debug file for app" in run(RT_REPORT, "cpu", "--debug-dir", "debug").stderr
    extract(hosts.build("stripped.c", "-Wl,--build-id", "-DSECONDS=0.2"), "debug/app.debug")
    result = run(RT_REPORT, "cpu", "--debug-dir", "debug")
    assert "another build" in result.stderr and "secret_work" not in result.stdout
    record_stripped(hosts.build("stripped.c", "-Wl,--build-id=none"))
    assert "no build id" in run(RT_REPORT, "cpu", "--debug-dir", "debug").stderr


def test_a_phase_gives_way_to_the_collectors_own_name(program):
    extract(program, "debug/library")
    address = int(re.search(r"(\w+) t secret_work", run("nm", program).stdout).group(1), 16)
    with Profile("profile.msgpack") as profile:
        module = profile.define(MODULE, profile.string("/gone/libgc.so.1"),
                                profile.string(build_id(program)), 0)
        function = profile.function(Frame("libgc.so.1+0x1", "", roles=COLLECTOR | UNNAMED))
        location = profile.define(LOCATION, module, address, (function, 0, 0))
        stack = profile.define(STACK, profile.stack(["main"]), location)
        phase = profile.location(Frame("[gc mark]", "", roles=COLLECTOR | MARKER | PHASE))
        profile.cpu(profile.define(STACK, stack, phase), 5)
    assert folded("cpu") == {("main", "[gc mark]"): 5}
    assert folded("cpu", "--debug-dir", "debug") == {("main", "secret_work"): 5}


def test_lines_of_system_libraries_are_read_only_on_request(program):
    libc = re.search(r"(/\S+/libc\.so\.6)", run("ldd", program).stdout).group(1)
    if not Path("/usr/lib/debug", by_build_id(libc)).exists():
        pytest.skip("libc's debug file is not installed")
    record("--", program)
    for options, has_lines in [((), False), (("--debug-dir", "/usr/lib/debug"), True)]:
        files = {row["name"]: row["file"] for row in report_json("cpu", *options)["functions"]}
        assert bool(files["__libc_start_call_main"]) == has_lines


class Debuginfod(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path, b"")
        self.send_response(200 if body else self.server.failure)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    if not ctypes.util.find_library("debuginfod"):
        pytest.skip("libdebuginfod is not installed")
    with http.server.HTTPServer(("127.0.0.1", 0), Debuginfod) as server:
        server.requests, server.files, server.failure = [], {}, 404
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


def test_only_the_report_asks_debuginfod_and_only_if_told_to(program, server, monkeypatch):
    server.files[f"/buildid/{build_id(program)}/debuginfo"] = program.read_bytes()
    record_stripped(program)
    with monkeypatch.context() as without:
        without.delenv("DEBUGINFOD_URLS")
        assert "secret_work" not in names()
    assert not server.requests
    assert {"secret_work", "burn"} <= names()


def test_a_server_that_sends_another_build_names_nothing(hosts, program, server):
    other = hosts.build("stripped.c", "-Wl,--build-id", "-DSECONDS=0.2")
    server.files[f"/buildid/{build_id(program)}/debuginfo"] = other.read_bytes()
    record_stripped(program)
    assert "secret_work" not in names() and server.requests


def test_a_server_that_is_down_costs_only_a_warning(program, server):
    record_stripped(program)
    server.shutdown()
    server.server_close()
    assert "Asking debuginfod failed" in run(RT_REPORT, "cpu").stderr
