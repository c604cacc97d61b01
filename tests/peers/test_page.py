"""The HTML report, in a real browser."""
from pathlib import Path

import pytest

from browser import emulate, start_browser
from harness import needs, record, report, report_json
from synthetic import Frame, Profile, write_many

selenium = pytest.importorskip("selenium.webdriver")
Keys = selenium.Keys
pytestmark = [needs("chromium"), needs("chromedriver")]

LIBRARY = 2


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, *arguments):
        report("-o", "report.html", *arguments)
        self.browser.get(Path("report.html").resolve().as_uri())
        # Charts are drawn when they learn their size, at the end of the first frame.
        self.browser.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression):
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def press(self, text, within="body"):
        self.find(within).find_element("xpath", f".//button[.='{text}']").click()

    def type(self, *keys):
        selenium.ActionChains(self.browser).send_keys(*keys).perform()

    def frames(self):
        """Level, name and percentage of the width."""
        return {tuple(frame) for frame in self.each(
            ".frame", "[e.ariaLevel - 1, e.ariaLabel, "
            "Math.round(100 * e.offsetWidth / e.parentNode.clientWidth)]")}

    def rows(self, table="#functions"):
        return self.each(f"{table} tbody tr", "[...e.cells].map(cell => cell.textContent)")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = start_browser(tmp_path_factory.mktemp("browser"))
    yield started
    started.quit()


@pytest.fixture
def page(browser):
    emulate(browser)
    yield Page(browser)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.fixture
def small():
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", "parse", "copy"], 50 * 10**6)
        profile.cpu(["main", "print", "print", "copy"], 20 * 10**6)
        profile.cpu(["main", "print"], 10 * 10**6)
        profile.cpu(["serve"], 20 * 10**6, thread="worker")
        for number in range(1, 31):
            profile.allocation(["main", "hoard"], 10**6)
            profile.deaths([profile.allocation(["main", "churn"], 3 * 10**6)])
            profile.collection(["main", "churn"], pause_ns=number * 10**6, dt_us=100000,
                               longest_pause_ns=number * 10**6, heap_bytes=2 * number * 10**6)


def test_flame_graph_zooms_inverts_and_filters(page, small):
    page.open()
    assert {frame for frame in page.frames() if frame[0] > 2} == {(3, "copy", 50), (3, "copy", 20)}
    page.find("#merge").click()
    assert page.frames() == {(0, "all", 100), (1, "main", 80), (1, "serve", 20), (2, "parse", 50),
                             (2, "print", 30), (3, "copy", 50), (3, "print", 20), (4, "copy", 20)}
    page.find(".frame[aria-label=parse]").click()
    assert page.frames() == {(0, "all", 100), (1, "main", 100), (2, "parse", 100), (3, "copy", 100)}
    page.find("#invert").click()
    assert {frame for frame in page.frames() if frame[0] in (1, 2)} == {
        (1, "copy", 70), (1, "serve", 20), (1, "print", 10), (2, "parse", 50), (2, "print", 20),
        (2, "main", 10)}
    page.find("#thread option[value^=worker]").click()
    assert page.frames() == {(0, "all", 100), (1, "serve", 100)}
    page.press("Allocated")
    assert {(1, "churn", 75), (1, "hoard", 25)} <= page.frames()


def test_search_counts_a_stack_once(page, small):
    page.open()
    page.type("/", "re:print|copy")
    assert "80 ms, 80.0%" in page.find("#matches").text
    assert sorted(page.texts(".frame.match")) == ["copy", "copy", "print"]
    assert [row[0] for row in page.rows()] == ["copy", "print"]
    page.type("(")
    assert "not a valid" in page.find("#matches").text


def test_table_sorts(page, small):
    page.open()
    assert [row[:5] for row in page.rows()[:3]] == [["copy", "70 ms", "70.0%", "70 ms", "70.0%"],
                                                    ["serve", "20 ms", "20.0%", "20 ms", "20.0%"],
                                                    ["print", "10 ms", "10.0%", "30 ms", "30.0%"]]
    page.press("Total")
    assert page.rows()[0][0] == "main"
    page.type(Keys.ENTER)
    assert page.rows()[0][0] == "serve"
    page.press("Function")
    assert [row[0] for row in page.rows()] == ["copy", "main", "parse", "print", "serve"]


def test_keyboard(page, small):
    page.open()
    page.find("#search").send_keys(Keys.TAB)
    page.type(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert page.texts("#detail .name") == ["print"] and "30 ms" in page.find("#detail").text
    page.type(Keys.ENTER)
    assert (2, "print", 100) in page.frames()
    page.type(Keys.LEFT)
    assert page.texts("#detail .name") == ["parse"]
    page.type(Keys.ESCAPE, "i")
    assert (1, "copy", 70) in page.frames()


def test_library_trunk_folds_until_zoomed(page):
    trunk = [Frame(f"boot_{number}", roles=LIBRARY) for number in range(10)]
    with Profile("profile.msgpack") as profile:
        profile.cpu([*trunk, "work"])
    page.open()
    assert page.frames() == {(0, "all", 100), (1, "boot_0", 100), (2, "work", 100)}
    page.find(".folded").click()
    assert (11, "work", 100) in page.frames()


def test_heap_pauses_and_growth(page, small):
    page.open()
    heap, pauses = page.texts("#collector figcaption")
    assert "60 MB heap" in heap and "30 MB live" in heap
    assert "30 ms paused" in pauses and "churn" in pauses
    page.find("[aria-label=Pauses]").send_keys(Keys.HOME, Keys.RIGHT)
    assert "2.0 ms paused" in page.texts("#collector figcaption")[1]
    [hoard] = page.rows("#growth")
    assert hoard[:3] == ["hoard", "30 MB", "+9.8 MB/s"]
    page.press("hoard", within="#growth")
    assert page.texts("#measures [aria-pressed=true]") == ["Live"]
    assert page.texts(".frame.match") == ["hoard"]


def test_retention_paths(page, hosts):
    record("--heap", "--collect-at-exit", "--alloc-interval", "16K", hosts.build("hoarding.c"))
    page.open()
    holder = report_json("why")["holders"][0]
    assert holder["root"]["name"] == "hoard"
    assert holder["root"]["text"] in page.texts("#retention summary")[0]
    assert "add_to_hoard" in page.find("#retention details[open]").text
    page.open("why", "add_to_hoard")
    assert "chain of" in page.find("#retention .path").text


def test_difference_in_two_colours(page):
    for path, file, sizes in (("old.msgpack", "a.c", {"grows": 1000, "gone": 2000}),
                              ("new.msgpack", "b.c", {"grows": 7000})):
        with Profile(path) as profile:
            for name, size in sizes.items():
                profile.allocation([Frame("main", file), Frame(name, file)], size)
    page.open("--base", "old.msgpack", "new.msgpack")
    assert page.frames() == {(0, "all", 100), (1, "main", 100), (2, "grows", 80), (2, "gone", 20)}
    assert page.texts(".frame.more") == ["all", "main", "grows"]
    assert page.texts(".frame.less") == ["gone"]
    assert [row[:2] for row in page.rows()[:2]] == [["grows", "+6.0 kB"], ["gone", "−2.0 kB"]]
    assert page.texts("#figures .value") == ["+4.0 kB"]


def test_names_stay_text(page):
    name = "</script><img src=x onerror=\"document.title='run'\"><!--"
    with Profile("profile.msgpack", command=name) as profile:
        stack = ["__proto__", Frame(name, name)]
        profile.cpu(stack, thread=name)
        for _ in range(2):
            profile.allocation(stack, 4096)
            profile.collection(stack)
    for arguments in (["--base", "profile.msgpack"], []):
        page.open(*arguments)
        for selector in ("h1", ".frame", "#functions button", "#growth button"):
            assert name in page.texts(selector)
        assert page.texts("img") == [] and page.browser.title.startswith(name)
    page.find("#sites button").click()
    assert page.texts(".frame.match") == [name]


def test_a_hundred_thousand_stacks(page):
    write_many("profile.msgpack", 100000, 100000)
    page.open()
    assert "100 s, 100.0%" in page.find("#detail").text
    assert len(page.texts(".frame")) < 5000
    page.find("#invert").click()
    page.find(".rest").click()
    assert len(page.texts(".frame")) < 5000


def test_very_deep_stack(page):
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", *["descend"] * 30000, "leaf"])
    page.open()
    assert (3, "leaf", 100) in page.frames()
    page.type("i")
    assert (3, "main", 100) in page.frames()
    page.find("#merge").click()
    assert page.rows()[0][0] == "leaf" and len(page.texts(".rest")) == 1


def test_a_cycle_shows_once(page):
    with Profile("profile.msgpack") as profile:
        profile.cpu(["main", *["even", "odd"] * 3, "leaf"])
    page.open()
    assert (4, "leaf", 100) in page.frames()
    page.find("#merge").click()
    assert (8, "leaf", 100) in page.frames()


def test_callers_of_wrappers_and_growth_are_as_on_the_first_screen(page):
    with Profile("profile.msgpack") as profile:
        profile.allocation(["main", "load", "obtain"], 10**6)
        for _ in range(12):
            profile.allocation(["main", "leak", "obtain"], 1000)
            profile.collection(["main"])
    page.open()
    assert page.texts("#sites .name")[:2] == ["load", "leak"]
    assert "and growing" in page.texts("#figures .hint") and "and growing" in report()


def test_many_collections_keep_their_peaks(page):
    with Profile("profile.msgpack") as profile:
        for number in range(30000):
            profile.collection(["main"], pause_ns=9000 if number == 12345 else 1000,
                               heap_bytes=7 * 10**6 if number == 23456 else 10**6)
    page.open()
    assert Path("report.html").stat().st_size < 10**6
    assert "9.0 µs paused" in page.texts("#collector figcaption")[1]
    assert "8.0 MB" in page.texts("#collector svg text")


def test_empty_profile(page):
    Profile("profile.msgpack").close()
    page.open()
    assert "No samples recorded." in page.find("#notes").text


def test_themes_and_narrow_window(page, small):
    def brightness():
        colour = page.each("body", "getComputedStyle(e).backgroundColor")[0]
        return int(colour.split(",")[1])

    emulate(page.browser, width=360, scheme="dark")
    page.open()
    assert page.each("html", "e.scrollWidth <= e.clientWidth") == [True]
    assert brightness() < 64
    page.press("Light")
    assert brightness() > 192
