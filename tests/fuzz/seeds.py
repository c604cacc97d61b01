"""Makes the fuzzers' first inputs from real recordings: seeds.py DIRECTORY"""
import contextlib
import os
import re
import secrets
import select
import shutil
import socket
import struct
import sys
from pathlib import Path

from harness import SOURCE, Hosts, finish, record, report, start

# As in ring.c, request.c, protocol/ring.h and protocol/channel.h.
COUNTERS_BYTES = 256
RING_HEADER_BYTES = 4096
REQUEST_HEAD_BYTES = 48
REPLY_BYTES = 1024

USUAL = ["--hz", "500", "--alloc-interval", "64K", "--collect-at-exit"]
MODES = {"plain": [], "wall": ["--wall"], "heap": ["--heap"], "counts": ["--calls"],
         "trace": ["--calls=trace,cpu,memory,memo"], "lines": ["--calls=lines"]}
PERF_MAP = "1000 40 first\n0x1020 0x100 LazyCompile:*over laps.js:3\nffffffffffffff00 ff é\n2000 8"
TEXTS = ["512KiB", "0.5M", "250ms", "1.5h", "997", "alloc+5%,cpu+20ms,live+1M", "env=a,hostname=é",
         "-qo\nout\n--hz=100\n--calls=trace,cpu\n--ring-size\n5K\n--rotate\n1s\n--\nprogram"]


def agent_variables(options: list[str]) -> dict[str, str]:
    lines = record(*options, "-o", os.devnull, "env").stdout
    return dict(re.findall(r"^(LD_PRELOAD|RTPROF_\w+)=(.*)$", lines, re.MULTILINE))


def capture(host: Path, options: list[str]) -> list[tuple[bytes, bytes]]:
    """Takes the recorder's place. Gives each request that came with shared memory, and what that
    held in the end. The first has the ring."""
    name = f"rtprof-{os.geteuid()}-{secrets.token_hex(8)}"
    requests = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind("\0" + name)
        listener.listen()
        process = start(host, env={**agent_variables(options), "RTPROF_RECORDER": name})
        while select.select([listener], [], [], 0.1)[0] or process.poll() is None:
            if select.select([listener], [], [], 0)[0]:
                with listener.accept()[0] as connection:
                    requests.append(socket.recv_fds(connection, 4096, 2)[:2])
                    with contextlib.suppress(BrokenPipeError):
                        connection.send(bytes(REPLY_BYTES))
    finish(process)
    return [(request, os.pread(fds[0], os.fstat(fds[0]).st_size, 0))
            for request, fds in requests if fds]


def request_input(request: bytes, memory: bytes) -> bytes:
    offsets = {found.start() & ~7 for found in re.finditer(b"[^\0]", memory)}
    return request[:REQUEST_HEAD_BYTES] + struct.pack("I", len(memory)) + b"".join(
        struct.pack("I8s", offset, memory[offset:offset + 8]) for offset in sorted(offsets))


def ring_input(ring: bytes) -> bytes:
    """Nothing drained it, so it has all that was written."""
    used, = struct.unpack_from("Q", ring)
    return ring[16:16 + COUNTERS_BYTES] + ring[RING_HEADER_BYTES:RING_HEADER_BYTES + used]


def main(directory: Path) -> None:
    shutil.rmtree(directory, ignore_errors=True)
    for target in ("perf_map", "report", "request", "ring", "snapshot", "text", "scratch"):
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
        (_, ring), *others = capture(host, USUAL + options)
        (directory / f"ring/{mode}").write_bytes(ring_input(ring))
        for number, (request, memory) in enumerate(others):
            target, seed = (("snapshot", memory) if mode == "heap"
                            else ("request", request_input(request, memory)))
            (directory / target / f"{mode}-{number}").write_bytes(seed)
    (directory / "perf_map/lines").write_text(PERF_MAP)
    for number, text in enumerate([*TEXTS, agent_variables(USUAL)["RTPROF_SETTINGS"]]):
        (directory / f"text/{number}").write_text(text)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
