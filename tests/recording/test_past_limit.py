"""Once a limit has ended the recording, the program runs as it does alone."""
import pytest

from harness import facts, folded, record, run, sampling_error, under

EVERYTHING = ("--heap", "--collect-at-exit", "--wall", "--alloc-interval", "16K")
COUNTING = (*EVERYTHING, "--calls=lines")


@pytest.fixture
def host(hosts):
    return hosts.build("past_limit.c", api=True)


@pytest.mark.parametrize("options", [EVERYTHING, COUNTING], ids=["sampling", "counting"])
@pytest.mark.parametrize("who, limit", [("parent", ("--duration", "100ms")),
                                        ("parent", ("--max-samples", 5)),
                                        ("child", ("--duration", "100ms"))], ids=str)
def test_nothing_goes_on(host, options, who, limit):
    assert record(*options, *limit, host, who, 1000).stdout == run(host, who, 0).stdout


def test_the_host_notices_all_of_it_without_a_limit(host):
    alone = facts(run(host, "parent", 0).stdout)
    recorded = facts(record(*COUNTING, host, "parent", 0).stdout)
    assert all(value > alone.get(name, 0) for name, value in recorded.items())
    assert set(recorded) == {*alone, "collected_at_exit"}


def test_the_api_still_records(host):
    grown = facts(record("--duration", "100ms", host, "api", 1000).stdout)["grown"]
    assert abs(under(folded("alloc", "samples.msgpack"), "grow") - grown) < sampling_error(
        grown, 512 << 10)
