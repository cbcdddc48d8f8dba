import os
import sys

import pytest
from helpers import run

PROGRAM = "from goformer._support.jit import compiled\nprint(compiled(lambda n: n + 1)(1))"


@pytest.mark.parametrize("is_shared", [False, True])
def test_code_compiles_with_no_writable_package_or_home(tmp_path, is_shared):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "__pycache__").touch()  # a file stops even root, whom permissions do not
    fallback = tmp_path / f"goformer-numba-{os.getuid()}"
    if is_shared:
        fallback.mkdir()
        fallback.chmod(0o777)
    blocked = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "__pycache__"))
    environment = os.environ | blocked | {"TMPDIR": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    assert run(sys.executable, tmp_path / "program.py", env=environment).strip() == "2"
    assert any(fallback.rglob("*.nbc")) != is_shared
