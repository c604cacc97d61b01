"""What a report says about its own figures."""
import pytest

from harness import RT_REPORT, report_json, run
from synthetic import END, Profile


def write_short_profile():
    with Profile("profile.msgpack", alloc_interval=4096) as profile:
        profile.cpu(["main"])
        profile.allocation(["main"], 64, 4096)
        profile.totals(gc_allocated_bytes=4096)


@pytest.mark.parametrize("view, said, unsaid", [
    ("cpu", "Only 1 CPU sample;", "allocation"), ("alloc", "Only 1 allocation sample;", "CPU")])
def test_a_table_doubts_only_its_own_measure(view, said, unsaid):
    write_short_profile()
    warnings = run(RT_REPORT, view).stderr
    assert said in warnings and unsaid not in warnings
    assert len([text for text in report_json(view)["warnings"] if "Only 1" in text]) == 2


@pytest.mark.parametrize("snapshot_cpu_ns, is_doubted", [(0, True), (10**9, False)])
def test_the_time_of_snapshots_is_not_missed_in_the_samples(snapshot_cpu_ns, is_doubted):
    profile = Profile("profile.msgpack")
    profile.cpu(["main"], 10**9)
    profile.totals(snapshot_cpu_ns=snapshot_cpu_ns)
    profile.write(END, 1000, {"complete": 1, "attempted_records": 1, "program_cpu_ns": 2 * 10**9})
    profile.close(ended=False)
    assert ("the kernel charged" in " ".join(report_json()["warnings"])) == is_doubted
