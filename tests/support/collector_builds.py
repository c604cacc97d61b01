"""Builds of the collector that Debian does not install. They are kept in the build directory."""
import os
import re
import shutil
from pathlib import Path

from harness import BUILD, run

KEPT = BUILD / "collectors"
# What the collector's own configure chooses on Linux.
DEFINES = """GC_THREADS PARALLEL_MARK THREAD_LOCAL_ALLOC GC_BUILTIN_ATOMIC ALL_INTERIOR_POINTERS
    GC_GCJ_SUPPORT ENABLE_DISCLAIM GC_ATOMIC_UNCOLLECTABLE JAVA_FINALIZATION NO_EXECUTE_PERMISSION
    USE_MMAP USE_MUNMAP HANDLE_FORK HAVE_DL_ITERATE_PHDR GC_DLL GC_VISIBILITY_HIDDEN_SET""".split()


def given_sources():
    """More source trees of the collector, such as its master branch, separated by colons."""
    return [Path(path).resolve() for path in os.environ.get("RTPROF_GC_SOURCES", "").split(":")
            if path]


def debian_source():
    """By apt, with the machine's own repositories but lists of its own."""
    folder = KEPT / "debian"
    if not (folder / "source/extra/gc.c").exists():
        shutil.rmtree(folder, ignore_errors=True)
        for name in ("lists/partial", "parts", "source"):
            (folder / name).mkdir(parents=True)
        apt = Path("/etc/apt")
        for path in [*apt.glob("sources.list"), *apt.glob("sources.list.d/*")]:
            text = path.read_text()
            if re.search(r"\bmain\b", text) and "debian" in text:
                text = re.sub(r"(?m)^(Types: +)?deb(?=\s).*?(?= \[| \w+[:+]|$)", r"\1deb-src", text)
                (folder / "parts" / path.name).write_text(text)
        options = [f"-oDir::{name}={folder / place}" for name, place in (
            ("Etc::sourcelist", "none"), ("Etc::sourceparts", "parts"), ("State::lists", "lists"),
            ("Cache", "."))]
        run("apt-get", *options, "-qq", "update", status=None, timeout=600)
        run("apt-get", *options, "-qq", "source", "--download-only", "libgc", cwd=folder)
        [archive] = folder.glob("libgc_*.orig.tar.[gx]z")
        run("tar", "xf", archive, "--strip-components=1", "-C", folder / "source")
        shutil.rmtree(folder / "lists")
    return folder / "source"


def compiled(source, compiler, *flags):
    """As one file, which is how its makefiles build a shared library, and what inlines most."""
    output = KEPT / re.sub(r"\W+", "-", f"{source} {compiler} {' '.join(flags)}") / "gc.o"
    newest = max(path.stat().st_mtime for path in source.rglob("*.[ch]"))
    if not output.exists() or output.stat().st_mtime < newest:
        output.parent.mkdir(parents=True, exist_ok=True)
        run(compiler, "-O2", "-w", "-c", "-fvisibility=hidden", *flags, f"-I{source}/include",
            *(f"-D{name}" for name in DEFINES), source / "extra/gc.c", "-o", output, timeout=600)
    return output


def stripped_library(code, *flags):
    """Returns its folder."""
    run("cc", "-shared", "-s", "-Wl,-soname,libgc.so.1", *flags, code, "-o", "libgc.so.1")
    return Path.cwd()
