"""Makes the fuzzers' first inputs from real recordings: seeds.py DIRECTORY"""
import mmap
import os
import re
import secrets
import shutil
import socket
import struct
import sys
from pathlib import Path

from harness import SOURCE, Hosts, finish, record, report, start

# As in ring.c and runtime/ring.h.
COUNTERS_BYTES = 256
RING_HEADER_BYTES = 4096

USUAL = ["--hz", "500", "--alloc-interval", "64K", "--collect-at-exit"]
MODES = {"plain": [], "wall": ["--wall"], "heap": ["--heap"], "counts": ["--calls"],
         "trace": ["--calls=trace,cpu,memory,memo"], "lines": ["--calls=lines"]}
TEXTS = ["512KiB", "0.5M", "250ms", "1.5h", "997", "alloc+5%,cpu+20ms,live+1M", "env=a,hostname=é",
         "-qo\nout\n--hz=100\n--calls=trace,cpu\n--ring-size\n5K\n--rotate\n1s\n--\nprogram"]


def agent_variables(options: list[str]) -> dict[str, str]:
    lines = record(*options, "-o", os.devnull, "env").stdout
    return dict(re.findall(r"^(LD_PRELOAD|RTPROF_\w+)=(.*)$", lines, re.MULTILINE))


def capture_ring(host: Path, options: list[str]) -> bytes:
    """Takes the recorder's place and drains nothing, so the ring keeps all that was written."""
    name = f"rtprof-{os.geteuid()}-{secrets.token_hex(8)}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind("\0" + name)
        listener.listen()
        listener.settimeout(60)
        process = start(host, env={**agent_variables(options), "RTPROF_RECORDER": name})
        with listener.accept()[0] as connection:
            descriptors = socket.recv_fds(connection, 4096, 1)[1]
    finish(process)
    with open(descriptors[0], "r+b") as file, mmap.mmap(file.fileno(), 0) as ring:
        used, = struct.unpack_from("Q", ring)
        counters = ring[8:8 + COUNTERS_BYTES].ljust(COUNTERS_BYTES, b"\0")
        return counters + ring[RING_HEADER_BYTES:RING_HEADER_BYTES + used]


def main(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    for target in ("report", "ring", "text", "scratch"):
        (directory / target).mkdir(parents=True)
    host = Hosts(directory / "scratch").build(str(SOURCE / "tests/fuzz/seed_host.c"),
                                              "-finstrument-functions", api=True)
    output = directory / "scratch/profile.msgpack"
    # More than there are views, or formats; report.c takes each choice modulo their number.
    choices = range(16)
    for mode, options in MODES.items():
        record(*USUAL, *options, "-o", output, host)
        report(output)
        for number in choices:
            for choice in [(number, 0, 0), (number, 1, number), (1, number, 0)]:
                (directory / f"report/{mode}-{bytes(choice).hex()}").write_bytes(
                    bytes(choice) + output.read_bytes())
        if mode != "heap":
            (directory / f"ring/{mode}").write_bytes(capture_ring(host, USUAL + options))
    for number, text in enumerate([*TEXTS, agent_variables(USUAL)["RTPROF_SETTINGS"]]):
        (directory / f"text/{number}").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
