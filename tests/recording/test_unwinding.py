"""Stacks against the chains of calls that the host knows it made."""
from collections import Counter

import pytest

from harness import HOSTS, folded, record, report_json

STEPS = {"left", "right", "stretch"}


def check_chains(wander):
    printed = record("--hz", 0, "--alloc-interval", 1, wander).stdout
    recorded = Counter()
    for frames, size in folded("alloc", "--focus", "re:^(left|right|stretch)$").items():
        assert frames[0] == "_start"
        recorded[" ".join(frame for frame in frames if frame in STEPS)] += size // 16
    made = Counter(printed.splitlines())
    # The collector gives a larger object now and then, so a chain may seem to have one more.
    assert recorded.keys() == made.keys() and not made - recorded


@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",), ("-O0",)])
def test_a_stack_is_never_taken_for_a_similar_earlier_one(hosts, flags):
    check_chains(hosts.build("wander.c", *flags))


def test_stacks_pass_through_lazy_binding_without_a_guess(hosts):
    # The loader then binds the function anew at every call.
    record("--hz", 5000, "env", "LD_BIND_NOT=1", hosts.build("lazy_binding.c", "-Wl,-z,lazy"))
    stacks = folded("cpu", "--focus", "call_library")
    assert any("runtime_resolve" in " ".join(frames[:-1]) or "ld-linux" in " ".join(frames[:-1])
               for frames in stacks)
    assert {frames[frames.index("call_library") - 1] for frames in stacks} == {"main"}
    totals = report_json("--focus", "call_library")
    assert totals["recovered_stacks"] + totals["truncated_stacks"] <= totals["cpu_samples"] / 50


@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",), ("-O0",)])
def test_assembly_without_tables_gets_its_real_callers(hosts, flags):
    record(hosts.build("no_tables.c", HOSTS / "no_tables.S", *flags))
    leaves = {"counts_in_bp", "saves_by_moves", "keeps_sp_elsewhere"}
    stacks = [frames for frames in folded("cpu") if frames[-1] in leaves]
    assert {frames[0] for frames in stacks} == {"_start"}
    assert {frames[frames.index("main") + 1:] for frames in stacks} == {
        *((f"calls_{leaf}", leaf) for leaf in leaves),
        ("calls_aligns_its_stack", "aligns_its_stack", "counts_in_bp"),
        ("calls_by_pointer", "counts_in_bp"),
        ("calls_by_tail_call", *(["jumps"] if "-O0" in flags else []), "keeps_sp_elsewhere")}


@pytest.mark.parametrize("flags", [("-O2",), ("-O0",)])
def test_a_program_compiled_without_tables_keeps_its_chains(hosts, flags):
    check_chains(hosts.build("wander.c", "-fno-asynchronous-unwind-tables", *flags))
