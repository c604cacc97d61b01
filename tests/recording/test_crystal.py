"""Crystal's names, fibers and classes, in programs from its real compiler."""
import pytest

from crystal import Shop, line_of
from harness import about, by_root, folded, needs, record, report, report_json, under

pytestmark = [needs("crystal"), needs("ld.lld")]
every_build = pytest.mark.parametrize("build", ["default", "lld", "release"])


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return Shop(tmp_path_factory.mktemp("shop"))


def frames_of(view, profile, *options):
    return {frame for stack in folded(view, *options, profile) for frame in stack}


def types_of(*arguments):
    return {row["name"]: row for row in report_json("types", "--top", "1000", *arguments)["types"]}


@every_build
def test_methods_have_their_classes(shop, build):
    frames = frames_of("alloc", shop.profile(build)) | frames_of("cpu", shop.profile(build))
    assert {"Audit.remember", "Fraud.score", "Receipt.new", "Receipt#initialize", "Pricing.tags",
            "Hash(Int32, Receipt)#[]=", "Fiber#run", "forgotten_worker"} <= frames
    assert {"Stock::Shelf#class_name", "Stock::Shelf#new_from_old", "Stock::Shelf.stack"} <= frames
    assert not [frame for frame in frames
                if frame.startswith(("*", "~proc", "->")) or frame.split("@")[0] in ("new", "%")]


@every_build
def test_the_first_screen_blames_the_programs_own_lines(shop, build):
    sites = report_json(shop.profile(build))["sites"]
    time, live = (site.get("caller", site) for site in (sites["cpu"][0], sites["live"][0]))
    assert (time["name"], live["name"]) == ("Fraud.score", "Audit.remember")
    assert sites["live"][0]["growing"]
    text = report(shop.profile(build))
    assert f"shop.cr:{line_of('the leak')} growing" in text
    assert "pricing.cr" not in text and "indexable.cr" not in text


@every_build
def test_a_shard_is_library_code(shop, build):
    sites = report_json("--focus", "Pricing.tags", shop.profile(build))["sites"]["alloc"]
    assert {site.get("caller", site)["name"].split(":")[0] for site in sites} == {"proc@shop.cr"}


@every_build
def test_samples_carry_their_fiber(shop, build):
    time = folded("cpu", "--by", "fiber", shop.profile(build))
    assert {stack[0] for stack in time if "Fraud.score" in stack} == {"fiber=scorer"}
    assert under(time, "fiber=scorer") / 1e9 == about(1)
    allocated = folded("alloc", "--by", "fiber", shop.profile(build))
    for function, fiber in (("Audit.remember", "main"), ("Pricing.tags", "[unnamed]"),
                            ("forgotten_worker", "worker")):
        assert {stack[0] for stack in allocated if function in stack} == {f"fiber={fiber}"}


@every_build
def test_an_idle_event_loop_is_nobodys(shop, build):
    wall = folded("wall", "--by", "fiber", shop.profile(build))
    assert wall[("fiber=[none]", "[idle]")] / 1e9 == about(1.5)
    assert by_root(wall).get("fiber=last to yield", 0) < 0.1e9
    assert "epoll_wait" in frames_of("wall", shop.profile(build), "--native")


@pytest.mark.parametrize("build", ["default", "lld"])
def test_classes_are_counted_exactly(shop, build):
    types = types_of(shop.profile(build))
    counts = {"Receipt": 40000, "Stock::Point": 3000, "Stock::Shelf": 300, "Stock::WideShelf": 100,
              "Array(Stock::Point)": 101, "Array(Int32)": 500, "Array(Int32) data": 500,
              "Hash(Int32, Receipt)": 1, "Channel(Nil)": 70}
    assert {name: types[name]["live_objects"] for name in counts} == counts
    assert {types[name]["named_by"] for name in counts} == {"runtime"}
    assert 0 <= types["String"]["live_objects"] - 120000 < 200


def test_a_release_build_names_classes_by_their_constructors(shop):
    types = types_of(shop.profile("release"))
    for name, count in (("Receipt", 40000), ("Stock::Point", 3000)):
        assert (types[name]["live_objects"], types[name]["named_by"]) == (count, "guess")
    assert "Receipt (guessed)" in report("types", shop.profile("release"))


@pytest.mark.parametrize("build, label", [("default", "Receipt"), ("release", "?Receipt")])
def test_samples_have_classes(shop, build, label):
    stacks = folded("alloc", "--by", "type", shop.profile(build))
    assert {stack[0] for stack in stacks
            if "Receipt.new" in stack and "Receipt#initialize" not in stack} == {f"type={label}"}


@every_build
def test_two_commands_find_the_leak(shop, build):
    text = report("why", "--type", "Receipt", shop.profile(build))
    assert "Audit::receipts" in text and f"Audit.remember shop.cr:{line_of('the leak')}" in text


@every_build
def test_parked_fibers_are_counted_by_name_and_place(shop, build):
    text = report("why", "forgotten_", shop.profile(build))
    for count, role in ((50, "worker"), (20, "reader")):
        place = f"forgotten_{role} shop.cr:{line_of(f'where {role}s wait')}"
        assert f"{count} fibers named worker, parked in {place}" in text
    assert "stack word" not in text and "unknown thread" not in text


def test_a_fiber_with_no_own_frame_still_says_what_it_waits_for(shop):
    """The optimiser makes its proc's call of `sleep` a jump."""
    holders = report_json("why", "--top", "1000", shop.profile("release"))["holders"]
    # An object that it shares with another root has a row under its name too.
    assert {holder["root"]["parked_in"] for holder in holders if holder["root"]
            and holder["root"]["name"] == "last to yield"} == {"Crystal::Scheduler#sleep"}


def test_without_sources_inlined_methods_show_their_file(shop):
    program, away = shop.program("release"), shop.project.with_name("away")
    shop.project.rename(away)
    try:
        record(program)
    finally:
        away.rename(shop.project)
    assert "score@shop.cr" in frames_of("cpu", "profile.msgpack")
    assert "shop.cr is missing" in " ".join(report_json()["warnings"])
