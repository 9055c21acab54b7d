"""LoCoMo, whose first speaker stands for the user, and LoCoMo-Plus, whose cues are hidden in its histories."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from rootwise.evals.cases import Gold, History, Question, Turn
from rootwise.evals.files import find, given_or_found, read_json, reading

_GROUPS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
_UNANSWERABLE = "The conversation does not say. The question rests on a false premise."
_ASKED_AFTER = timedelta(7)
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NUMBERS = {word: number for number, word in enumerate(_COUNTS, 1)} | {"couple": 2, "few": 3, "several": 3}
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}


def load(paths: Sequence[Path]) -> Iterator[History]:
    for path in given_or_found(paths, "locomo10*.json"):
        with reading(path):
            yield from (_history(sample) for sample in read_json(path))


def _history(sample: dict[str, Any]) -> History:
    chat, turns = sample["conversation"], []
    for session in (key for key in chat if re.fullmatch(r"session_\d+", key)):
        at = datetime.strptime(chat[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for said in chat[session]:
            role = "user" if said["speaker"] == chat["speaker_a"] else "other"
            photo = f" [photo: {said['blip_caption']}]" if said.get("blip_caption") else ""
            turns.append(Turn(said["dia_id"], role, said["text"] + photo, at, session, said["speaker"]))
    turns.sort(key=lambda turn: turn.at)
    by_id, questions = {turn.id: turn for turn in turns}, []
    for number, pair in enumerate(sample["qa"]):
        # Some evidence holds several ids in one string, or stray zeros and colons.
        cited = re.findall(r"D:?(\d+):0*(\d+)", " ".join(pair.get("evidence", [])))
        ids = dict.fromkeys(f"D{session}:{turn}" for session, turn in cited)
        adversarial = pair["category"] == 5
        gold = tuple(Gold.of(by_id[id_]) for id_ in ids if id_ in by_id and not adversarial)
        answer = _UNANSWERABLE if adversarial else str(pair["answer"])
        at = turns[-1].at + _ASKED_AFTER
        questions.append(Question(str(number), pair["question"], at, _GROUPS[pair["category"]], gold, answer))
    return History(sample["sample_id"], turns, questions)


def load_plus(paths: Sequence[Path]) -> Iterator[History]:
    """The cues are dealt out over the histories, so that each history is read once."""
    histories, path = list(load(find(paths, "locomo10*.json"))), find(paths, "locomo_plus*.json")[0]
    with reading(path):
        cases = list(enumerate(read_json(path)))
        for place, history in enumerate(histories):
            speakers = {turn.role: turn.name for turn in history.turns}
            turns, questions, now = list(history.turns), [], history.turns[-1].at + _ASKED_AFTER
            for number, case in cases[place :: len(histories)]:
                at = now - _gap(case["time_gap"])
                cue = [
                    Turn(f"cue{number}:{line}", role, text, at, f"cue{number}", speakers.get(role))
                    for line, (role, text) in enumerate(_dialogue(case["cue_dialogue"]))
                ]
                turns += cue
                query = " ".join(text for _, text in _dialogue(case["trigger_query"]))
                answer = f"A reply that takes account of this earlier remark: {cue[0].content}"
                questions.append(Question(str(number), query, now, case["relation_type"], (Gold.of(cue[0]),), answer))
            yield replace(history, turns=sorted(turns, key=lambda turn: turn.at), questions=questions)


def _dialogue(text: str) -> list[tuple[str, str]]:
    parts = re.split(r"(?:^|\n)\s*([AB]):\s*", text)
    pairs = list(zip(parts[1::2], parts[2::2], strict=True)) or [("A", text)]
    return [("user" if speaker == "A" else "other", said.strip()) for speaker, said in pairs]


def _gap(text: str) -> timedelta:
    """A phrase such as "about six weeks later"."""
    found = re.findall(r"\w+", text.lower())
    number = next(
        (int(word) if word.isdigit() else _NUMBERS[word] for word in found if word.isdigit() or word in _NUMBERS), 1
    )
    units = [_DAYS[word.rstrip("s")] for word in found if word.rstrip("s") in _DAYS]
    if not units:
        raise ValueError(f"the time gap {text!r} names no day, week, month or year")
    return timedelta(number * units[0])
