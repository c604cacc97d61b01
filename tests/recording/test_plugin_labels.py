"""Labels that a plugin puts on single samples."""
from harness import folded, record, report_json


def jobs(*options):
    return {stack[0] for stack in folded("alloc", "--by", "job", *options)}


def record_jobs(hosts, *arguments):
    record("--alloc-interval", "1", "--hz", "0",
           hosts.build("languages/labelling_plugin.c", api=True), *arguments)


def test_they_join_the_threads_own_labels(hosts):
    record_jobs(hosts)
    assert jobs() == {"job=alone", "job=beside", "job=the program's"}
    assert jobs("--label", "tenant=acme") == {"job=beside", "job=the program's"}


def test_values_that_never_repeat_are_cut_off_and_reported(hosts):
    record_jobs(hosts, "17000")
    found = jobs()
    assert {"job=request 16000", "job=[other]"} <= found and "job=request 16999" not in found
    assert "too many distinct labels" in " ".join(report_json()["warnings"])
