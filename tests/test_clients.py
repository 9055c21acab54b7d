"""Real clients at random, with forgets and corrections among them, against a plain list of what was said."""

import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from support import on, stored_bytes

from rootwise import Memory

CLIENTS = ("whole", "window", "summary", "pairs", "numbered", "group")
FACTS = ["I live in {}.", "I work as a nurse at {}.", "I'm allergic to {} nuts.", "I have a dog called {}."]
STOCK = ["yes", "I had a migraine today.", "Thanks!"]


@dataclass
class Conversation:
    client: str
    transcript: list = field(default_factory=list)
    last_call: dict | None = None


class Clients(RuleBasedStateMachine):
    """Each fact holds a made-up word of its own, which the reply echoes."""

    def __init__(self, open_store):
        super().__init__()
        self.stack = ExitStack()
        self.store, memory = open_store()
        self.memory = self.stack.enter_context(memory)
        self.conversations = {client: Conversation(client) for client in CLIENTS}
        self.said, self.numbers = Counter(), count(1)
        self.words, self.forgotten, self.corrected = [], set(), set()

    def teardown(self):
        self.stack.close()

    def word(self):
        number = next(self.numbers)
        return f"Zq{chr(97 + number // 26)}{chr(97 + number % 26)}ville"

    def say(self, conversation, role, text, name=None):
        message = {"role": role, "content": text, "name": name}
        if conversation.client == "numbered":
            message["id"] = str(len(conversation.transcript))
        conversation.transcript.append(message)
        self.said[conversation.client, role, name, text] += 1

    def send(self, conversation, new, at):
        shown = {"whole": len(conversation.transcript), "window": 6, "summary": 4}.get(conversation.client, new)
        messages = conversation.transcript[-max(shown, new) :]
        if conversation.client == "summary":
            messages = [{"role": "system", "content": f"Summary {next(self.numbers)}"}, *messages]
        conversation.last_call = {"messages": messages, "session_id": conversation.client, "at": at}
        self.memory.add(**conversation.last_call, user_id="ana")

    @rule(client=st.sampled_from(CLIENTS), saying=st.sampled_from(FACTS + STOCK))
    def talk(self, client, saying):
        conversation, word = self.conversations[client], self.word()
        if client == "group":
            for name in ("Bo", "Cy"):
                self.say(conversation, "other", "Me too!", name)
        self.say(conversation, "user", saying.format(word))
        self.say(conversation, "assistant", f"So, {word}." if saying in FACTS else "Noted.")
        self.words += [word] * (saying in FACTS)
        self.send(conversation, 4 if client == "group" else 2, on(next(self.numbers)))

    @rule(saying=st.sampled_from(STOCK))
    def reuse_an_id_in_a_new_session(self, saying):
        session = f"new{next(self.numbers)}"
        self.memory.add({"id": "0", "role": "user", "content": saying}, user_id="ana", session_id=session)
        self.said[session, "user", None, saying] += 1

    @rule(client=st.sampled_from(CLIENTS))
    def retry(self, client):
        if call := self.conversations[client].last_call:
            self.memory.add(**call, user_id="ana")

    @rule(client=st.sampled_from(["whole", "window", "summary", "pairs"]))
    def regenerate(self, client):
        conversation = self.conversations[client]
        if conversation.transcript and not any(word in str(conversation.transcript[-2]) for word in self.forgotten):
            conversation.transcript.pop()
            self.say(conversation, "assistant", f"Put another way, number {next(self.numbers)}.")
            self.send(conversation, 2, conversation.last_call["at"])

    def leaf(self, index):
        word = self.words[index % len(self.words)]
        return word, next((n for n in self.memory.nodes(user_id="ana", level="leaf") if word in n.text), None)

    @precondition(lambda self: self.words)
    @rule(index=st.integers(0, 99), by_leaf=st.booleans())
    def forget(self, index, by_leaf):
        word, leaf = self.leaf(index)
        if leaf:
            target = {"node_id": leaf.id} if by_leaf else {"message_id": leaf.sources[0].message_id}
            preview = self.memory.forget(**target, user_id="ana", dry_run=True)
            assert self.memory.forget(**target, user_id="ana").removed == preview.removed
            self.forgotten.add(word)
            # The other wordings of its reply go with it.
            self.said -= Counter((q.source.session_id, q.source.origin, None, q.text) for q in preview.quotes)
            assert not [q.text for q in preview.quotes if word not in q.text and not q.text.startswith("Put another")]

    @precondition(lambda self: self.words)
    @rule(index=st.integers(0, 99))
    def correct(self, index):
        word, leaf = self.leaf(index)
        if leaf:
            self.memory.correct(leaf.id, text := f"It is really {self.word()}.", user_id="ana")
            self.said[None, "user", None, text] += 1
            self.corrected.add(word)

    @invariant()
    def all_that_was_said_is_stored_once_and_nothing_forgotten_is_anywhere(self):
        stored = [message for message in self.memory.messages(user_id="ana") if message.role != "system"]
        assert Counter((m.session_id, m.role, m.name, m.content) for m in stored) == self.said
        everything = stored_bytes(self.store) + "".join(self.memory.export(user_id="ana")).lower().encode()
        for word in self.forgotten | self.corrected:
            lines = self.memory.recall(f"What did I say about {word}?", user_id="ana").text.splitlines()
            if word in self.forgotten:
                assert word.lower().encode() not in everything and word not in str(lines)
            assert all("outdated]" in line for line in lines if word in line)


@pytest.mark.parametrize("reasoner", ["local", "model"])
@pytest.mark.slow
def test_clients(store, reasoner, server, request):
    def open_store():
        if isinstance(store, str):
            fresh = request.getfixturevalue("postgres").database()
        else:
            shutil.rmtree(store.parent / "run", ignore_errors=True)
            fresh = store.parent / "run" / store.name
        return fresh, Memory(fresh) if reasoner == "local" else server.memory(fresh, router="local")

    # Shrinking a failure would open hundreds of stores.
    quick = settings(
        max_examples=5, stateful_step_count=30, deadline=None, derandomize=True, database=None, phases=[Phase.generate]
    )
    run_state_machine_as_test(lambda: Clients(open_store), settings=quick)
