"""rtprof_find_symbols, against the addresses that the program itself prints."""
import shutil

import pytest

from harness import BUILD, SOURCE, record, run


@pytest.mark.parametrize("place, count", [("symtab", 2), ("debug file", 2), ("nowhere", 1)])
def test_a_plugin_finds_what_is_not_exported(hosts, place, count):
    source = "languages/finds_symbols.c"
    plugin = hosts.build(source, "-DPLUGIN", "-shared", "-fPIC", f"-I{SOURCE}/include",
                         libs=(f"-L{BUILD}/lib", "-lrtprof-agent"))
    shutil.copy(hosts.build(source, "-rdynamic", libs=()), "program")
    if place == "debug file":
        run("objcopy", "--only-keep-debug", "program", "program.debug")
        run("objcopy", "--add-gnu-debuglink=program.debug", "program")
    if place != "symtab":
        run("strip", "program")
    total, *lines = record("--plugin", plugin, "./program").stdout.splitlines()
    assert total == f"found {count}" and lines[:-2] == lines[-2:][:count]
