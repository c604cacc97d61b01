"""stopwatch.py RESULT PEERS COMMAND...: runs a command, and writes what it cost to RESULT.

It first waits until PEERS stopwatches are ready in RESULT's folder, so that they start together
whatever each had to prepare.
"""
import json
import os
import sys
import time
from pathlib import Path


def main() -> int:
    result, peers, command = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    result.with_suffix(".ready").touch()
    while len(list(result.parent.glob("*.ready"))) < peers:
        time.sleep(0.005)
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    result.write_text(json.dumps({"wall": time.perf_counter() - start,
                                  "cpu": usage.ru_utime + usage.ru_stime,
                                  "peak_bytes": usage.ru_maxrss * 1024}))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main())
