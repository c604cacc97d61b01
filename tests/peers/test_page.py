"""The page's graph, table and links, in real browsers."""
from pathlib import Path

import pytest

from harness import RT_REPORT, run
from page import BACKSPACE, DOWN, ENTER, ESCAPE, HOME, LEFT, RIGHT, SHIFT
from synthetic import Frame, Profile, write_many

LIBRARY = 2
BLOCKED = 16
MS = 10**6


@pytest.fixture
def small():
    copy = Frame("copy", "/src/text/strings.c")
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", "parse", copy], 50 * MS, dt_us=100000)
        profile.cpu(["main", "print", "print", copy], 20 * MS, dt_us=200000)
        profile.cpu(["main", "print"], 10 * MS, dt_us=200000)
        profile.cpu(["serve"], 20 * MS, thread="worker", dt_us=200000)
        profile.allocation(["main", "hoard"], 1000, dt_us=200000)
        profile.allocation(["main", "churn"], 3000, dt_us=99000)


def names(page):
    return [row[0] for row in page.rows()]


def test_graph_zooms_inverts_and_filters(page, small):
    page.open()
    assert {frame for frame in page.frames() if frame[0] > 2} == {(3, "copy", 50), (3, "copy", 20)}
    page.click("#merge")
    assert page.frames() == {(0, "all", 100), (1, "main", 80), (1, "serve", 20), (2, "parse", 50),
                             (2, "print", 30), (3, "copy", 50), (3, "print", 20), (4, "copy", 20)}
    page.click(".frame", "print")
    assert page.frames() == {(0, "all", 100), (1, "main", 100), (2, "print", 100), (3, "print", 67),
                             (4, "copy", 67)}
    assert [row[:3] for row in page.rows()] == [["copy", 20 * MS, 20 * MS],
                                                ["print", 10 * MS, 30 * MS], ["main", 0, 30 * MS]]
    page.click("#invert")
    assert {(1, "copy", 67), (1, "print", 33)} <= page.frames()
    page.press("Only under print")
    assert (1, "copy", 70) in page.frames()
    page.click(".frame", "copy")
    page.click("#invert")
    assert names(page) == ["copy", "main", "parse", "print"] and (2, "parse", 71) in page.frames()
    page.press("Reset")
    page.choose("#thread", "worker")
    assert page.frames() == {(0, "all", 100), (1, "serve", 100)}


def test_double_click_and_zooming_out(page):
    with Profile("profile.msgpack") as profile:
        for leaf, weight_ms in (("wide", 9), ("narrow", 1)):
            profile.cpu([*(f"level_{n}" for n in range(12)), "left", leaf], weight_ms * MS)
    page.open()
    # The second click lands on the box that has taken the place of the first one's.
    page.double_click(".frame", "level_9")
    assert page.link().endswith("level_9&function=level_9")
    assert page.texts(".above") == ["all", "… 5 more frames …", "level_5", "level_6", "level_7",
                                    "level_8"]
    page.press("Zoom out")
    assert page.texts(".frame:not(.above)")[0] == "level_8"
    page.click(".rest.above")
    assert page.texts(".frame:not(.above)")[0] == "level_3"


def test_search_finds_functions_and_files(page, small):
    page.open()
    page.type("/", "re:print|copy")
    assert "80 ms, 80.0%" in page.text("#matches")
    assert sorted(page.texts(".frame.match")) == ["copy", "copy", "print"]
    assert names(page) == ["copy", "print"]
    page.type("(")
    assert "not a valid" in page.text("#matches")
    page.type(ESCAPE, " Strings.c ")
    assert "70 ms, 70.0%" in page.text("#matches") and names(page) == ["copy"]
    for text, found in (("text", []), ("text/", ["copy"]), ("re:s\\.c$", ["copy"])):
        page.go(f"#search={text}")
        assert names(page) == found


def test_table_sorts(page, small):
    page.open()
    assert page.texts("#functions tbody tr:first-child .share") == ["70.0%", "70.0%"]
    page.press("Total")
    assert names(page)[0] == "main"
    page.type(ENTER)
    assert names(page)[0] == "serve"
    page.press("Function")
    assert names(page) == ["copy", "main", "parse", "print", "serve"]


def test_keyboard(page, small):
    page.open()
    page.type(DOWN, DOWN, RIGHT, into="#flame")
    assert page.text("#tip .name") == "print" and "30 ms" in page.text("#tip")
    page.type(ENTER)
    assert (2, "print", 100) in page.frames()
    page.type(LEFT)
    assert page.text("#tip .name") == "parse"
    page.type(BACKSPACE, BACKSPACE, ESCAPE, "i")
    assert (1, "copy", 70) in page.frames()


def test_the_timeline_selects_a_range(page, small):
    page.open()
    page.drag("#plot", 0.2, 0.6)
    assert page.link() == "#from=0.2&to=0.6" and page.text("#range-name") == "0.2 s to 0.6 s"
    assert page.figures()["CPU time"] == (30 * MS, "2 samples")
    page.drag("#plot", 0.6, 1.005)
    assert page.link() == "#from=0.2" and "serve" in names(page)
    page.back()
    assert "serve" not in names(page)
    page.press("Magnify")
    page.drag("#plot", 0.5, 0.875)
    assert page.each("#timeline input", "Number(e.value).toFixed(2)") == ["0.40", "0.55"]
    page.press("Whole run")
    page.type(HOME, RIGHT * 4, into="#plot")
    page.type(RIGHT * 2, held=SHIFT)
    assert page.text("#range-name") == "0.08 s to 0.12 s" and names(page)[1:] == ["main", "parse"]
    page.type(RIGHT * 10)
    assert page.text("#range-name") == "0.28 s to 0.32 s" and "print" in names(page)
    page.type(ESCAPE)
    page.type("650 ms", ENTER, into="#from")
    assert names(page) == ["serve"]


def test_reload_back_and_links_restore_the_view(page, small):
    def view():
        return (page.frames(), page.rows(), page.figures(), page.text("#details"),
                page.each("#stacks input, #stacks select", "[e.value, e.checked]"))

    page.open()
    views = [view()]
    for step in (lambda: page.drag("#plot", 0.05, 0.6), lambda: page.choose("#thread", "main"),
                 lambda: page.click(".frame", "print"), lambda: page.click("#invert"),
                 lambda: page.type("cop", ENTER, into="#search")):
        step()
        assert view() not in views
        views.append(view())
    url = page.run("return location.href")
    for earlier in reversed(views[:-1]):
        page.back()
        assert view() == earlier
    page.visit(url)
    assert view() == views[-1]
    page.go("#view=alloc&search=hoard&from=0.85&to=0.95")
    assert page.rows() == [["hoard", 1000, 1000, "app.c:1"]]
    page.go("#view=heat&from=2&to=1&zoom=main;gone&skip=x&sort=%")
    assert "no view" in page.text("#notes") and "no range" in page.text("#notes")
    assert "No samples here under gone" in page.text("#matches")


def test_a_mistyped_link_is_understood_or_named(page, small):
    page.open(link="#View=Alloc%20&search=hoard&from=0.85&to=0.95&")
    assert page.rows() == [["hoard", 1000, 1000, "app.c:1"]]
    usual = page.texts("#notes li")
    for link, word in (("veiw=alloc", "veiw"), ("__proto__=x", "__proto__"), ("axis=x", "x"),
                       ("state=runing", "runing"), ("change=up", "up"), ("function=<b>", "<b>")):
        page.go(f"#{link}")
        [note] = set(page.texts("#notes li")) - set(usual)
        assert f'"{word}"' in note and page.frames()


def test_a_link_opens_only_its_site(page):
    subseq = Frame("subseq", roles=LIBRARY)
    with Profile("profile.msgpack") as profile:
        profile.allocation(["main", "archive", subseq], 20000)
        profile.allocation(["main", "split", subseq], 100000)
        profile.allocation(["serve"], 1000, thread="worker")
        profile.collection(["main"], pause_ns=1000)
    page.open(link="#thread=worker&search=serve")
    for within in ("#sites", "#collector", "#growth"):
        page.press("subseq ← archive", within)
        assert page.rows()[0][:2] == ["subseq", 20000] and page.is_in_window("#flame")
        page.go("#thread=worker")


def test_callers_callees_and_lines(page):
    Path("app.c").write_text("".join(f"secret line {n}\n" for n in range(1, 101)))
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", Frame("work", line=10)], 5 * MS)
        profile.cpu(["main", Frame("work", line=12), "helper"], 3 * MS)
        profile.cpu(["other", Frame("work", line=12), Frame("work", line=10)], 1 * MS)
    lines = [[6 * MS, 6 * MS, "10"], [0, 4 * MS, "12"]]
    page.open(link="#function=work")
    assert page.rows("#callers") == [["main", 8 * MS], ["other", 1 * MS]]
    assert page.rows("#callees") == [["helper", 3 * MS]]
    assert page.rows(".lines") == [[*line, ""] for line in lines]
    assert "secret" not in Path("report.html").read_text()
    page.open("--source", link="#function=work")
    assert [row[:3] for row in page.rows(".lines") if row[1]] == lines
    assert page.texts(".code") == [f"secret line {n}" for n in range(7, 16)]
    assert "secret line 50" not in Path("report.html").read_text()
    page.press("helper", "#callees")
    assert page.rows("#callers") == [["work", 3 * MS]]


def test_a_long_name_can_be_read_and_its_frame_found(page):
    name = f"app::Table<{', '.join(f'Column{n}' for n in range(30))}>::find(int)"
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", Frame(name, "table.cc")], 10000 * MS)
        profile.cpu(["main", *(f"level_{n}" for n in range(80)), "deep"], 5000 * MS)
        profile.cpu(["main", "rare", "tiny"], MS)
    page.open()
    page.hover(".frame[aria-label*=find]")
    assert page.is_in_window("#tip") and page.text("#tip .name") == name
    assert page.text("#details .whole") == name
    page.press("Copy")
    assert page.text("#details .heading button") == "Copied"
    for function in ("deep", "tiny"):
        page.click("#functions td button", function)
        assert page.texts(".frame.chosen") == [function] and page.is_in_window(".frame.chosen")


def test_only_library_frames_fold(page):
    trunk = [Frame(f"boot_{number}", roles=LIBRARY) for number in range(10)]
    unplaced = [Frame(f"own_{number}", file="") for number in range(5)]
    with Profile("profile.msgpack") as profile:
        profile.cpu([*trunk, *unplaced])
    page.open()
    assert page.texts(".frame.program") == [frame.name for frame in unplaced]
    assert (2, "own_0", 100) in page.frames()
    page.click(".folded")
    assert (11, "own_0", 100) in page.frames()
    # A program that is installed with the system, and runs no code of the user's.
    with Profile("profile.msgpack") as profile:
        profile.cpu([*trunk, Frame("memcpy", roles=LIBRARY, module="/lib/libc.so.6")])
    page.open()
    assert len(page.texts(".frame.program")) == 10 and page.texts(".frame.library") == ["memcpy"]


def test_wall_time_leads_with_threads_that_work(page):
    with Profile("profile.msgpack", wall=1) as profile:
        profile.wall(["helper", "read"], 2400 * MS, thread="helper", flags=BLOCKED)
        profile.cpu(["main", "compute"], 1800 * MS)
        profile.wall(["main", "fetch"], 600 * MS, flags=BLOCKED)
    page.open("wall")
    assert page.figures()["Wall time"] == (4800 * MS, "2 threads, summed")
    assert page.sites("wall") == [("compute", 1800 * MS), ("fetch", 600 * MS)]
    assert page.texts("#sites .badge") == ["waiting"]
    assert "1.8 s running, 600 ms waiting" in page.text("#matches")
    assert page.texts(".frame.waits") == ["all", "main", "fetch"]
    page.press("Show 1 idle thread (2.4 s)")
    assert names(page)[0] == "read" and "summed over threads" in page.text("#matches")
    page.choose("#state", "Running")
    assert names(page) == ["compute", "main"]


def test_difference_keeps_its_directions(page):
    for path, file, sizes in (("old.msgpack", "a.c", {"grows": 1000, "gone": 2000}),
                              ("new.msgpack", "b.c", {"grows": 7000})):
        with Profile(path) as profile:
            for name, size in sizes.items():
                profile.allocation([Frame("main", file), Frame(name, file)], size)
    page.open("--base", "old.msgpack", "new.msgpack")
    assert page.frames() == {(0, "all", 100), (1, "main", 100), (2, "grows", 80), (2, "gone", 20)}
    assert page.texts(".frame.more") == ["all", "main", "grows"]
    assert page.texts(".frame.less") == ["gone"] and page.texts("#functions .swatch") == []
    assert [row[:2] for row in page.rows()[:2]] == [["grows", 6000], ["gone", -2000]]
    assert page.texts("#figures .value") == ["+4.0 kB"]
    colours = page.each(".frame", "getComputedStyle(e).background")
    page.go("#search=g")
    assert page.texts(".match") == ["grows", "gone"]
    assert page.each(".frame", "getComputedStyle(e).background") == colours
    page.choose("#change", "Only what grew")
    assert names(page) == ["grows"]
    page.go("#from=2ms")
    assert page.sites("alloc") == [("gone", -2000)]


def test_names_stay_text(page):
    name = "</script><img src=x onerror=\"document.title='run'\"><!--;&a=%41#"
    with Profile("profile.msgpack", command=name) as profile:
        stack = ["__proto__", Frame(name, name)]
        profile.cpu(stack, thread=name)
        for _ in range(2):
            profile.allocation(stack, 4096, labels={"type": name})
            profile.collection(stack)
    for arguments in (["--base", "profile.msgpack"], []):
        page.open(*arguments)
        for selector in ("h1", ".frame", "#functions button", "#growth button", "#types button"):
            assert name in page.texts(selector)
        assert page.texts("img") == [] and page.text("title").startswith(name)
    page.click("#sites button")
    page.click(".frame.chosen")
    page.visit(page.run("return location.href"))
    assert page.texts(".frame:not(.above)") == [name]


def test_a_hundred_thousand_stacks(page):
    write_many("profile.msgpack", 100000, 100000)
    page.open()
    assert Path("report.html").stat().st_size < 10**6
    assert page.figures()["CPU time"][0] == 100000 * MS and len(page.texts(".frame")) < 3000
    page.click("#invert")
    page.click(".rest")
    assert 0 < len(page.texts(".frame")) < 3000


def test_deep_stacks_and_cycles(page):
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", *["descend"] * 30000, "leaf"])
        profile.cpu(["start", *["even", "odd"] * 3, "end"])
    page.open()
    assert {(3, "leaf", 50), (4, "end", 50)} <= page.frames()
    page.go("#invert=1")
    assert (3, "main", 50) in page.frames()
    page.go("#merge=0")
    assert (8, "end", 50) in page.frames() and len(page.texts(".rest")) == 1


def test_empty_profile(page):
    Profile("profile.msgpack").close()
    page.open()
    assert "No samples recorded." in page.text("#notes")


def test_themes_and_narrow_window(page, small):
    def brightness():
        colour = page.each("body", "getComputedStyle(e).backgroundColor")[0]
        return int(colour.split(",")[1])

    page.browser.resize(360, 800)
    page.browser.prefer("dark")
    try:
        page.open()
        assert page.each("html", "[innerWidth, e.scrollWidth <= e.clientWidth]") == [[360, True]]
        assert brightness() < 64
        page.press("Light")
        assert brightness() > 192
    finally:
        page.browser.resize(1280, 800)
        page.browser.prefer("light")


def test_source_is_only_for_the_page(small):
    assert "-o report.html" in run(RT_REPORT, "--source", status=2).stderr
