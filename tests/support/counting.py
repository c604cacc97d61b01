"""How hosts are built for exact counts, and the counts that come out."""
from harness import report_json

INSTRUMENT = "-finstrument-functions"
COVERAGE = ("-O0", "-fsanitize-coverage=trace-pc")


class Calls:
    """rt-report calls, by name."""

    def __init__(self, *arguments):
        self.report = report_json("calls", *(arguments or ["profile.msgpack"]))
        self.functions = {row["name"]: row for row in self.report["functions"]}
        self.counts = {name: row["calls"] for name, row in self.functions.items()}
        self.pairs = {(row["caller"], row["callee"]): row["calls"] for row in self.report["pairs"]}

    def callers(self, callee):
        return {pair[0]: calls for pair, calls in self.pairs.items() if pair[1] == callee}
