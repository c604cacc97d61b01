"""--base and --fail-if, on real runs."""
import pytest

from harness import gate, record, report_json, sampling_error


def test_identical_runs_pass_and_a_regression_fails(hosts):
    program = hosts.build("regressing.c")
    for pair in range(20):
        old, new = f"old{pair}.msgpack", f"new{pair}.msgpack"
        record("-o", old, program)
        record("-o", new, program)
        assert "passed" in gate("alloc+5%", base=old, new=new, status=0)
    record("-o", "old.msgpack", program)
    record("-o", "new.msgpack", hosts.build("regressing.c", "-O1"), "regress")
    assert "exact count" in gate("alloc+5%", status=1)
    total = report_json("--base", "old.msgpack", "new.msgpack")["difference"]["alloc"]["total"]
    assert total["after"] / total["before"] == pytest.approx(1.2, abs=0.02)


def test_the_regressing_site_is_named(hosts):
    interval, site_bytes = 32768, 200000 * 128
    record("--alloc-interval", interval, "-o", "old.msgpack", hosts.build("regressing.c"))
    record("--alloc-interval", interval, "-o", "new.msgpack", hosts.build("regressing.c", "-O1"),
           "regress")
    difference = report_json("alloc", "--base", "old.msgpack", "new.msgpack")["difference"]
    worst = difference["alloc"]["functions"][0]
    assert worst["name"] == "render_orders"
    assert abs(worst["self"]["change"] - site_bytes) < sampling_error(3 * site_bytes, interval)
    assert "sampling noise" in gate("alloc+5%", "--focus", "render_orders", status=1)
