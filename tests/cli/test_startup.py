"""What is imported decides how long the command takes to start."""

import subprocess
import sys

WITHOUT_BLAS = """
import sys
from evobot.cli.startup import load_numba_without_blas

load_numba_without_blas()
import numba, numpy as np

assert numba.njit(lambda: 1)() == 1
assert "scipy.linalg" not in sys.modules
assert numba.njit(lambda a: a @ a)(np.ones(3)) == 3
"""

HELP = """
import sys
from evobot.cli.main import app

app(["--help"], standalone_mode=False)
assert not {"numpy", "numba", "mujoco", "pydantic", "scipy"} & set(sys.modules)
"""


def test_compiling_imports_blas_only_for_code_that_needs_it():
    subprocess.run([sys.executable, "-c", WITHOUT_BLAS], check=True)


def test_help_imports_nothing_heavy():
    subprocess.run([sys.executable, "-c", HELP], check=True)
