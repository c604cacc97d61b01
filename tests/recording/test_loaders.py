"""The agent gets into a program whatever its loader searches and its launcher passes on."""
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, HOSTS, folded, needs, record, report_json, run, under

AGENT = BUILD / "lib/librtprof-agent.so.0"


@pytest.fixture
def launches(hosts):
    return hosts.build("launches.c")


def was_profiled():
    return under(folded("alloc"), "be_launched") == pytest.approx(8e6, rel=0.01)


def warnings():
    return " ".join(report_json()["warnings"])


def imports(library):
    """Each import's name, whether it is weak, and the version of glibc that it needs."""
    text = run("nm", "-D", "--undefined-only", "--with-symbol-versions", library).stdout
    return [(name, kind in "wv", version)
            for kind, name, version in re.findall(r"(\w) (\w+)(?:@GLIBC_(\S+))?", text)]


def newest_glibc_needed(library):
    needs = run("readelf", "-V", library).stdout.partition("Version needs")[2]
    versions = re.findall(r"Name: GLIBC_(\S+)", needs)
    assert all(re.fullmatch(r"[\d.]+", version) for version in versions), versions
    return max((tuple(map(int, version.split("."))) for version in versions), default=())


def libraries_of(program):
    return {Path(path).name: Path(path)
            for path in re.findall(r"(/\S+) \(0x", run("ldd", program).stdout)}


def test_what_is_loaded_into_a_program_needs_no_new_glibc():
    assert (2, 2) < newest_glibc_needed(AGENT) <= (2, 17)
    others = [BUILD / "lib/librtprof.so.0", *BUILD.glob("lib/rtprof/*.so")]
    assert len(others) > 2
    assert not [path for path in others if newest_glibc_needed(path) > (2, 35)]


def test_an_import_without_its_version_is_the_same_function():
    """The loader gives it libc's oldest version, which mostly has the newest's address."""
    addresses = {}
    text = run("nm", "-D", "--defined-only", libraries_of(AGENT)["libc.so.6"]).stdout
    symbols = re.findall(r"(\w+) \w (\w+)(@@?)GLIBC_([\d.]+)", text)
    oldest = min((version for *_, version in symbols), key=lambda v: list(map(int, v.split("."))))
    for address, name, sign, version in symbols:
        if sign == "@@" or version == oldest:
            addresses.setdefault(name, set()).add(address)
    loosened = [name for name, is_weak, version in imports(AGENT) if is_weak and not version]
    assert "pthread_create" in loosened
    # runtime/hooks/own_calls.c binds this one again, and must do so for any other.
    assert {name for name in loosened if len(addresses.get(name, ())) > 1} <= {"timer_create"}


def test_hooks_survive_a_program_that_takes_their_addresses(hosts):
    host = hosts.build("takes_addresses.c", "-fno-pie", "-no-pie")
    assert record(host).stdout == "done\n"


def test_a_loader_that_knows_no_system_folder(hosts, launches):
    store = Path("store").resolve()
    store.mkdir()
    for name, path in libraries_of(launches).items():
        shutil.copy(path, store / name)
    (loader,) = store.glob("ld-linux*")
    loader.write_bytes(loader.read_bytes().replace(b"/etc/ld.so.cache", b"/not/ld.so.cache")
                       .replace(b"-linux-gnu/", b"-linux-not/"))
    command = [loader, "--library-path", store, launches]
    lost = run(loader, "--library-path", store, "--preload", "libunwind.so.8", launches, status=3)
    assert "cannot be preloaded" in lost.stderr
    assert not record(*command, status=3).stderr
    assert was_profiled()


@pytest.mark.parametrize("way,environment", [
    ("execve", "empty"), ("execve", "preload"), ("fexecve", "empty"), ("fork", "preload"),
    ("vfork", "empty"), ("posix_spawn", "preload"), ("posix_spawnp", "empty")])
def test_a_new_environment_is_followed_and_left_as_given(launches, way, environment):
    result = record(launches, way, environment, launches, status=3)
    assert result.stdout == ("A=1\nLD_PRELOAD=libm.so.6\nB=2\n" if environment == "preload" else "")
    assert not result.stderr and was_profiled() and "not profiled" not in warnings()


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_so_is_one_that_passes_through_a_shell(launches, shell):
    command = ["env", "-i", shutil.which(shell), "-c", f"{launches}; exit 4"]
    assert record(*command, status=4).stdout == run(*command, status=4).stdout
    assert was_profiled()


def test_so_is_a_script_that_sets_its_own_preload(launches):
    result = record("sh", "-c", f"export LD_PRELOAD=libm.so.6; exec {launches}", status=3)
    assert re.findall("^LD_PRELOAD.*", result.stdout, re.MULTILINE) == ["LD_PRELOAD=libm.so.6"]
    assert was_profiled() and report_json()["exit_status"] == 3


def test_a_child_that_cannot_be_followed_is_told_of(hosts, launches):
    record(launches, "system", "empty", launches, status=3)
    assert "by system or popen is not profiled" in warnings()
    static = hosts.build("launches.c", "-static")
    result = record(launches, "posix_spawn", "empty", static, status=3)
    assert not result.stdout and not result.stderr
    assert f"{static} is not profiled: it is statically linked" in warnings()


@needs("musl-gcc")
@pytest.mark.parametrize("script", ["exec {}", "{}; exit $?", "env -i {}; exit $?"])
def test_a_program_on_musl_runs_as_it_does_alone(script):
    run("musl-gcc", HOSTS / "prints_environment.c", "-o", "with-musl")
    command = ["sh", "-c", script.format("./with-musl")]
    result = record(*command, status=3)
    assert result.stdout == run(*command, status=3).stdout
    assert all(line.startswith("rt-record: ") for line in result.stderr.splitlines())
    assert warnings().count("./with-musl is not profiled: it does not run on glibc") == 1


def test_a_program_that_is_missing_fails_as_it_does_alone():
    command = ["env", "-i", "./missing"]
    assert record(*command, status=127).stderr.startswith(run(*command, status=127).stderr)
