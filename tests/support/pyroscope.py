"""A loopback stand-in for Pyroscope that holds requests to the contract of its /ingest."""
import gzip
import re
import threading
from collections import Counter, defaultdict, namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

MAX_BYTES, MAX_SAMPLES, MAX_DEPTH, MAX_LABELS = 4 << 20, 16000, 1000, 30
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
    assert len(plain) <= MAX_BYTES and 0 < len(samples) <= MAX_SAMPLES and types in TYPE_SETS
    for sample in samples:
        keys = [key for key, _ in sample.labels]
        assert 0 < len(sample.frames) <= MAX_DEPTH
        assert len(set(keys)) == len(keys) and len(keys) + query["name"].count("=") <= MAX_LABELS
        assert all(re.fullmatch(LABEL_KEY, key) for key in keys)
    return Upload(query["name"], headers, types, start_ns, samples)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        server.requests += 1
        status = server.answers.pop(0) if server.answers else server.usual_answer
        if status == "stall":
            server.closing.wait()
            self.close_connection = True
            return
        try:
            upload = check_request(self.path, self.headers, body)
        except Exception as violation:
            server.violations.append(violation)
            status = 422
        if status == 200:
            server.uploads.append(upload)
        self.send_response(status)
        self.send_header("Content-Length", "8")
        self.send_header("Location", server.url + "/elsewhere/ingest")
        self.end_headers()
        self.wfile.write(b"\x1b[31mno\n")

    def log_message(self, *_):
        pass


class Pyroscope(ThreadingHTTPServer):
    """Gives the statuses in `answers`, and then `usual_answer`; "stall" never answers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers, self.usual_answer = [], 200
        self.requests, self.uploads, self.violations = 0, [], []
        self.closing = threading.Event()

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
