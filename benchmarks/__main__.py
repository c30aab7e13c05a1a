"""Run the benchmarks named on the command line, or all the quick ones, each in its own process."""

import argparse
import subprocess
import sys
from pathlib import Path

from evobot.errors import EvobotError
from evobot.executors.servers.addresses import parse_address

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("[!_]*.py"))
QUICK = ["arena", "library", "physics", "scripts", "startup"]


def commands() -> list[list[str]]:
    """Each benchmark to run: its name, and then its arguments."""
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks", description="Print ratios, each with its range in brackets."
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"{', '.join(NAMES)}; or else the quick ones"
    )
    parser.add_argument(
        "--server", metavar="HOST:PORT", help="also time this RoboGen-protocol server beside ours"
    )
    parser.add_argument(
        "--release", metavar="CHECKOUT", help="only compare our speed with this older evobot's"
    )
    asked = parser.parse_args()
    if unknown := set(asked.names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(NAMES)}")
    if asked.release is not None:
        return [["release", asked.release]]
    if "release" in asked.names:
        parser.error("release needs --release")
    local = [[name] for name in asked.names or QUICK if name != "server"]
    if asked.server is None:
        return parser.error("server needs --server") if "server" in asked.names else local
    try:
        return [["server", str(parse_address(asked.server))], *local]
    except EvobotError as error:
        parser.error(str(error))


def main() -> None:
    failed = []
    for name, *arguments in commands():
        print(f"\n== {name} ==", flush=True)
        if subprocess.call([sys.executable, "-m", f"benchmarks.{name}", *arguments]):
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
