"""The promises, over random sequences of operations."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from support import ALLERGY, REPAIRS, assert_traceable, on, stored_bytes

from rootwise import Memory

USERS = st.sampled_from(["ana", "bo"])
SAYINGS = [
    *(text[:-1] + " at {}." for text in REPAIRS),
    "I live in {}.",
    "I moved to {} last month.",
    "I work as a nurse at {}. I have a dog.",
    ALLERGY + " What is {}?",
    "I'm vegetarian; I shop at {} on Fridays.",
]
QUERIES = ["Where do I live?", "What should I cook tonight?", "What is this person like?"]


class Lifetime(RuleBasedStateMachine):
    """Each message holds a made-up word of its own, which shows where its text went."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.db = Path(self.folder.name) / "memory.db"
        self.memory = Memory(self.db)
        self.owners, self.forgotten = {}, set()

    def teardown(self):
        self.memory.close()
        self.folder.cleanup()

    def word(self, user):
        word = f"Zq{chr(97 + len(self.owners) // 26)}{chr(97 + len(self.owners) % 26)}ville"
        self.owners[word] = user
        return word

    def node(self, user, index, **options):
        nodes = self.memory.nodes(user_id=user, **options)
        return nodes[index % len(nodes)] if nodes else None

    def erase(self, text, user, **target):
        self.memory.forget(user_id=user, **target)
        self.forgotten |= {word for word in self.owners if word in text}

    @rule(user=USERS, said=st.lists(st.tuples(st.sampled_from(SAYINGS), st.integers(0, 400)), min_size=1, max_size=6))
    def add(self, user, said):
        turns = [{"role": "user", "content": saying.format(self.word(user)), "at": on(day)} for saying, day in said]
        self.memory.add(turns, user_id=user, session_id=str(said[0][1] % 3))

    @rule(user=USERS, index=st.integers(0, 99), saying=st.sampled_from(SAYINGS), forget=st.booleans())
    def edit_or_forget_a_message(self, user, index, saying, forget):
        if messages := self.memory.messages(user_id=user):
            old = messages[index % len(messages)]
            if forget:
                self.erase(old.content, user, message_id=old.id)
            else:
                self.memory.add({"id": old.id, "role": "user", "content": saying.format(self.word(user))}, user_id=user)

    @rule(user=USERS, index=st.integers(0, 99))
    def correct(self, user, index):
        if node := self.node(user, index):
            self.memory.correct(node.id, f"Actually I live in {self.word(user)}.", user_id=user)

    @rule(user=USERS, index=st.integers(0, 99))
    def forget_a_node(self, user, index):
        if node := self.node(user, index, history=True):
            self.erase(node.text, user, node_id=node.id)

    @rule(user=USERS, day=st.integers(0, 2000), rebuild=st.booleans())
    def consolidate(self, user, day, rebuild):
        self.memory.rebuild(user_id=user) if rebuild else self.memory.consolidate(user_id=user, now=on(day))

    @rule()
    def reopen(self):
        self.memory.close()
        self.memory = Memory(self.db)

    @rule(user=USERS, budget=st.integers(1, 600))
    def a_restored_export_recalls_the_same(self, user, budget):
        self.memory.restore(self.memory.export(user_id=user), user_id="copy")
        for query in QUERIES:
            original, copy = (self.memory.recall(query, user_id=u, budget=budget, now=on(500)) for u in (user, "copy"))
            assert original == copy
            assert original.tokens <= budget
        self.memory.forget(user_id="copy", everything=True)

    @invariant()
    def promises_hold(self):
        data = stored_bytes(self.db)
        assert not [word for word in self.forgotten if word.lower().encode() in data]
        for user in ("ana", "bo"):
            assert_traceable(self.memory, user)
            seen = "".join(self.memory.recall(query, user_id=user).text for query in QUERIES)
            assert all(owner == user for word, owner in self.owners.items() if word in seen)


TestLifetime = pytest.mark.slow(Lifetime.TestCase)
TestLifetime.settings = settings(
    max_examples=20, stateful_step_count=25, deadline=None, derandomize=True, database=None
)
