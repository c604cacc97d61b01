"""Each browser starts once, for all the tests of the page."""
import pytest

from browser import BROWSERS
from harness import needs
from page import Page


@pytest.fixture(scope="session", params=[
    pytest.param("chromium", marks=[needs("chromium"), needs("chromedriver")]),
    pytest.param("firefox", marks=needs("firefox-esr"))])
def browser(request, tmp_path_factory):
    if request.param == "chromium":
        pytest.importorskip("selenium.webdriver")
    started = BROWSERS[request.param](tmp_path_factory.mktemp(request.param))
    started.resize(1280, 800)
    started.prefer("light")
    yield started
    started.quit()


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.complaints() == []
    assert browser.run("return performance.getEntriesByType('resource')") == []
