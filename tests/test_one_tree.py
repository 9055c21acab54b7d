"""The tree depends on the history, and not on how it was delivered."""

import json
from importlib.resources import files

import pytest
from support import on

from rootwise import Memory

DEMO = [json.loads(line) for line in files("rootwise.cli").joinpath("demo.jsonl").read_text("utf-8").splitlines()]
HISTORY = [{"id": f"m{n}", "role": "user", "content": m["content"], "at": on(4 * n)} for n, m in enumerate(DEMO)]


def tree(memory, user):
    nodes = memory.nodes(user_id=user, history=True)
    return sorted((n.level, n.text, n.status, n.confidence, n.supports, n.superseded_by or "") for n in nodes)


@pytest.mark.parametrize("consolidated", [False, True])
def test_one_by_one_in_a_batch_and_rebuilt(db, consolidated):
    deliveries = {"singly": HISTORY, "batch": [HISTORY]} | ({"newest first": HISTORY[::-1]} if consolidated else {})
    with Memory(db) as memory:
        for user, calls in deliveries.items():
            for call in calls:
                memory.add(call, user_id=user)
            if consolidated:
                memory.consolidate(user_id=user)
        first = tree(memory, "singly")
        memory.rebuild(user_id="singly")
        assert {level for level, *_ in first} == {"leaf", "pattern", "claim", "root_memory"}
        assert all(tree(memory, user) == first for user in deliveries)


@pytest.mark.slow
def test_a_late_arrival_before_a_long_chain_of_changes(modelled, server):
    def replaces(call):
        pairs = [(case["case"], fact) for case in call.data["cases"] for fact in case["facts"]]
        return {"relations": [{"case": c, "fact": f, "relation": "replaces"} for c, f in pairs], "verdicts": []}

    server.script["validate"] = replaces
    changes = [{"role": "user", "content": f"I own {n} stamps.", "at": on(n)} for n in range(1, 1201)]
    modelled.add(changes, user_id="ana")
    [late] = [id_ for id_ in modelled.add("I own no stamps.", user_id="ana", at=on(0)).created if id_[0] == "l"]
    assert modelled.explain(late, user_id="ana").node.status == "superseded"
    assert "1200 stamps" in modelled.recall("How many stamps do I own?", user_id="ana", budget=50_000).text
