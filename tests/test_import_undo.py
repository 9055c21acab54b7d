"""Previewing an import, taking it back, and putting an earlier one right."""

import json

import pytest
from support import ALLERGY, texts
from test_import_formats import DIABETIC, FLORIST, LEEDS, SAMPLES
from typer.testing import CliRunner

from rootwise import NotFoundError
from rootwise.cli import app
from rootwise.records import fingerprint
from rootwise.results import Speaker

CHAT = f"01/02/24, 11:23 - Ana: {ALLERGY}\n03/02/24, 11:23 - Ben: {DIABETIC}\n"


@pytest.fixture
def chat(tmp_path):
    (tmp_path / "chat.txt").write_text(CHAT)
    return tmp_path / "chat.txt"


def contents(memory):
    return [message.content for message in memory.messages(user_id="ana")]


def test_a_preview_shows_speakers_dates_and_lines_and_stores_nothing(memory, chat):
    report = memory.import_chats(chat, user_id="ana", me="Ana", date_order="dmy", dry_run=True)
    assert report.speakers == (Speaker("Ana", 1, True), Speaker("Ben", 1, False))
    assert (report.first_at.day, report.last_at.day, report.samples[0]) == (1, 3, f"Ana: {ALLERGY}")
    assert memory.users() == []


def test_undo_erases_only_what_that_import_added_and_it_can_be_imported_again(memory, chat):
    memory.import_chats(chat, user_id="ana", me="Ana", date_order="dmy")
    chat.write_text(f"{CHAT}04/02/24, 11:23 - Ana: {LEEDS}")
    newer = memory.import_chats(chat, user_id="ana", me="Ana", date_order="dmy")
    assert len(memory.undo_import(newer.id, user_id="ana").message_ids) == 1
    assert (contents(memory), texts(memory)) == ([ALLERGY, DIABETIC], [ALLERGY])
    with pytest.raises(NotFoundError):
        memory.undo_import(newer.id, user_id="ana")
    assert memory.import_chats(chat, user_id="ana", me="Ana", date_order="dmy").added == 1


def test_undo_does_not_let_forgotten_words_return(memory, tmp_path):
    (path := tmp_path / "n.txt").write_text(f"{ALLERGY} {FLORIST}")
    report = memory.import_chats(path, user_id="ana")
    memory.forget(node_id=next(n.id for n in memory.nodes(user_id="ana") if n.text == ALLERGY), user_id="ana")
    memory.undo_import(report.id, user_id="ana")
    memory.import_chats(path, user_id="ana")
    assert ALLERGY not in "".join(contents(memory))


def test_the_right_date_order_repairs_the_wrong_one_and_keeps_what_was_forgotten_out(memory, chat):
    memory.import_chats(chat, user_id="ana", me="Ana", date_order="mdy")
    memory.forget(message_id=memory.messages(user_id="ana")[1].id, user_id="ana")
    for repaired in (1, 0):
        assert memory.import_chats(chat, user_id="ana", me="Ana", date_order="dmy").repaired == repaired
        assert [(m.content, m.at.month) for m in memory.messages(user_id="ana")] == [(ALLERGY, 2)]


def test_the_right_speaker_repairs_the_wrong_one(memory, chat):
    for me in ("Ben", "Ana"):
        memory.import_chats(chat, user_id="ana", me=me, date_order="dmy")
    assert (len(contents(memory)), texts(memory)) == (2, [ALLERGY])


@pytest.mark.parametrize(
    ("name", "me", "stored_then"),
    [
        ("obsidian-created.md", None, [LEEDS]),
        ("slack.csv", "Ana", [FLORIST, DIABETIC]),
        ("camelcase-time.jsonl", None, ["I live in Porto.", LEEDS]),
        ("telegram-copy.txt", "Ana", [f"Ana, [23.03.2024 21:05] {FLORIST}", f"Ben, [23.03.2024 21:06] {DIABETIC}"]),
    ],
)
def test_what_the_first_release_misread_is_replaced(memory, name, me, stored_then):
    for text in stored_then:
        id_ = f"i_{fingerprint(fingerprint(None, 'user', text)[:16], 1)[:14]}"
        memory.add({"id": id_, "role": "user", "content": text}, user_id="ana")
    report = memory.import_chats(SAMPLES / name, user_id="ana", me=me)
    assert report.repaired == len(contents(memory)) == len(stored_then)


@pytest.mark.in_process
def test_without_waiting_it_is_searchable_at_once_and_understood_later(memory, tmp_path):
    (path := tmp_path / "c.json").write_text(json.dumps([{"role": "user", "content": ALLERGY}]))
    stages = []
    memory.import_chats(path, user_id="ana", wait=False, progress=lambda *stage: stages.append(stage))
    assert stages == [("Reading", 1, 1)] and memory.search("peanuts", user_id="ana")
    memory.consolidate(user_id="ana")
    assert texts(memory) == [ALLERGY]


def test_the_command_lists_speakers_takes_a_name_meant_for_one_path_and_undoes(db, chat, tmp_path):
    def run(*arguments):
        return json.loads(CliRunner().invoke(app, ["import", *map(str, arguments), "--db", str(db), "--json"]).stdout)

    assert run(chat)["speakers"] == {"Ana": 1, "Ben": 1}
    (notes := tmp_path / "notes.txt").write_text(LEEDS)
    first, second = run(notes, chat, "--me", "Ana", "--date-order", "dmy")
    assert (first["added"], len(run("--undo", second["id"])["message_ids"])) == (1, 2)
