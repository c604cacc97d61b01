"""What types and named holders add to a heap snapshot."""
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Iterator

import msgpack

from figures import repeat, show
from harness import API_FLAGS, BUILD, RT_RECORD, facts
from programs import HERE, build
from turns import Words

SNAPSHOT_RECORDS = range(32, 39)
ENTRIES = 2e5


def snapshot_cost(recorder: Path, program: Words, path: Path) -> list[float]:
    """The CPU time of one snapshot, that of its own process alone, and its bytes in the file."""
    output = subprocess.check_output(
        [str(word) for word in (recorder, "-q", "--hz", 0, "-o", path, *program)],
        stdin=subprocess.DEVNULL, text=True)
    with path.open("rb") as file:
        _, *records = msgpack.Unpacker(file)
    seconds = facts(output)
    return [seconds["pause"] + seconds["writing"], seconds["writing"],
            sum(len(msgpack.packb(fields)) for fields in records if fields[0] in SNAPSHOT_RECORDS)]


def without_plugins(directory: Path) -> Path:
    for folder in ("bin", "lib"):
        shutil.copytree(BUILD / folder, directory / folder, symlinks=True,
                        ignore=shutil.ignore_patterns("guile*.so", "ecl.so"))
    return directory / "bin" / "rt-record"


def programs(scratch: Path, entries: int) -> dict[str, Words]:
    timer = build("timed_snapshot", "-shared", "-fPIC", *API_FLAGS, "-lm")
    for name in ("ledger.scm", "ledger.lisp"):
        shutil.copy(HERE / "workloads" / name, scratch)
    for words in (["guile", "-c", '(compile-file "ledger.scm" #:output-file "ledger.go")'],
                  ["ecl", "--norc", "--eval", '(ext:quit (if (compile-file "ledger.lisp") 0 1))']):
        subprocess.run(words, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
    library = shutil.copy(timer, scratch / "timer.so")
    return {"Guile": ["guile", "-c", f"""(load-compiled "{scratch}/ledger.go") (main {entries})
                      (dynamic-call "timed_snapshot" (dynamic-link "{library}"))"""],
            "ECL": ["ecl", "--norc", "--load", scratch / "ledger.fas", "--eval", f"""(progn
                    (main {entries})
                    (si:call-cfun (si:find-foreign-symbol "timed_snapshot" "{library}"
                                                          :pointer-void 0) :void nil nil)
                    (ext:quit 0))"""]}


def types(scale: float) -> None:
    """a heap snapshot with a plugin's types and holders, and without the plugin"""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        recorders = (RT_RECORD, without_plugins(scratch))

        def measure(program: Words) -> Iterator[list[float]]:
            typed, plain = (snapshot_cost(each, program, scratch / "heap") for each in recorders)
            yield [ours / theirs for ours, theirs in zip(typed, plain)]

        for runtime, program in programs(scratch, round(ENTRIES * scale)).items():
            time, writing, size = repeat(lambda: measure(program), 25 * scale, fewest=3)
            show(f"{runtime}: CPU time", time.text(), "1.25")
            show(f"{runtime}: CPU time of writing it, without the pause", writing.text())
            show(f"{runtime}: bytes in the file", size.text(), "1.25")
