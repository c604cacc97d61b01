"""Builds the programs that the benchmark runs, and says how to run them."""
import json
import subprocess
from pathlib import Path
from typing import Any, Callable

from harness import BUILD, RT_RECORD, RT_REPORT, SOURCE
from turns import Words
from workloads import timetable

HERE = Path(__file__).resolve().parent
BUILT = BUILD / "bench"
RECORD: Words = [RT_RECORD, "-q"]

Workload = Callable[[int], Words]  # the command that does so many steps


def build(name: str, *flags: str) -> Path:
    subprocess.run(["cc", "-O2", "-g", "-D_GNU_SOURCE", f"-I{SOURCE}/tests/hosts",
                    f"{HERE}/{name}.c", "-o", f"{BUILT}/{name}", *flags, "-Wl,--as-needed", "-lgc"],
                   check=True)
    return BUILT / name


def report_json(*words: str | Path) -> Any:
    return json.loads(subprocess.check_output([RT_REPORT, "--format", "json", *words],
                                              stderr=subprocess.DEVNULL))


def empty_handler(hz: int) -> Words:
    """A prefix under which a program gets the clock's signals and ignores them: the floor."""
    library = build("empty_handler", "-shared", "-fPIC")
    return ["env", f"LD_PRELOAD={library}", f"EMPTY_HANDLER_HZ={hz}"]


def guile() -> Workload:
    words = ["guile", "--no-auto-compile", "-c"]
    subprocess.run([*words, """((@ (system base compile) compile-file) (cadr (command-line))
                                #:output-file "formulas.go")""", HERE / "workloads/formulas.scm"],
                   cwd=BUILT, check=True)
    return lambda steps: [*words, f"(load-compiled (cadr (command-line))) (main {steps})",
                          BUILT / "formulas.go"]


def nix() -> Workload:
    return lambda steps: ["nix-instantiate", "--eval", "--readonly-mode", "--store", "dummy://",
                          "--arg", "steps", steps, HERE / "workloads/fleet.nix"]


def ecl() -> Workload:
    (BUILT / "routes.lisp").write_bytes((HERE / "workloads/routes.lisp").read_bytes())
    subprocess.run(["ecl", "--norc", "--eval", '(ext:quit (if (compile-file "routes.lisp") 0 1))'],
                   cwd=BUILT, check=True, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    return lambda steps: ["ecl", "--norc", "--load", BUILT / "routes.fas",
                          "--eval", f"(progn (main {steps}) (ext:quit 0))"]


def w3m() -> Workload:
    page = BUILT / "timetable.html"
    page.write_text(timetable.page())
    # -dump does the same layout, but keeps every page, so its heap would grow for a minute.
    return lambda steps: ["w3m", "-halfdump", "-cols", 200, *[page] * steps]


WORKLOADS: dict[str, Callable[[], Workload]] = {"Guile": guile, "Nix": nix, "ECL": ecl, "w3m": w3m}
