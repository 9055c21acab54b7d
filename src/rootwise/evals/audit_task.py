"""Task: mark a memory's conclusions as right or wrong, given what the person said."""

from collections.abc import Mapping, Sequence

from rootwise.evals.journal import Row
from rootwise.reasoning.llm.client import Task
from rootwise.reasoning.llm.replies import Shape

INSTRUCTIONS = """\
A memory system drew these conclusions from one or more people's messages. Each case comes with the words that it \
rests on, under "said". Mark each as that person would on reading it. A false memory is worse than a missed one.

- leaf: right if it tells something true about the writer or the people in their life, however slight. Wrong if it is \
a greeting, reaction, question, request, advice, general knowledge, a remark about the listener, role-play or pasted \
text, or if it misleads when read alone.
- supersession: right only if the later words make the earlier fact no longer true.
- support link: right if the words are a real instance of the pattern. Sharing a word or a topic with a pattern of \
behaviour is not enough.
- pattern, claim: right if the evidence, taken together, shows it to be true of the person.
- root entry: right if the fact is real, fits its life area, and should change some of an assistant's answers to this \
person, and if its rule, where it has one, is true and useful.
- profile line: right if it is true of the person, makes sense alone, and helps to say who they are.

Mark every case. For a wrong one, say why in a few words."""


class Mark(Shape):
    case: int
    why: str
    right: bool


class Reply(Shape):
    marks: list[Mark]


def mark(cases: Sequence[Mapping[str, object]]) -> Task[Reply, Sequence[Row | None]]:
    def read(reply: Reply) -> list[Row | None]:
        rows = {given.case: {"right": given.right, "why": given.why} for given in reply.marks}
        return [rows.get(number) for number in range(1, len(cases) + 1)]

    data = [{"case": number, **case} for number, case in enumerate(cases, 1)]
    return Task(INSTRUCTIONS, data, Reply, 500 + 60 * len(cases), read)
