"""A profile from either processor opens on the other. Those of test_golden.py are from x86-64, and
tools/dev aarch64 runs that file too."""
from harness import SOURCE, folded, report_json, under

# rt-record --alloc-interval 1 --heap --collect-at-exit sites 100, and what the host printed.
PROFILE = SOURCE / "tests/golden/aarch64/sites.msgpack"
SITES = {"first": 3200, "second": 3200, "third": 3200, "fourth": 3200, "tiny": 1600, "medium": 4096,
         "huge": 3000016, "off_page": 50016, "listed": 2800, "listed_too": 2800}


def test_a_profile_from_aarch64_has_its_bytes_stacks_and_snapshot():
    assert b"aarch64-linux-gnu" in PROFILE.read_bytes()
    assert report_json(PROFILE)["complete"]
    stacks = folded("alloc", PROFILE)
    assert {site: under(stacks, site) for site in SITES} == SITES
    assert under(folded("cpu", PROFILE), "main") > 0
    assert report_json("why", PROFILE)["snapshot"]["reached_share"] > 0.99
