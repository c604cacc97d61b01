"""One set of checks, over other releases of the collector and the ways to build and link it."""
import shutil

import pytest

from collector_builds import compiled, debian_source, given_sources, stripped_library
from collectors import STATIC, bound_collector, check_any_collector
from conda import conda_prefix, needs_micromamba
from harness import report, run

HOST = "any_collector.c"
SOURCES = [pytest.param(None, id="debian"),
           *(pytest.param(source, id=source.name) for source in given_sources())]


def check_library(hosts, folder, **env):
    check_any_collector(hosts.build(HOST), env={"LD_LIBRARY_PATH": str(folder), **env})
    assert str(folder) in report("dump")


def test_debians_library(hosts):
    check_any_collector(hosts.build(HOST))


@pytest.mark.parametrize("flags", ["", "-rdynamic", "-rdynamic -s", "-no-pie"])
def test_debians_archive(hosts, flags):
    check_any_collector(hosts.build(HOST, *flags.split(), libs=STATIC), has_names="-s" not in flags)


def test_debians_archive_with_a_debug_file(hosts):
    shutil.copy(hosts.build(HOST, libs=STATIC), "program")
    run("objcopy", "--only-keep-debug", "program", "program.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", "program")
    check_any_collector("./program")


@needs_micromamba
@pytest.mark.parametrize("version", ["8.2.12", "8.0.6"])
def test_conda_forge(hosts, version):
    check_library(hosts, conda_prefix("bdw-gc", version) / "lib")


@needs_micromamba
def test_an_old_release_that_binds_its_own_calls(hosts):
    env = bound_collector(conda_prefix("bdw-gc", "8.0.6") / "lib/libgc.so.1")
    check_library(hosts, env["LD_LIBRARY_PATH"], **env)


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", ""), ("gcc", "-Wl,-Bsymbolic-functions"), ("clang", ""),
    ("clang", "-Wl,-Bsymbolic-functions")])
@pytest.mark.parametrize("source", SOURCES)
def test_shared_from_source(hosts, source, compiler, flags):
    # Ubuntu's flags, with which every function begins differently.
    more = ["-fcf-protection", "-fno-omit-frame-pointer"] if compiler == "gcc" else []
    code = compiled(source or debian_source(), compiler, "-fPIC", *more)
    check_library(hosts, stripped_library(code, *flags.split()))


@pytest.mark.parametrize("compiler, flags", [("gcc", ""), ("clang", ""), ("clang", "-rdynamic -s")])
@pytest.mark.parametrize("source", SOURCES)
def test_static_from_source(hosts, source, compiler, flags):
    code = compiled(source or debian_source(), compiler, "-fPIE" if compiler == "gcc" else "-fPIC")
    check_any_collector(hosts.build(HOST, *flags.split(), libs=(code,)), has_names=not flags)
