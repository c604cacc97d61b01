"""Prints one line of counts for pytest's JUnit files. Fails when no test passed."""
import sys
from collections import Counter
from xml.etree import ElementTree


def outcome(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    return "failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"


counts = Counter(outcome(case) for path in sys.argv[1:]
                 for case in ElementTree.parse(path).iter("testcase"))
print(", ".join(f"{counts[name]} {name}" for name in ("passed", "failed", "skipped")))
sys.exit(not counts["passed"])
