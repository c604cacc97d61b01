"""Nix's own frames, types and holders, with whichever release is installed."""
import json
import math
import re
from pathlib import Path

import pytest

from harness import (RT_REPORT, facts, folded, needs, record, report, report_json, run,
                     sampling_error, under)
from nix import EVALUATE, NIX, nix_env

pytestmark = needs("nix-instantiate")


def evaluate(*arguments, options=(), status=0, **env):
    return record(*options, "--", *EVALUATE, *arguments, env=nix_env(**env), status=status)


def places(view):
    return {row["name"]: (Path(row["file"]).name, row["line"])
            for row in report_json(view)["functions"] if row.get("file")}


def has_run(stacks, *names):
    return any(frames[i:i + len(names)] == names for frames in stacks for i in range(len(frames)))


def test_time_goes_to_functions_and_to_thunks_under_whoever_forces_them():
    evaluate(NIX / "shares.nix", "--arg", "rounds", 150, options=["--hz", 2000],
             GC_INITIAL_HEAP_SIZE="2M", GC_MARKERS="1")
    stacks = folded("cpu")
    whole = under(stacks, "round")
    margin = 5 * math.sqrt(0.25 / report_json("cpu")["samples"])
    assert whole > 0.8 * sum(stacks.values())
    for name, share in {"small": 0.1, "large": 0.4, "fails": 0.2, "offer{wanted}": 0.3}.items():
        assert under(stacks, name) / whole == pytest.approx(share, abs=min(margin, 0.08)), name
    assert under(stacks, "offer{unwanted}") == 0
    assert has_run(stacks, "shares.nix", "builtins.foldl'", "round", "builtins.seq", "round{}",
                   "take", "offer{wanted}", "piece", "paths", "paths")
    assert has_run(stacks, "builtins.tryEval", "round{}", "fails")

    def is_native(frame):
        return frame.startswith(("nix::", "nix+", "libnix"))
    assert not any(map(is_native, {frame for frames in stacks if "round" in frames
                                   for frame in frames}))
    assert any(is_native(frames[frames.index("round") + 1]) for frames in folded("cpu", "--native")
               if "round" in frames[:-1])


def test_names_files_and_lines():
    evaluate(NIX / "names.nix", options=["--alloc-interval", 1])
    found = places("alloc")
    assert {name: found.get(name) for name in (
        "names.nix", "grow", "curried", "lambda@nameless", "binds{inner}", 'odd name "é"',
        "package/default.nix", "package/default.nix{built}")} == {
        "names.nix": ("names.nix", 1), "grow": ("names.nix", 4), "curried": ("names.nix", 5),
        "lambda@nameless": ("names.nix", 7), "binds{inner}": ("names.nix", 12),
        'odd name "é"': ("names.nix", 24), "package/default.nix": ("default.nix", 1),
        "package/default.nix{built}": ("default.nix", 3)}
    assert has_run(folded("alloc"), "binds", "binds{inner}", "grow", "grow{}", "builtins.genList")
    assert has_run(folded("alloc"), "defaults", "defaults{}", "grow")
    assert has_run(folded("alloc"), '""', "grow")
    listing = report("lines", "--top", 50)
    assert re.search(r"\d.* 4 +grow = n", listing), listing
    assert under(folded("alloc", "--by", "file"), f"file={NIX}/package/default.nix") == sum(
        size for frames, size in folded("alloc").items()
        if any(frame.startswith("package/") for frame in frames)) > 0


def test_code_from_the_command_line_has_lines_and_nix_eval_has_frames():
    text = "let\n  many = n:\n    builtins.genList (x: x) n;\nin builtins.length (many 100000)"
    record("--", "nix", "--extra-experimental-features", "nix-command", "--store", "dummy://",
           "eval", "--expr", text, env=nix_env())
    assert places("alloc")["many"] == ("«string»", 2)


def test_parsing_shows_as_the_file():
    for name, count in (("large.nix", 60000), ("small.nix", 15000)):
        Path(name).write_text("[" + "(x: { a = x + 1; b = [ x x ]; })\n" * count + "]")
    evaluate("-E", "map (file: builtins.length (import file)) [ ./large.nix ./small.nix ]")
    stacks = folded("cpu")
    assert under(stacks, "parse large.nix") > under(stacks, "parse small.nix") > 0
    assert under(stacks, "parse large.nix") > 0.4 * sum(stacks.values())
    assert has_run(stacks, "builtins.import", "parse large.nix")


def counted_bytes(part):
    run(*EVALUATE, NIX / "bytes.nix", "--argstr", "part", part,
        env=nix_env(NIX_SHOW_STATS="1", NIX_SHOW_STATS_PATH="stats.json"))
    return json.loads(Path("stats.json").read_text())["gc"]["totalBytes"]


def test_bytes_and_types_are_those_that_nix_counts():
    interval = 32768
    loop = counted_bytes("none")
    evaluate(NIX / "bytes.nix", "--argstr", "part", "all", options=["--alloc-interval", interval])
    stacks = folded("alloc", "--by", "type")
    for part in ("list", "set", "string", "value", "environment"):
        truth = counted_bytes(part) - loop
        assert truth > 4e6
        assert under(stacks, part) == pytest.approx(truth, abs=sampling_error(truth, interval))
        typed = {frames: size for frames, size in stacks.items()
                 if frames[0] == "type=" + part.replace("set", "attribute set")}
        assert under(typed, part) > 0.98 * under(stacks, part), part


def test_live_bytes_and_the_thunk_that_keeps_them():
    interval, texts = 16384, 96000 * 256
    evaluate(NIX / "keeps.nix", options=["--heap", "--alloc-interval", interval],
             GC_INITIAL_HEAP_SIZE="1M")
    assert under(folded("live"), "entry") == pytest.approx(
        texts, abs=sampling_error(texts, interval))
    why = report_json("why")
    first = why["holders"][0]
    assert "thunk order{discount} keeps.nix:11" in report("why")
    assert first["root"]["name"] == "order{discount} keeps.nix:11"
    assert first["typical_path"].endswith("environment → value → list → value → string")
    # A snapshot is taken whenever the heap has grown by a quarter.
    whole = texts + 96000 * (2 * 32 + 8)
    assert 0.75 * whole < first["retained_bytes"] < 1.01 * whole


def test_a_run_without_a_collection_is_told_what_would_show_live_data():
    for options in ([], ["--collect-at-exit"]):
        evaluate(NIX / "keeps.nix", options=options, GC_INITIAL_HEAP_SIZE="300M")
        assert "record with GC_INITIAL_HEAP_SIZE=1M" in " ".join(report().split())
    evaluate(NIX / "keeps.nix", options=["--heap"], GC_INITIAL_HEAP_SIZE="300M")
    assert "add GC_INITIAL_HEAP_SIZE=1M" in run(RT_REPORT, "why", status=2).stderr


@pytest.mark.parametrize("text", [
    'let f = x: builtins.map (y: throw "no ${y}") x; in { a.b = f [ "luck" ]; }',
    "let a = { x = b.x + 1; }; b = { x = a.x; }; in a.x",
    "[ (builtins.trace { lazy = 1 + 1; } (x: x)) (import ./unbound.nix) ]",
    "let f = { a, b ? a }: assert a == b; a; in with builtins; sort lessThan [ 2 (f { a = 1; }) ]",
    "with { a = 1; }; with { b = 2; }; [ a b (builtins.unsafeGetAttrPos \"c\" { c = 3; }) ]"])
def test_results_errors_traces_and_counts_stay_the_same(text):
    Path("unbound.nix").write_text("x: { y = [ (z: missing) ]; }")
    Path("main.nix").write_text(text)
    command = [*EVALUATE, "--show-trace", "main.nix"]
    results = []
    for runner, options in ((run, []), (record, ["--hz", 10000, "--alloc-interval", 1, "--"])):
        Path("stats.json").write_text("{}")
        result = runner(*options, *command, status=None,
                        env=nix_env(NIX_SHOW_STATS="1", NIX_SHOW_STATS_PATH="stats.json"))
        counts = json.loads(Path("stats.json").read_text())
        results.append((result.returncode, result.stdout, result.stderr,
                        {key: counts[key] for key in counts if key.startswith(("nr", "values"))}))
    assert results[0] == results[1]


@pytest.mark.parametrize("flags, reason", [((), "table of symbols"),
                                           (("-DNO_BINDING",), "other virtual functions")])
def test_an_unknown_release_runs_untouched(hosts, flags, reason):
    host = hosts.build("nix/other_release.cc", "-O0", *flags)
    assert facts(record(host).stdout) == {**facts(run(host).stdout), "foreign": 0}
    lines = [line for line in run(RT_REPORT, "alloc").stderr.splitlines() if "of Nix" in line]
    assert len(lines) == 1 and reason in lines[0]
    assert under(folded("alloc"), "nix::ExprLambda::eval") > 0
