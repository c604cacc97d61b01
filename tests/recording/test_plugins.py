"""The public plugin API, generated code, and runtimes that no plugin knows."""
import os

import pytest

from harness import BUILD, SOURCE, about, facts, folded, record, report, report_json, run, under

EXAMPLE = SOURCE / "examples" / "plugin"


def warnings():
    return " ".join(report_json()["warnings"])


@pytest.fixture
def tiny_plugin(hosts):
    return hosts.build(str(EXAMPLE / "tiny_plugin.c"), "-shared", "-fPIC", f"-I{SOURCE}/include",
                       libs=(f"-L{BUILD}/lib", "-lrtprof-agent"))


def test_a_plugin_puts_its_frames_in_place_of_its_interpreter(hosts, tiny_plugin):
    record("--plugin", tiny_plugin, hosts.build(str(EXAMPLE / "tiny.c"), "-rdynamic"))
    stacks = folded("cpu")
    assert max(stacks, key=stacks.get)[-3:] == ("main", "load", "parse")
    assert "program.tiny:12:parse" in report("cpu")
    native = folded("cpu", "--native")
    assert max(native, key=native.get)[-4:] == ("interpret", "load", "interpret", "parse")


def test_a_plugin_that_declines_says_why(hosts, tiny_plugin):
    record("--plugin", tiny_plugin, hosts.build(str(EXAMPLE / "tiny.c")))
    assert "link that with -rdynamic" in warnings()
    assert under(folded("cpu"), "interpret")


def test_a_file_that_is_no_plugin_leaves_the_program_running():
    assert record("--plugin", EXAMPLE / "tiny.c", "echo", "hello").stdout == "hello\n"
    assert "A plugin did not load" in warnings() and "tiny.c" in warnings()


def test_registered_code_keeps_its_name_as_it_moves_and_loses_it_when_removed(hosts):
    record(hosts.build("languages/generates_code.c", api=True))
    stacks = folded("cpu")
    assert under(stacks, "first") / 1e9 == about(0.5)
    assert under(stacks, "second") / 1e9 == about(0.25)
    assert under(stacks, "[unknown code]") / 1e9 == about(0.25)
    assert all("run" in frames for frames in stacks if "first" in frames)
    assert "toy.src:9:second" in report("cpu")


def test_a_perf_map_names_generated_code(hosts):
    output = record(hosts.build("languages/generates_code.c", api=True), "map").stdout
    os.remove(f"/tmp/perf-{facts(output)['pid']:.0f}.map")
    stacks = folded("cpu")
    for name in ("listed first", "listed later", "[unknown code]"):
        assert under(stacks, name) / 1e9 == about(0.25)


@pytest.mark.parametrize("plugin, language", [("guile.so", "Guile"), ("ecl.so", "ECL")])
def test_an_unknown_version_falls_back_to_native_frames(hosts, plugin, language):
    if not (BUILD / "lib" / "rtprof" / plugin).exists():
        pytest.skip(f"built without {language}")
    library = hosts.build("languages/other_runtime.c", "-shared", "-fPIC")
    record(hosts.build("languages/loads_runtime.c"), library, "")
    assert f"The {language} in other_runtime is not" in warnings()
    assert under(folded("cpu"), "scm_with_guile") / 1e9 == about(0.25)


@pytest.mark.parametrize("language", ["crystal", "ecl", "guile", "guile-2.2", "nix"])
def test_a_plugin_gives_the_collector_little_static_data_to_scan(language):
    plugin = BUILD / "lib" / "rtprof" / f"{language}.so"
    if not plugin.exists():
        pytest.skip(f"built without {plugin.name}")
    _, data, zeroed = run("size", plugin).stdout.splitlines()[1].split()[:3]
    assert int(data) + int(zeroed) < 64 << 10
