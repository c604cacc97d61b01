"""--alloc-interval 1: a stack that repeats is found whole, but only while it means the same."""
from pathlib import Path

from harness import facts, folded, record, report_json, under


def test_stacks_are_right_in_every_rotated_file(hosts):
    output = record("--alloc-interval", 1, "--rotate", "100ms", hosts.build("sites.c"),
                    200000).stdout
    files = sorted(Path().glob("profile*.msgpack"))
    stacks = folded("alloc", *files)
    assert len(files) > 1
    assert {site: under(stacks, site) for site in facts(output)} == facts(output)


def test_a_library_at_the_address_of_another_gets_its_own_objects(hosts):
    alpha, omega = (hosts.build("library.c", "-shared", "-fPIC", f"-DNAME={name}")
                    for name in ("alpha", "omega"))
    output = record("--alloc-interval", 1, hosts.build("loads_libraries.c", libs=()),
                    alpha, "alpha", omega, "omega", alpha, "alpha").stdout
    assert len(set(output.split())) < 3
    objects = {row["name"]: row["self_objects"] for row in report_json("alloc")["functions"]}
    assert (objects["alpha"], objects["omega"]) == (1000000, 500000)
