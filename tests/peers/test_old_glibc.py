"""Programs on real older glibcs, as conda-forge ships them, run as they do alone."""
import pytest

from conda import conda_prefix, needs_micromamba
from harness import folded, record, report_json, under

pytestmark = needs_micromamba


@pytest.fixture(params=["2.17", "2.28"])
def version(request):
    return request.param


@pytest.fixture
def old(hosts, version):
    (root,) = conda_prefix("sysroot_linux-64", version).glob("*-conda-linux-gnu/sysroot")
    (loader,) = root.glob("lib64/ld-linux*")
    return hosts.build("old_glibc.c", f"--sysroot={root}", f"-B{root}/usr/lib64", "-fPIE", "-pie",
                       f"-L{root}/usr/lib64", f"-L{root}/lib64", "-finstrument-functions",
                       f"-Wl,--dynamic-linker={loader},-rpath,{root}/lib64", libs=())


def test_the_program_runs_and_its_child_is_profiled(hosts, old, version):
    result = record(old, hosts.build("launches.c"), status=5)
    assert result.stdout.startswith(f"glibc {version}\n")
    assert f"{old} is not profiled: it runs on glibc {version}; run it on 2.35" in result.stderr
    assert under(folded("alloc"), "be_launched") == pytest.approx(8e6, rel=0.01)


def test_a_child_runs_and_prints_nothing_of_ours(hosts, old, version):
    result = record(hosts.build("launches.c"), "fork", "empty", old, status=5)
    assert (result.stdout, result.stderr) == (f"glibc {version}\n", "")
    assert f"it runs on glibc {version}" in str(report_json()["warnings"])
