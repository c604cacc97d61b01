"""--push, against a loopback server that enforces Pyroscope's contract."""
import base64
import os
import signal
import socket
from collections import Counter
from pathlib import Path

import pytest

from harness import RT_RECORD, facts, folded, record, report_json, run, under, wait_until
from processes import recorders
from pushing import plain_environment, server_fixture  # noqa: F401
from service import KEPT_BYTES, OUTPUT, finished_files, serving, wait_for_rotations


def stacks_of_the_files():
    """File by file, as they are pushed: namesakes are told apart within one profile."""
    return sum((Counter(folded("cpu", path)) for path in [*finished_files(), OUTPUT]), Counter())


def wait_for_all_samples(server):
    def arrived():
        local = report_json(*finished_files(), OUTPUT)
        return (local["complete"] and server.total("samples") == local["cpu_samples"]
                and abs(server.total("alloc_space") - local["allocated_bytes"]) < 100)
    wait_until(arrived)


@pytest.mark.parametrize("arguments", [[], ["daemon"]])
def test_every_interval_arrives_once(hosts, server, arguments):
    with serving(hosts, "--rotate", "700ms", "--push", server.url, arguments=arguments):
        wait_for_rotations(2)
    wait_for_all_samples(server)
    assert server.stacks("cpu") == stacks_of_the_files()
    assert under(server.stacks("inuse_space"), "keep_for_good") > KEPT_BYTES
    assert {upload.name.split("=")[0] for upload in server.uploads} == {"service{hostname"}


@pytest.mark.parametrize("trouble", ["down", "stall", 500])
def test_a_bad_server_harms_neither_the_program_nor_the_files(hosts, server, trouble):
    server.usual_answer = trouble
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}" if trouble == "down" else server.url
        # Were the recorder to wait for even one request, the rotations would not come in time.
        with serving(hosts, "--rotate", "100ms", "--keep", 3, "--push", url,
                     env={"RTPROF_PUSH_TIMEOUT": "10m"}) as service:
            wait_for_rotations(8)
    assert list(facts(service.result.stdout)) == ["kept_bytes", "allocated_bytes", "cpu_seconds"]
    assert "intervals were not pushed" in service.result.stderr
    assert len(service.result.stderr.splitlines()) <= 4
    assert len(finished_files()) == 2
    for path in [*finished_files(), OUTPUT]:
        local = report_json(path)
        assert local["complete"] and local["lost_records"] == 0
    if trouble == "stall":
        assert server.requests == 1
    for recorder in recorders():
        os.kill(recorder, signal.SIGTERM)
    wait_until(lambda: not recorders(), seconds=30)


@pytest.mark.parametrize("outlasts_the_program", [False, True])
def test_an_outage_of_many_intervals_loses_none(hosts, server, outlasts_the_program):
    server.usual_answer = "outage"
    with serving(hosts, "--rotate", "100ms", "--push", server.url) as service:
        wait_for_rotations(10)
        if not outlasts_the_program:
            server.usual_answer = 200
    assert ("still being pushed" in service.result.stderr) >= outlasts_the_program
    assert "were not pushed" not in service.result.stderr
    server.usual_answer = 200
    wait_until(lambda: not recorders())
    assert server.stacks("cpu") == stacks_of_the_files()
    assert abs(server.total("alloc_space") - report_json(*finished_files(), OUTPUT)[
        "allocated_bytes"]) < 100


def test_credentials_reach_the_server_but_not_the_program(hosts, server):
    Path("stop").touch()
    result = record("--push", server.url, "sh", "-c", 'env; exec "$0"', hosts.build("service.c"),
                    env={"RTPROF_PUSH_USER": "someone", "RTPROF_PUSH_PASSWORD": "se:cret",
                         "RTPROF_PUSH_TENANT": "team-a", "RTPROF_PUSH_NAME": "shop",
                         "RTPROF_PUSH_LABELS": "hostname=h1,zone=a&b é"})
    wait_for_all_samples(server)
    assert "se:cret" not in result.stdout and "someone" not in result.stdout
    upload = server.uploads[0]
    assert upload.name == "shop{hostname=h1,zone=a&b é}"
    assert upload.headers["X-Scope-OrgID"] == "team-a"
    assert base64.b64decode(upload.headers["Authorization"].split()[1]) == b"someone:se:cret"


@pytest.mark.parametrize("url, settings, complaint", [
    ("nonsense", {}, "http or https"), ("file:///{}", {}, "http or https"),
    ("http://someone:secret@{}?name=x", {}, "no query"),
    ("http://{}", {"LABELS": "a=1,a=2"}, "repeated"), ("http://{}", {"LABELS": "a=}"}, "label 1"),
    ("http://{}", {"TOKEN": "secret\nX: y"}, "line break"),
    ("http://{}", {"PASSWORD": "secret"}, "set both"),
    ("http://{}", {"TIMEOUT": "soon"}, "duration")])
def test_bad_settings_are_refused_before_the_program_runs(server, url, settings, complaint):
    result = record("--push", url.format(f"127.0.0.1:{server.server_port}"), "touch", "ran",
                    env={f"RTPROF_PUSH_{key}": value for key, value in settings.items()},
                    status=125)
    assert complaint in result.stderr and "secret" not in result.stderr
    assert os.listdir() == [] and server.requests == 0


def test_rt_record_itself_does_not_load_libcurl():
    assert "libcurl" not in run("ldd", RT_RECORD).stdout
