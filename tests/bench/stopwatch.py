"""stopwatch.py RESULT COMMAND...: runs a command, and writes what it cost to RESULT.

It adopts the processes that the command detaches, such as a recorder, waits for them too, and
counts their CPU time. When it is told to end, or its parent dies, it kills them all.
"""
import ctypes
import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

from descendants import descendants, signal_all

PR_SET_PDEATHSIG = 1
PR_SET_CHILD_SUBREAPER = 36
TIMEOUT_SECONDS = 1200


def main() -> int:
    result, command = Path(sys.argv[1]), sys.argv[2:]
    for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: signal_all(descendants(os.getpid()), signal.SIGKILL))
    signal.alarm(TIMEOUT_SECONDS)
    for option, value in ((PR_SET_PDEATHSIG, signal.SIGTERM), (PR_SET_CHILD_SUBREAPER, 1)):
        if ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value)) != 0:
            return 1
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    wall = time.perf_counter() - start
    usages = [usage]
    with suppress(ChildProcessError):
        while True:
            usages.append(os.wait4(-1, 0)[2])
    result.write_text(json.dumps({"wall": wall,
                                  "cpu": sum(one.ru_utime + one.ru_stime for one in usages),
                                  "peak_bytes": usage.ru_maxrss * 1024}))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main())
