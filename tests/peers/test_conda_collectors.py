"""Older and newer releases of the collector, as conda-forge builds them."""
import shutil

import pytest

from collectors import check_host
from harness import BUILD, needs, report, run


@needs("micromamba", "Debian has no package of it, so install conda-forge's by hand")
@pytest.mark.parametrize("version", ["8.2.12", "8.0.6"])
def test_conda_forge(hosts, version):
    prefix = BUILD / f"bdw-gc-{version}"
    if not (prefix / "lib/libgc.so.1").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "--override-channels",
            f"bdw-gc={version}", timeout=600)
    check_host(hosts.build("sites.c"), env={"LD_LIBRARY_PATH": str(prefix / "lib")})
    assert str(prefix) in report("dump")
