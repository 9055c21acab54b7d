import json

from model_server import Raw
from replaying import RECORDING, key, play


def test_a_strong_models_recorded_replies_grow_the_demo_tree(server, db):
    replies = json.loads(RECORDING.read_text(encoding="utf-8"))
    unknown = Raw("This prompt was never recorded. Record again with tests/replaying.py.", status=404)
    server.script["*"] = lambda call: Raw(replies[key(call)]) if key(call) in replies else unknown
    nodes, report, answer = play(server, db)
    assert report.usage.calls <= 25 * report.added / 100
    claims = " ".join(node.text for node in nodes if node.level == "claim")
    assert "second life" in claims and "quiet" in claims
    assert any("Leeds" in node.text and node.status == "superseded" for node in nodes)
    assert [item.level for item in answer.context.items[:2]] == ["root_memory", "leaf"]
    assert any(item.level == "leaf" and "ligament" in item.text for item in answer.citations)
    assert not answer.context.degraded
