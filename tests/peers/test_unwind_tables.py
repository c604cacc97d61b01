"""The unwinder's rules for real libraries, against binutils' reading of their tables."""
import re

import pytest

from harness import MACHINE, SOURCE, run

SOURCES = [*SOURCE.glob(f"arch/{MACHINE}/flow.c"), *SOURCE.glob(f"arch/{MACHINE}/length.c"),
           "protocol/handler/ring_write.c",
           *(f"runtime/handler/{name}.c" for name in (
               "definitions", "memory", "module_stamp", "modules", "state", "unwind/frame_table",
               "unwind/paths"))]


def rows_of(library):
    """The first address of each row, with the caller's sp and the slots of its bp and pc."""
    rows, columns = {}, []
    text = run("readelf", "--debug-dump=no-follow-links,frames-interp", library).stdout
    for entry in text.split("\n\n"):
        end = re.search(r" FDE .*\.\.(\w+)", entry)
        for line in entry.splitlines()[1:] if end else []:
            words = re.sub(r" \(\w+\)", "", line).replace("rsp", "sp").split()
            words = [re.sub("rbp|x29", "bp", word) for word in words]
            if words[0] == "LOC":
                columns = words
            elif words[0] < end[1]:
                row = dict(zip(columns, words))
                rows[words[0]] = ",".join([row["CFA"], *(row.get(name, "u").replace("u", "c+0")
                                                         for name in ("bp", "ra"))])
    return rows


@pytest.mark.parametrize("name", ["libc.so.6", "libgc.so", "libstdc++.so.6"])
def test_rules_agree_with_readelf(hosts, tmp_path, name):
    library = run("cc", f"-print-file-name={name}").stdout.strip()
    rows = rows_of(library)
    (tmp_path / "offsets").write_text("".join(f"{offset}\n" for offset in rows))
    host = hosts.build("prints_rules.c", f"-I{SOURCE}", *(SOURCE / each for each in SOURCES))
    with open("offsets") as offsets:
        printed = run(host, library, stdin=offsets).stdout.splitlines()
    rules = [(truth, *line.split()) for truth, line in zip(rows.values(), printed, strict=True)]
    read = [(truth, rule) for truth, rule, _ in rules if rule != "none"]
    assert len(read) > 0.98 * len(rules) > 1000
    assert [pair for pair in read if pair[0] != pair[1]] == []
    # A path that runs on past a call that never returns misleads; the unwinder checks for that.
    inferred = [truth.split(",")[0] == rule.split(",")[0] for truth, _, rule in rules
                if truth.startswith("sp") and rule != "none"]
    assert sum(inferred) > 0.95 * len(inferred) > len(rules) / 2
