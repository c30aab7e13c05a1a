"""The built-in examples: each is a folder here, with an `experiment.toml`."""

from pathlib import Path

from evobot.errors import EvobotError, quoted, suggestion
from evobot.files import disk_errors

_ROOT = Path(__file__).parent


def examples() -> dict[str, Path]:
    """Each example's folder, by name."""
    return {file.parent.name: file.parent for file in sorted(_ROOT.glob("*/experiment.toml"))}


def describe(name: str) -> str:
    """The first line of an example's file."""
    text = (examples()[name] / "experiment.toml").read_text(encoding="utf-8")
    return text.partition("\n")[0].removeprefix("# ")


def write_example(name: str, folder: Path) -> list[Path]:
    """Copy an example's files into a folder, replacing none; return their paths."""
    if name not in examples():
        raise EvobotError(f"there is no example {quoted(name)}; {suggestion(name, examples())}")
    copies = {folder / f.name: f for f in sorted(examples()[name].iterdir()) if f.is_file()}
    with disk_errors(f"cannot write in {folder}"):
        if taken := next((path for path in copies if path.exists()), None):
            raise EvobotError("this file exists already; choose another folder", str(taken))
        folder.mkdir(parents=True, exist_ok=True)
        for path, original in copies.items():
            path.write_bytes(original.read_bytes())
    return list(copies)
