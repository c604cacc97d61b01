"""The XHProf exports, as PHP reads them."""
import json

import pytest

from counting import INSTRUMENT, Calls
from harness import needs, record, report, report_json, run
from synthetic import CALLS, Profile


def unserialize(path):
    """As PHP reads it."""
    script = "echo json_encode(unserialize(file_get_contents($argv[1])));"
    return json.loads(run("php", "-r", script, path).stdout)


@needs("php")
def test_xhprof_in_both_forms(hosts):
    record("--calls=cpu,memory", hosts.build("calls.c", INSTRUMENT), "costs")
    data = json.loads(report("--format", "xhprof"))
    assert all(list(metrics) == ["ct", "wt", "cpu", "mu", "pmu"] for metrics in data.values())
    assert data["main()"] == data["main()==>main"]
    assert data["costs==>allocate_small"]["ct"] == 1000
    assert data["costs==>nap"]["wt"] == pytest.approx(Calls().functions["nap"]["wall_ns"] / 1e3,
                                                      abs=1)
    report("-o", "run.xhprof")
    assert unserialize("run.xhprof") == data


@needs("php")
def test_both_forms_of_xhprof_round_a_half_alike():
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main"])
        profile.write(CALLS, 1, 0, profile.location("main"), 0, 0, 0, 0, 1, [2500], [])
    assert report_json("calls")["calls"] == 1
    report("-o", "run.xhprof")
    assert unserialize("run.xhprof") == json.loads(report("--format", "xhprof"))
