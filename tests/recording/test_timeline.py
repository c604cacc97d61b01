"""The Chrome trace of real runs."""
import pytest

from chrome_trace import read_trace, seconds_in
from harness import facts, record, report_json


def test_trace_of_a_real_run_agrees_with_its_clocks_and_its_totals(hosts):
    truth = facts(record("--wall", "--", hosts.build("labels.c", api=True), "tenants").stdout)
    slices, counters = read_trace()
    assert seconds_in(slices["labels"], "work") > 0.8 * sum(truth.values())
    assert seconds_in(slices["labels"], "sleep_for") > 0.15
    totals = report_json()
    assert len(slices["Collections"]) == len(counters["Heap size"]) == totals["collections"] > 0
    assert seconds_in(slices["Collections"], "collection") == pytest.approx(
        totals["pause_seconds"], abs=1e-6 * totals["collections"])


def test_traced_calls_have_the_threads_own_track(hosts):
    host = hosts.build("labels.c", "-finstrument-functions", api=True)
    record("--calls=trace", "--", host, "nested")
    slices, _ = read_trace()
    assert [each.path[-2] for each in slices["labels"] if each.path[-1] == "work"] == [
        "nested", "annotated", "nested"]
    assert seconds_in(slices["labels"], "work") >= 0.15
    assert seconds_in(slices["labels (samples)"], "work") > 0.1
