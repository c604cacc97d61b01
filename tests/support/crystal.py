"""Builds the Crystal host, and makes recordings of it that several tests read."""
import shutil
from pathlib import Path

from harness import HOSTS, record, run

SOURCE = (HOSTS / "crystal" / "src" / "shop.cr").read_text().splitlines()


def line_of(comment):
    return next(number for number, line in enumerate(SOURCE, 1) if line.endswith(f"# {comment}"))


class Shop:
    """The project lies in a folder that looks like a shard's, and must not be taken for one."""

    def __init__(self, directory):
        self.directory = directory
        self.project = directory / "lib" / "crystal"
        shutil.copytree(HOSTS / "crystal", self.project)
        self.recorded = {}

    def program(self, build):
        """`release` is like one from Crystal's own packages, whose collector is static."""
        output = self.directory / build
        if not output.exists():
            archive = Path(run("cc", "-print-file-name=libgc.a").stdout.strip())
            flags = {"default": ["--link-flags=-fuse-ld=bfd"], "lld": ["--link-flags=-fuse-ld=lld"],
                     "release": ["--release"]}[build]
            static = self.directory / "static"
            static.mkdir(exist_ok=True)
            shutil.copy(archive, static)
            run("crystal", "build", *flags, "src/shop.cr", "-o", output, cwd=self.project,
                timeout=600, env={"CRYSTAL_CACHE_DIR": str(self.directory / "cache"),
                                  **({"CRYSTAL_LIBRARY_PATH": str(static)}
                                     if build == "release" else {})})
        return output

    def profile(self, build):
        if build not in self.recorded:
            path = self.directory / f"{build}.msgpack"
            record("--wall", "--heap", "--collect-at-exit", "--alloc-interval", "32k", "-o", path,
                   self.program(build))
            self.recorded[build] = path
        return self.recorded[build]
