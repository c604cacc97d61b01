"""The cmocka programs, so that their results are counted with the other layers'."""
import pytest

from harness import BUILD, SOURCE, run


@pytest.mark.parametrize("name", sorted(path.stem for path in SOURCE.glob("tests/unit/*_test.c")))
def test_cmocka_program(name):
    assert "[  PASSED  ]" in run(BUILD / "tests/unit" / name).stderr
