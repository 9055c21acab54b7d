import json
import zipfile

import pytest
from support import ALLERGY, texts

from rootwise import InputError
from rootwise.importers import files, folders
from rootwise.importers.protocol import Document
from rootwise.importers.registry import best_fitting, importers

T = 1705749780  # 2024-01-20 11:23 UTC
SAID, REPLY = "I'm allergic to crème brûlée.", "Noted."


def chatgpt(turns=((SAID, "user"), (REPLY, "assistant"))):
    def node(parent, text, role, **more):
        content = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x"}, text]}
        return {
            "parent": parent,
            "message": {"author": {"role": role}, "create_time": None, "content": content, **more},
        }

    hidden = {"is_visually_hidden_from_conversation": True}
    mapping = {"r": {"parent": None, "message": None}, "0": node("r", "Be terse.", "user", metadata=hidden)}
    mapping |= {str(index + 1): node(str(index), *turn) for index, turn in enumerate(turns)}
    mapping["abandoned"] = node("0", "I am a pilot.", "user")
    return {"id": "c", "create_time": T, "mapping": mapping, "current_node": str(len(turns))}


CLAUDE = [
    {"uuid": "1", "sender": "human", "text": "", "content": [{"type": "text", "text": SAID}]},
    {
        "uuid": "2",
        "sender": "assistant",
        "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": REPLY}],
    },
]
WEBUI = {
    "1": {"parentId": None, "role": "user", "content": SAID, "timestamp": T},
    "2": {"parentId": "1", "role": "assistant", "content": REPLY, "timestamp": T * 1000},
    "3": {"parentId": "1", "role": "assistant", "content": "An abandoned reply."},
}
TURNS = [{"role": "user", "content": SAID, "at": T}, {"role": "assistant", "content": REPLY, "at": T}]
TELEGRAM = [
    {"id": 1, "type": "service", "actor": "Bo", "date_unixtime": str(T), "text": ""},
    {
        "id": 2,
        "type": "message",
        "from": "Ana",
        "date_unixtime": str(T),
        "text": ["I'm ", {"type": "bold", "text": SAID[4:]}],
    },
    {"id": 3, "type": "message", "from": "Bo", "date_unixtime": str(T), "text": REPLY},
]
SAMPLES = {
    "chatgpt.json": [chatgpt()],
    "one-chatgpt.json": chatgpt(),
    "claude.json": [{"uuid": "c", "created_at": "2024-01-20T11:23:00Z", "chat_messages": CLAUDE}],
    "webui.json": [{"id": "c", "chat": {"history": {"messages": WEBUI, "currentId": "2"}}}],
    "openai.json": TURNS,
    "openai.jsonl": "\n".join(map(json.dumps, TURNS)),
    "wrapped.jsonl": json.dumps({"messages": TURNS}),
    "people-telegram.json": {"id": 7, "messages": TELEGRAM},
    "people-telegram-all.json": {"chats": {"list": [{"id": 7, "messages": TELEGRAM}]}},
    "people-android.txt": f"20/01/24, 11:22 - Calls are encrypted.\n20/01/24, 11:23 - Ana: {SAID}\n"
    f"20/01/24, 11:23 - Bo: {REPLY}\n20/01/24, 11:24 - Bo: <Media omitted>",
    "people-ios.txt": f"[1/20/24, 11:23:00\u202fAM] Ana: {SAID}\n"
    f"\u200e[1/20/24, 11:23:00\u202fAM] Bo: \u200eimage omitted\n[1/20/24, 11:23:00\u202fAM] Bo: {REPLY}",
    "plain.csv": f"role,content,timestamp\nuser,{SAID},2024-01-20T11:23:00Z\nassistant,{REPLY},{T}",
    "people-sheet.csv": f'My chats\n\nDate;Time;SENDER;Message\n20.01.2024;11:23;Ana;"{SAID}"\n'
    f";;;\nJan 20, 2024;11:23 AM;Bo;{REPLY}",
}


def write(path, sample, encoding="utf-8", newline="\n"):
    text = sample if isinstance(sample, str) else json.dumps(sample, ensure_ascii=False, indent=1)
    path.write_text(text, encoding=encoding, newline=newline)
    return path


def stored(memory):
    return [(m.role, m.content, m.at.timestamp()) for m in memory.messages(user_id="ana")]


@pytest.mark.parametrize(
    "saved", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")], ids=str
)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_as_people_save_it_and_again(memory, tmp_path, name, saved):
    sample = SAMPLES[name]
    if name == "people-ios.txt" and saved[0] == "cp1252":
        sample = SAMPLES["people-android.txt"]
    path, me = write(tmp_path / name, sample, *saved), "ana" if name.startswith("people") else None
    first, second = (memory.import_chats(path, user_id="ana", me=me) for _ in range(2))
    assert stored(memory) == [("user", SAID, T), ("other" if me else "assistant", REPLY, T)]
    assert (first.added, first.skipped, second.added, second.known) == (2, 0, 0, 2)


def test_sharegpt_files_that_reuse_an_id_do_not_overwrite_each_other(memory, tmp_path):
    for text in (SAID, ALLERGY):
        sample = [{"id": "0", "conversations": [{"from": "human", "value": text}, {"from": "gpt", "value": REPLY}]}]
        memory.import_chats(write(tmp_path / "s.json", sample), user_id="ana")
    assert {SAID, ALLERGY} <= {content for _, content, _ in stored(memory)}


def test_mem0_memories_say_where_they_came_from(memory, tmp_path):
    sample = {
        "results": [{"id": "x", "memory": "Prefers vegetarian restaurants", "created_at": "2024-01-20T11:23:00Z"}]
    }
    memory.import_chats(write(tmp_path / "m.json", sample), user_id="ana")
    [leaf] = memory.nodes(user_id="ana", level="leaf")
    assert (leaf.sources[0].message_id, leaf.sources[0].origin) == ("x", "imported")


def test_notes_are_dated_paragraphs_and_list_items(memory, tmp_path):
    note = "---\ntags: diary\n---\n# Diary\n## 2024-01-20\nI live\nin Leeds.\n\n- I keep bees.\n- I am vegan."
    memory.import_chats(write(tmp_path / "n.md", note), user_id="ana")
    assert stored(memory) == [("user", text, T - 40980) for text in ("I live in Leeds.", "I keep bees.", "I am vegan.")]


@pytest.mark.parametrize("packed", [True, False])
def test_a_split_export_in_a_zip_or_folder(memory, tmp_path, packed):
    parts = {"x/conversations-000.json": [chatgpt()], "x/upload.json": TURNS}
    parts["x/conversations-001.json"] = [{"role": "user", "content": ALLERGY}]
    with zipfile.ZipFile(tmp_path / "e.zip", "w") as archive:
        for name, sample in parts.items():
            archive.writestr(name, json.dumps(sample))
        archive.extractall(tmp_path / "e")
    assert memory.import_chats(tmp_path / ("e.zip" if packed else "e"), user_id="ana").added == 3


def test_a_zip_past_the_limit_is_refused(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_ZIP_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "e.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations.json", " " * 2000)
    with pytest.raises(InputError, match="limit for a zip"):
        memory.import_chats(tmp_path / "e.zip", user_id="ana")


def test_a_newer_export_adds_only_what_is_new_and_nothing_forgotten(memory, tmp_path):
    memory.import_chats(write(tmp_path / "old.json", chatgpt()), user_id="ana")
    memory.forget(message_id="1", user_id="ana")
    newer = chatgpt([(SAID, "user"), (REPLY, "assistant"), (ALLERGY, "user")])
    assert memory.import_chats(write(tmp_path / "new.json", newer), user_id="ana").added == 1
    assert texts(memory) == [ALLERGY]


def test_a_second_copy_in_a_folder_adds_nothing_and_brings_nothing_back(memory, tmp_path):
    (folder := tmp_path / "downloads").mkdir()
    for name in ("chat.txt", "chat (1).txt"):
        (folder / name).write_text(f"20/01/2024, 11:23 - Ana: {ALLERGY}\n" + "20/01/2024, 11:24 - Bo: ok\n" * 2)
    for dry_run in (True, False):
        report = memory.import_chats(folder, user_id="ana", me="Ana", dry_run=dry_run)
        assert (report.added, report.known) == (3, 3)
    memory.forget(message_id=memory.messages(user_id="ana")[0].id, user_id="ana")
    assert memory.import_chats(folder, user_id="ana", me="Ana").added == 0
    assert texts(memory) == []


@pytest.mark.in_process
def test_an_interrupted_import_resumes(memory, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = write(tmp_path / "c.json", [{"messages": [{"role": "user", "content": text}]} for text in (SAID, ALLERGY)])
    with pytest.raises(KeyboardInterrupt):
        memory.import_chats(path, user_id="ana", progress=interrupt)
    report = memory.import_chats(path, user_id="ana")
    assert (report.added, report.known, len(texts(memory))) == (1, 1, 2)


def test_bad_records_are_skipped_counted_and_located(memory, tmp_path):
    lines = [
        "{oops",
        json.dumps(TURNS[0]),
        '{"role": "wizard", "content": "x"}',
        '{"mapping": 3}',
        json.dumps(TURNS[1]),
    ]
    report = memory.import_chats(write(tmp_path / "c.jsonl", "\n".join(lines)), user_id="ana")
    assert (report.added, report.skipped) == (2, 3)
    assert [problem.split(":")[0] for problem in report.problems] == [f"c.jsonl, line {n}" for n in (1, 3, 4)]
    cut = memory.import_chats(write(tmp_path / "cut.json", json.dumps(TURNS)[:-20]), user_id="bo")
    assert cut.added == 1 and "from record 2 on" in cut.problems[0]


def test_the_speaker_and_the_date_order_are_asked_for(memory, tmp_path):
    path = write(tmp_path / "c.txt", f"01/02/24, 11:23 - Ana: {SAID}\n03/02/24, 11:23 - Bo: Hi")
    for options, cause in (
        ({}, r"The speakers: 'Ana' \(1\), 'Bo'"),
        ({"me": "Cy"}, "no one"),
        ({"me": "Ana"}, "Day first or month first"),
    ):
        with pytest.raises(InputError, match=cause):
            memory.import_chats(path, user_id="ana", **options)
    assert memory.users() == []
    memory.import_chats(path, user_id="ana", me="Ana", date_order="mdy")
    assert [message.at.month for message in memory.messages(user_id="ana")] == [1, 3]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.png", b"\x89PNG" + bytes(range(256)), "not a chat export"),
        ("a.json", b'{"colour": "red"}', "no known format"),
        ("a.csv", b"a,b\n1,2", "no header row"),
        ("a.zip", b"PK\3\4 cut short", "Cannot read"),
        ("a.txt", b"", "No messages"),
    ],
)
def test_other_files_get_a_clear_error(memory, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=cause):
        memory.import_chats(tmp_path / name, user_id="ana")


def test_detection_does_not_depend_on_the_order_of_importers(tmp_path):
    file = files.on_disk(write(tmp_path / "c.txt", "23/03/24, 11:23 - Ana: text, message, role"), "c.txt")
    records = [
        None,
        {"mapping": {}, "messages": []},
        {"memory": "x", "role": "user", "content": "x"},
        {"chat_messages": [], "mapping": {}},
    ]
    for among in (importers(), importers()[::-1]):
        found = [{one.name for one in best_fitting(Document(file, "", record), among)} for record in records]
        assert found == [{"WhatsApp"}, {"ChatGPT"}, {"OpenAI messages"}, {"ChatGPT", "Claude"}]


def test_mem0_memories_that_were_stored_with_no_inference(memory, tmp_path):
    results = [{"id": role, "memory": f"I am the {role}.", "role": role} for role in ("user", "assistant")]
    (path := tmp_path / "mem0.json").write_text(json.dumps({"results": results}))
    assert memory.import_chats(path, user_id="ana").formats == ("Mem0",)
    assert [message.origin for message in memory.messages(user_id="ana")] == ["imported", "assistant"]
