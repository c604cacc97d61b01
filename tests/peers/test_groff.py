"""The manual pages, as groff formats them."""
import pytest

from harness import SOURCE, needs, run

MANUAL = SOURCE / "docs/man"


@needs("groff")
@pytest.mark.parametrize("page", ["rt-record.1", "rt-report.1", "rtprof.3"])
def test_the_pages_format_without_warnings(page):
    assert run("groff", "-man", "-ww", "-z", "-Tutf8", MANUAL / page).stderr == ""
