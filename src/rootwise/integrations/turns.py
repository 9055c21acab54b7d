"""What every agent framework needs: a context for the user's latest turn, and that turn kept with its reply."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from rootwise.contract.calls import Calls
from rootwise.contract.sdk_shapes import Plain, latest_turn, plain_messages

# A value, or a function from the run's own context to one, for an agent that serves many users.
PerRun = str | Callable[[Any], str | None] | None


@dataclass
class Turns:
    """Memory for an agent.

    Args:
        memory: A `Memory` or a `Client`.
        user_id: Whose memory, or a function that takes the framework's context of a run and returns that.
        session_id: The conversation, given in either way.
        scope: The scope, given in either way.
        budget: The most tokens of memory in a prompt.
    """

    memory: Calls
    _: KW_ONLY
    user_id: str | Callable[[Any], str]
    session_id: PerRun = None
    scope: PerRun = None
    budget: int = 800

    def context_for(self, messages: Sequence[object], run: object) -> str:
        if not (turns := _up_to_the_user(messages)):
            return ""
        chosen = self._chosen(run)
        session_id = chosen.pop("session_id")
        in_the_prompt = session_id if len(turns) > 1 else None
        return self.memory.recall(turns[-3:], budget=self.budget, exclude_session=in_the_prompt, **chosen).text

    def remember(self, messages: Sequence[object], reply: object, run: object) -> None:
        if turns := _up_to_the_user(messages):
            answer = [_words(message) for message in plain_messages(reply)]
            self.memory.add([*latest_turn(turns), *answer], wait=False, **self._chosen(run))

    def _chosen(self, run: object) -> dict[str, Any]:
        given = {"user_id": self.user_id, "session_id": self.session_id, "scope": self.scope}
        return {name: value(run) if callable(value) else value for name, value in given.items()}


def _up_to_the_user(messages: Sequence[object]) -> list[Plain]:
    turns = [_words(m) for m in plain_messages(messages) if m["role"] in ("user", "assistant") and m["content"].strip()]
    while turns and turns[-1]["role"] != "user":
        turns.pop()
    return turns


def _words(message: Plain) -> Plain:
    # Some servers give every reply the same id, which would make each an edit of the last.
    return {"role": message["role"], "content": message["content"]}
