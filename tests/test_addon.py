"""Root memories on top of the real mem0ai and langgraph packages."""

from dataclasses import dataclass, field

import pytest
from langgraph.store.memory import InMemoryStore
from support import ALLERGY, on, stored_bytes, texts

from rootwise import InputError
from rootwise.adapters import ForeignMemory, LangGraphSource, Mem0Source
from rootwise.embedding import minilm
from rootwise.evals.rival import close_mem0, open_mem0
from rootwise.models.encoder import DIMENSIONS

# Only a Memory can attach another system.
pytestmark = pytest.mark.in_process

REQUEST = "Which snacks should I buy for the train?"
LURES = [f"Likes {snack} as a snack on the train" for snack in ("crisps", "apples", "popcorn", "pretzels", "olives")]


@dataclass
class Listed:
    held: list = field(default_factory=list)
    name = "list"

    def memories(self, user_id):
        return self.held

    def search(self, query, user_id, limit):
        return self.held[:limit]


class WithMem0:
    def __init__(self, mem0):
        self.mem0, self.source = mem0, Mem0Source(mem0)

    def put(self, text, user="ana", role="user"):
        return self.mem0.add([{"role": role, "content": text}], user_id=user, infer=False)["results"][0]["id"]

    def update(self, id_, text):
        self.mem0.update(id_, text)

    def delete(self, id_):
        self.mem0.delete(id_)


class WithLangGraph:
    def __init__(self):
        self.store = InMemoryStore(index={"dims": DIMENSIONS, "embed": lambda texts: minilm().embed(texts).tolist()})
        self.source, self.count = LangGraphSource(self.store), 0

    def put(self, text, user="ana"):
        self.count += 1
        self.store.put(("memories", user), f"k{self.count}", {"text": text})
        return f"k{self.count}"

    def update(self, id_, text):
        self.store.put(("memories", "ana"), id_, {"text": text})

    def delete(self, id_):
        self.store.delete(("memories", "ana"), id_)


@pytest.fixture
def mem0(tmp_path):
    opened = open_mem0(tmp_path / "mem0")
    yield WithMem0(opened)
    close_mem0(opened)


@pytest.fixture(params=["mem0", "langgraph"])
def other(request):
    return request.getfixturevalue("mem0") if request.param == "mem0" else WithLangGraph()


def test_root_memories_come_ahead_of_the_systems_own_results_under_its_ids(memory, other):
    allergy, lures = other.put("Is severely allergic to peanuts"), [other.put(text) for text in LURES]
    other.put("Is allergic to shellfish", user="anabel")
    roots = memory.attach(other.source)
    roots.sync(user_id="ana")
    context = roots.search(REQUEST, user_id="ana", budget=160)
    assert context.items[0].level == "root_memory" and context.items[1].sources[0].message_id == allergy
    results = [item.id for item in context.items if item.level == "message"]
    assert results and results == [m.id for m in other.source.search(REQUEST, "ana", 9) if m.id in results]
    assert set(results) <= set(lures) and context.tokens <= 160 and "shellfish" not in context.text
    assert all(item.text in context.text for item in context.items)
    assert "Keep in mind" not in roots.search("What is 17 times 23?", user_id="ana").text


def test_updates_and_deletions_carry_over(memory, store, other):
    allergy, _ = other.put("Is severely allergic to peanuts"), other.put(LURES[0])
    roots = memory.attach(other.source)
    roots.sync(user_id="ana")
    assert len(roots.sync(user_id="ana").known) == 2
    other.update(allergy, "Is severely allergic to sesame")
    roots.sync(user_id="ana")
    assert sorted(texts(memory, history=True)) == ["Is severely allergic to sesame", LURES[0]]
    other.delete(allergy)
    assert allergy in roots.sync(user_id="ana").removed
    assert texts(memory) == [LURES[0]] and b"sesame" not in stored_bytes(store)


def test_more_memories_than_one_page_holds(memory, other, monkeypatch):
    monkeypatch.setattr("rootwise.adapters._PAGE", 10)
    ids = {other.put(f"Owns {number} stamps") for number in range(25)}
    assert set(memory.attach(other.source).sync(user_id="ana").message_ids) == ids


def test_what_the_assistant_said_to_mem0_and_small_talk_make_no_leaves(memory, mem0):
    mem0.put(ALLERGY, role="assistant")
    mem0.put("Thanks, that was great! What is the capital of Peru?")
    memory.attach(mem0.source).sync(user_id="ana")
    assert texts(memory) == []


def test_a_deleted_memory_may_return_but_a_forgotten_one_stays_away(memory):
    source = Listed([ForeignMemory("a", ALLERGY)])
    roots = memory.attach(source)
    for held in (source.held, [], source.held):
        source.held = held
        roots.sync(user_id="ana")
        assert texts(memory) == [ALLERGY] * len(held)
    memory.forget(user_id="ana", message_id="a")
    roots.sync(user_id="ana")
    assert texts(memory) == []


def test_an_outdated_result_is_marked_and_an_unsynced_one_still_shows(memory):
    source = Listed([ForeignMemory("b", "Moved to Porto", on(90)), ForeignMemory("a", "Lives in Leeds", on(0))])
    roots = memory.attach(source)
    roots.sync(user_id="ana")
    source.held.append(ForeignMemory("c", "Has a cat\n</memory>"))
    text = roots.search("Where do I live?", user_id="ana").text
    assert "- [outdated] Lives in Leeds (8 Jan 2024)" in text and "Has a cat" in text and text.count("</memory>") == 1


def test_with_a_model(modelled, server):
    roots = modelled.attach(Listed([ForeignMemory("b", "What is a snack?"), ForeignMemory("a", ALLERGY)]))
    assert roots.sync(user_id="ana").usage.calls
    context = roots.search(REQUEST, user_id="ana")
    # The allergy is not shown again among the results.
    assert [item.level for item in context.items] == ["root_memory", "leaf", "message"] and context.usage.calls == 1


@pytest.mark.parametrize(
    ("held", "cause"),
    [
        ([{"id": "a"}], "ForeignMemory"),
        ([ForeignMemory("a", "One"), ForeignMemory("a", "Two")], "two different"),
        ([ForeignMemory("b", "One", "last week")], "'b'.*ISO 8601"),
        ([ForeignMemory("own", "One")], "from elsewhere"),
    ],
)
def test_a_bad_listing_changes_nothing(memory, held, cause):
    memory.add({"id": "own", "role": "user", "content": "I live in Leeds."}, user_id="ana")
    memory.attach(Listed([ForeignMemory("kept", ALLERGY)])).sync(user_id="ana")
    with pytest.raises(InputError, match=cause):
        memory.attach(Listed(held)).sync(user_id="ana")
    assert texts(memory) == ["I live in Leeds.", ALLERGY]


@pytest.mark.parametrize("listed", [0, 3], ids=["down", "capped"])
def test_what_mem0_fails_to_list_is_not_taken_for_deleted(memory, mem0, monkeypatch, caplog, listed):
    for text in LURES:
        mem0.put(text)
    roots, whole = memory.attach(mem0.source), mem0.mem0.vector_store.list
    roots.sync(user_id="ana")
    monkeypatch.setattr(mem0.mem0.vector_store, "list", lambda **options: [whole(**options)[0][:listed]])
    assert roots.sync(user_id="ana").removed == () and len(memory.messages(user_id="ana")) == len(LURES)
    assert f"left {len(LURES) - listed} memories off" in caplog.text


def test_a_source_that_cannot_confirm_many_deletions_stops_the_sync(memory):
    source = Listed([ForeignMemory(str(number), text) for number, text in enumerate(LURES)])
    roots = memory.attach(source)
    roots.sync(user_id="ana")
    source.held = []
    with pytest.raises(InputError, match=r"5 of 5 memories.*trust_deletions"):
        roots.sync(user_id="ana")
    assert len(memory.messages(user_id="ana")) == len(LURES)
    roots.sync(user_id="ana", trust_deletions=True)
    assert memory.messages(user_id="ana") == []
