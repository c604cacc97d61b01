"""What `rt-report why` says when it has no snapshot, and which filters it follows."""
from harness import RT_REPORT, record, report, report_json, run
from synthetic import Profile


def complaint():
    return run(RT_REPORT, "why", status=2).stderr


def test_a_rotated_file_without_a_snapshot_points_to_the_earlier_ones():
    with Profile("profile.msgpack", heap=1) as profile:
        profile.collections = 40
        profile.collection(["main"])
    assert "earlier files" in complaint() and "did not collect" not in complaint()


def test_an_unfinished_file_points_to_a_snapshot_on_request():
    with Profile("profile.msgpack", heap=1) as profile:
        profile.collection(["main"])
        profile.close(ended=False)
    assert "--snapshot PID" in complaint()


def test_a_file_that_was_recorded_without_heap_says_so():
    Profile("profile.msgpack").close()
    assert "record with rt-record --heap" in complaint()


def path_functions(*options):
    return {path["function"] for path in report_json("why", "--top", 1000, *options)["paths"]}


def test_focus_and_ignore_choose_the_objects_whose_paths_are_shown(hosts):
    record("--heap", "--collect-at-exit", "--alloc-interval", "64K",
           hosts.build("heap_shapes.c"), "roots")
    everything = path_functions("re:.")
    one = max(everything, key=len)
    assert len(everything) > 2
    assert path_functions("--focus", one) == path_functions(one) == {one}
    assert path_functions("--ignore", one) == everything - {one}
    assert path_functions(one, "--ignore", one) == set()
    assert f"from {one}" in report("why", "--focus", one)
    assert "passes the filters" in report("why", one, "--ignore", one)
    assert '"holders":' in report("--format", "html", "--focus", one)
