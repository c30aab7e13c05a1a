"""Run the benchmarks named on the command line, or all the quick ones, each in its own process."""

import subprocess
import sys
from pathlib import Path

SLOW = {"algorithms"}

names = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no benchmark {min(unknown)}; choose from {', '.join(names)}.")
for name in sys.argv[1:] or [name for name in names if name not in SLOW]:
    print(f"\n== {name} ==", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
