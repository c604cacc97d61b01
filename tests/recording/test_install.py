"""An installation from the release tarball works alone, once the build tree is gone."""
import shlex
import shutil
from pathlib import Path

from harness import BUILD, HOSTS, SOURCE, run
from lisp import ecl


def test_tarball_installs_to_an_awkward_prefix():
    run("make", "-s", "-C", BUILD, "dist")
    (tarball,) = BUILD.glob("rtprof-*.tar.gz")
    run("tar", "xf", tarball)
    tarball.unlink()
    (tree,) = Path().glob("rtprof-*")
    prefix = Path("pré fix").resolve()
    run("./configure", "-q", f"--prefix={prefix}", "CFLAGS=-O0 -fno-plt", cwd=tree)
    run("make", "-s", "-j2", "install", cwd=tree, timeout=900)
    shutil.rmtree(tree)

    def build(source):
        flags = run("pkg-config", "--cflags", "--libs", "rtprof",
                    env={"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}).stdout
        run("cc", "-g", source, "-o", "app", *shlex.split(flags))

    build(SOURCE / "examples/wordcount.c")
    assert ":count_word" in run("./app").stdout
    assert "append" in run(prefix / "bin/rt-report", "allocations.msgpack").stdout
    run("cc", "-g", HOSTS / "sites.c", "-o", "app", "-l:libgc.a")
    run(prefix / "bin/rt-record", "./app")
    assert ":huge" in run(prefix / "bin/rt-report", "alloc").stdout
    run("cc", "-D_GNU_SOURCE", "-fno-pie", "-no-pie", HOSTS / "takes_addresses.c", "-o", "app")
    assert run(prefix / "bin/rt-record", "./app").stdout == "done\n"
    form = "(rtprof:with-profiling (:mode :alloc) (make-array 9000000))"
    # ECL 24 itself misreads an accent on its command line.
    loaded = run(*ecl('(load "rtprof.lisp")', form), cwd=prefix / "lib/rtprof")
    assert "make-array" in loaded.stdout


def test_the_libraries_export_only_their_interface():
    for name in ("librtprof.so.0", "librtprof-agent.so.0"):
        lines = run("nm", "-D", "--defined-only", BUILD / "lib" / name).stdout.splitlines()
        symbols = [line.split()[2] for line in lines]
        assert len(symbols) > 1 and all(symbol.startswith(
            ("rtprof_", "statprof@", "gcprof@", "RTPROF_", "__cyg_profile", "__sanitizer_cov",
             "__gmon_start__"))
            for symbol in symbols)


def test_the_agent_needs_only_libc():
    dynamic = run("readelf", "-d", BUILD / "lib/librtprof-agent.so.0").stdout.splitlines()
    assert {line.split()[-1] for line in dynamic if "NEEDED" in line} <= \
        {"[libc.so.6]", "[ld-linux-x86-64.so.2]"}
