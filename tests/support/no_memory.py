"""Runs a command again and again, each time failing another of its allocations."""
import itertools
import re
from pathlib import Path

from harness import RT_REPORT, run

CALLERS = Path("allocation-failed")
OUTPUT = Path("out")


def failed_callers():
    frames = re.findall(r"^(.*)\((\w*)\+(0x\w+)\)", CALLERS.read_text(), re.MULTILINE)[1:]
    return " < ".join(symbol or run("addr2line", "-fe", file, offset).stdout.split()[0]
                      for file, symbol, offset in frames)


def check_each_failure(hosts, command, is_acceptable, record_of_failures="failed-allocations"):
    """Returns how many allocations it failed. Sweeps that share a record repeat no failure."""
    library = hosts.build("fail_allocation.c", "-shared", "-fPIC", libs=())
    faults = []
    for count in itertools.count():
        CALLERS.unlink(missing_ok=True)
        OUTPUT.unlink(missing_ok=True)
        # With MALLOC_PERTURB_, memory that was freed or never filled does not pass for data.
        result = run(*command, status=None, env={
            "LD_PRELOAD": str(library), "FAILED_ALLOCATIONS": str(record_of_failures),
            "MALLOC_PERTURB_": "165"})
        if not CALLERS.exists():
            break
        if not is_acceptable(result):
            faults.append(f"status {result.returncode}, {result.stderr[:80]!r}: {failed_callers()}")
    assert result.returncode == 0, result.stderr
    assert not faults, "\n".join(faults)
    return count


def check_report_is_right_or_refused(hosts, *arguments):
    command = (RT_REPORT, *arguments, "-o", OUTPUT)
    warnings = run(*command).stderr
    right = OUTPUT.read_bytes()

    def is_acceptable(result):
        if result.returncode == 0:
            # Names that were sought after the fact are extras, which a report can do without.
            return "Memory ran out while" in result.stderr or (
                OUTPUT.read_bytes() == right and result.stderr == warnings)
        return result.returncode == 2 and "memory" in result.stderr.lower() and not OUTPUT.exists()

    # Most of a report's allocations are in loading, which need not be swept for every view.
    check_each_failure(hosts, command, is_acceptable, hosts.directory / "failed-allocations")
