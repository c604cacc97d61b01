"""Code in handler/ folders calls only what is safe in a signal handler."""
import os
import shutil
from pathlib import Path

import pytest

from harness import BUILD, SOURCE, run

pytestmark = pytest.mark.unsanitized
CHECK = SOURCE / "tests/check-handler-symbols"
ARCHIVES = ["libhandler.a", *sorted(path.name for path in BUILD.glob("libwalkers*.a"))]


def test_handler_code_calls_only_what_is_safe():
    run(CHECK, cwd=BUILD)


def test_the_check_sees_every_object_from_a_handler_folder():
    checked = b"".join((BUILD / name).read_bytes() for name in ARCHIVES)
    # build/package has a copy of the sources.
    sources = [path.relative_to(SOURCE) for folder in SOURCE.iterdir() if folder.name != "build"
               for path in folder.glob("**/handler/**/*.c")]
    assert {"runtime", "languages"} <= {source.parts[0] for source in sources}
    for source in sources:
        objects = [path for prefix in ("", "*-")
                   for path in (BUILD / source.parent).glob(f"{prefix}{source.stem}.o")]
        # A language is built only where its headers are, and a processor only on itself.
        if objects or source.parts[0] not in ("languages", "arch"):
            is_checked = max(objects, key=os.path.getmtime).read_bytes() in checked
            assert is_checked, f"{source} belongs in one of {ARCHIVES}"


@pytest.mark.parametrize("archive", ARCHIVES)
def test_the_check_fails_on_a_call_that_allocates(archive):
    for name in ARCHIVES:
        shutil.copy(BUILD / name, name)
    Path("bad.c").write_text("#include <stdlib.h>\nvoid *bad(void) { return malloc(1); }\n")
    run("cc", "-c", "bad.c")
    run("ar", "q", archive, "bad.o")
    assert run(CHECK, status=1).stdout == "malloc\n"
