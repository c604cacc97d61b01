"""Which processes rt-record can attach to, and what it says of the others."""
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from attaching import (attach, children, detach, has_left, holdings, maps, may_trace, record_for,
                       running, snapshot, status)
from harness import (BUILD, HOSTS, RT_RECORD, finish, folded, needs, record, report_json, run,
                     start, under, wait_until)
from processes import state_of

pytestmark = may_trace
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it changes users and namespaces")
with_containers = pytest.mark.skipif(
    os.geteuid() != 0 or run("unshare", "-Urm", "true", status=None).returncode != 0,
    reason="it needs root and namespaces, which a chroot denies")


@pytest.fixture
def host(hosts):
    return hosts.build("running.c")


@pytest.fixture
def public(host):
    """A folder that any user may use, with rt-record and the host."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        shutil.copytree(BUILD / "lib", folder / "lib", symlinks=True)
        (folder / "bin").mkdir()
        shutil.copy(RT_RECORD, folder / "bin")
        shutil.copy(host, folder)
        yield folder


def check_it_all(pid, **how):
    record_for(pid, 0.1, **how)
    assert under(folded("cpu"), "three_parts") and under(folded("alloc"), "three_parts")
    assert len([text for text in report_json()["warnings"] if not text.startswith("Only ")]) == 1
    run(*how.get("prefix", ()), how.get("command", RT_RECORD), "--snapshot", pid)
    assert report_json("why")["holders"][0]["root"]["name"] == "hoard"
    wait_until(lambda: has_left(pid))


def refusal(pid, *options, prefix=(), command=RT_RECORD):
    before = maps(pid), holdings(pid)
    Path("profile.msgpack").write_text("earlier")
    Path("profile.msgpack").chmod(0o666)
    message = run(*prefix, command, "-p", pid, *options, status=125).stderr
    assert (maps(pid), holdings(pid)) == before and Path("profile.msgpack").read_text() == "earlier"
    assert message.startswith(f"rt-record: cannot attach to process {pid}: ") and "; " in message
    return message


def make_root(host):
    """Only the host and its own libraries: no rtprof, and no libunwind."""
    Path("root/proc").mkdir(parents=True)
    shutil.copy(host, "root")
    for path in run("ldd", host).stdout.split():
        if path.startswith("/"):
            Path(f"root{path}").parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, f"root{path}")
    return Path("root").resolve()


@with_containers
@pytest.mark.parametrize("user", [[], ["--map-root-user"]], ids=["root", "user-namespace"])
def test_from_the_host_into_a_container(host, user):
    with running("unshare", *user, "--pid", "--fork", "--net", "--mount-proc",
                 f"--root={make_root(host)}", "/running", "busy") as outside:
        pid, = children(outside.pid)
        assert status(pid, "NSpid").split()[-1] == "1"
        check_it_all(pid)
        assert "memfd:libunwind" in maps(pid)


@with_containers
def test_its_owner_into_a_container_without_root(public, monkeypatch):
    monkeypatch.chdir(public)
    with running(*NOBODY, "unshare", "--map-root-user", "--pid", "--fork", "--net", "--mount-proc",
                 public / "running", "busy") as outside:
        check_it_all(*children(outside.pid), prefix=NOBODY, command=public / "bin" / "rt-record")


@with_containers
def test_a_perf_map_is_found_by_the_number_in_the_container(hosts):
    host = hosts.build("languages/generates_code.c", api=True)
    record("unshare", "--pid", "--fork", "--mount-proc", host, "map")
    os.remove("/tmp/perf-1.map")
    assert under(folded("cpu"), "listed first")


@as_root
def test_root_into_another_users_process(public):
    with running(*NOBODY, public / "running", "busy") as process:
        check_it_all(process.pid)


@as_root
@pytest.mark.parametrize("mode, is_read", [(0o644, True), (0o640, False)])
def test_root_reads_only_the_files_that_the_process_may(public, mode, is_read):
    program, names = public / "running", public / "running.debug"
    run("objcopy", "--only-keep-debug", program, names)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={names}", program)
    names.chmod(mode)
    with running(*NOBODY, program, "busy") as process:
        record_for(process.pid, 0.1, prefix=["setpriv", "--groups=0"])
    assert folded("alloc") and (b"three_parts" in Path("profile.msgpack").read_bytes()) == is_read


@as_root
@needs("dwz")
@pytest.mark.parametrize("mode, is_read", [(0o644, True), (0o640, False)])
def test_nor_does_it_follow_a_link_to_shared_debug_data_further(public, mode, is_read):
    program, shared = public / "running", public / "shared.debug"
    run("dwz", "-m", shared, program, shutil.copy(program, public / "twin"))
    run("objcopy", "--strip-symbol=three_parts", program)
    shared.chmod(mode)
    with running(*NOBODY, program, "busy") as process:
        record_for(process.pid, 0.1, prefix=["setpriv", "--groups=0"])
    assert folded("alloc") and (b"three_parts" in Path("profile.msgpack").read_bytes()) == is_read


@as_root
def test_a_program_in_a_folder_that_its_user_cannot_enter_is_named(host):
    Path("private/bin").mkdir(parents=True)
    Path("private").chmod(0o700)
    shutil.copy(host, "private/bin")
    with running(*NOBODY, "./running", "busy", cwd="private/bin") as process:
        record_for(process.pid, 0.1)
    assert under(folded("alloc"), "three_parts")


def test_after_an_upgrade_has_deleted_its_libraries(host):
    root = make_root(host)
    folder = next(root.rglob("libc.so.6")).parent
    with running(root / "running", "busy", env={"LD_LIBRARY_PATH": str(folder)}) as process:
        shutil.rmtree(folder)
        assert "libc.so.6 (deleted)" in maps(process.pid)
        record_for(process.pid, 0.1)
        assert under(folded("alloc"), "three_parts")


def test_a_thread_stands_for_its_process(host):
    with running(host, "idle") as process:
        snapshot(max(int(path.name) for path in Path(f"/proc/{process.pid}/task").iterdir()
                     if int(path.name) != process.pid))
        assert report_json("why")["holders"][0]["root"]["name"] == "hoard"


def test_no_such_process():
    ended = start("true")
    wait_until(lambda: state_of(ended.pid) == "Z")
    assert "it has ended" in record("-p", ended.pid, status=125).stderr
    finish(ended)
    assert "no such process" in record("-p", ended.pid, status=125).stderr
    assert "no such process" in snapshot(ended.pid, status=125).stderr
    assert not os.listdir()


@as_root
def test_without_permission(host, public, monkeypatch):
    monkeypatch.chdir(public)
    with running(host, "idle") as process:
        assert "another user's; run rt-record as root" in refusal(
            process.pid, prefix=NOBODY, command=public / "bin" / "rt-record")
    with running(*NOBODY, public / "running", "idle") as process:
        assert "CAP_SYS_PTRACE" in refusal(process.pid,
                                           prefix=["setpriv", "--bounding-set=-sys_ptrace"])


@needs("strace")
def test_already_traced(host):
    with running("strace", "-o", "/dev/null", host, "idle") as tracer:
        assert f"process {tracer.pid} is tracing it" in refusal(*children(tracer.pid))


def test_already_recorded(host):
    with running(RT_RECORD, "-q", "-o", "first", host, "idle") as process:
        assert "recorded already" in refusal(process.pid)
    with running(host, "idle") as process:
        recorder = attach(process.pid, "-o", "first")
        # The clocks of its four threads start a moment after the recording.
        wait_until(lambda: holdings(process.pid)["timers"].count("notify") == 4)
        assert "recorded already" in refusal(process.pid)
        detach(recorder)


def test_stopped(host):
    with running(host, "sleep") as process:
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T")
        assert "kill -CONT" in refusal(process.pid) and state_of(process.pid) == "T"
        process.send_signal(signal.SIGCONT)


def test_stopped_while_it_is_recorded(host):
    with running(host, "sleep") as process:
        recorder = attach(process.pid)
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T")
        detach(recorder)
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: has_left(process.pid))


def test_static(hosts):
    with running(hosts.build("plain_waiter.c", "-static", libs=())) as process:
        assert "statically linked" in refusal(process.pid)


@needs("musl-gcc")
def test_another_c_library():
    run("musl-gcc", HOSTS / "plain_waiter.c", "-o", "with-musl")
    with running("./with-musl") as process:
        assert "another C library" in refusal(process.pid)


@as_root
def test_a_seccomp_filter_is_judged(hosts, host):
    sandbox = hosts.build("sandbox.c", libs=())
    with running(sandbox, "memfd_create", host, "idle") as process:
        assert "allow memfd_create" in refusal(process.pid)
    with running(sandbox, "reboot", host, "busy") as process:
        check_it_all(process.pid)
    with running(sandbox, "reboot", host, "idle") as process:
        assert "cannot be read" in refusal(process.pid,
                                           prefix=["setpriv", "--bounding-set=-sys_admin"])


def test_a_signalfd_that_would_get_our_signal(host):
    with running(host, "signalfd") as process:
        assert "--hz 0" in refusal(process.pid)
        record("-p", process.pid, "--hz", 0, "--duration", "1ms")


def test_no_safe_moment(host):
    with running(host, "handler") as process:
        assert "it stayed inside a signal handler" in refusal(process.pid)


def test_too_little_room_for_the_agent(host):
    with running("prlimit", "--fsize=1000", host, "idle") as process:
        assert "ulimit -f" in record("-p", process.pid, status=125).stderr
        wait_until(lambda: has_left(process.pid))
