"""A loopback stand-in for Pyroscope that holds requests to the contract of its /ingest.

Limits, statuses and messages follow grafana/pyroscope's defaults in pkg/validation, pkg/distributor
and pkg/ingester/pyroscope.
"""
import gzip
import json
import re
import threading
import time
from collections import Counter, defaultdict, namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

MAX_BYTES, MAX_SAMPLES, MAX_DEPTH, MAX_LABELS = 4 << 20, 16000, 1000, 30
BYTES_A_SECOND, BURST_BYTES = 4 << 20, 2 << 20
OLDEST_SECONDS, NEWEST_SECONDS = 3600, 600
LABEL_KEY = r"[a-zA-Z_][a-zA-Z0-9_]*"
LABEL = LABEL_KEY + r"=[^,{}=]+"
TYPE_SETS = [("samples", "cpu"), ("samples", "wall"),
             ("alloc_objects", "alloc_space", "inuse_objects", "inuse_space")]

Sample = namedtuple("Sample", "frames values labels")
Upload = namedtuple("Upload", "name headers types start_ns samples")


def varint(data, at):
    value = shift = 0
    while data[at] & 0x80:
        value |= (data[at] & 0x7f) << shift
        at, shift = at + 1, shift + 7
    return value | data[at] << shift, at + 1


def fields(data):
    """A protobuf message, as the list of values under each field number."""
    message, at = defaultdict(list), 0
    while at < len(data):
        key, at = varint(data, at)
        value, at = varint(data, at)
        assert key & 7 in (0, 2)
        if key & 7 == 2:
            value, at = data[at:at + value], at + value
        message[key >> 3].append(value)
    return message


def packed(chunks):
    data, at = b"".join(chunks), 0
    while at < len(data):
        value, at = varint(data, at)
        yield value


def number(message, field):
    return message[field][-1] if message[field] else 0


def read_pprof(plain):
    """The sample types, the start time and the samples, whose frames are root first."""
    profile = fields(plain)
    strings = [text.decode("utf-8") for text in profile[6]]
    assert strings[0] == ""
    names = {number(each, 1): strings[number(each, 2)] for each in map(fields, profile[5])}
    locations = {number(each, 1): [names[number(fields(line), 1)] for line in each[4]]
                 for each in map(fields, profile[4])}
    assert 0 not in names and 0 not in locations
    types = tuple(strings[number(fields(each), 1)] for each in profile[1])
    samples = [Sample(tuple(name for at in packed(each[1]) for name in locations[at])[::-1],
                      dict(zip(types, packed(each[2]), strict=True)),
                      [(strings[number(label, 1)], strings[number(label, 2)])
                       for label in map(fields, each[3])])
               for each in map(fields, profile[2])]
    return types, number(profile, 9), samples


def check_request(path, headers, body):
    url = urlsplit(path)
    query = {key: value for key, (value,) in parse_qs(url.query).items()}
    assert url.path.endswith("/ingest") and query["format"] == "pprof"
    assert re.fullmatch(rf"[\w.-]+\{{{LABEL}(,{LABEL})*\}}", query["name"], re.ASCII)
    plain = gzip.decompress(body)
    types, start_ns, samples = read_pprof(plain)
    assert int(query["from"]) <= start_ns / 1e9 < int(query["until"]) + 1
    assert int(query["from"]) < int(query["until"])
    assert -NEWEST_SECONDS < time.time() - start_ns / 1e9 < OLDEST_SECONDS
    assert len(plain) <= MAX_BYTES and 0 < len(samples) <= MAX_SAMPLES and types in TYPE_SETS
    for sample in samples:
        keys = [key for key, _ in sample.labels]
        assert 0 < len(sample.frames) <= MAX_DEPTH
        assert len(set(keys)) == len(keys) and len(keys) + query["name"].count("=") <= MAX_LABELS
        assert all(re.fullmatch(LABEL_KEY, key) for key in keys)
    return Upload(query["name"], headers, types, start_ns, samples)


def refusal(cause):
    """The body of a push that failed behind /ingest. Its own code says nothing of the cause."""
    return json.dumps({"code": "unknown", "message": "pushing IngestInput-pprof failed push series "
                       f"with index 0 and id  failed: {cause}"}, separators=(",", ":")).encode()


# By name: the status and the body. Releases before 2.2 answer 422 at the rate limit too.
REFUSALS = {"outage": (422, refusal("unavailable: service is unavailable")),
            "invalid": (422, refusal("invalid_argument: the profile is malformed")),
            "too fast": (422, refusal("resource_exhausted: push rate limit (4.0 MiB) exceeded"))}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        server.requests += 1
        answer = server.answers.pop(0) if server.answers else server.usual_answer
        if answer == "stall":
            server.closing.wait()
            self.close_connection = True
            return
        if server.allowance_covers(len(gzip.decompress(body))):
            answer = self.take(body, answer)
        else:
            answer = "too fast"
        status, text = REFUSALS.get(answer, (answer, b"\x1b[31mno\n"))
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.send_header("Location", server.url + "/elsewhere/ingest")
        self.end_headers()
        self.wfile.write(text)

    def take(self, body, answer):
        try:
            upload = check_request(self.path, self.headers, body)
        except Exception as violation:
            self.server.violations.append(violation)
            return "invalid"
        if answer == 200:
            self.server.uploads.append(upload)
        return answer

    def log_message(self, *_):
        pass


class Pyroscope(ThreadingHTTPServer):
    """Gives the statuses or REFUSALS in `answers`, and then `usual_answer`; "stall" never answers.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.usual_answer = [], 200
        self.requests, self.uploads, self.violations = 0, [], []
        self.allowance, self.filled = BURST_BYTES, time.monotonic()
        self.closing = threading.Event()

    def allowance_covers(self, size):
        """A token bucket. The sender is alone here, so passing the limit is its own fault."""
        now = time.monotonic()
        self.allowance = min(BURST_BYTES, self.allowance + (now - self.filled) * BYTES_A_SECOND)
        self.filled = now
        if size > self.allowance:
            self.violations.append(f"{size} bytes with an allowance of {self.allowance}")
            return False
        self.allowance -= size
        return True

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def stacks(self, sample_type):
        sums = Counter()
        for upload in list(self.uploads):
            for sample in upload.samples:
                sums[sample.frames] += sample.values.get(sample_type, 0)
        return +sums

    def total(self, sample_type):
        return sum(self.stacks(sample_type).values())
