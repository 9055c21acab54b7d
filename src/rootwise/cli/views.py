"""Results as sentences."""

from collections.abc import Sequence

from rootwise.results import ImportReport, Node, Receipt, Usage
from rootwise.text.dates import day
from rootwise.text.safety import one_line

_IDS_SHOWN, _QUOTES_SHOWN, _QUOTE_CHARS = 6, 20, 160
_PROBLEMS_SHOWN = 10


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def cost(usage: Usage) -> str:
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    return f" {count(usage.calls, 'model call')}, {tokens}." if usage.calls else ""


def outcome(receipt: Receipt) -> str:
    parts = [f"Made {count(len(receipt.created), 'node')}"]
    if receipt.superseded:
        parts.append(f"superseded {len(receipt.superseded)}")
    if receipt.pending:
        parts.append(f"{count(receipt.pending, 'message')} pending")
    return f"{', '.join(parts)}.{cost(receipt.usage)}"


def forgotten(receipt: Receipt, related: Sequence[Node], *, dry_run: bool) -> list[str]:
    """`related` are the facts that hold again and the messages that still mention the thing."""
    erased = count(len(receipt.removed), "message or node", "messages and nodes")
    named = ", ".join(_first(list(map(one_line, receipt.removed)), _IDS_SHOWN, "…"))
    lines = [f"{'Would erase' if dry_run else 'Erased'} {erased}{': ' + named if named else ''}."]
    sections = {
        "These words would go:": [f"{day(q.source.at)}, {q.source.origin}: {q.text}" for q in receipt.quotes],
        "True again, with the change gone:": [f"{node.id}: {node.text}" for node in related if node.level == "leaf"],
        "Still mentioned in:": [f"{node.id}: {node.text}" for node in related if node.level == "message"],
    }
    for heading, entries in sections.items():
        shortened = [f"  {one_line(entry):.{_QUOTE_CHARS}}" for entry in entries]
        if shortened:
            lines += [heading, *_first(shortened, _QUOTES_SHOWN, f"  and {len(entries) - _QUOTES_SHOWN:,} more")]
    return lines


def _first(entries: list[str], most: int, rest: str) -> list[str]:
    return entries if len(entries) <= most else [*entries[:most], rest]


def imported(name: str, report: ImportReport, dry_run: bool) -> str:
    counts = f"{count(report.added, 'message')}, {report.known:,} already known, {report.skipped:,} skipped."
    usage = f" About{cost(report.usage)}" if dry_run and report.usage.calls else cost(report.usage)
    lines = [f"{name} ({', '.join(report.formats)}): {'would add' if dry_run else 'added'} {counts}{usage}"]
    speakers = [f"{one_line(s.name)} ({'you, ' if s.is_user else ''}{s.messages:,})" for s in report.speakers]
    lines.append(f"  Speakers: {', '.join(_first(speakers, _PROBLEMS_SHOWN, '…'))}")
    if report.first_at and report.last_at:
        lines.append(f"  From {day(report.first_at)} to {day(report.last_at)}")
    if report.undated:
        lines.append(f"  With no date, so dated now: {count(report.undated, 'message')}")
    if report.repaired:
        lines.append(f"  Misread by an earlier import, so taken back: {count(report.repaired, 'message')}")
    if dry_run:
        lines += [f"  > {sample}" for sample in report.samples]
    elif report.added:
        lines.append(f"  To undo: rootwise import --undo {report.id}")
    return "\n".join(lines)


def import_warnings(report: ImportReport) -> list[str]:
    lines = []
    kinds = {"Skipped": report.problems, "Left out": report.left_out, "Could not read the date in": report.unread_dates}
    for label, entries in kinds.items():
        rest = f"  and {(report.skipped if label == 'Skipped' else len(entries)) - _PROBLEMS_SHOWN:,} more. See --json."
        lines += _first([f"{label} {entry}" for entry in entries], _PROBLEMS_SHOWN, rest)
    return lines
