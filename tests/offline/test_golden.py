"""Profiles written by released versions keep opening, whole, with the same figures."""
import json

import pytest

from harness import SOURCE, report, report_json

GOLDEN = sorted((SOURCE / "tests/golden").glob("*.msgpack"))


def restricted_to(actual, expected):
    """`actual` without the keys that later releases have added."""
    if isinstance(actual, dict) and isinstance(expected, dict):
        return {key: restricted_to(actual.get(key), value) for key, value in expected.items()}
    if isinstance(actual, list) and isinstance(expected, list) and len(actual) == len(expected):
        return [restricted_to(*pair) for pair in zip(actual, expected)]
    return actual


@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_reports_are_as_they_were(path):
    views = json.loads(path.with_suffix(".json").read_text())
    assert views["summary"]["complete"]
    for view, expected in views.items():
        assert restricted_to(report_json(view, path), expected) == expected
    assert report("cpu", path) + report("alloc", path) == path.with_suffix(".txt").read_text()


def test_there_is_a_file_of_the_current_version():
    schema = (SOURCE / "formats/schema.h").read_text()
    assert any(f"FORMAT_VERSION = {path.stem.split('-')[1]}\n" in schema for path in GOLDEN)
