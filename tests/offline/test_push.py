"""The sender behind --push, against a loopback server that enforces Pyroscope's contract."""
import ssl

import pytest

from harness import BUILD, needs, run, wait_until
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


@pytest.mark.parametrize("answers, requests, complaint", [
    ([503, 429], 3, ""), ([500] * 9, 3, "answered 500"), ([401], 1, "credentials"),
    ([307], 1, "answered 307"), (["stall"] * 9, 3, "timed out")])
def test_only_passing_trouble_is_retried_and_only_twice(server, answers, requests, complaint):
    write_many(OUTPUT, 10, 10)
    server.answers = list(answers)
    said = push(server.url, status=int(bool(complaint)), token="t0ken",
                timeout="200ms" if "stall" in answers else "60s")
    wait_until(lambda: server.requests >= requests)
    assert server.requests == requests and complaint in said and "\x1b" not in said
    assert [upload.headers["Authorization"] for upload in server.uploads] == (
        [] if complaint else ["Bearer t0ken"])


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
