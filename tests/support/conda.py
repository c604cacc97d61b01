"""Packages from conda-forge, each kept in a folder of the build tree."""
import shutil

from harness import BUILD, needs, run

needs_micromamba = needs("micromamba",
                         "Debian has no package of it, so install conda-forge's by hand")


def conda_prefix(package, version):
    prefix = BUILD / f"{package}-{version}"
    if not list(prefix.glob(f"conda-meta/{package}-*.json")):
        shutil.rmtree(prefix, ignore_errors=True)
        run("micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "--override-channels",
            f"{package}={version}", timeout=600)
    return prefix
