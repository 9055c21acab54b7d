"""Results as sentences."""

from rootwise.results import ImportReport, Receipt, Usage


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


def imported(name: str, report: ImportReport, dry_run: bool) -> str:
    counts = f"{count(report.added, 'message')}, {report.known:,} already known, {report.skipped:,} skipped."
    usage = f" About{cost(report.usage)}" if dry_run and report.usage.calls else cost(report.usage)
    return f"{name} ({', '.join(report.formats)}): {'would add' if dry_run else 'added'} {counts}{usage}"
