"""The cmocka programs, so that their results are counted with the other layers'."""
import pytest

from harness import BUILD, MACHINE, SOURCE, run

OTHER_PROCESSOR = "x86_" if MACHINE == "aarch64" else "aarch64_"
NAMES = sorted(path.stem for path in SOURCE.glob("tests/unit/*_test.c"))


@pytest.mark.parametrize("name", [name for name in NAMES if not name.startswith(OTHER_PROCESSOR)])
def test_cmocka_program(name):
    assert "[  PASSED  ]" in run(BUILD / "tests/unit" / name).stderr
