"""What GC_realloc moves after the last collection is still live."""
import pytest

from collectors import STATIC, bound_collector
from harness import facts, folded, record, sampling_error, under


@pytest.mark.parametrize("collector", ["shared", "bound", "static"])
def test_a_moved_survivor_is_followed(hosts, collector):
    host = hosts.build("reallocates.c", libs=STATIC if collector == "static" else ("-lgc",))
    env = bound_collector() if collector == "bound" else {}
    truth = facts(record("--alloc-interval", 1, host, env=env).stdout)
    live = folded("live")
    assert under(live, "append") == truth["buffer"]
    assert under(live, "resize_records") == truth["records"]
    assert under(live, "use_scratch") == 0
    assert under(folded("live", "--at", "peak"), "resize_records") == truth["records_before"]


def test_small_objects_stay_when_their_replacements_are_not_sampled(hosts):
    host = hosts.build("reallocates.c")
    truth = facts(record("--alloc-interval", "16K", "--seed", 1, host).stdout)
    live = folded("live")
    error = sampling_error(truth["records"], 16384)
    assert under(live, "append") == truth["buffer"]
    records = under(live, "resize_records")
    assert truth["records_before"] - error < records < truth["records"] + error
