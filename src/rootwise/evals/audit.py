"""The audit: a judge that sees what was said marks a sample of what rootwise concluded as right or wrong."""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from statistics import mean

from rootwise.evals.cases import History
from rootwise.evals.journal import Journal, Row
from rootwise.evals.model import Model
from rootwise.evals.runner import Run, remember_settings
from rootwise.evals.systems import teach
from rootwise.memory import Memory
from rootwise.records import Message, Source, fingerprint
from rootwise.results import Node, Progress
from rootwise.text.dates import day

KINDS = ("leaf", "supersession", "support link", "pattern", "claim", "root entry", "profile line")
_AT_ONCE, _MOST_QUOTES, _AROUND = 25, 24, 250
_CONFIDENCE_BANDS = ((0.0, 0.8), (0.8, 0.88), (0.88, 1.01))


@dataclass(frozen=True)
class Finding:
    """One conclusion, and the words behind it. `confidence` is given for inferences."""

    kind: str
    shown: str
    said: tuple[str, ...]
    confidence: float | None = None

    @property
    def key(self) -> str:
        return fingerprint(self.kind, self.shown, *self.said)


@dataclass(frozen=True)
class Share:
    """Of `made` conclusions, `judged` were sampled and `right` of those accepted."""

    name: str
    made: int
    judged: int
    right: int


@dataclass(frozen=True)
class Report:
    """`calibration` groups patterns and claims by their confidence, and `wrong` lists what the judge rejected."""

    shares: list[Share]
    calibration: list[Share]
    wrong: list[dict[str, object]]
    first_failure: str | None


def audit(run: Run, histories: Sequence[History], each: int, progress: Progress) -> Report:
    """Judge up to `each` conclusions of every kind. Whatever the folder already records is not done again."""
    assert run.judge is not None
    marks = Journal(run.folder / "audit.jsonl")
    remember_settings(run, histories)
    llm, base_url = run.llm or (None, None)
    found: list[Finding] = []
    with Model(*run.judge, run.config) as model:
        # Imported once the model has shown that its libraries are installed.
        from rootwise.evals.audit_task import mark

        with Memory(run.folder / "rootwise.db", llm=llm, llm_base_url=base_url, config=run.config) as memory:
            for done, history in enumerate(histories, 1):
                teach(memory, history.user_id, history.turns)
                found += findings(memory, history.user_id, max(turn.at for turn in history.turns))
                progress("Understanding", done, len(histories))
        random.Random(run.seed).shuffle(found)
        drawn = [finding for kind in KINDS for finding in [f for f in found if f.kind == kind][:each]]
        cases = {f.key: {"kind": f.kind, "conclusion": f.shown, "said": f.said} for f in drawn}
        model.fill(marks, cases, mark, partial(progress, "Auditing"), _AT_ONCE)
    return _report(found, {finding: marks.rows[finding.key] for finding in drawn})


def findings(memory: Memory, user_id: str, now: datetime) -> Iterator[Finding]:
    """All that a user's tree and profile conclude."""
    nodes = {node.id: node for node in memory.nodes(user_id=user_id, history=True)}
    messages = {message.id: message for message in memory.messages(user_id=user_id)}

    def said(sources: Sequence[Source], around: int = _AROUND) -> tuple[str, ...]:
        return tuple(_in_its_setting(messages[s.message_id], s, around) for s in sources[-_MOST_QUOTES:])

    for node in nodes.values():
        if node.level == "leaf" and node.superseded_by:
            later = nodes[node.superseded_by]
            shown = f"“{node.text}” stopped being true with “{later.text}”"
            yield Finding("supersession", shown, said([node.sources[0], later.sources[0]]))
        if node.level == "leaf":
            yield Finding("leaf", node.text, said(node.sources[:1]))
        elif node.status == "active" and node.level != "root_memory":
            yield Finding(node.level, node.text, said(node.sources, 0), node.confidence)
        if node.status == "active" and node.level == "pattern":
            for leaf in map(nodes.__getitem__, node.supports):
                yield Finding("support link", f"“{leaf.text}” supports “{node.text}”", said(leaf.sources[:1]))
    for area, rule, leaf in _root_entries(memory, user_id, nodes):
        yield Finding("root entry", f"Area: {area}. Fact: “{leaf.text}” Rule: {rule or 'none'}", said(leaf.sources[:1]))
    for item in memory.profile(user_id=user_id, now=now).items:
        yield Finding("profile line", item.text, said(item.sources, _AROUND if item.level == "leaf" else 0))


def _root_entries(memory: Memory, user_id: str, nodes: dict[str, Node]) -> Iterator[tuple[str, str, Node]]:
    """Only an export tells which rule cites which fact."""
    for record in map(json.loads, memory.export(user_id=user_id)):
        if record.get("level") == "root_memory" and record["status"] == "active":
            for rule in record["rules"]:
                cited = [nodes[id_] for id_ in rule["cites"] if nodes[id_].status == "active"]
                yield from ((record["area"], rule["text"], leaf) for leaf in cited)


def _in_its_setting(message: Message, source: Source, around: int) -> str:
    return f"{day(message.at)}: {message.content[max(0, source.start - around) : source.end + around]}"


def _report(found: Sequence[Finding], marks: dict[Finding, Row]) -> Report:
    judged = {finding: row for finding, row in marks.items() if "failure" not in row}

    def share(name: str, group: Sequence[Finding]) -> Share:
        rows = [judged[finding] for finding in dict.fromkeys(group) if finding in judged]
        return Share(name, len(group), len(rows), sum(row["right"] for row in rows))

    calibration = []
    for low, high in _CONFIDENCE_BANDS:
        if band := [f for f in found if f.confidence is not None and low <= f.confidence < high]:
            calibration.append(share(f"shown at {mean(f.confidence or 0 for f in band):.0%}", band))
    return Report(
        shares=[share(kind, [finding for finding in found if finding.kind == kind]) for kind in KINDS],
        calibration=calibration,
        wrong=[{"kind": f.kind, "shown": f.shown, "why": row["why"]} for f, row in judged.items() if not row["right"]],
        first_failure=next((row["failure"] for row in marks.values() if "failure" in row), None),
    )
