"""The cache of compiled code saves time, and nothing depends on it."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
from evobot.compiled import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), double(0.5), "cached" if double.stats.cache_hits else "compiled")
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"


def run(folder, cache, program=PROGRAM):
    (folder / "program.py").write_text(program)
    command = [sys.executable, "-B", folder / "program.py"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_code_is_cached_and_a_damaged_cache_mends_itself(tmp_path):
    assert run(tmp_path, tmp_path / "cache").stdout == "42 1.0 compiled\n"
    (index,) = (tmp_path / "cache").rglob("*.nbi")
    index.write_bytes(b"")
    assert run(tmp_path, tmp_path / "cache").stdout == "42 1.0 compiled\n"
    assert run(tmp_path, tmp_path / "cache").stdout == "42 1.0 cached\n"


def test_a_module_that_has_moved_does_not_load_what_it_cached_before(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "loops.py").write_text(PROGRAM)
    assert run(tmp_path, tmp_path / "cache", "import old.loops").stdout == "42 1.0 compiled\n"
    (tmp_path / "old").rename(tmp_path / "new")
    assert run(tmp_path, tmp_path / "cache", "import new.loops").stdout == "42 1.0 compiled\n"


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files")
@pytest.mark.parametrize(("cache", "first"), [("program.py/cache", ""), ("cache", FULL_DISK)])
def test_a_cache_that_cannot_be_written_is_one_warning(tmp_path, cache, first):
    outcome = run(tmp_path, tmp_path / cache, first + PROGRAM)
    assert outcome.stdout == "42 1.0 compiled\n"
    assert outcome.stderr.count("cannot keep compiled code") == 1
