"""Stacks against the chains of calls that the host knows it made."""
from collections import Counter

import pytest

from harness import folded, record

STEPS = {"left", "right", "stretch"}


@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",), ("-O0",)])
def test_a_stack_is_never_taken_for_a_similar_earlier_one(hosts, flags):
    printed = record("--hz", 0, "--alloc-interval", 1, hosts.build("wander.c", *flags)).stdout
    recorded = Counter()
    for frames, size in folded("alloc", "--focus", "re:^(left|right|stretch)$").items():
        assert frames[0] == "_start"
        recorded[" ".join(frame for frame in frames if frame in STEPS)] += size // 16
    made = Counter(printed.splitlines())
    # The collector gives a larger object now and then, so a chain may seem to have one more.
    assert recorded.keys() == made.keys() and not made - recorded
