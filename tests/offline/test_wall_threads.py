"""Wall time leads with the threads that work."""
from harness import report, report_json
from synthetic import THREAD, Profile

BLOCKED = 16
MS = 10**6


def write(*waits, work_ms=0):
    """Each wait is a thread, its function and milliseconds. The thread "main" is the main one."""
    with Profile("profile.msgpack", wall=1) as profile:
        profile.thread = lambda name, process: profile.define(
            THREAD, profile.process(process), process + (name != "main") * profile.string(name),
            name)
        for thread, function, ms in waits:
            profile.wall(["start", function], ms * MS, thread=thread, flags=BLOCKED)
        if work_ms:
            profile.cpu(["start", "compute"], work_ms * MS, thread="worker")


def wall_lines():
    lines = report().split("\n")
    first = next(number for number, line in enumerate(lines) if line.startswith("Wall"))
    return [" ".join(line.split()) for line in lines[first:lines.index("", first)]]


def test_idle_threads_are_set_apart():
    write(("helper", "listen", 2400), ("main", "join", 2400), ("worker", "fetch", 600),
          work_ms=1800)
    assert wall_lines() == [
        "Wall 3 threads summed: 1.8 s running, 600 ms waiting, 4.8 s in 2 idle",
        "75% compute app.c:1", "25% fetch app.c:1 waiting"]
    assert report_json()["wall_threads"] == {"count": 3, "idle_count": 2, "running_seconds": 1.8,
                                             "waiting_seconds": 0.6, "idle_seconds": 4.8}
    for layout in ([], ["--tree"]):
        working, idle = report("wall", *layout).split("Idle threads")
        assert "compute" in working and "listen" not in working and "listen" in idle
        assert "Total time: 7.20 seconds" in idle and "3 threads summed" in idle
    assert report_json("wall")["total"] == 7200 * MS


def test_a_program_that_only_waits_leads_with_its_main_thread():
    write(("helper", "listen", 2400), ("main", "nap", 2000), work_ms=1)
    assert wall_lines()[1] == "100% nap app.c:1 waiting"


def test_a_chosen_thread_is_never_idle():
    write(("helper", "listen", 2400), work_ms=1800)
    assert report_json("--thread", "helper")["sites"]["wall"][0]["name"] == "listen"
    assert "Idle" not in report("wall", "--thread", "helper")
