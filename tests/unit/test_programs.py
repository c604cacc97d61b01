"""What `make check` runs, so that its results are counted with the other layers'."""
import pytest

from harness import BUILD, SOURCE, run


@pytest.mark.parametrize("name", sorted(path.stem for path in SOURCE.glob("tests/unit/*_test.c")))
def test_cmocka_program(name):
    assert "[  PASSED  ]" in run(BUILD / "tests/unit" / name).stderr


@pytest.mark.unsanitized
def test_handler_code_calls_only_what_is_safe():
    run(SOURCE / "tests/check-handler-symbols", cwd=BUILD)
