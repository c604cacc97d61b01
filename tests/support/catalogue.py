"""Every view and format of rt-report."""
import re

from harness import report


def listed(pattern):
    """From --help, so that a new view or format is tested without being named here."""
    return re.search(pattern, report("--help"), re.DOTALL)[1]


VIEWS = re.findall(r"^  (\w+)", listed(r"Views:\n(.*?)\n\n"), re.MULTILINE)
FORMATS = listed(r"Formats:(.*?)\n(?! )").split()
