"""Wrappers and the gate, on real programs that count their own bytes."""
import pytest

from harness import facts, gate, record, report_json, sampling_error

INTERVAL = 16384


def test_callers_are_found_behind_wrappers(hosts):
    truth = facts(record("--alloc-interval", INTERVAL, "--heap", "--collect-at-exit",
                         hosts.build("wrapped.c"), 300).stdout)
    sites = {site["name"]: site["self"] for site in report_json()["sites"]["alloc"]}
    for name, size in truth.items():
        assert abs(sites[name] - size) < sampling_error(size, INTERVAL)
    assert report_json("live")["sites"][0]["caller"] == "make_rows"
    assert "<- make_rows" in report_json("why")["holders"][0]["sites"][0]["site"]


def test_the_gate_takes_live_data_from_snapshots(hosts):
    for path, names in (("old.msgpack", 10), ("new.msgpack", 300)):
        truth = facts(record("--heap", "--collect-at-exit", "-o", path, hosts.build("wrapped.c"),
                             names).stdout)
    verdict = gate("live+2%", status=0)
    assert "passed" in verdict and "from heap snapshots" in verdict
    total = report_json("--base", "old.msgpack", "new.msgpack")["difference"]["live"]["total"]
    assert total["after"] == pytest.approx(truth["make_rows"], rel=0.02)


@pytest.mark.parametrize("interval", ["512K", "0"])
@pytest.mark.parametrize("ending", ["_exit", "exec", "kill"])
def test_the_exact_count_holds_however_workers_end(hosts, ending, interval):
    output = record("--alloc-interval", interval, hosts.build("abrupt_workers.c"), ending).stdout
    counted = sum(map(int, output.split()))
    assert report_json()["gc_allocated_bytes"] == pytest.approx(counted, rel=0.005)
