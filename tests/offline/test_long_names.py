"""Names that are too long for a report are cut between characters, and no shorter."""
import pytest

from harness import report
from synthetic import Frame, Profile


@pytest.mark.parametrize("file", ["", "app.c"])
@pytest.mark.parametrize("layout", [[], ["--tree"]])
def test_a_long_name_without_ascii_keeps_its_start(file, layout):
    with Profile("profile.msgpack") as profile:
        profile.cpu([Frame("☃" * 1000, file)])
    text = report("cpu", *layout)
    assert "☃" * 300 + "\n" in text


def test_a_long_file_name_stays_text():
    with Profile("profile.msgpack") as profile:
        profile.allocation([Frame("grow", "a" + "☃" * 1000)], 64)
        profile.collection(["main"])
    assert "☃\n" in report("live")
