"""The sender behind --push, against a loopback server that enforces Pyroscope's contract."""
import ssl
import time

import pytest

from harness import BUILD, needs, run, start
from pushing import plain_environment, server_fixture  # noqa: F401
from pyroscope import Pyroscope
from service import OUTPUT
from synthetic import Frame, Profile, write_many


def push(url, status=0, **settings):
    """Runs what rt-record runs for each interval, and returns its complaint."""
    with open(OUTPUT, "rb") as interval:
        return run(BUILD / "lib/rtprof/push", "send", url, "my app", stdin=interval, status=status,
                   env={f"RTPROF_PUSH_{key.upper()}": value
                        for key, value in settings.items()}).stderr


@pytest.mark.parametrize("answers, complaint", [
    ([503, 429], ""), (["outage", "too fast"], ""), (["stall"], ""),
    ([500, 408, 502], "answered 502")])
def test_passing_trouble_is_retried(server, answers, complaint):
    write_many(OUTPUT, 10, 10)
    server.answers = list(answers)
    said = push(server.url, token="t0ken", timeout="1s" if "stall" in answers else "60s")
    assert server.requests == len(answers) + 1 and server.total("samples") == 10
    assert complaint in said and bool(said) == bool(complaint) and "\x1b" not in said
    assert [upload.headers["Authorization"] for upload in server.uploads] == ["Bearer t0ken"]


@pytest.mark.parametrize("answer, complaint", [
    (401, "credentials"), (307, "answered 307"), ("invalid", "malformed")])
def test_a_refusal_is_final(server, answer, complaint):
    write_many(OUTPUT, 10, 10)
    server.answers = [answer]
    assert complaint in push(server.url, status=1) and server.requests == 1


def test_retries_end_with_the_recorder(server):
    write_many(OUTPUT, 10, 10)
    server.usual_answer = "outage"
    with open(OUTPUT, "rb") as interval:
        sender = start(BUILD / "lib/rtprof/push", "send", server.url, "app", stdin=interval)
    assert "unavailable" in sender.stderr.readline()
    sender.stderr.close()
    assert sender.wait(timeout=60) == 1


@pytest.mark.parametrize("age_minutes, stamp_minutes", [(20, 20), (120, 50)])
def test_only_an_interval_beyond_the_servers_window_is_stamped_anew(server, age_minutes,
                                                                    stamp_minutes):
    before = time.time()
    with Profile(OUTPUT, start_unix_ns=int(before - 60 * age_minutes) * 10**9) as profile:
        profile.cpu(["main"], 3)
    push(server.url)
    upload, = server.uploads
    assert before - 1 <= upload.start_ns / 1e9 + 60 * stamp_minutes <= time.time()


def test_many_full_parts_keep_to_the_rate_limit(server):
    with Profile(OUTPUT) as profile:
        for number in range(2500):
            profile.cpu([Frame(f"{number:01000}", f"{number:x>1000}")], 1)
    push(server.url)
    assert server.total("cpu") == 2500 and server.requests == len(server.uploads) > 5


def test_a_large_interval_is_split_to_fit_with_nothing_lost(server):
    with Profile(OUTPUT) as profile:
        for number in range(17000):
            profile.cpu([f"f{number % 170}", f"g{number // 170}"], 3)
        profile.wall([Frame(f"{number}" + "é" * 4000, f"{number}" * 2000)
                      for number in range(3000)], 7)
        profile.allocation(["main"], 64, labels={"9 é": "x", "a-b": "y", "a.b": "z",
                                                 **{f"key{n}": "v" for n in range(50)}})
    push(server.url + "/behind/a/proxy/")
    assert [server.total(name) for name in ("cpu", "wall", "alloc_space")] == [51000, 7, 64]
    assert len({(upload.types, upload.start_ns) for upload in server.uploads}) == 4
    deep, = server.stacks("wall")
    assert deep[0].startswith("0é") and "[truncated]" in deep and deep[-1].startswith("2999é")


@needs("openssl")
def test_https_needs_a_trusted_certificate():
    write_many(OUTPUT, 10, 10)
    run("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", "key.pem", "-out",
        "cert.pem", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    secure = Pyroscope()
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    with secure:
        url = secure.url.replace("http", "https")
        assert "certificate" in push(url, status=1)
        push(url, ca_file="cert.pem")
    assert secure.total("samples") == 10
