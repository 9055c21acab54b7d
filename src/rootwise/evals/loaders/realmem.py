"""RealMem. A query is asked before its own conversation is added, and its gold is whole sessions."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

from rootwise.evals.cases import Gold, History, Question, Turn
from rootwise.evals.files import given_or_found, read_json, reading
from rootwise.text.dates import to_utc


def load(paths: Sequence[Path]) -> Iterator[History]:
    for path in given_or_found(paths, "*_dialogues*.json"):
        with reading(path):
            turns: list[Turn] = []
            questions: list[Question] = []
            sessions: dict[str, frozenset[str]] = {}
            for number, session in enumerate(read_json(path)["dialogues"]):
                # Sessions carry only a day, so their order in the file orders those of one day.
                at, said = to_utc(session["current_time"][:10]) + timedelta(seconds=number), session["dialogue_turns"]
                for line, (asked, reply) in enumerate(pairwise(said)):
                    if asked.get("is_query"):
                        cited = dict.fromkeys(reply.get("memory_session_uuids") or [])
                        gold = tuple(Gold(sessions[uuid]) for uuid in cited if uuid in sessions)
                        used = " ".join(str(memory.get("content", "")) for memory in reply.get("memory_used") or [])
                        answer = f"A reply that builds on this: {used}" if used else None
                        group, id_ = asked.get("category_name") or "query", f"{number}:{line}"
                        questions.append(Question(id_, asked["content"], at, group, gold, answer, after=len(turns)))
                own = [
                    Turn(f"{number}:{line}", _role(turn["speaker"]), turn["content"], at, str(number))
                    for line, turn in enumerate(said)
                ]
                uuid = session["session_uuid"]
                sessions[uuid] = sessions.get(uuid, frozenset()) | {turn.id for turn in own}
                turns += own
            yield History(path.stem, turns, questions)


def _role(speaker: str) -> str:
    return "user" if speaker.lower() == "user" else "assistant"
