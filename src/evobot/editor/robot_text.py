"""Writing a changed robot over its text file, so that the file's comments stay."""

import re
from collections.abc import Container, Iterator

Topic = tuple[str, ...]
"""What a line is about: a part, a hidden neuron, a weight or a neuron's parameters."""


def with_comments_of(old: str, new: str, ids: Container[str]) -> str:
    """The new text of a robot, with each comment of the old beside or above the same topic.

    The comments of what is gone move on to the next line that remains. `ids` are those of all the
    parts in either text, since one may begin with `#`.
    """
    lines = list(_lines(new, ids))
    remaining = {topic for topic, _, _ in lines if topic}
    above: dict[Topic, list[str]] = {}
    beside: dict[Topic, str] = {}
    waiting: list[str] = []
    for topic, _, comment in _lines(old, ids):
        if topic in remaining and topic not in above:
            above[topic], beside[topic], waiting = waiting, comment, []
        elif comment:
            waiting.append(comment.strip() if topic else comment)
    written = []
    for topic, code, _ in lines:
        written += [*above.pop(topic, []), code + beside.pop(topic, "")]
    return "".join(f"{line}\n" for line in written + waiting)


def _lines(text: str, ids: Container[str]) -> Iterator[tuple[Topic, str, str]]:
    """Each line's topic, the text before its comment, and that comment with its margin."""
    for line in text.removesuffix("\n").split("\n"):
        marks = re.finditer(r"(?:^\s*|\s+)(#\S*)", line)
        cut = next((mark.start() for mark in marks if mark[1] not in ids), len(line))
        yield _topic(line[:cut].split(), ids), line[:cut], line[cut:]


def _topic(words: list[str], ids: Container[str]) -> Topic:
    if len(words) > 3 and not words[1].isdecimal():
        return (words[2],)
    is_weight = len(words) == 5 and words[2] in ids
    return tuple(words[: 4 if is_weight else 2])
