"""Finds the detached recorder of a test's own recording."""
from pathlib import Path

from harness import RT_RECORD, wait_until


def state_of(pid):
    """Its letter in /proc, or "" once it has been reaped."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return ""


def recorders():
    """Those that work in this test's own directory, and have detached."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if ((folder / "exe").samefile(RT_RECORD) and (folder / "cwd").samefile(".")
                    and (folder / "fd/1").samefile("/dev/null")):
                found.append(int(folder.name))
        except OSError:
            pass
    return found


def recorder_pid():
    wait_until(recorders)
    pid, = recorders()
    return pid
