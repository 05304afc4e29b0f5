import os
import shutil
import subprocess
import sys

from bssgui.core.compiling import LIST, listed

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


def test_the_list_of_kernels_is_current():
    subprocess.run([sys.executable, "-m", "benchmarks.kernels", "--check"], check=True)


LIVE = """
import numpy as np, bssgui
from benchmarks.kernels import LIST, METHODS, calls_of, rows

def work():
    for rate, n, size in (48000, 1, 37), (8000, 3, 700), (16000, 6, 4000):
        noise = np.random.default_rng(0).laplace(size=(7 * rate // 2, n)).astype(np.float32)
        stages = [bssgui.Enhancer(rate, n, low_delay=n == 3)]
        if n > 1:
            stages += [bssgui.Enhancer(rate, n, method=name) for name in METHODS]
            stages += [bssgui.Separator(rate, n, sources) for sources in (2, "auto")]
        for stage in stages:
            for chunk in np.split(noise, [size, 2 * size, 2 * size + 1, len(noise) - size]):
                stage.push(chunk)
            stage.flush()

listed = {row.partition("\\t")[2] for row in LIST.read_text().splitlines()}
print(*{row.strip() for row in rows("", calls_of(work))} - listed, sep="\\n")
"""


def test_no_live_input_needs_a_kernel_that_was_not_prepared():
    assert not subprocess.check_output([sys.executable, "-c", LIVE], text=True).strip()


AHEAD = """
import numpy as np
from bssgui.core import compiling, offset, stft

compiling.finish("tiny")
samples = np.ones((64, 1), np.float32)
assert not offset.OffsetRemover(stft.Framing(8, 64, 16, 64), 1).push(samples).any()
print(sum(offset._remove.stats.cache_hits.values()), compiling._started["tiny"] is not None)
"""


def test_other_processes_compile_a_group_once_and_pass_over_stale_rows(tmp_path):
    shutil.copytree(LIST.parents[1], tmp_path / "bssgui", ignore=lambda *_: ["__pycache__"])
    row = next(row for row in listed("tracking") if row[1] == "_remove")
    rows = [row[0], "gone", "()"], [*row[:2], "(float32,)"], row
    text = "".join("\t".join(["tiny", *each]) + "\n" for each in rows)
    (tmp_path / "bssgui" / "core" / LIST.name).write_text(text)
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    for said in "1 True", "1 False":
        command = [sys.executable, "-c", AHEAD]
        assert (
            subprocess.check_output(command, cwd=tmp_path, env=environment).strip() == said.encode()
        )
