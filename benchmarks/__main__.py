"""Run the benchmarks named on the command line, or all of them, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

names = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no benchmark {min(unknown)}; choose from {', '.join(names)}.")
for name in sys.argv[1:] or names:
    print(f"\n== {name} ==", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
