import os
import subprocess
import sys

SCRIPT = """
from bssgui.core.kernel import kernel

@kernel
def double(x):
    return 2 * x

print(double(21))
"""


def test_a_read_only_install_caches_elsewhere_or_not_at_all(tmp_path):
    # A file in a folder's place stops even root from writing there.
    for name in "__pycache__", "blocked":
        (tmp_path / name).touch()
    (tmp_path / "script.py").write_text(SCRIPT)
    for home in tmp_path / "blocked", tmp_path / "home":
        folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(home))
        environment = os.environ | folders | {"NUMBA_CACHE_DIR": ""}
        command = [sys.executable, tmp_path / "script.py"]
        assert subprocess.check_output(command, env=environment).strip() == b"42"
    assert sys.platform == "win32" or list((tmp_path / "home").rglob("*.nbc"))


def test_a_kernel_is_compiled_again_when_one_that_it_calls_has_changed(tmp_path):
    header = "from bssgui.core.kernel import kernel\n"
    caller = "from inner import factor\n@kernel\ndef outer(): return 7 * factor()\nprint(outer())"
    (tmp_path / "outer.py").write_text(header + caller)
    for factor in 2, 30:
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef factor(): return {factor}")
        assert int(subprocess.check_output([sys.executable, tmp_path / "outer.py"])) == 7 * factor
