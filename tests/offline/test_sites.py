"""How the memory views name an allocation's site."""
from harness import report
from synthetic import Frame, Profile


def test_a_site_without_a_line_shows_its_file_alone():
    with Profile("profile.msgpack") as profile:
        profile.allocation(["main", Frame("keep", "words.fas", 0)], 4096)
        profile.collection(["main"])
    for view in ("live", "gc"):
        assert "keep  words.fas\n" in report(view)
