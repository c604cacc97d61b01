"""Writes valid profiles with chosen names, stacks and samples, without running anything.

    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", "parse"], weight_ns=1000000)
        kept = profile.allocation(["main", "grow"], 4096)
        profile.collection(["main"])

A stack is a list of frames, root first. A frame is a name, a Frame, or a tuple of those, outermost
first, that were inlined into one another. As a script: synthetic.py OUTPUT SAMPLES STACKS
"""
import random
import sys
from collections import namedtuple

import msgpack

(CPU, WALL, ALLOCATION, COLLECTION, DEATHS, CARRIED, STRING, MODULE, FUNCTION, LOCATION, STACK,
 PROCESS, THREAD, THREAD_NAME, CONTEXT, TOTALS, WARNING, END) = range(1, 19)
CALLS, RESIDENT = 64, 115

Frame = namedtuple("Frame", "name file line roles module", defaults=("app.c", 1, 0, "/opt/app"))

COLLECTION_FIELDS = ("pause_ns longest_pause_ns stop_ns mark_ns restart_ns sweep_ns heap_bytes "
                     "free_bytes unmapped_bytes allocated_bytes reclaimed_bytes "
                     "resident_bytes").split()


class Profile:
    """Samples take `thread` (a name), `process` (a pid), `labels` (a dict), `flags`, and `dt_us`
    since the previous one. Text may be bytes, which are written as they are."""

    def __init__(self, path, command="app", hz=1000, alloc_interval=1, version=1,
                 start_unix_ns=1700000000 * 10**9, caps_live=0, **settings):
        self.file = open(path, "wb")
        self.packer = msgpack.Packer(use_bin_type=False)
        self.command = command
        self.ids = {kind: {} for kind in range(STRING, CONTEXT + 1)}
        self.samples = self.objects = self.collections = 0
        self.file.write(self.packer.pack({
            "magic": "rtprof", "version": version, "writer": "synthetic",
            "start_unix_ns": start_unix_ns, "command": command, "caps_live": caps_live,
            "settings": {"hz": hz, "alloc_interval": alloc_interval, **settings}}))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def write(self, kind, *fields):
        """Any record, valid or not."""
        self.file.write(self.packer.pack([kind, *fields]))

    def define(self, kind, *fields):
        known = self.ids[kind]
        if fields not in known:
            known[fields] = len(known) + 1
            self.write(kind, known[fields], *fields)
        return known[fields]

    def string(self, text):
        return self.define(STRING, text) if text else 0

    def module(self, path):
        return self.define(MODULE, self.string(path), 0, int(path == "/opt/app"))

    def function(self, frame):
        return self.define(FUNCTION, self.string(frame.name), self.string(frame.file), 1,
                           self.module(frame.module), 0, frame.roles)

    def location(self, frame):
        inlined = frame if type(frame) is tuple else (frame,)
        frames = [each if isinstance(each, Frame) else Frame(each) for each in reversed(inlined)]
        lines = tuple(number for each in frames
                      for number in (self.function(each), self.string(each.file), each.line))
        return self.define(LOCATION, self.module(frames[-1].module),
                           0x1000 * lines[-3] + lines[-1], lines)

    def stack(self, frames):
        """The stack's id, which samples accept in place of the frames."""
        if isinstance(frames, int):
            return frames
        node = 0
        for frame in frames:
            node = self.define(STACK, node, self.location(frame))
        return node

    def process(self, pid=100):
        is_new = (pid, 1, self.command) not in self.ids[PROCESS]
        process = self.define(PROCESS, pid, 1, self.command)
        if is_new:
            self.write(TOTALS, process, {"collector_version": 0x80202})
        return process

    def thread(self, name="main", process=100):
        return self.define(THREAD, self.process(process), 100 + self.string(name), name)

    def context(self, thread="main", process=100, labels=None, flags=0):
        thread_id = self.thread(thread, process)
        pairs = tuple(self.string(text) for pair in (labels or {}).items() for text in pair)
        return self.define(CONTEXT, thread_id, 0, flags, pairs)

    def sample(self, kind, frames, *fields, dt_us=1000, **context):
        self.write(kind, dt_us, self.context(**context), self.stack(frames), *fields)
        self.samples += 1

    def cpu(self, frames, weight_ns=1000000, **context):
        self.sample(CPU, frames, weight_ns, **context)

    def wall(self, frames, weight_ns=1000000, **context):
        self.sample(WALL, frames, weight_ns, **context)

    def allocation(self, frames, size_bytes, interval_bytes=1, **context):
        """Returns the object's id. It is live from the next collection until `deaths` names it."""
        self.sample(ALLOCATION, frames, size_bytes, interval_bytes, **context)
        self.objects += 1
        return self.objects

    def deaths(self, objects, process=100):
        self.write(DEATHS, self.process(process), 0, list(objects))

    def collection(self, frames, **options):
        """Takes any of COLLECTION_FIELDS besides the usual options."""
        self.collections += 1
        figures = [options.pop(name, 0) for name in COLLECTION_FIELDS]
        self.sample(COLLECTION, frames, self.collections, *figures, **options)

    def calls(self, frames, count=1, wall_ns=1000, thread="main"):
        """Exact calls from each frame to the next."""
        thread_id = self.thread(thread)
        locations = [self.location(frame) for frame in frames]
        for caller, callee in zip([0, *locations], locations):
            self.write(CALLS, thread_id, caller, callee, 0, 0, caller, 0, count, [wall_ns], [])

    def totals(self, process=100, **counters):
        self.write(TOTALS, self.process(process), counters)

    def close(self, ended=True):
        if ended and not self.file.closed:
            self.write(END, 1000, {"complete": 1, "has_status": 1, "exit_status": 0,
                                   "attempted_records": self.samples})
        self.file.close()


def write_many(path, samples, stacks, seed=1):
    """CPU samples over exactly min(samples, stacks) distinct stacks."""
    generator = random.Random(seed)
    with Profile(path) as profile:
        # Stack N extends stack N // 6, so depth grows with the logarithm, and siblings differ.
        locations = [profile.location(f"function_{number}") for number in range(3000)]
        nodes = [profile.stack(["main"])]
        for number in range(1, stacks):
            nodes.append(profile.define(STACK, nodes[number // 6], locations[number % 3000]))
        context = profile.context()
        for number in range(samples):
            node = nodes[number] if number < stacks else generator.choice(nodes)
            profile.write(CPU, 1000, context, node, 1000000)
        profile.samples += samples


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit("usage: synthetic.py OUTPUT SAMPLES STACKS")
    write_many(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
