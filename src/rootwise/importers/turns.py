"""Finds the turns of a conversation in text that has no times, by the labels that name its speakers."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

NAME = r"(?P<name>[^\W\d_][\w.'’-]{0,24}(?: [\w.'’()-]{1,24}){0,2}?)"
# "## You", "**You**", "You said:"
ALONE = re.compile(rf"\s*(?:> *)?(?=[#*_]|.*:\W*$)(?:#+ +)?[^\w\s>\[-]{{0,4}}_* ?{NAME}(?: said)?[*_: ]*$(?P<text>)")
# "You: Hello", "**You:** Hello", "<You> Hello"
IN_LINE = re.compile(rf"\s*[*_<]{{0,2}}{NAME}(?: said)?(?:[*_]{{0,2}}:[*_]{{0,2}}|(?<=\w)>)\s+(?P<text>\S.*)")

Label = Callable[[str], re.Match[str] | None]


@dataclass
class Turn:
    """`name` is None for the text above the first label."""

    line: int
    name: str | None
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return re.sub(r"(?:^|\n)[-*_]{3,}\Z", "", "\n".join(self.lines).strip()).strip()


def turns(lines: Iterable[tuple[int, str]], label: Label) -> Iterator[Turn]:
    """A label inside a code block begins no turn, unless the block is never closed."""
    numbered = list(lines)
    fences = [number for number, line in numbered if line.lstrip().startswith("```")]
    paired = set(fences) if len(fences) % 2 == 0 else set()
    current, fenced = Turn(1, None), False
    for number, line in numbered:
        fenced ^= number in paired
        if not fenced and (match := label(line)):
            yield current
            current = Turn(number, match["name"], [match["text"].rstrip()])
        else:
            current.lines.append(line.rstrip())
    yield current
