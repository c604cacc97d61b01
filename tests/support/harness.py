"""Builds host programs, runs the commands, and reads what they wrote."""
import json
import math
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import msgpack
import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("RTPROF_BUILD", SOURCE / "build")).resolve()
RT_RECORD = BUILD / "bin" / "rt-record"
RT_REPORT = BUILD / "bin" / "rt-report"
HOSTS = SOURCE / "tests" / "hosts"
API_FLAGS = [f"-I{SOURCE}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lrtprof",
             "-lrtprof-agent"]
SANITIZED = "RTPROF_SANITIZED" in os.environ
MACHINE = os.uname().machine
PATIENCE = 5 if "RTPROF_EMULATED" in os.environ else 1
TICK = 0.004  # the kernel's, in seconds


def start(*command, env=None, **options):
    """Starts a command in a process group of its own; `env` adds to the environment."""
    for stream in ("stdout", "stderr"):
        options.setdefault(stream, subprocess.PIPE)
    options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.Popen([str(word) for word in command], env={**os.environ, **(env or {})},
                            text=True, errors="surrogateescape", start_new_session=True, **options)


def finish(process, status=0, timeout=120):
    """Waits for it, and kills its group if it hangs. `status` None accepts any exit status."""
    try:
        stdout, stderr = process.communicate(timeout=timeout * PATIENCE)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        pytest.fail(f"hung: {process.args}")
    if status is not None:
        assert process.returncode == status, f"{process.args}\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run(*command, status=0, timeout=120, **options):
    return finish(start(*command, **options), status, timeout)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds * PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def record(*arguments, **options):
    """rt-record, into profile.msgpack unless the arguments say otherwise."""
    return run(RT_RECORD, "-q", *arguments, **options)


def report(*arguments, **options):
    return run(RT_REPORT, *arguments, **options).stdout


def report_json(*arguments):
    return json.loads(report("--format", "json", *arguments))


def folded(view, *arguments):
    """Stacks as tuples, root first, with their values."""
    stacks = {}
    for line in report(view, "--format", "folded", *arguments).splitlines():
        frames, value = line.rsplit(" ", 1)
        key = tuple(frames.split(";"))
        stacks[key] = stacks.get(key, 0) + int(value)
    return stacks


def under(stacks, function):
    """The value of the stacks that pass through `function`."""
    return sum(value for frames, value in stacks.items() if function in frames)


def records(path="profile.msgpack"):
    """The header and the records, as Python's msgpack module reads them."""
    with open(path, "rb") as file:
        return list(msgpack.Unpacker(file, raw=False))


def facts(output):
    """What a host printed as "name value" lines."""
    pairs = (line.split() for line in output.splitlines())
    return {pair[0]: float(pair[1]) for pair in pairs
            if len(pair) == 2 and pair[1].replace(".", "", 1).isdigit()}


def sampling_error(truth, period):
    """Five standard errors of a total that is sampled at random, once in `period`."""
    return 5 * math.sqrt(truth * period) + period


def about(seconds, within=0.1):
    """For a time from a periodic clock, which is off by a few periods and not by chance. Too short
    a time for that margin is a fault of the test."""
    assert within <= 0.15 and seconds * within >= 4 * TICK
    return pytest.approx(seconds, rel=within)


def needs(program, remedy="tools/dev test installs it"):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is missing; {remedy}")


class Hosts:
    """Compiles the programs in tests/hosts, once each."""

    def __init__(self, directory):
        self.directory = directory
        self.built = {}

    def build(self, source, *flags, api=False, libs=("-lgc",)):
        key = (source, flags, api, tuple(libs))
        if key not in self.built:
            output = self.directory / str(len(self.built)) / Path(source).stem
            output.parent.mkdir(exist_ok=True)
            compiler = "c++" if source.endswith(".cc") else "cc"
            run(compiler, "-O2", "-g", "-pthread", "-D_GNU_SOURCE", f"-I{HOSTS}", HOSTS / source,
                "-o", output, *flags, *(API_FLAGS if api else []), *libs)
            self.built[key] = output
        return self.built[key]


def gate(rule, *options, status, base="old.msgpack", new="new.msgpack"):
    return run(RT_REPORT, "--base", base, "--fail-if", rule, *options, new, status=status).stderr


def by_root(stacks):
    return {root: under(stacks, root) for root in {frames[0] for frames in stacks}}
