"""The HTML report in a browser, driven by real clicks and keys."""
from pathlib import Path
from urllib.parse import unquote

from harness import report

TAB, ENTER, SHIFT, ESCAPE, BACKSPACE, END, HOME, LEFT, UP, RIGHT, DOWN = map(chr, (
    0xe004, 0xe007, 0xe008, 0xe00c, 0xe003, 0xe010, 0xe011, 0xe012, 0xe013, 0xe014, 0xe015))
PRESS, RELEASE = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))

# Charts are drawn when they learn their size, at the end of the first frame.
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
READY = f"""return new Promise(function poll(done) {{
    document.body.getAttribute("aria-busy") === "false" ? done() : setTimeout(poll, 5, done);
}}).then(() => {PAINTED})"""
CHANGE = f"""return new Promise(done => {{
    addEventListener("hashchange", done, {{once: true}});
    %s;
}}).then(() => {PAINTED})"""


class Page:
    def __init__(self, browser):
        self.browser = browser
        self.run = browser.run

    def open(self, *arguments, link=""):
        report("-o", "report.html", *arguments)
        self.visit(Path("report.html").resolve().as_uri() + link)

    def visit(self, url):
        """Loads it afresh, as someone would who was sent the link."""
        self.browser.visit("about:blank")
        self.browser.visit(url)
        self.run(READY)

    def go(self, link):
        """Edits the URL of the open page."""
        if unquote(self.link()) != (link if link != "#" else ""):
            self.run(CHANGE % "location.hash = arguments[0]", link)

    def back(self):
        self.run(CHANGE % "history.back()")

    def link(self):
        return self.run("return location.hash")

    def each(self, selector, expression):
        return self.run(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def is_in_window(self, selector):
        """Whether its middle can be seen. What has just scrolled in is laid out a frame later."""
        self.run(f"return {PAINTED}.then(() => {PAINTED})")
        return self.run("""const e = document.querySelector(arguments[0]);
            const {x, y, width, height} = e.getBoundingClientRect();
            e.style.pointerEvents = "auto";
            const isSeen = e.contains(document.elementFromPoint(x + width / 2, y + height / 2));
            e.style.pointerEvents = "";
            return isSeen;""", selector)

    def place(self, selector, text=None, share=0.5):
        """Scrolls to the first element with that text, and gives the move to a point along it."""
        x, y = self.run("""const [selector, text, share] = arguments;
            const e = [...document.querySelectorAll(selector)].find(
                e => text === null || e.textContent === text);
            e.scrollIntoView({block: "nearest"});
            const {x, y, width, height} = e.getBoundingClientRect();
            return [x + share * width, y + height / 2];""", selector, text, share)
        return {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0}

    def point(self, *actions):
        self.browser.act({"type": "pointer", "id": "mouse", "actions": actions})
        self.run(f"return {PAINTED}")

    def hover(self, selector):
        self.point(self.place(selector))

    def click(self, selector, text=None):
        self.point(self.place(selector, text), PRESS, RELEASE)

    def double_click(self, selector, text):
        """On a busy machine, two real clicks would be too far apart to count as one."""
        move = self.place(selector, text)
        self.point(move, PRESS, RELEASE)
        self.run("document.elementFromPoint(...arguments).dispatchEvent("
                 "new MouseEvent('click', {bubbles: true, detail: 2}))", move["x"], move["y"])

    def press(self, text, within="body"):
        self.click(f"{within} button", text)

    def drag(self, selector, start, end):
        moves = [self.place(selector, share=share) for share in (start, (start + end) / 2, end)]
        self.point(moves[0], PRESS, *moves[1:], RELEASE)

    def choose(self, selector, value):
        """A headless browser has no menus to click in."""
        self.run("""const select = document.querySelector(arguments[0]);
            [...select.options].find(each => each.text.startsWith(arguments[1])).selected = true;
            select.dispatchEvent(new Event("change"));""", selector, value)

    def type(self, *keys, held="", into=None):
        if into:
            self.run("document.querySelector(arguments[0]).focus()", into)
        strokes = [(kind, key) for key in "".join(keys) for kind in ("keyDown", "keyUp")]
        if held:
            strokes = [("keyDown", held), *strokes, ("keyUp", held)]
        self.browser.act({"type": "key", "id": "keyboard",
                          "actions": [{"type": kind, "value": key} for kind, key in strokes]})
        self.run(f"return {PAINTED}")

    def frames(self):
        """Level, name and percentage of the width."""
        return {tuple(frame) for frame in self.each(
            ".frame", "[e.getAttribute('aria-level') - 1, e.getAttribute('aria-label'), "
            "Math.round(100 * e.offsetWidth / e.parentNode.clientWidth)]")}

    def rows(self, table="#functions"):
        """A figure is its exact value, and anything else its text."""
        return self.each(f"{table} tbody tr", """[...e.cells].map(cell =>
            cell.querySelector("data") ? +cell.querySelector("data").value : cell.textContent)""")

    def figures(self):
        """By title, the exact value and the remark."""
        return {title: (value, remark) for title, value, remark in self.each(
            "#figures > div", "[e.firstChild.textContent, "
            "Number(e.querySelector('data')?.value ?? 0), e.lastChild.textContent]")}

    def sites(self, measure):
        return [tuple(site) for site in self.each(
            f"#sites [data-measure={measure}] li",
            "[e.querySelector('button').title, Number(e.querySelector('data').value)]")]
