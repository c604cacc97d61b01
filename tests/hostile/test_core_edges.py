"""Rare but legal things that a host does around forks, signals and cancellation."""
import pytest

from harness import facts, record, report_json, run


@pytest.fixture
def host(hosts):
    return hosts.build("core_edges.c", "-U_FORTIFY_SOURCE", "-D_FORTIFY_SOURCE=2", api=True)


@pytest.mark.parametrize("scenario",
                         ["fork_beside_loader", "collect_during_handler", "wait_with_mask"])
def test_the_host_finishes_as_it_does_unprofiled(host, scenario):
    run(host, scenario)
    record(host, scenario)
    assert report_json()["complete"]


@pytest.mark.parametrize("scenario", ["cancelled", "collect_during_earlier_handler"])
def test_the_host_finishes_under_the_api(host, scenario):
    assert run(host, scenario, timeout=60).stderr == ""
    assert report_json("samples.msgpack")["complete"]


def test_a_library_is_not_unloaded_under_the_collector(host):
    for _ in range(8):
        record("--hz", 10000, host, "unload_beside_collections")


def test_two_recordings_at_nearly_one_rate_both_see_the_time(host):
    spent = sampled = 0
    for _ in range(12):
        spent += facts(record(host, "nearly_the_default_rate").stdout)["seconds"]
        sampled += report_json("samples.msgpack")["cpu_seconds"]
    assert sampled == pytest.approx(spent, rel=0.08)
